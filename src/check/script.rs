//! `--test SCRIPT`: the user's own test, as C-Reduce, llvm-reduce and circt-reduce take it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reducer_passes::{Case, Flag};

use super::evidence::Evidence;
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::subject::Criterion;
use super::target::Target;
use crate::compiler::{Compiler, Printer, Toolbox, locate};
use crate::exec::{ExecMode, Job, Limits, Run};
use crate::model::{Command, Invocation, Program, Record};
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::support::resources::is_fatal;
use crate::trace::{Ending, Failure, Kind, Outcome};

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
        ensure!(Path::new(name).is_file(), "the test `{name}` is no file here, nor a program on PATH");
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

pub struct Script {
    /// The names under which the script finds each candidate: of the file that was first reduced, and of this one.
    input_names: Vec<String>,
    rejects_empty_file: AtomicBool,
}

impl Script {
    pub fn new(reproducer: &Reproducer) -> Self {
        let recorded = reproducer.record.as_ref().and_then(|record| Path::new(&record.name).file_name()?.to_str());
        let own = reproducer.file_name().to_string_lossy();
        // A result with no header still tells by its name what it was made from.
        let first = recorded.map_or_else(|| own.replace(".reduced.", "."), str::to_owned);
        let mut input_names = vec![first, own.into_owned()];
        input_names.dedup();
        Self { input_names, rejects_empty_file: AtomicBool::new(false) }
    }

    fn run(&self, script: &Compiler, job: Job) -> Result<Run> {
        match script
            .runner
            .run(&Job { name: &self.input_names[0], as_script: Some(&self.input_names[1..]), ..job }, ExecMode::Plain)
        {
            Err(error) if !is_fatal(&error) => Err(error).with_context(|| {
                let name = &script.program.name;
                format!("the test `{name}` needs a first line such as `#!/bin/sh`, with no carriage return")
            }),
            result => result,
        }
    }
}

impl Criterion for Script {
    fn observe(&self, script: &Compiler, job: &Job, _: ExecMode) -> Result<Run> {
        let run = self.run(script, *job)?;
        let cannot_tell =
            |why: &str| Outcome::CannotTell(format!("the test `{}` cannot tell: {why}", script.program.name));
        let outcome = match run.ending {
            Ending::Exited(0) => Outcome::Failed(Box::new(Failure::new(Kind::Script, "the test exits 0"))),
            Ending::Exited(125..=127) | Ending::Signalled(_) => cannot_tell(&run.last_words()),
            Ending::Exited(_) => Outcome::Ok,
            Ending::OverMemoryLimit { .. } => cannot_tell("it goes over --memory-limit"),
            Ending::TimedOut { .. } | Ending::Deadlocked | Ending::Flooded => {
                cannot_tell("it does not end within --timeout")
            }
        };
        if outcome.failure().is_some() && !self.rejects_empty_file.load(Relaxed) {
            ensure!(
                self.run(script, Job { input: b"", ..*job })?.ending != Ending::Exited(0),
                "the test `{}` exits 0 on an empty file too. It must judge the file that it gets as its argument, \
                 which is also {} in its working folder, and exit 0 only if that shows the failure",
                script.program.name,
                self.input_names[0]
            );
            self.rejects_empty_file.store(true, Relaxed);
        }
        Ok(Run { outcome, ..run })
    }

    fn describe(&self, record: &mut Record) {
        record.name = self.input_names[0].clone();
    }

    fn runs_compiler(&self) -> bool {
        false
    }

    /// `--printer`; else `--tool`, or the opt tool beside it.
    fn printer(&self, command: &Command, limits: Limits, toolbox: &Toolbox, _: &Cancel) -> Result<Option<Printer>> {
        let program = match (&toolbox.settings.printer, command.program.variable(TOOL_VARIABLE)) {
            (Some(printer), _) => Some(locate::replacement(printer, &Program::mlir_opt())?),
            (None, tool) => {
                tool.and_then(|tool| Program::new(tool).sibling("opt")).filter(|opt| opt.locate(&opt.name).is_some())
            }
        };
        let Some(program) = program else {
            (toolbox.notify)("no tool is known that prints this IR; name one with --printer for a smaller result");
            return Ok(None);
        };
        // What is valid is for the script to say.
        Printer::other(program, vec![Flag::new("--allow-unregistered-dialect")], limits, toolbox).map(Some)
    }
}

pub struct ScriptCheck(pub Target);

impl ScriptCheck {
    /// A script does more than run a compiler, and its time varies more.
    fn limits(&self) -> Limits {
        let limits = self.0.limits();
        Limits { cutoff: limits.cutoff.map(|cutoff| cutoff + Duration::from_secs(1)), ..limits }
    }
}

impl Check for ScriptCheck {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.0.test(case, self.limits(), cancel)
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        self.0.confirm(case, effort, self.limits(), cancel)
    }

    fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        Ok(self.0.recalibrate(why, cancel)?.map(|target| Box::new(Self(target)) as _))
    }

    fn hints(&self) -> Hints {
        Hints { cutoff: self.limits().cutoff, ..Hints::default() }
    }
}
