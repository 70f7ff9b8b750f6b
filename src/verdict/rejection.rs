//! Why a compiler declined an input. A build that no longer knows a flag or a syntax also stops crashing, and that
//! must not pass for a fix.

use anyhow::Result;
use reducer_passes::Flag;

use crate::check::Subject;
use crate::exec::{ExecMode, Run};
use crate::model::{Role, is_main_output, role};
use crate::support::cancel::Cancel;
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
    pub fn of(subject: &Subject, run: &Run) -> Result<Self> {
        if is_about_command(&run.stderr) {
            return Ok(Self::Command);
        }
        let subject = &subject.changed();
        // Without its passes the command only parses and verifies.
        let context: Vec<Flag> = subject
            .command
            .flags
            .iter()
            .filter(|flag| role(flag) == Role::Context || is_main_output(flag))
            .cloned()
            .collect();
        let reading = subject.run_on(
            &context,
            &subject.input.bytes(),
            ExecMode::SpawnWithProbe,
            subject.limits,
            &Cancel::default(),
        )?;
        let is_readable = !matches!(reading.outcome, Outcome::Error)
            || reading.complaint() != run.complaint() && diagnostics(&reading.stderr).next().is_none();
        let stderr = if is_readable { &run.stderr } else { &reading.stderr };
        let Some(error) = diagnostics(stderr).find(|found| found.severity == "error") else { return Ok(Self::Silent) };
        Ok(if is_readable {
            // An error that the command also gives on an empty input is not about this one.
            let idle = subject.run_on(
                &subject.command.flags,
                b"",
                ExecMode::SpawnWithProbe,
                subject.limits,
                &Cancel::default(),
            )?;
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
