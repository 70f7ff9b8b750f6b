//! Plain runs of the very file that the user will get. Nothing is saved without them.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::Case;

use super::evidence::Evidence;
use super::sampling::{self, FLAKY_RUNS, STEADY_RUNS, Stakes};
use super::seam::Effort;
use super::target::Target;
use crate::exec::{ExecMode, Heap, Limits, Run};
use crate::model::{Rate, pass_names};
use crate::support::cancel::Cancel;
use crate::trace::{Closeness, Failure, Signature, Stage};

/// Each run is a new process, with its own addresses: forks would share their luck. One in three is plain. The rest
/// have our handler, which takes half the time of LLVM's.
pub fn mixed_mode(number: usize) -> ExecMode {
    if number.is_multiple_of(3) { ExecMode::Plain } else { ExecMode::SpawnWithProbe }
}

impl Target {
    /// What there would be to say if the case failed at this rate. No run has shown it yet.
    pub fn claim(&self, case: &Case, rate: Rate, cancel: &Cancel) -> Result<Evidence> {
        let (flags, mut signature) = (self.flags(case), self.signature.clone());
        // A worker thread's stack does not show the stage. If a pass is needed, that is the stage.
        if !pass_names(&flags).is_empty() {
            signature.failure.stage.get_or_insert(Stage::Pass);
        }
        let record = self.subject.record(&signature, rate, &self.shared.rules, cancel)?;
        Ok(Evidence {
            case: case.clone(),
            command: self.subject.command.with_flags(&flags).anchored(),
            signature,
            rate,
            input_rate: self.input_rate,
            build: record.build.clone(),
            header: (self.writes_header && !self.shared.header_loses_failure.load(Relaxed)).then_some(record),
            miscompile: None,
        })
    }

    pub fn confirm(&self, case: &Case, effort: Effort, limits: Limits, cancel: &Cancel) -> Result<Option<Evidence>> {
        self.with_or_without_header(case, limits, cancel, || self.confirm_file(case, effort, limits, cancel))
    }

    /// Confirms once more if the first try was refuted for its header. A compiler may see every byte, or take a language
    /// whose comments we do not know. No file gets a header after that.
    pub fn with_or_without_header(
        &self,
        case: &Case,
        limits: Limits,
        cancel: &Cancel,
        confirm: impl Fn() -> Result<Option<Evidence>>,
    ) -> Result<Option<Evidence>> {
        let had_header = !self.shared.header_loses_failure.load(Relaxed);
        let evidence = confirm()?;
        if evidence.is_some() || !had_header || !self.fails_only_without_header(case, limits, cancel)? {
            return Ok(evidence);
        }
        if !self.shared.header_loses_failure.swap(true, Relaxed) {
            (self.shared.notify)("the failure does not show with our header, so the result will have none");
        }
        confirm()
    }

    fn fails_only_without_header(&self, case: &Case, limits: Limits, cancel: &Cancel) -> Result<bool> {
        let bare = Self { writes_header: false, ..self.clone() };
        // Chance could let one run fail and the next not, but hardly several times in a row.
        for _ in 0..Stakes::Candidate.runs_to_rule_out(Rate::default()) {
            if bare.confirm_once(case, limits, cancel)?.is_none() || self.confirm_once(case, limits, cancel)?.is_some()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn confirm_file(&self, case: &Case, effort: Effort, limits: Limits, cancel: &Cancel) -> Result<Option<Evidence>> {
        if effort == Effort::Quick {
            return self.confirm_once(case, limits, cancel);
        }
        if self.rate.is_steady() && !self.signature.top_moves && self.pinned.is_empty() {
            let evidence = self.measure(case, STEADY_RUNS, mixed_mode, limits, cancel)?;
            if evidence.rate.is_steady() {
                return Ok(Some(evidence));
            }
        }
        let measure = |target: &Self| target.measure(case, FLAKY_RUNS, |_| ExecMode::Plain, limits, cancel);
        let mut evidence = measure(self)?;
        if !self.pinned.is_empty() {
            let unpinned = measure(&Self { pinned: Vec::new(), ..self.clone() })?;
            if unpinned.rate.share() >= evidence.rate.share() {
                evidence = unpinned;
            }
        }
        Ok(sampling::is_about_as_often(evidence.rate, self.rate).then_some(evidence))
    }

    /// On the calling thread, as the search has the others.
    fn confirm_once(&self, case: &Case, limits: Limits, cancel: &Cancel) -> Result<Option<Evidence>> {
        let claim = self.claim(case, self.rate, cancel)?;
        let file = claim.file();
        for _ in 0..Stakes::Candidate.runs_to_rule_out(self.rate) {
            if self.shows(&self.run(&claim.command.flags, &file, ExecMode::Plain, limits, cancel)?, Closeness::PlainRun)
            {
                return Ok(Some(claim));
            }
        }
        Ok(None)
    }

    pub fn run_file(
        &self,
        case: &Case,
        count: usize,
        mode: impl Fn(usize) -> ExecMode + Sync,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Vec<Run>> {
        let claim = self.claim(case, Rate { failures: count, runs: count }, cancel)?;
        let file = claim.file();
        let target = Self { subject: self.subject.on_heap(Heap::Own), ..self.clone() };
        let run = |number| target.run(&claim.command.flags, &file, mode(number), limits, cancel);
        sampling::survey(&self.shared.pool, count, run)
    }

    fn measure(
        &self,
        case: &Case,
        count: usize,
        mode: impl Fn(usize) -> ExecMode + Sync,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Evidence> {
        let runs = self.run_file(case, count, mode, limits, cancel)?;
        let shown: Vec<&Failure> =
            runs.iter().filter(|run| self.shows(run, Closeness::PlainRun)).filter_map(Run::failure).collect();
        let mut signature = self.signature.clone();
        if signature.top_moves {
            signature = signature.as_mostly_seen(&shown, &self.shared.rules);
            signature.top_moves = true;
        } else if let Some(seen) = shown.first() {
            signature.failure.message = seen.message.clone();
        }
        // It names the result's own lines and functions. Only plain runs have all of it.
        signature.failure.context =
            shown.iter().map(|seen| &seen.context).max_by_key(|lines| lines.len()).cloned().unwrap_or_default();
        Self { signature, ..self.clone() }.claim(case, Rate { failures: shown.len(), runs: runs.len() }, cancel)
    }

    /// Those of the other failures that a plain run shows too.
    pub fn other_failures(&self, limits: Limits, cancel: &Cancel) -> Result<Vec<Evidence>> {
        let confirm = |(case, failure): (Case, Failure)| {
            let other = Self { signature: Signature::of(&failure), rate: Rate::ONCE, ..self.clone() };
            other.confirm_once(&case, limits, cancel).transpose()
        };
        let others = self.shared.others.list(&self.signature, &self.shared.rules);
        self.shared.pool.install(|| others.into_par_iter().filter_map(confirm).collect())
    }
}
