//! What a compiler says when it exits with an error in an orderly way.

use crate::support::regex;

/// One message of MLIR's.
pub struct Diagnostic<'a> {
    pub whole: &'a str,
    pub line: Option<usize>,
    pub severity: &'a str,
    pub message: &'a str,
}

pub fn diagnostics(stderr: &str) -> impl Iterator<Item = Diagnostic<'_>> {
    stderr.lines().filter_map(|whole| {
        let find = |severity: &'static str| Some((whole.find(&format!("{severity}: "))?, severity));
        let (at, severity) = ["error", "warning", "note", "remark"].into_iter().filter_map(find).min()?;
        let (mut place, mut message) = (&whole[..at], &whole[at + severity.len() + 2..]);
        // Flang and Python's bindings put the location after the severity.
        if let Some(location) =
            regex!(r#"^(unknown|("|loc\(|callsite\(|fused).*?): "#).find(message).filter(|_| place.is_empty())
        {
            (place, message) = message.split_at(location.end());
        }
        let line = place.rsplit(':').nth(2).and_then(|line| line.parse().ok());
        let is_one = (place.is_empty() || place.ends_with(": ")) && !place.contains("// ");
        is_one.then_some(Diagnostic { whole, line, severity, message })
    })
}

pub fn errors(stderr: &str) -> impl Iterator<Item = Diagnostic<'_>> {
    diagnostics(stderr).filter(|found| found.severity == "error")
}

/// Whether a message has the form of an operation's verifier, and not of its parser.
pub fn is_of_verifier(message: &str) -> bool {
    !message.starts_with("custom op ") && message.contains("' op ")
}

/// The operation that the first error is about, as MLIR's note prints it.
pub fn current_operation(stderr: &str) -> Option<String> {
    let (_, note) = stderr.split_once("note: see current operation: ")?;
    let mut lines = note.lines();
    let first = lines.next()?;
    // The operation's regions are indented, and its last line closes them.
    let rest = lines.take_while(|line| first.ends_with('{') && line.starts_with([' ', '^', '}']));
    Some(Vec::from_iter([first].into_iter().chain(rest)).join("\n"))
}

/// The first error that only a verifier reports, and no pass of its own accord. These are the checks that MLIR makes of
/// all IR, and those that it generates from an operation's definition. xDSL marks all of its verifier's.
pub fn verifier_complaint(stderr: &str) -> Option<&str> {
    let generated = regex!(concat!(
        r"does not dominate this use|block with no terminator|using value defined outside the region",
        r"|' op ((operand|result) (#[0-9]+|group .*) (must be|requires)|failed to verify that|requires attribute '",
        r"|attribute '\w+' failed to satisfy constraint|requires the same (element )?type|expects parent op)"
    ));
    let of_xdsl = || Some(stderr.rsplit_once("| Operation does not verify: ")?.1.lines().next()?.trim_end());
    errors(stderr).next().map(|first| first.message).filter(|message| generated.is_match(message)).or_else(of_xdsl)
}

const COMMAND: [&str; 17] = [
    "error: unknown argument",
    "error: unrecognized arguments",
    "Unknown command line argument",
    "does not refer to a registered pass",
    "no such option",
    "failed to add `",
    " option: ",
    "Too many positional",
    "Can't add pass",
    "Failed to load passes",
    "Failed to load dialect",
    "can't run '",
    "unable to schedule pass",
    "trying to schedule a pass",
    "expected pass pipeline",
    "error while loading shared",
    "symbol lookup error",
];

/// Whether it complains of a flag, a pass or an option, and not of the input.
pub fn is_about_command(stderr: &str) -> bool {
    COMMAND.iter().any(|words| stderr.lines().any(|line| line.contains(words) && !line.contains("// ")))
}
