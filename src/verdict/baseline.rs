//! The failure that a build is judged against, and the old build that shows it, where that is at hand.

use std::sync::{Mutex, OnceLock};

use anyhow::{Context as _, Result};
use reducer_passes::Flag;

use super::evidence::{Known, Missing};
use crate::compiler::{Build, Context, Toolbox};
use crate::exec::Rigor;
use crate::model::{Input, Rate};
use crate::oracle::kinds::{reported_diagnostic, reported_failure};
use crate::oracle::sampling::{self, DETERMINISTIC_RUNS, Stakes};
use crate::oracle::{Attempt, KnownFailure, Observation, TestCase, TestCaseSource, heaps, repeat};
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::support::lock;
use crate::support::resources::is_fatal;
use crate::trace::{Failure, Kind, Likeness, Rules, Signature, Stage};

/// A known failure, if there is one, and how it came to be known.
#[derive(Default)]
pub struct Baseline {
    known: Option<KnownFailure>,
    /// The compiler of its own command is installed, so its case can be run.
    is_runnable: bool,
    /// We have seen it ourselves, and so know which stage of its pipe fails.
    was_seen: bool,
    /// Where no failure is known: why we do not even know what to look for.
    why_unknown: Option<&'static str>,
    /// The user has typed other passes than those under which the header's failure has shown.
    has_other_command: bool,
    /// For a failure that came without one. It is measured when it is first needed, as a build that still fails is
    /// judged without it.
    measured_rate: OnceLock<Rate>,
    /// The other spellings of the command under which some build has shown the failure.
    proven_flags: Mutex<Vec<Vec<Flag>>>,
}

/// The input's own compiler need not be here.
fn if_possible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if is_fatal(&error) => Err(error),
        result => Ok(result.ok()),
    }
}

impl Baseline {
    /// From the header; else from the input's own compiler, if that fails on it; else from what a report quotes.
    pub fn of(reproducer: &Reproducer, toolbox: &Toolbox) -> Result<Self> {
        let source = TestCaseSource { toolbox, reproducer, tool: None };
        if let Some(record) = &reproducer.record {
            let signature = Signature::load(&record.failure).context(reproducer.name())?;
            let first = if_possible(source.first_stages().and_then(|mut stages| stages.next().transpose()))?.flatten();
            let is_runnable = first.is_some();
            let case = first.map_or_else(|| source.as_stated(), Ok)?;
            let known = KnownFailure { build: record.build.clone(), ..KnownFailure::new(case, signature, record.rate) };
            return Ok(Self {
                known: Some(known),
                is_runnable,
                has_other_command: reproducer.has_other_passes(),
                ..Self::default()
            });
        }
        // A script has no compiler of its own to have failed on.
        if reproducer.is_for_script {
            return Ok(Self::default());
        }
        let cancel = Cancel::default();
        let cx = toolbox.until(&cancel);
        let attempts = Stakes::Reproduction.runs_to_rule_out(Rate::default());
        let observe = |case: &TestCase| heaps::with_cause(repeat::provoke(case, attempts, cx)?, Rigor::NewProcess, cx);
        if let Some(Attempt { case, seen }) = if_possible(source.reproduce(&cancel, observe))?
            && let Some(failure) = seen.failure()
        {
            return Ok(Self::seen(KnownFailure::new(case, Signature::of(failure), Rate::default())));
        }
        let diagnostic = || Some(Failure::new(Kind::Diagnostic, reported_diagnostic(reproducer)?));
        let Some(failure) = reported_failure(reproducer)?.or_else(diagnostic) else {
            let is_asked = toolbox.settings.error.is_some() || !toolbox.settings.kinds.is_empty();
            let why_unknown = if is_asked { None } else { reproducer.why_no_question() };
            return Ok(Self { why_unknown, ..Self::default() });
        };
        let known = KnownFailure::new(source.as_stated()?, Signature::of(&failure), Rate::default());
        Ok(Self { known: Some(known), ..Self::default() })
    }

    pub fn seen(known: KnownFailure) -> Self {
        Self { known: Some(known), is_runnable: true, was_seen: true, ..Self::default() }
    }

    pub fn signature(&self) -> Option<&Signature> {
        Some(&self.known.as_ref()?.signature)
    }

    pub fn failure(&self) -> Option<&Failure> {
        Some(&self.signature()?.failure)
    }

    pub(super) fn stage(&self) -> Option<Stage> {
        self.failure()?.stage
    }

    /// The input on the compiler of its own command, where that is installed.
    fn original(&self) -> Option<&TestCase> {
        if self.is_runnable { Some(&self.known.as_ref()?.case) } else { None }
    }

    /// The case on the compiler of the reproducer's own command. That may have been rebuilt since, so only `is_shown_by`
    /// tells whether it is the old build still.
    pub(super) fn on_old_build(&self, case: &TestCase) -> Option<TestCase> {
        let original = self.original().filter(|original| original.origin.stage == case.origin.stage)?;
        let command = case.command.with_program(original.command.program.clone());
        Some(original.with_command(command).with_input(case.input.clone()))
    }

    /// Whether the case shows the known failure.
    pub(super) fn is_shown_by(&self, case: &TestCase, cx: Context) -> Result<bool> {
        let attempts = Stakes::Reproduction.runs_to_rule_out(self.rate(cx.toolbox)?);
        let seen = repeat::provoke(case, attempts, cx)?;
        let is_known = |seen: &Observation| seen.failure().is_some_and(|failure| self.may_be(failure, cx.rules()));
        // Our handlers can move a crash on stray memory.
        let may_have_moved = seen.rigor != Rigor::Plain && seen.failure().is_some_and(Failure::is_crash);
        Ok(is_known(&seen) || (may_have_moved && is_known(&case.observe(Rigor::Plain, cx)?)))
    }

    /// Whether nothing tells this failure from the known one.
    pub fn may_be(&self, failure: &Failure, rules: &Rules) -> bool {
        let differs = |known: &Signature| known.compare(&Signature::of(failure), rules).likeness == Likeness::Different;
        self.signature().is_some_and(|known| known.moves() || !differs(known))
    }

    /// The case on the old build, if that is at hand and shows the failure on it.
    pub(super) fn failing_on_old_build(&self, case: &TestCase, cx: Context) -> Result<Option<TestCase>> {
        let Some(old) = self.on_old_build(case) else { return Ok(None) };
        Ok(self.is_shown_by(&old, cx)?.then_some(old))
    }

    pub(super) fn note_proof(&self, flags: &[Flag]) {
        lock(&self.proven_flags).push(flags.to_vec());
    }

    pub(super) fn has_proof(&self, flags: &[Flag]) -> bool {
        lock(&self.proven_flags).iter().any(|proven| proven == flags)
    }

    /// Whether a build has shown the failure under another spelling of the command, which may settle other builds too.
    pub fn has_any_proof(&self) -> bool {
        !lock(&self.proven_flags).is_empty()
    }

    /// The stage of its pipe that fails, where we have seen that.
    pub(super) fn failing_stage(&self) -> Option<usize> {
        if self.was_seen { Some(self.original()?.origin.stage) } else { None }
    }

    /// What the stage got when it failed, if the case is of that stage and has another input.
    pub(super) fn input_of_stage(&self, case: &TestCase) -> Option<Input> {
        let original = self.original().filter(|_| self.failing_stage() == Some(case.origin.stage))?;
        (original.input.bytes() != case.input.bytes()).then(|| original.input.clone())
    }

    pub(super) fn is_of_command(&self, case: &TestCase) -> bool {
        self.known.as_ref().is_some_and(|known| known.case.command.flags == case.command.flags)
    }

    /// Whether the build that failed had assertions, if that is known.
    pub(super) fn had_assertions(&self, cx: Context) -> Result<Option<bool>> {
        match self.original() {
            Some(case) if self.was_seen && case.traits().runs_compiler => {
                Ok(case.compiler(cx)?.build(&case.command, cx.cancel)?.has_assertions)
            }
            _ => Ok(self.known.as_ref().and_then(|known| Build::assertions_in(&known.build))),
        }
    }

    fn known_rate(&self) -> Option<Rate> {
        let recorded = self.known.as_ref().map(|known| known.rate).filter(|rate| rate.runs > 0);
        recorded.or(self.measured_rate.get().copied())
    }

    /// With no runs in it, if it is not known.
    pub(super) fn rate(&self, toolbox: &Toolbox) -> Result<Rate> {
        if let Some(rate) = self.known_rate() {
            return Ok(rate);
        }
        // Each run of a hang would cost the whole timeout.
        let is_hang = self.failure().is_some_and(Failure::was_stopped);
        let (Some(original), true) = (self.original(), self.was_seen && !is_hang) else { return Ok(Rate::default()) };
        // The run that found the failure is not counted: it was repeated until it failed.
        let observe = |number| original.observe(Rigor::in_turn(number), toolbox.until(&Cancel::default()));
        let all = sampling::survey(&toolbox.pool, DETERMINISTIC_RUNS, observe)?;
        let failures = all.iter().filter(|seen| seen.failure().is_some()).count();
        Ok(*self.measured_rate.get_or_init(|| Rate { failures, runs: all.len() }))
    }

    /// How often a build may fail in another way before that counts. A flaky bug can show in several.
    pub(super) fn other_failures_allowed(&self, toolbox: &Toolbox) -> Result<usize> {
        let top_moves = self.signature().is_some_and(|signature| signature.top_moves);
        if !top_moves && self.rate(toolbox)?.is_deterministic() {
            return Ok(1);
        }
        Ok(Stakes::Candidate.runs_to_rule_out(Rate::default()))
    }

    pub(super) fn evidence(&self) -> Result<Known, Missing> {
        if let Some(why) = self.why_unknown {
            return Err(Missing(why.to_owned()));
        }
        let caveat = match (&self.known, self.known_rate()) {
            (None, _) => "; there is no baseline, so it may never have failed".to_owned(),
            _ if self.has_other_command => {
                "; the failure was under other passes, so it may never have shown under these".to_owned()
            }
            (_, Some(rate)) if rate.runs > 0 => format!(", after failing in {} of {}", rate.failures, rate.runs),
            _ => String::new(),
        };
        Ok(Known { caveat })
    }
}
