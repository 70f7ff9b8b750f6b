//! Why a compiler rejected an input. A build that no longer knows a flag or a syntax also stops crashing, and that
//! must not pass for a fix.

use anyhow::Result;
use reducer_passes::Flag;

use crate::compiler::Context;
use crate::exec::{Rigor, Stdout};
use crate::model::{Input, Role, is_main_output, role};
use crate::oracle::{Observation, TestCase};
use crate::trace::{Outcome, diagnostics, is_about_command};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rejection {
    /// A flag, a pass or an option is unknown, or the pipeline cannot be built.
    Command,
    /// A dialect, an operation or an attribute is unknown, or has another form in this version.
    Vocabulary,
    Syntax,
    Verifier,
    Pass,
    Silent,
}

const VOCABULARY: [&str; 12] = [
    " is unknown",
    "not found for custom op",
    "unregistered",
    "unknown type",
    "unknown attribute",
    "requires attribute",
    "segment_sizes",
    "SegmentSizes",
    "bytecode",
    "invalid properties",
    "undefined symbol alias",
    "which does not support any type",
];

impl Rejection {
    pub fn of(case: &TestCase, seen: &Observation, cx: Context) -> Result<Self> {
        if is_about_command(seen.stderr()) {
            return Ok(Self::Command);
        }
        let run = |case: TestCase| case.run(Stdout::Discarded, Rigor::NewProcess, cx);
        // Without its passes the command only parses and verifies.
        let is_for_reading = |flag: &&Flag| role(flag) == Role::Context || is_main_output(flag);
        let flags = Vec::from_iter(case.command.flags.iter().filter(is_for_reading).cloned());
        let reading = run(case.with_command(case.command.with_flags(&flags)))?;
        let is_readable = !matches!(reading.outcome, Outcome::Error)
            || reading.complaint() != seen.complaint() && diagnostics(&reading.stderr).next().is_none();
        let stderr = if is_readable { seen.stderr() } else { &reading.stderr };
        let Some(error) = diagnostics(stderr).find(|found| found.severity == "error") else { return Ok(Self::Silent) };
        Ok(if is_readable {
            // An error that the command also gives on an empty input is not about this one.
            let idle = run(case.with_input(Input::from_text("")))?;
            let is_about_nothing =
                diagnostics(&idle.stderr).any(|found| found.severity == "error" && found.message == error.message);
            if is_about_nothing { Self::Command } else { Self::Pass }
        } else if VOCABULARY.iter().any(|words| error.message.contains(words)) {
            Self::Vocabulary
        } else if !error.message.starts_with("custom op ")
            && (stderr.contains("see current operation") || error.message.contains("' op "))
        {
            Self::Verifier
        } else {
            Self::Syntax
        })
    }
}
