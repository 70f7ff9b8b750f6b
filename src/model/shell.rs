//! Splits a command line as a shell would. No shell ever sees one.

use crate::support::regex;

/// One program of a command line, with its redirections.
#[derive(Default)]
pub struct Stage {
    pub words: Vec<String>,
    pub reads: Option<String>,
    pub writes: Option<String>,
    pub is_piped_into: bool,
}

/// Splits a line at `|`, `&&`, `||` and `;`. `None` if a quote is left open.
pub fn stages(line: &str) -> Option<Vec<Stage>> {
    let token = regex!(
        r#"(\|\||&&|\|&?|;|[0-9&]?>>?(?:&[0-9])?|<)|((?:[^ \t'"\\|;<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)|(['"])"#
    );
    let (mut stages, mut stage, mut redirection) = (Vec::new(), Stage::default(), None);
    let mut open_groups = 0;
    for found in token.captures_iter(line) {
        let is_open_quote = found.get(3).is_some();
        if is_open_quote {
            return None;
        }
        match found.get(1).map(|operator| operator.as_str()) {
            Some(operator @ ("|" | "|&" | "&&" | "||" | ";")) => {
                let is_piped_into = matches!(operator, "|" | "|&");
                stages.push(std::mem::replace(&mut stage, Stage { is_piped_into, ..Stage::default() }));
            }
            Some(operator) => redirection = Some(operator).filter(|operator| !operator.contains(">&")),
            None => {
                // Parentheses round commands only group them, which changes nothing for a single pipe.
                let mut word = &found[0];
                while stage.words.is_empty()
                    && let Some(rest) = word.strip_prefix('(')
                {
                    (word, open_groups) = (rest, open_groups + 1);
                }
                while open_groups > 0 && word.ends_with(')') && word.matches(')').count() > word.matches('(').count() {
                    (word, open_groups) = (&word[..word.len() - 1], open_groups - 1);
                }
                if word.is_empty() {
                    continue;
                }
                match (redirection.take(), unquoted(word)?) {
                    (Some("<"), word) => stage.reads = Some(word),
                    (Some(">" | "1>"), word) => stage.writes = Some(word),
                    (Some(_), _) => {}
                    (None, word) => stage.words.push(word),
                }
            }
        }
    }
    stages.push(stage);
    Some(stages)
}

/// To lit, a word that begins with `#` is no comment.
fn unquoted(word: &str) -> Option<String> {
    Some(shlex::split(&format!("''{word}"))?.concat())
}
