//! Runs of a failing case under other flags or with another text.

use anyhow::Result;
use reducer_passes::{Case, Flag};

use super::action_log;
use crate::compiler::Context;
use crate::exec::{Heap, Rigor, Run, Stdout, Tuning};
use crate::oracle::sampling::{self, FEWEST_RUNS, Stakes};
use crate::oracle::{Audit, KnownFailure, Observation, TestCase, kinds};
use crate::trace::{Closeness, Failure};

/// A way to run that has been seen to show the failure.
pub struct Experiment<'a> {
    pub known: &'a KnownFailure,
    pub cx: Context<'a>,
    /// On the heap that shows it best.
    case: TestCase,
    rigor: Rigor,
}

impl<'a> Experiment<'a> {
    /// The fastest, with the observation that showed the failure. `None` if it no longer shows.
    pub fn new(known: &'a KnownFailure, cx: Context<'a>) -> Result<Option<(Self, Observation)>> {
        let mut case = known.case.clone();
        if known.failure().was_stopped() && !case.command.program.is_driver() {
            case.limits = case.limits.tight().with_longer_cutoff(2);
        }
        let mut heaps = vec![Heap::Own];
        if known.failure().cause.is_some() {
            // There a misuse of the heap shows in every run, and where it happens.
            heaps.insert(0, Heap::Guarded);
            case = case.under(kinds::crashes());
        }
        for heap in heaps {
            for rigor in Rigor::FastFork.above() {
                let experiment =
                    Self { known, cx, case: case.with_tuning(Tuning { heap, ..Tuning::default() }), rigor };
                if let Some(seen) = experiment.first_failure(&experiment.case)? {
                    return Ok(Some((experiment, seen)));
                }
            }
        }
        Ok(None)
    }

    fn is_it(&self, failure: Option<&Failure>) -> bool {
        let matches = |seen, how| self.known.signature.matches(seen, how, self.cx.rules());
        failure.is_some_and(|seen| matches(seen, Closeness::SameBug) || matches(seen, Closeness::PlainRun))
    }

    /// How many runs it takes to rule the failure out.
    fn attempts(&self) -> usize {
        let rate = self.known.rate;
        if rate.is_deterministic() { 1 } else { Stakes::Reproduction.runs_to_rule_out(rate) }
    }

    fn first_failure(&self, case: &TestCase) -> Result<Option<Observation>> {
        for _ in 0..self.attempts() {
            let seen = case.observe(self.rigor, self.cx)?;
            if self.is_it(seen.failure()) {
                return Ok(Some(seen));
            }
        }
        Ok(None)
    }

    pub fn fails_under(&self, flags: &[Flag]) -> Result<bool> {
        Ok(self.first_failure(&self.case.with_command(self.case.command.with_flags(flags)))?.is_some())
    }

    pub fn fails_on(&self, candidate: &Case) -> Result<bool> {
        Ok(self.first_failure(&self.case.with_candidate(candidate))?.is_some())
    }

    /// A run that crashes or hangs as is known, with its action log for its standard output.
    pub fn logged_failure(&self) -> Result<Option<Run>> {
        if !self.known.failure().kind.is_of_process() {
            return Ok(None);
        }
        let case = self.case.with_command(self.case.command.with_more_flags(&action_log::FLAGS));
        for _ in 0..self.attempts() {
            let run = case.run(Stdout::Terminal, Rigor::NewProcess, self.cx)?;
            if self.is_it(run.failure()) {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    pub fn observe(&self, candidate: &Case) -> Result<Observation> {
        self.case.with_candidate(candidate).observe(self.rigor, self.cx)
    }

    /// Whether a candidate that has not failed once always ends as `is_fine` wants: in as many runs as a fix would take,
    /// or in fewer if they are slow and the failure is deterministic.
    pub fn is_cured(&self, candidate: &Case, is_fine: impl Fn(&Observation) -> bool) -> Result<bool> {
        let case = self.case.with_candidate(candidate);
        let is_deterministic = self.known.rate.is_deterministic();
        let count = Stakes::Verdict.runs_to_rule_out(self.known.rate);
        let all = sampling::survey(&self.cx.toolbox.pool, count, |number| {
            let rigor = if is_deterministic && number >= FEWEST_RUNS { self.rigor } else { Rigor::in_turn(number) };
            case.observe(rigor, self.cx)
        })?;
        let is_cured = (is_deterministic || all.len() == count) && all.iter().all(is_fine);
        Ok(is_cured && matches!(case.oracle.audit(&case, self.cx)?, Audit::NoObjection))
    }
}
