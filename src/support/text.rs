//! Words, names and patterns.

/// A regular expression, compiled at its first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("patterns in the source are valid"));
        &*REGEX
    }};
}
pub(crate) use regex;

/// `1 run`, `2 runs`
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// Someone's text within our words. In Markdown, nothing between backticks is markup, a mention or a link.
pub fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'").replace(['\n', '\r'], " "))
}

/// The last part of a Unix or Windows path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// One word as a POSIX shell and lit read it.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=%./,:+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    match word.split_once('=').filter(|(flag, _)| flag.starts_with('-') && flag.chars().all(is_plain)) {
        Some((flag, value)) => format!("{flag}={}", quote(value)),
        None => format!("'{}'", word.replace('\'', r#"'"'"'"#)),
    }
}

/// The lines of a unified diff with this many of context, without the headings. On a large text it settles for a coarse one.
pub fn diff_lines(before: &str, after: &str, context: usize) -> String {
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(before, after);
    let text = diff.unified_diff().context_radius(context).to_string();
    text.split_inclusive('\n').skip(1).collect()
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(crate::support::seeded())]
        #[test]
        fn a_quoted_word_splits_to_itself(word in r#"[-a='"$ \\(){}#é]{0,12}"#) {
            proptest::prop_assert_eq!(shlex::split(&super::quote(&word)), Some(vec![word]));
        }
    }
}
