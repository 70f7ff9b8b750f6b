//! The failure that a build is judged against.

use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::compiler::Toolbox;
use crate::exec::Rigor;
use crate::model::Rate;
use crate::oracle::kinds::reported_diagnostic;
use crate::oracle::sampling::{self, STEADY_RUNS, Stakes};
use crate::oracle::{Attempt, KnownFailure, TestCase, TestCaseSource, heaps, repeat};
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::support::resources::is_fatal;
use crate::trace::{Failure, Kind, Signature, Stage, read_log};

/// A known failure, if there is one, and how it came to be known.
#[derive(Default)]
pub struct Baseline {
    known: Option<KnownFailure>,
    /// The compiler of its own command is installed, so its case can be run.
    is_runnable: bool,
    /// We have seen it ourselves, and so know which stage of its pipe fails.
    was_seen: bool,
    pub is_from_report: bool,
    /// For a failure that came without one. It is measured when it is first needed, as a build that still fails is
    /// judged without it.
    measured_rate: OnceLock<Rate>,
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
            let known = Some(KnownFailure::new(case, signature, record.rate));
            return Ok(Self { known, is_runnable, ..Self::default() });
        }
        // A script has no compiler of its own to have failed on.
        if reproducer.is_for_script {
            return Ok(Self::default());
        }
        let is_from_report = reproducer.report.is_some() || reproducer.quoted_error.is_some();
        let cancel = Cancel::default();
        let cx = toolbox.until(&cancel);
        let attempts = Stakes::Reproduction.runs_to_rule_out(Rate::default());
        let observe = |case: &TestCase| heaps::with_cause(repeat::provoke(case, attempts, cx)?, Rigor::NewProcess, cx);
        if let Some(Attempt { case, seen }) = if_possible(source.reproduce(&cancel, observe))?
            && let Some(failure) = seen.failure()
        {
            let known = KnownFailure::new(case, Signature::of(failure), Rate::default());
            return Ok(Self { is_from_report, ..Self::seen(known) });
        }
        let diagnostic = || Some(Failure::new(Kind::Diagnostic, reported_diagnostic(reproducer)?));
        let known = match reproducer.report.as_deref().and_then(read_log).or_else(diagnostic) {
            Some(failure) => Some(KnownFailure::new(source.as_stated()?, Signature::of(&failure), Rate::default())),
            None => None,
        };
        Ok(Self { known, is_from_report, ..Self::default() })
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

    pub fn stage(&self) -> Option<Stage> {
        self.failure()?.stage
    }

    /// The input on the compiler of its own command, where that is installed.
    pub fn original(&self) -> Option<&TestCase> {
        if self.is_runnable { Some(&self.known.as_ref()?.case) } else { None }
    }

    /// Whether the failure is known to be of this stage of its pipe, or of an earlier one.
    pub fn fails_by_stage(&self, stage: usize) -> bool {
        self.was_seen && self.original().is_some_and(|case| case.origin.stage <= stage)
    }

    fn known_rate(&self) -> Option<Rate> {
        let recorded = self.known.as_ref().map(|known| known.rate).filter(|rate| rate.runs > 0);
        recorded.or(self.measured_rate.get().copied())
    }

    /// With no runs in it, if it is not known.
    pub fn rate(&self, toolbox: &Toolbox) -> Result<Rate> {
        if let Some(rate) = self.known_rate() {
            return Ok(rate);
        }
        // Each run of a hang would cost the whole timeout.
        let is_hang = self.failure().is_some_and(Failure::was_stopped);
        let (Some(original), true) = (self.original(), self.was_seen && !is_hang) else { return Ok(Rate::default()) };
        // The run that found the failure is not counted: it was repeated until it failed.
        let observe = |number| original.observe(Rigor::in_turn(number), toolbox.until(&Cancel::default()));
        let all = sampling::survey(&toolbox.pool, STEADY_RUNS, observe)?;
        let failures = all.iter().filter(|seen| seen.failure().is_some()).count();
        Ok(*self.measured_rate.get_or_init(|| Rate { failures, runs: all.len() }))
    }

    /// How often a build may fail in another way before that counts. A flaky bug can show in several.
    pub fn other_failures_allowed(&self, toolbox: &Toolbox) -> Result<usize> {
        let top_moves = self.signature().is_some_and(|signature| signature.top_moves);
        if !top_moves && self.rate(toolbox)?.is_steady() {
            return Ok(1);
        }
        Ok(Stakes::Candidate.runs_to_rule_out(Rate::default()))
    }

    /// What a reader of `fixed` should know about what it rests on.
    pub fn caveat(&self) -> String {
        match (&self.known, self.known_rate()) {
            (None, _) => "; there is no baseline, so it may never have failed".to_owned(),
            (_, Some(rate)) if rate.runs > 0 => format!(", after failing in {} of {}", rate.failures, rate.runs),
            _ => String::new(),
        }
    }
}
