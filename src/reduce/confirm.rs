//! Plain runs of the very file that the user will get. Nothing is saved without them.

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::{Case, Flag};

use super::oracle::Oracle;
use super::target::{SURVEY_RUNS, rate, survey};
use crate::compiler::Run;
use crate::exec::{Cancel, ExecMode, Limits};
use crate::model::{Command, Rate, Record, body_lines, pass_names};
use crate::support::encoding;
use crate::trace::{Failure, Stage};

/// Runs that confirm a steady failure. Each is a new process, with its own addresses: forks would share their luck.
const STEADY_RUNS: usize = 6;
/// One in this many is plain. The rest have our handler, which takes half the time of LLVM's.
const PLAIN_EVERY: usize = 3;

/// A case and its failure, with how often plain runs showed it.
#[derive(Clone)]
pub struct Confirmed {
    pub case: Case,
    pub command: Command,
    pub failure: Failure,
    pub rate: Rate,
    record: Record,
}

impl Confirmed {
    pub(super) fn new(oracle: &Oracle, case: &Case, flags: &[Flag], failure: &Failure, rate: Rate) -> Result<Self> {
        // A worker thread's stack does not show the stage. If a pass is needed, that is the stage.
        let stage = failure.stage.or((!pass_names(flags).is_empty()).then_some(Stage::Pass));
        let failure = &Failure { stage, ..failure.clone() };
        let (command, record) =
            (oracle.subject.command.with_flags(flags), oracle.subject.record(failure, rate, &oracle.rules)?);
        Ok(Self { case: case.clone(), command, failure: failure.clone(), rate, record })
    }

    /// The reduced file, with its header.
    pub fn file(&self) -> String {
        Record { rate: self.rate, ..self.record.clone() }.file(&self.command, self.case.text())
    }

    pub fn ir(&self) -> String {
        body_lines(self.case.text()).collect()
    }

    pub fn build(&self) -> &str {
        &self.record.build
    }

    fn runs(
        &self,
        oracle: &Oracle,
        count: usize,
        way: impl Fn(usize) -> ExecMode + Sync,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Vec<Run>> {
        let file = self.file();
        let bytes = encoding::to_bytes(&file);
        survey(count, |index| oracle.subject.run_on(&self.command.flags, &bytes, way(index), limits, cancel))
    }

    fn measured(&self, oracle: &Oracle, runs: &[Run]) -> Self {
        let shows = |failure: &Failure| self.failure.is_confirmed_by_plain_run(failure, &oracle.rules);
        let shown: Vec<&Failure> = runs.iter().filter_map(Run::failure).filter(|failure| shows(failure)).collect();
        let failure = self.failure.as_mostly_seen(&shown, &oracle.rules);
        let record = Record { failure: failure.store(&oracle.rules), ..self.record.clone() };
        Self { rate: rate(runs, shows), failure, record, ..self.clone() }
    }

    /// Runs it until it fails, as often as its rate calls for, on the calling thread.
    pub(super) fn fails_once(&self, oracle: &Oracle, limits: Limits, cancel: &Cancel) -> Result<bool> {
        let (file, tries) = (self.file(), if self.rate.is_steady() { 1 } else { (2.0 / self.rate.share()) as usize });
        for _ in 0..tries.min(SURVEY_RUNS) {
            let run = oracle.subject.run_on(
                &self.command.flags,
                &encoding::to_bytes(&file),
                ExecMode::Plain,
                limits,
                cancel,
            )?;
            if run.failure().is_some_and(|failure| {
                self.failure.is_confirmed_by_plain_run(failure, &oracle.rules)
                    || (failure.was_stopped() && self.failure.was_stopped())
            }) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The final word on a result: under the full timeout, and with its rate measured.
pub fn thoroughly(oracle: &Oracle, case: &Case, cancel: &Cancel) -> Result<Confirmed> {
    let (target, limits) = (oracle.target(), oracle.subject.limits);
    let count = if target.failure.was_stopped() { 2 } else { STEADY_RUNS };
    let claim =
        |flags: &[Flag]| Confirmed::new(oracle, case, flags, &target.failure, Rate { failures: count, runs: count });
    let way = |index| if index % PLAIN_EVERY == 0 { ExecMode::Plain } else { ExecMode::SpawnWithProbe };
    let mut result = claim(&oracle.flags(case))?;
    if target.failure.was_stopped() && target.rate.is_steady() {
        // A plain run shows that it hangs, and a traced one where.
        let runs = result.runs(oracle, count, way, limits, cancel)?;
        let shows = |run: &Run| {
            run.failure().is_some_and(|failure| {
                failure.kind == target.failure.kind && oracle.is_target(failure, run.way == ExecMode::Plain)
            })
        };
        return Ok(Confirmed {
            rate: Rate { failures: runs.iter().filter(|run| shows(run)).count(), runs: runs.len() },
            ..result
        });
    }
    // Some runs of a flaky crash hang, and those need not be waited for.
    let limits = if target.failure.was_stopped() { limits } else { oracle.limits() };
    let measure = |claim: Confirmed, count| {
        Ok::<_, anyhow::Error>(claim.measured(oracle, &claim.runs(oracle, count, |_| ExecMode::Plain, limits, cancel)?))
    };
    if target.rate.is_steady() && !target.failure.top_moves && target.pinned.is_empty() {
        let checked = result.measured(oracle, &result.runs(oracle, count, way, limits, cancel)?);
        if checked.rate.is_steady() {
            return Ok(checked);
        }
    }
    result = measure(result, SURVEY_RUNS)?;
    if !target.pinned.is_empty() {
        let unpinned = measure(claim(case.flags())?, SURVEY_RUNS)?;
        result = if unpinned.rate.share() >= result.rate.share() { unpinned } else { result };
    }
    Ok(result)
}

/// Those of the other failures that a plain run shows too.
pub fn other_failures(oracle: &Oracle) -> Result<Vec<Confirmed>> {
    let confirm = |(case, failure): (Case, Failure)| {
        let claim =
            Confirmed::new(oracle, &case, &oracle.flags(&case), &failure, Rate { failures: 1, runs: 1 }).ok()?;
        claim.fails_once(oracle, oracle.limits(), &Cancel::default()).ok()?.then_some(claim)
    };
    Ok(oracle.others().into_par_iter().filter_map(confirm).collect())
}
