//! Two messages after `LLVM ERROR:` do not say which bug it is as they stand: one says too little, and one too much.

use std::borrow::Cow;

use super::complaints::errors;
use crate::support::regex;

/// Flang gives its reason in an error, and then ends with this message, whatever the bug.
pub const BARE_ABORT: &str = "aborting";

/// The message, with the reason that the text before it gives.
pub fn with_reason(message: &str, text_before: &str) -> String {
    match errors(text_before).last() {
        Some(error) if message == BARE_ABORT => {
            // The error may begin with the line of the compiler's source that reports it.
            let reason = regex!(r"^\S+\.(cpp|h):[0-9]+: ").replace(error.message, "");
            format!("{BARE_ABORT}: {}", reason.trim_end())
        }
        _ => message.to_owned(),
    }
}

/// The reason that `with_reason` has added.
pub fn reason(message: &str) -> Option<&str> {
    message.strip_prefix(BARE_ABORT)?.strip_prefix(": ")
}

/// The part of a message that names the bug. Instruction selection prints a whole node, with addresses and operands.
pub fn essence(message: &str) -> Cow<'_, str> {
    let node = regex!(r"^Cannot select: (?:\w+: ([^=]+ = [\w:]+)|(intrinsic )%(\S+)).*");
    node.replace(reason(message).unwrap_or(message), "Cannot select: $1$2$3")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_abort_gets_the_reason_of_the_last_error() {
        let text = "error: first\nerror: loc(\"a.f90\":1:2): lib/A.cpp:7: not yet implemented: b\n";
        assert_eq!(essence(&with_reason("aborting", text)), "not yet implemented: b");
        assert_eq!(with_reason("aborting", ""), "aborting");
        assert_eq!(with_reason("no target", text), "no target");
    }

    #[test]
    fn a_node_that_cannot_be_selected_is_known_by_its_opcode() {
        for operands in ["0x55daa320bb00, 0x55daa320bb00", "nnan ConstantFP:f32<nan>, t3"] {
            let message = format!("Cannot select: 0x55daa320bb70: f32 = fpow {operands}");
            assert_eq!(essence(&message), "Cannot select: f32 = fpow");
        }
        assert_eq!(essence("Cannot select: intrinsic %llvm.x.y"), "Cannot select: intrinsic llvm.x.y");
    }
}
