//! Small things that every layer needs.

pub mod encoding;
pub mod files;
pub mod page;

/// A regular expression, compiled at its first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("patterns in the source are valid"));
        &*REGEX
    }};
}
pub(crate) use regex;

/// A panic elsewhere is reported where its thread is joined, so a poisoned lock is no second error.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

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

/// A unified diff. On a large input it settles for a coarse one, rather than search for the shortest.
pub fn diff(before: &str, after: &str) -> String {
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(before, after);
    diff.unified_diff().header("input", "reduced").to_string()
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

#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(super::seeded())]
        #[test]
        fn a_quoted_word_splits_to_itself(word in r#"[-a='"$ \\(){}#é]{0,12}"#) {
            proptest::prop_assert_eq!(shlex::split(&super::quote(&word)), Some(vec![word]));
        }
    }
}
