//! The user's compiler parses and prints for us, which is why one binary serves every dialect and version.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reducer_passes::{Flag, Pipeline};

use super::locate;
use super::tool::Compiler;
use super::toolbox::Toolbox;
use crate::exec::{ExecMode, Job, Limits, Run};
use crate::model::{Command, Input, Program, Role, is_positional, role};
use crate::support::cancel::Cancel;
use crate::trace::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Custom,
    Generic,
    Bytecode,
}

#[derive(Clone)]
pub struct Printer {
    compiler: Arc<Compiler>,
    /// Its flags are given on every run.
    command: Command,
    limits: Limits,
    /// The printer is the compiler under test, so it knows the same passes and arguments.
    is_under_test: bool,
    pub runs_passes: bool,
}

impl Printer {
    /// `--printer`; else for a driver such as `iree-compile` the opt tool beside it; else the compiler itself.
    pub fn for_command(command: &Command, limits: Limits, toolbox: &Toolbox) -> Result<Self> {
        if let Some(tool) = &toolbox.settings.printer {
            let printer = Program { is_confined: command.program.is_confined, ..Program::mlir_opt() };
            return Self::other(locate::replacement(tool, &printer)?, Vec::new(), limits, toolbox);
        }
        let program = &command.program;
        if let Some(beside) = program.opt_tool().filter(|other| other != program && other.locate(&other.name).is_some())
        {
            return Self::other(beside, Vec::new(), limits, toolbox);
        }
        let runs_passes = program.family() == Some("opt") || !program.is_compiler();
        if !runs_passes {
            (toolbox.notify)(&format!(
                "found no opt tool beside {program}; name one with --printer for a smaller result"
            ));
        }
        let compiler = toolbox.compiler(program)?;
        Ok(Self { compiler, command: command.with_flags(&[]), limits, is_under_test: true, runs_passes })
    }

    /// An opt tool that is not the compiler under test.
    pub fn other(program: Program, flags: Vec<Flag>, limits: Limits, toolbox: &Toolbox) -> Result<Self> {
        let compiler = toolbox.compiler(&program)?;
        Ok(Self { compiler, command: Command::new(program, flags), limits, is_under_test: false, runs_passes: false })
    }

    pub fn with_cutoff(&self, cutoff: Option<Duration>) -> Self {
        Self { limits: Limits { cutoff, ..self.limits }, ..self.clone() }
    }

    /// The input after `extra` flags, read as under `flags`. `None` if the compiler declines or fails.
    pub fn print(
        &self,
        flags: &[Flag],
        extra: &[Flag],
        input: &[u8],
        syntax: Syntax,
        cancel: &Cancel,
    ) -> Result<Option<Input>> {
        let is_needed = |flag: &&Flag| role(flag) == Role::Context && (self.is_under_test || !is_positional(flag));
        let mut all: Vec<Flag> = flags.iter().filter(is_needed).chain(extra).cloned().collect();
        match syntax {
            Syntax::Custom => {}
            Syntax::Generic => all.push(Flag::new("--mlir-print-op-generic")),
            Syntax::Bytecode => all.push(Flag::new("--emit-bytecode")),
        }
        let run = self.run(all, input, cancel)?;
        Ok((matches!(run.outcome, Outcome::Ok) && !run.stdout.is_empty()).then(|| Input::from_bytes(&run.stdout)))
    }

    /// The flags as one explicit pipeline, with named pipelines expanded and every option spelled out.
    pub fn expand(&self, flags: &[Flag], cancel: &Cancel) -> Result<Option<Pipeline>> {
        let run = self.run([flags, &[Flag::new("--dump-pass-pipeline")]].concat(), b"", cancel)?;
        let dump = run.stderr.split_once("passes:\n").map(|(_, rest)| rest.split("\n\n").next().unwrap_or(rest));
        Ok(dump.and_then(Pipeline::parse))
    }

    fn run(&self, mut flags: Vec<Flag>, input: &[u8], cancel: &Cancel) -> Result<Run> {
        flags.extend(self.command.flags.iter().filter(|own| !flags.contains(own)).cloned().collect::<Vec<_>>());
        let arguments = self.command.with_flags(&flags).arguments();
        let job = Job { keeps_stdout: true, ..Job::new(&arguments, input, self.limits, cancel) };
        self.compiler.runner.run(&job, ExecMode::Forked)
    }
}
