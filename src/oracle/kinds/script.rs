//! `--test SCRIPT`: the user's own test, as C-Reduce, llvm-reduce and circt-reduce take it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context as _, Result, bail, ensure};
use reducer_passes::Flag;

use super::crash;
use super::witness::Witness;
use crate::compiler::{Build, Context, Printer, locate};
use crate::exec::{Job, Rigor, Run};
use crate::model::{Command, Invocation, Program, Record};
use crate::oracle::case::{Audit, Observation, Oracle, TestCase, Traits};
use crate::reproducer::Reproducer;
use crate::support::resources::is_fatal;
use crate::trace::{Ending, Failure, Kind, Likeness, Match, Outcome, Signature};

/// A script does more than run a compiler, and its time varies more.
const LONGER_CUTOFF: u32 = 5;
const TOOL_VARIABLE: &str = "MLIR_CRASH_TOOL";

/// The script's invocation as it will run, with `--tool` in its environment.
pub fn prepare(invocation: &Invocation, tool: Option<&str>) -> Result<Invocation> {
    let mut invocation = invocation.clone();
    let program = &mut invocation.stages[0].program;
    // The other reducers take a bare name for a file here.
    if !program.name.contains('/') && Path::new(&program.name).is_file() {
        program.name.insert_str(0, "./");
    }
    if program.locate(&program.name).is_none() {
        let name = &program.name;
        ensure!(Path::new(name).is_file(), "the test `{name}` is neither a file nor a program on PATH");
        bail!("the test `{name}` is not executable; run `chmod +x` on it");
    }
    if let Some(tool) = tool {
        let tool = locate::replacement(tool, &Program::mlir_opt())?;
        let path = tool.locate(&tool.name).ok_or_else(|| locate::not_found(&tool.name))?;
        // The script runs in another folder.
        let tool =
            if tool.name.contains('/') { std::path::absolute(path)?.to_string_lossy().into() } else { tool.name };
        program.variables.retain(|(name, _)| name != TOOL_VARIABLE);
        program.variables.push((TOOL_VARIABLE.to_owned(), tool));
    }
    Ok(invocation)
}

#[derive(Clone)]
pub struct Script {
    /// The names under which the script finds each candidate: of the file that was first reduced, and of this one.
    input_names: Vec<String>,
    rejects_empty_file: Arc<AtomicBool>,
    /// The failure is recorded of a build with assertions, and may be one of those.
    may_need_assertions: bool,
}

impl Script {
    pub fn new(reproducer: &Reproducer) -> Self {
        let recorded = reproducer.record.as_ref().and_then(|record| Path::new(&record.name).file_name()?.to_str());
        let own = reproducer.file_name().to_string_lossy();
        // A result with no header still tells by its name what it was made from.
        let first = recorded.map_or_else(|| own.replace(".reduced.", "."), str::to_owned);
        let mut input_names = vec![first, own.into_owned()];
        input_names.dedup();
        let may_need_assertions =
            reproducer.record.as_ref().is_some_and(|record| Build::assertions_in(&record.build) == Some(true));
        Self { input_names, rejects_empty_file: Arc::default(), may_need_assertions }
    }

    fn run(&self, case: &TestCase, input: &[u8], cx: Context) -> Result<Run> {
        let arguments = case.command.arguments();
        let limits = case.limits.with_longer_cutoff(LONGER_CUTOFF);
        let job = Job::new(&arguments, &self.input_names[0], input, limits, cx.cancel);
        let job = Job { as_script: Some(&self.input_names[1..]), ..job };
        match case.compiler(cx)?.runner.run(&job, Rigor::Plain) {
            Err(error) if !is_fatal(&error) => Err(error).with_context(|| {
                let name = &case.command.program.name;
                format!("the test `{name}` needs a first line such as `#!/bin/sh`, with no carriage return")
            }),
            result => result,
        }
    }

    /// A script that ignores its argument would have us reduce every input to nothing.
    fn ensure_empty_file_is_rejected(&self, case: &TestCase, cx: Context) -> Result<()> {
        if !self.rejects_empty_file.load(Relaxed) {
            ensure!(
                self.run(case, b"", cx)?.ending != Ending::Exited(0),
                "the test `{}` exits 0 on an empty file too. It must judge the file that it gets as its argument, \
                 which is also {} in its working folder, and exit 0 only if that shows the failure",
                case.command.program.name,
                self.input_names[0]
            );
            self.rejects_empty_file.store(true, Relaxed);
        }
        Ok(())
    }
}

impl Oracle for Script {
    fn observe(&self, case: &TestCase, _: Rigor, cx: Context) -> Result<Observation> {
        let run = self.run(case, &case.input.bytes(), cx)?;
        let cannot_tell =
            |why: &str| Outcome::CannotTell(format!("the test `{}` cannot tell: {why}", case.command.program.name));
        let outcome = match run.ending {
            Ending::Exited(0) => {
                self.ensure_empty_file_is_rejected(case, cx)?;
                let failure = Failure::new(Kind::Script, "the test exits 0");
                return Ok(crash::read(run, case).failing(failure, case, self.clone()));
            }
            Ending::Exited(125..=127) | Ending::Signalled(_) => cannot_tell(&run.last_words()),
            Ending::Exited(_) => Outcome::Ok,
            Ending::OverMemoryLimit { .. } => cannot_tell("it goes over --memory-limit"),
            Ending::TimedOut { .. } | Ending::Deadlocked | Ending::Flooded => {
                cannot_tell("it does not end within --timeout")
            }
        };
        Ok(crash::read(Run { outcome, ..run }, case))
    }

    fn traits(&self) -> Traits {
        Traits {
            runs_compiler: false,
            has_one_command: false,
            wants_crashes: false,
            success: "the test finds no failure",
            ..Traits::DEFAULT
        }
    }

    fn compare(&self, _: Option<&Signature>, _: &Failure) -> Option<Match> {
        Some(Match { likeness: Likeness::Same, reason: String::new() })
    }

    /// A script finds no failure on a build that it never starts, or that cannot read the input.
    fn audit_success(&self, case: &TestCase, cx: Context) -> Result<Audit> {
        let mut program = case.command.program.clone();
        let Some(tool) = program.variable(TOOL_VARIABLE).and_then(|tool| program.locate(tool)) else {
            return Ok(Audit::NoObjection);
        };
        if self.may_need_assertions
            && let Some(command) = self.command_under_test(case)
            && cx.toolbox.compiler(&command.program)?.build(&command, cx.cancel)?.has_assertions != Some(true)
        {
            return Ok(Audit::Objection(
                "the failure was on a build with assertions, and this build has none".to_owned(),
            ));
        }
        let witness = Witness::new(&std::path::absolute(tool)?, &cx.toolbox.workspace)?;
        program.variables.retain(|(name, _)| name != TOOL_VARIABLE);
        program.variables.push((TOOL_VARIABLE.to_owned(), witness.path.to_string_lossy().into_owned()));
        self.run(&case.with_command(case.command.with_program(program)), &case.input.bytes(), cx)?;
        Ok(witness.objection().map_or(Audit::NoObjection, Audit::Objection))
    }

    fn command_under_test(&self, case: &TestCase) -> Option<Command> {
        let tool = Program::new(case.command.program.variable(TOOL_VARIABLE)?);
        tool.locate(&tool.name).map(|_| Command::new(tool, Vec::new()))
    }

    fn describe(&self, record: &mut Record) {
        record.name = self.input_names[0].clone();
    }

    /// `--printer`; else `--tool`, or the opt tool beside it.
    fn printer(&self, case: &TestCase, cx: Context) -> Result<Option<Printer>> {
        let program = match (&cx.toolbox.settings.printer, case.command.program.variable(TOOL_VARIABLE)) {
            (Some(printer), _) => Some(locate::replacement(&cx.toolbox.resolve(printer)?, &Program::mlir_opt())?),
            (None, tool) => {
                tool.and_then(|tool| Program::new(tool).opt_tool()).filter(|opt| opt.locate(&opt.name).is_some())
            }
        };
        let Some(program) = program else {
            cx.notify("no tool is known that prints this IR; name one with --printer for a smaller result");
            return Ok(None);
        };
        // What is valid is for the script to say.
        Printer::other(program, vec![Flag::new("--allow-unregistered-dialect")], case.limits, cx.toolbox).map(Some)
    }
}
