//! One flag of a command, as its user spelled it.

use super::Pipeline;

/// A flag with its value, in one word (`--cse`, `-p=X`) or two (`-p X`).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Flag {
    word: String,
    next_word: Option<String>,
}

impl Flag {
    /// A flag in one word.
    pub fn new(word: impl Into<String>) -> Self {
        Self { word: word.into(), next_word: None }
    }

    /// A flag whose value is the next word.
    pub fn with_separate_value(word: impl Into<String>, value: impl Into<String>) -> Self {
        Self { word: word.into(), next_word: Some(value.into()) }
    }

    /// The words for a command line.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.word.as_str()).chain(self.next_word.as_deref())
    }

    /// The name, without dashes.
    pub fn name(&self) -> &str {
        self.head().trim_start_matches('-')
    }

    /// The value, if there is one.
    pub fn value(&self) -> Option<&str> {
        self.next_word.as_deref().or_else(|| Some(self.word.split_once('=')?.1))
    }

    /// The value of a `--pass-pipeline` flag, or a list of passes after `-p`, if it is well formed.
    pub fn pipeline(&self) -> Option<Pipeline> {
        let value = self.value()?;
        match self.name() {
            "pass-pipeline" => Pipeline::parse(value),
            "p" | "passes" => Pipeline::parse(value).or_else(|| Pipeline::parse_list(value)),
            _ => None,
        }
    }

    /// The same flag in the same spelling, with another value. An empty value is none.
    pub fn with_value(&self, value: &str) -> Self {
        match &self.next_word {
            _ if value.is_empty() => Self::new(self.head()),
            Some(_) => Self::with_separate_value(&self.word, value),
            None => Self::new(format!("{}={value}", self.head())),
        }
    }

    fn head(&self) -> &str {
        self.word.split('=').next().unwrap_or_default()
    }
}
