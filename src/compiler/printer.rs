//! The user's compiler parses and prints for us, which is why one binary serves every dialect and version.

use anyhow::Result;
use reducer_passes::{Flag, Pipeline};

use super::{Subject, Toolbox};
use crate::exec::{Cancel, ExecMode, Limits};
use crate::model::{Command, Input, Program, Role, role};
use crate::trace::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Custom,
    Generic,
    Bytecode,
}

#[derive(Clone)]
pub struct Printer {
    subject: Subject,
    /// The printer is the compiler under test, so it knows the same passes.
    pub runs_passes: bool,
}

impl Printer {
    /// `--printer`; else for a driver such as `iree-compile` the opt tool beside it; else the compiler itself.
    pub fn of(subject: &Subject, toolbox: &Toolbox) -> Result<Self> {
        let program = &subject.command.program;
        let beside = program
            .sibling("opt")
            .filter(|other| other != program && other.locate(&other.name).is_some())
            .map(|other| other.name);
        let Some(other) = toolbox.settings.printer.clone().or(beside) else {
            let runs_passes = matches!(program.family(), None | Some("opt"));
            if !runs_passes {
                (toolbox.notify)(&format!(
                    "found no opt tool beside {program}; name one with --printer for a smaller result"
                ));
            }
            return Ok(Self { subject: subject.clone(), runs_passes });
        };
        let command = Command::new(super::locate::replacement(&other, &Program::mlir_opt())?, Vec::new());
        Ok(Self {
            subject: Subject { compiler: toolbox.compiler(&command.program)?, command, ..subject.clone() },
            runs_passes: false,
        })
    }

    /// The input after `extra` flags, read as under `flags`. `None` if the compiler declines or fails.
    pub fn print(
        &self,
        flags: &[Flag],
        extra: &[Flag],
        input: &[u8],
        syntax: Syntax,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Option<Input>> {
        let mut all: Vec<Flag> =
            flags.iter().filter(|flag| role(flag) == Role::Context).chain(extra).cloned().collect();
        match syntax {
            Syntax::Custom => {}
            Syntax::Generic => all.push(Flag::new("--mlir-print-op-generic")),
            Syntax::Bytecode => all.push(Flag::new("--emit-bytecode")),
        }
        let run = self.subject.output(&all, input, ExecMode::Forked, limits, cancel)?;
        Ok((matches!(run.outcome, Outcome::Ok) && !run.stdout.is_empty()).then(|| Input::from_bytes(&run.stdout)))
    }

    /// The flags as one explicit pipeline, with named pipelines expanded and every option spelled out.
    pub fn expand(&self, flags: &[Flag], cancel: &Cancel) -> Result<Option<Pipeline>> {
        let flags = [flags, &[Flag::new("--dump-pass-pipeline")]].concat();
        let run = self.subject.output(&flags, b"", ExecMode::Forked, self.subject.limits, cancel)?;
        let dump = run.stderr.split_once("passes:\n").map(|(_, rest)| rest.split("\n\n").next().unwrap_or(rest));
        Ok(dump.and_then(Pipeline::parse))
    }
}
