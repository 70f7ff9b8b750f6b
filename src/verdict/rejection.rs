//! Who turned an input down. A build that no longer knows a flag or a syntax also stops crashing.

use anyhow::Result;

use crate::compiler::Context;
use crate::exec::Rigor;
use crate::oracle::{Observation, TestCase, kinds};
use crate::trace::{Outcome, current_operation, errors, is_about_command, is_of_verifier};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rejection {
    /// A flag, a pass or an option is unknown, or the pipeline cannot be built.
    Command,
    Parser,
    /// The verifier, before any pass has run.
    Verifier,
    Pass,
    /// The verifier, after a pass that has succeeded.
    InvalidIr,
    Silent,
}

impl Rejection {
    pub fn of(case: &TestCase, seen: &Observation, cx: Context) -> Result<Self> {
        if is_about_command(seen.stderr()) {
            return Ok(Self::Command);
        }
        let Some(printer) = case.printer(cx)?.filter(|_| errors(seen.stderr()).next().is_some()) else {
            return Ok(Self::Silent);
        };
        let reading = printer.read(&case.command.flags, &case.input.bytes(), cx.cancel)?;
        if matches!(reading.outcome, Outcome::Ok) {
            let is_invalid = case.under(kinds::invalid_ir()).observe(Rigor::NewProcess, cx)?.failure().is_some();
            return Ok(if is_invalid { Self::InvalidIr } else { Self::Pass });
        }
        let is_verifier = errors(&reading.stderr).next().is_some_and(|error| {
            is_of_verifier(error.message)
                || (current_operation(&reading.stderr).is_some() && !error.message.starts_with("custom op "))
        });
        Ok(if is_verifier { Self::Verifier } else { Self::Parser })
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Command | Self::Silent => "it exits with an error",
            Self::Parser => "the parser now reports an error",
            Self::Verifier | Self::InvalidIr => "the verifier now reports an error",
            Self::Pass => "a pass now reports an error",
        }
    }
}
