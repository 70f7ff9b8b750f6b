//! The parts of a message that change from input to input.

use regex::Match;

use crate::support::regex;

fn particulars(message: &str) -> impl Iterator<Item = Match<'_>> {
    // A list after a colon may have no end in sight, and what follows a byte that is no text is as much chance as that.
    let particular = regex!(concat!(
        r": \{.*|\{[^{}]*\}|[^ ]*[\x00-\x08\x0e-\x1f\x7f\u{FFFD}].*|\[[^\[\]]*\]",
        r"|'[a-z_0-9]+\.[A-Za-z_.0-9]+'|'[^']*'|(?:tensor|memref|vector)<.*>|[@%][A-Za-z_0-9.$]+|0x[0-9a-fA-F]+|-?[0-9]+"
    ));
    let is_operation = |text: &str| text.starts_with('\'') && text.contains('.') && !text.contains(['<', '!']);
    particular.find_iter(message).filter(move |found| !is_operation(found.as_str()))
}

/// The text between what a reduction changes: numbers, addresses, symbols, types and lists. A name of an
/// operation on its own stays.
fn constant_parts(message: &str) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in particulars(message) {
        parts.push(&message[start..found.start()]);
        start = found.end();
    }
    parts.push(&message[start..]);
    parts
}

pub fn without_particulars(message: &str) -> String {
    constant_parts(message).join("_")
}

/// A regular expression for this message on any input.
pub fn pattern_for(message: &str) -> String {
    // What follows a colon and is IR is the operation, printed.
    let message = regex!(r#": [%"]"#).split(message).next().unwrap_or(message);
    constant_parts(message).into_iter().map(regex::escape).collect::<Vec<_>>().join(".*")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diagnostic_keeps_its_operation_and_loses_its_types() {
        assert_eq!(without_particulars("'a.b' op #2 got 'tensor<4xf32>' in @f"), "'a.b' op #_ got _ in _");
    }

    #[test]
    fn lists_and_stray_bytes_are_particulars() {
        let gists = ["new ops: {a.b, c.d}, modified ops: {}", "new ops: {a.b, p\u{FFFD}}\u{3}", "new ops: {x"];
        assert_eq!(gists.map(without_particulars), ["new ops_"; 3]);
        assert_eq!(without_particulars("has {a = b} but no size"), "has _ but no size");
        assert_eq!(["no op pj\u{FFFD} x", "no op \u{1}y"].map(without_particulars), ["no op _"; 2]);
        assert_eq!(without_particulars("sizes [2, 3] differ"), without_particulars("sizes [1] differ"));
    }
}
