//! One input under one command on one compiler: the thing that fails or does not.

use std::sync::Arc;

use anyhow::Result;
use reducer_passes::Flag;

use super::sampling::Stakes;
use crate::compiler::{Compiler, Printer, Toolbox};
use crate::exec::{ExecMode, Job, Limits, Run, Stdout, Tuning};
use crate::miscompile::Programs;
use crate::model::{Command, Input, Pipelines, Rate, Record};
use crate::support::cancel::{Cancel, unless_stopped};
use crate::trace::{Failure, Kind, Outcome, Rules, Signature};

/// What counts as failing. It reads one run, and knows nothing of earlier ones.
pub trait Criterion: Send + Sync {
    fn observe(&self, compiler: &Compiler, job: &Job, mode: ExecMode) -> Result<Run>;

    /// Adds to a header what it takes to apply this criterion again.
    fn describe(&self, _: &mut Record) {}

    /// Whether the command's program is a compiler: one that has flags and a version, and can be forked.
    fn runs_compiler(&self) -> bool {
        true
    }

    /// For wrong output: what is run in place of the command, which is only the suspect's first stage.
    fn compared(&self) -> Option<(&Pipelines, &Arc<Programs>)> {
        None
    }

    /// The tool that parses and prints candidates, if there is one.
    fn printer(
        &self,
        command: &Command,
        limits: Limits,
        toolbox: &Toolbox,
        cancel: &Cancel,
    ) -> Result<Option<Printer>> {
        Printer::for_command(command, limits, toolbox, cancel).map(Some)
    }
}

#[derive(Clone)]
pub struct Subject {
    pub compiler: Arc<Compiler>,
    pub command: Command,
    pub input: Input,
    pub limits: Limits,
    pub tuning: Tuning,
    pub criterion: Arc<dyn Criterion>,
    /// Its place in its pipe, from 0, and the commands that follow it there.
    pub stage: usize,
    pub later_stages: Vec<Command>,
    /// As `Invocation::left_out`.
    pub left_out: Vec<String>,
    /// Its input is `Reproducer::verbatim`, which counts only where it fails.
    pub is_verbatim: bool,
}

impl Subject {
    pub fn run(&self, mode: ExecMode, cancel: &Cancel) -> Result<Run> {
        self.run_on(&self.command.flags, &self.input.bytes(), mode, self.limits, cancel)
    }

    /// For wrong output.
    pub fn pipelines(&self) -> Option<&Pipelines> {
        Some(self.criterion.compared()?.0)
    }

    /// For a shell. Of two pipelines, the suspect.
    pub fn line(&self, input: &str) -> String {
        self.pipelines().map_or_else(|| self.command.line(input), |pipelines| pipelines.suspect.line(input))
    }

    /// The same for runs on other inputs and flags than the user's.
    pub fn changed(&self) -> Self {
        Self { tuning: Tuning { is_as_given: false, ..self.tuning }, ..self.clone() }
    }

    pub(super) fn with_shortcuts(&self, takes_shortcuts: bool) -> Self {
        Self { tuning: Tuning { takes_shortcuts, ..self.tuning }, ..self.clone() }
    }

    /// The same program on other flags and another input.
    pub fn run_on(&self, flags: &[Flag], input: &[u8], mode: ExecMode, limits: Limits, cancel: &Cancel) -> Result<Run> {
        let arguments = self.command.with_flags(flags).arguments();
        let job =
            Job { tuning: self.tuning, ..Job::new(&arguments, &self.command.input_name.name, input, limits, cancel) };
        self.criterion.observe(&self.compiler, &job, mode)
    }

    /// A run for the sake of what the compiler prints.
    pub fn output(&self, flags: &[Flag], input: &[u8], mode: ExecMode, cancel: &Cancel) -> Result<Run> {
        let arguments = self.command.with_flags(flags).printing().arguments();
        let job = Job::new(&arguments, &self.command.input_name.name, input, self.limits, cancel);
        self.compiler.runner.run(&Job { stdout: Stdout::Kept, ..job }, mode)
    }

    /// New processes take turns with and without our library in them, as a memory bug may show in only one.
    pub fn run_in_turn(&self, number: usize, cancel: &Cancel) -> Result<Run> {
        self.run(if number.is_multiple_of(2) { ExecMode::SpawnWithProbe } else { ExecMode::Plain }, cancel)
    }

    /// Runs for as long as it succeeds, `attempts` times at most.
    pub fn provoke(&self, attempts: usize, cancel: &Cancel) -> Result<Run> {
        until_no_success(attempts, |number| self.run_in_turn(number, cancel))
    }

    /// The same through a fork server, as far as that can be trusted.
    pub fn provoke_fast(&self, attempts: usize, rules: &Rules, cancel: &Cancel) -> Result<Run> {
        let trust = &self.compiler.runner.trust;
        let run = until_no_success(attempts, |_| self.run(ExecMode::Forked, cancel))?;
        if trust.covers(&run, rules) {
            return Ok(run);
        }
        if run.failure().is_none() {
            return self.run(ExecMode::SpawnWithProbe, cancel);
        }
        if trust.compare(&run, &self.run(ExecMode::Plain, cancel)?, rules) {
            return Ok(run);
        }
        self.provoke(Stakes::Candidate.runs_to_rule_out(Rate::default()), cancel)
    }

    /// A driver may crash in LLVM's back end, and only LLVM's own handler tells which pass was running there.
    pub fn with_context(&self, mut run: Run, cancel: &Cancel) -> Result<Run> {
        let may_tell_more = run.mode != ExecMode::Plain && self.command.program.compiles_whole_programs();
        if let Outcome::Failed(failure) = &mut run.outcome
            && may_tell_more
            && failure.signal.is_some()
            && let Some(plain) = self.run(ExecMode::Plain, cancel)?.failure().filter(|plain| plain.kind == failure.kind)
        {
            failure.context = plain.context.clone();
        }
        Ok(run)
    }

    /// Why its build could not show the failure even if it had the bug.
    pub fn lacks_check(&self, failure: &Failure, cancel: &Cancel) -> Result<Option<String>> {
        self.compiler.lacks_check(failure, &self.command, self.limits, cancel)
    }

    pub fn printer(&self, toolbox: &Toolbox, cancel: &Cancel) -> Result<Option<Printer>> {
        self.criterion.printer(&self.command, self.limits, toolbox, cancel)
    }

    /// The header for a file in which this command shows the failure.
    pub fn record(&self, signature: &Signature, rate: Rate, rules: &Rules, cancel: &Cancel) -> Result<Record> {
        let failure = &signature.failure;
        let mut record = Record {
            failure: signature.store(rules),
            rate,
            name: self.command.input_name.if_it_matters().unwrap_or_default().to_owned(),
            timeout: Some(self.limits.time),
            memory: Some(self.limits.mebibytes).filter(|_| failure.kind == Kind::OutOfMemory && failure.was_stopped()),
            ..Record::default()
        };
        if self.criterion.runs_compiler() {
            record.build = unless_stopped(self.compiler.build(&self.command, cancel))?
                .map(ToString::to_string)
                .unwrap_or_default();
        }
        self.criterion.describe(&mut record);
        Ok(record)
    }
}

fn until_no_success(attempts: usize, run: impl Fn(usize) -> Result<Run>) -> Result<Run> {
    let mut last = run(0)?;
    for number in 1..attempts {
        if !matches!(last.outcome, Outcome::Ok) {
            break;
        }
        last = run(number)?;
    }
    Ok(last)
}
