//! The parts of a message that change from input to input.

use regex::Captures;

use crate::support::regex;

/// Blanks what a reduction changes: numbers, addresses, symbols and types. Names of operations stay.
pub fn without_particulars(message: &str) -> String {
    let particular = regex!(
        r"'[a-z_0-9]+\.[A-Za-z_.0-9]+'|'[^']*'|(?:tensor|memref|vector)<.*>|[@%][A-Za-z_0-9.$]+|0x[0-9a-fA-F]+|-?[0-9]+"
    );
    let blank = |found: &Captures| {
        if found[0].starts_with('\'') && found[0].contains('.') && !found[0].contains(['<', '!']) {
            found[0].to_owned()
        } else {
            "_".to_owned()
        }
    };
    particular.replace_all(message, blank).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diagnostic_keeps_its_operation_and_loses_its_types() {
        assert_eq!(without_particulars("'a.b' op #2 got 'tensor<4xf32>' in @f"), "'a.b' op #_ got _ in _");
    }
}
