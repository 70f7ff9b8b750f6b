//! The user's compiler parses and prints for us, which is why one binary serves every dialect and version.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use reducer_passes::{Case, Flag, Pipeline};

use super::tool::Compiler;
use super::toolbox::Toolbox;
use super::{locate, python};
use crate::exec::{Job, Limits, Run, Stdout, Tuning};
use crate::model::{Command, INPUT, Input, Program, Role, is_main_output, is_positional, pass_names, role};
use crate::support::cancel::Cancel;
use crate::support::files::is_same_file;
use crate::support::{encoding, file_name};
use crate::trace::{Outcome, diagnostics, errors, verifier_complaint};

const GENERIC: &str = "--mlir-print-op-generic";

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Custom,
    Generic,
    Bytecode,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The compiler under test, which knows the same passes and arguments.
    UnderTest,
    OptTool,
    /// A Python script, which our helper stops where it has parsed its input.
    Bindings,
}

#[derive(Clone)]
pub struct Printer {
    compiler: Arc<Compiler>,
    /// Its flags are given on every run.
    command: Command,
    limits: Limits,
    kind: Kind,
    pub runs_passes: bool,
}

impl Printer {
    /// `--printer`; else for a driver such as `iree-compile` the opt tool beside it, and for a Python script
    /// that of its environment; else the compiler itself.
    pub fn for_command(command: &Command, limits: Limits, toolbox: &Toolbox, cancel: &Cancel) -> Result<Self> {
        if let Some(tool) = &toolbox.settings.printer {
            let printer = Program { confine: command.program.confine, ..Program::mlir_opt() };
            let printer = locate::replacement(&toolbox.resolve(tool)?, &printer)?;
            ensure!(printer.locate(&printer.name).is_some(), "--printer {tool} is not a program; name an opt tool");
            return Self::other(printer, Vec::new(), limits, toolbox);
        }
        let program = &command.program;
        if let Some(beside) = program.opt_tool().filter(|other| other != program && other.locate(&other.name).is_some())
        {
            return Self::other(beside, Vec::new(), limits, toolbox);
        }
        let compiler = toolbox.compiler(program)?;
        if let Some(bindings) = compiler.bindings(command, cancel)? {
            let Some(path) = &bindings.opt_tool else {
                return Ok(Self {
                    compiler,
                    command: command.clone(),
                    limits,
                    kind: Kind::Bindings,
                    runs_passes: false,
                });
            };
            let is_on_path = program.locate(file_name(path)).is_some_and(|found| is_same_file(&found, path.as_ref()));
            let name = if is_on_path { file_name(path) } else { path }.to_owned();
            return Self::other(Program { name, launcher: Vec::new(), ..program.clone() }, Vec::new(), limits, toolbox);
        }
        let opt_mode = program.profile().opt_mode;
        let runs_passes = program.is_opt_tool() || opt_mode.is_some() || !program.is_compiler();
        if !runs_passes {
            toolbox.notify_once(format!(
                "found no opt tool beside {program}; name one with --printer for a smaller result"
            ));
        }
        // A driver may require its output flag, or write a file of its own without it.
        let mut printing = command.printing();
        printing.flags.retain(is_main_output);
        printing.flags.extend(opt_mode.map(|mode| Flag::new(mode.flag)));
        Ok(Self { compiler, command: printing, limits, kind: Kind::UnderTest, runs_passes })
    }

    /// An opt tool that is not the compiler under test.
    pub fn other(program: Program, flags: Vec<Flag>, limits: Limits, toolbox: &Toolbox) -> Result<Self> {
        let compiler = toolbox.compiler(&program)?;
        Ok(Self { compiler, command: Command::new(program, flags), limits, kind: Kind::OptTool, runs_passes: false })
    }

    /// Its command, if that is an opt tool's and the one under test is not.
    pub fn opt_tool(&self) -> Option<Command> {
        let program = &self.command.program;
        match program.profile().opt_mode {
            Some(mode) => Some(Command::new(program.clone(), vec![Flag::new(mode.flag)])),
            None => (self.kind == Kind::OptTool).then(|| Command::new(program.clone(), Vec::new())),
        }
    }

    /// Whether one pass can be run, by an opt tool or by a program that our helper writes for the bindings.
    pub fn can_run_one_pass(&self) -> bool {
        self.opt_tool().is_some() || self.compiler.known_bindings().is_some_and(|bindings| bindings.can_replay)
    }

    /// Whether it prints anything in generic form.
    pub fn works(&self, cancel: &Cancel) -> Result<bool> {
        let printed = self.print(&[], &[], b"module {\n}\n", Syntax::Generic, cancel)?;
        Ok(printed.is_some_and(|printed| printed.text().is_some_and(|text| text.contains("\"builtin.module\""))))
    }

    pub fn with_cutoff(&self, cutoff: Option<Duration>) -> Self {
        Self { limits: self.limits.with_cutoff(cutoff), ..self.clone() }
    }

    /// The input after `extra` flags, read as under `flags`. `None` if the compiler exits with an error or crashes.
    pub fn print(
        &self,
        flags: &[Flag],
        extra: &[Flag],
        input: &[u8],
        syntax: Syntax,
        cancel: &Cancel,
    ) -> Result<Option<Input>> {
        let mut extra = extra.to_vec();
        match syntax {
            Syntax::Custom => {}
            Syntax::Generic => extra.push(Flag::new(GENERIC)),
            Syntax::Bytecode => extra.push(Flag::new("--emit-bytecode")),
        }
        let run = self.run_in_its_spelling(flags, &extra, input, cancel)?;
        Ok((matches!(run.outcome, Outcome::Ok) && !run.stdout.is_empty()).then(|| Input::from_bytes(&run.stdout)))
    }

    /// A run that only parses and verifies the input, as under `flags`.
    pub fn read(&self, flags: &[Flag], input: &[u8], cancel: &Cancel) -> Result<Run> {
        // A dialect's own printer is no part of the question, and may be what crashes.
        self.run_in_its_spelling(flags, &[Flag::new(GENERIC)], input, cancel)
    }

    /// Whether the input parses and verifies, read as under `flags`. `None` if the compiler does not say.
    pub fn verifies(&self, flags: &[Flag], input: &[u8], cancel: &Cancel) -> Result<Option<bool>> {
        let run = self.read(flags, input, cancel)?;
        Ok(match run.outcome {
            Outcome::Ok => Some(true),
            Outcome::Error if verifier_complaint(&run.stderr).is_some() => Some(false),
            Outcome::Error => diagnostics(&run.stderr).any(|found| found.line.is_some()).then_some(false),
            _ => None,
        })
    }

    /// The first error in reading the case: its message, and the text of its line.
    pub fn first_error(&self, case: &Case, cancel: &Cancel) -> Result<Option<(String, String)>> {
        let run = self.read(case.flags(), &encoding::to_bytes(case.text()), cancel)?;
        let line = |number: Option<usize>| case.text().lines().nth(number?.checked_sub(1)?);
        Ok(errors(&run.stderr)
            .next()
            .map(|error| (error.message.to_owned(), line(error.line).unwrap_or("").to_owned())))
    }

    pub fn is_valid(&self, case: &Case, cancel: &Cancel) -> Result<bool> {
        Ok(self.verifies(case.flags(), &encoding::to_bytes(case.text()), cancel)? == Some(true))
    }

    fn flags_to_read(&self, flags: &[Flag]) -> Vec<Flag> {
        let is_needed = |flag: &&Flag| match self.kind {
            Kind::UnderTest => role(flag) == Role::Context,
            Kind::OptTool => role(flag) == Role::Context && !is_positional(flag),
            Kind::Bindings => false,
        };
        flags.iter().filter(is_needed).cloned().collect()
    }

    /// The flags as one explicit pipeline, with named pipelines expanded and every option spelled out.
    pub fn expand(&self, flags: &[Flag], cancel: &Cancel) -> Result<Option<Pipeline>> {
        if self.compiler.spelling().has_pass_list {
            return Ok(flags.iter().find_map(Flag::pipeline));
        }
        let mut flags = Vec::from_iter(flags.iter().filter(|flag| !is_main_output(flag)).cloned());
        flags.push(Flag::new("--dump-pass-pipeline"));
        // Under --split-input-file, no input at all has no chunk to run the pipeline on.
        let run = self.run(flags, b"\n", cancel)?;
        let dump = run.stderr.split_once("passes:\n").map(|(_, rest)| rest.split("\n\n").next().unwrap_or(rest));
        Ok(dump.and_then(Pipeline::parse))
    }

    /// Reads the input as under `flags`, and adds `extra`, which are written as for `mlir-opt`.
    fn run_in_its_spelling(&self, flags: &[Flag], extra: &[Flag], input: &[u8], cancel: &Cancel) -> Result<Run> {
        let spelling = self.compiler.spelling();
        let mut all = self.flags_to_read(flags);
        for flag in extra {
            all.push(match Vec::from_iter(flag.words())[..] {
                _ if role(flag) == Role::Pass => spelling.pass(flag),
                [word] => spelling.mlir_flag(word),
                _ => flag.clone(),
            });
        }
        if let Some(mode) = self.command.program.profile().opt_mode
            && pass_names(extra).is_empty()
        {
            all.push(Flag::new(mode.no_passes));
        }
        let run = self.run(all, input, cancel)?;
        let has_refused = matches!(run.outcome, Outcome::Error) && run.stderr.contains(GENERIC.trim_start_matches('-'));
        if has_refused && self.kind != Kind::Bindings && self.compiler.finds_other_spelling(&spelling, cancel)? {
            return self.run_in_its_spelling(flags, extra, input, cancel);
        }
        Ok(run)
    }

    fn run(&self, mut flags: Vec<Flag>, input: &[u8], cancel: &Cancel) -> Result<Run> {
        let (runner, arguments) = match self.compiler.helper().filter(|_| self.kind == Kind::Bindings) {
            Some(helper) => {
                let own = self.command.arguments();
                let input = own.iter().any(|word| Command::names_input(word)).then_some(INPUT);
                let words = flags.iter().flat_map(Flag::words).chain(input).map(str::to_owned);
                (helper, python::request(&own, "print", words))
            }
            None => {
                flags.extend(self.command.flags.iter().filter(|own| !flags.contains(own)).cloned().collect::<Vec<_>>());
                (&*self.compiler.runner, self.command.with_flags(&flags).arguments())
            }
        };
        let tuning = Tuning { is_auxiliary: true, exits_quickly: true, ..Tuning::default() };
        let job = Job {
            stdout: Stdout::Kept,
            tuning,
            ..Job::new(&arguments, &self.command.input_name.name, input, self.limits, cancel)
        };
        runner.run(&job, self.compiler.rigor_for_our_flags())
    }
}
