//! What may legally differ between two runs of one program. Our comparison and a stored lit test both leave it out.

use regex::Regex;

use crate::support::regex;

/// A pattern that Rust and `sed -E` read alike, and its replacement as `sed` takes it.
type Rule = (&'static str, &'static str);

/// Where a printed memref lies, and how, is for the compiler to choose.
const LAYOUT: Rule = (r"base@ = [^ ]+ |offset = -?[0-9]+ |strides = \[[^]]*\] ", "");
const SIGN_OF_NAN: Rule = ("-nan", "nan");
/// `minnumf` of two zeros may be either.
const SIGN_OF_ZERO: Rule = (r"-(0([^.0-9]|$))", r"\1");

fn rules(program: &str) -> Vec<Rule> {
    let all = [
        (program.contains("printMemref"), LAYOUT),
        (regex!(r"(\b|x)b?f(16|32|64)\b").is_match(program), SIGN_OF_NAN),
        (regex!(r"(?m)^[^/\n]*[.<]((min|max)(numf?|f)|reduce\.fm(in|ax))\b").is_match(program), SIGN_OF_ZERO),
    ];
    all.into_iter().filter(|(applies, _)| *applies).map(|(_, rule)| rule).collect()
}

fn command(rule: Rule) -> String {
    format!("s/{}/{}/g", rule.0, rule.1)
}

/// What the program has printed, without what may differ.
pub fn essential(output: &[u8], program: &str) -> String {
    static PATTERNS: std::sync::LazyLock<[(Rule, Regex); 3]> = std::sync::LazyLock::new(|| {
        [LAYOUT, SIGN_OF_NAN, SIGN_OF_ZERO]
            .map(|rule| (rule, Regex::new(&format!("(?m){}", rule.0)).expect("it is a constant")))
    });
    let wanted = rules(program);
    let mut text = String::from_utf8_lossy(output).into_owned();
    for (rule, pattern) in PATTERNS.iter().filter(|(rule, _)| wanted.contains(rule)) {
        text = pattern.replace_all(&text, rule.1.replace(r"\1", "${1}")).into_owned();
    }
    text
}

/// The same as the end of a pipe. It is empty if nothing may differ.
pub fn filter(program: &str) -> String {
    let commands = Vec::from_iter(rules(program).into_iter().map(command));
    if commands.is_empty() { String::new() } else { format!(" | sed -E '{}'", commands.join("; ")) }
}

/// Whether these are the words of a `filter`.
pub fn is_filter(words: &[String]) -> bool {
    let is_ours = |own: &str| [LAYOUT, SIGN_OF_NAN, SIGN_OF_ZERO].into_iter().any(|rule| command(rule) == own);
    matches!(words, [sed, option, script] if sed == "sed" && option == "-E" && script.split("; ").all(is_ours))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_program_leaves_open_is_left_out() {
        let output =
            b"Memref base@ = 0x1 rank = 1 offset = 2 sizes = [2] strides = [1] data = \n[-nan, -0, -0.5, 1e-05]\n-0\n";
        assert_eq!(essential(output, "@minnum i32 // arith.minnumf").as_bytes(), output);
        assert_eq!(
            essential(output, "printMemrefF32 memref<*xf32>"),
            "Memref rank = 1 sizes = [2] data = \n[nan, -0, -0.5, 1e-05]\n-0\n"
        );
        assert!(essential(output, "arith.minnumf : f32").ends_with("[nan, 0, -0.5, 1e-05]\n0\n"));
    }
}
