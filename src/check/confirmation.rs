//! Plain runs of the very file that the user will get. Nothing is saved without them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::Case;

use super::amplify;
use super::tester::Tester;
use crate::compiler::Context;
use crate::exec::{Heap, Rigor, Tuning};
use crate::model::{Input, Provenance, Rate};
use crate::oracle::sampling::{self, DETERMINISTIC_RUNS, FLAKY_RUNS, Stakes};
use crate::oracle::{Answer, Audit, KnownFailure, Observation, TestCase, heaps};
use crate::trace::{Closeness, Failure, Kind, Signature};

/// A plain run that is to hang gets this many times what a candidate does.
const LONGER_CUTOFF: u32 = 4;
/// In a longer result, other numbers or a second copy would only add to the noise.
const MOST_BYTES_TO_AMPLIFY: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    /// For a checkpoint: it has to fail once, and a hang need not last for the whole timeout.
    Quick,
    /// For a result: with its rate measured.
    Thorough,
}

/// As `Check::confirm`.
pub fn confirm(tester: &Tester, candidate: &Case, effort: Effort, cx: Context) -> Result<Option<KnownFailure>> {
    let case = tester.case_for(candidate);
    let confirmed = confirm_as_it_is(tester, case.clone(), effort, cx)?;
    let is_good = |known: &KnownFailure| effort == Effort::Quick || known.rate.is_deterministic();
    let Some(cause) = &tester.known.failure().cause else { return Ok(confirmed) };
    if confirmed.as_ref().is_some_and(is_good) {
        return Ok(confirmed);
    }
    let is_small = candidate.text().len() < MOST_BYTES_TO_AMPLIFY;
    let ways =
        if effort == Effort::Thorough && is_small { amplify::all(&case, cause) } else { amplify::by_settings(&case) };
    for louder in ways {
        let mut known = confirm_as_it_is(tester, louder.clone(), Effort::Quick, cx)?;
        if known.is_some() && effort == Effort::Thorough {
            known = confirm_as_it_is(tester, louder, effort, cx)?;
        }
        if known.as_ref().is_some_and(is_good) {
            return Ok(known);
        }
    }
    Ok(confirmed)
}

fn confirm_as_it_is(tester: &Tester, case: TestCase, effort: Effort, cx: Context) -> Result<Option<KnownFailure>> {
    let bytes = case.input.len();
    let mut file = File::new(tester, case, cx);
    if effort == Effort::Thorough {
        file.complete()?;
    }
    // A last try to save something before we stop has no time for an audit. The summary then says so.
    let has_time = effort == Effort::Thorough || !cx.cancel.has_deadline();
    let audit = || if has_time { tester.audit(&file.case, cx) } else { Ok(Audit::NoObjection) };
    let run = || file.confirm_with_or_without_header(effort);
    let (audit, confirmed) = match effort {
        // The search has the other threads.
        Effort::Quick => (audit(), run()),
        Effort::Thorough => cx.toolbox.pool.join(audit, run),
    };
    let confirmed = match audit? {
        Audit::NoObjection => confirmed?,
        Audit::Objection(_) => None,
    };
    tracing::info!(?effort, bytes, rate = ?confirmed.as_ref().map(|known| known.rate), "confirmation");
    confirmed.map(|known| known.with_details(cx)).transpose()
}

/// Those of the other failures that a plain run shows too.
pub fn other_failures(tester: &Tester, cx: Context) -> Result<Vec<KnownFailure>> {
    let confirm = |(mut case, failure): (TestCase, Failure)| -> Result<Option<KnownFailure>> {
        // The finding does not show this failure.
        Arc::make_mut(&mut case.origin).provenance = Provenance::default();
        // Before the cause was known, its other crashes passed for other failures.
        if tester.known.failure().cause.is_some()
            && tester.at(Rigor::FastFork).answer(&case.candidate(), cx.cancel)? == Answer::Interesting
        {
            return Ok(None);
        }
        let known = KnownFailure::new(case.clone(), Signature::of(&failure), Rate::ONCE);
        let other = Tester { known, rate: Rate::ONCE, ..tester.clone() };
        File::new(&other, case, cx).confirm_once()
    };
    let others = tester.shared.others.list(&tester.known.signature, cx.rules());
    cx.toolbox.pool.install(|| others.into_par_iter().map(confirm).filter_map(Result::transpose).collect())
}

/// A candidate on its way to being a reduced file.
#[derive(Clone)]
struct File<'a> {
    tester: &'a Tester,
    case: TestCase,
    /// What its header will say.
    signature: Signature,
    has_header: bool,
    cx: Context<'a>,
}

impl<'a> File<'a> {
    fn new(tester: &'a Tester, case: TestCase, cx: Context<'a>) -> Self {
        let factor = if tester.known.failure().was_stopped() { LONGER_CUTOFF } else { 1 };
        Self {
            tester,
            case: case.on_heap(Heap::Own).with_limits(case.limits.with_longer_cutoff(factor)),
            signature: tester.known.signature.clone(),
            has_header: !tester.shared.header_loses_failure.load(Relaxed),
            cx,
        }
    }

    /// Adds what the search has not needed, but the user will want. It changes the file, and so comes before the runs.
    fn complete(&mut self) -> Result<()> {
        let Self { tester, cx, .. } = *self;
        if tester.polishes
            && let Some(polished) = self.case.oracle.polish(&self.case, cx)?
        {
            self.case = polished;
        }
        let failure = &self.signature.failure;
        if failure.cause.is_none() && failure.depends_on_heap.is_none() && !tester.has_slow_tests() {
            let examined = cx.toolbox.pool.install(|| heaps::examine(&self.case, failure, tester.rigor, cx))?;
            self.signature.failure.cause = examined.cause;
        }
        Ok(())
    }

    /// What there would be to say if the file failed at this rate. No run has shown it yet.
    fn claim(&self, rate: Rate) -> Result<KnownFailure> {
        let case = self.case.with_limits(self.case.limits.with_cutoff(None)).with_tuning(Tuning::default());
        let known = KnownFailure::new(case, self.signature.clone(), rate).with_header(self.cx)?;
        Ok(if self.has_header { known } else { KnownFailure { header: None, ..known } })
    }

    /// The case whose input is the file, with a header that has this rate.
    fn saved(&self, rate: Rate) -> Result<TestCase> {
        let claim = self.claim(rate)?;
        let case = claim.case.with_limits(self.case.limits).with_tuning(self.case.tuning);
        Ok(case.with_input(Input::from_text(&claim.file())))
    }

    /// Confirms once more if the first try was refuted for its header. A compiler may see every byte, or take a language
    /// whose comments we do not know. No file gets a header after that.
    fn confirm_with_or_without_header(&self, effort: Effort) -> Result<Option<KnownFailure>> {
        let confirmed = self.confirm(effort)?;
        // Any text moves the heap, and that is no reason to do without a header.
        if confirmed.is_some() || !self.has_header || self.signature.moves() {
            return Ok(confirmed);
        }
        let bare = Self { has_header: false, ..self.clone() };
        // Chance could let one run fail and the next not, but hardly several times in a row.
        for _ in 0..Stakes::Candidate.runs_to_rule_out(Rate::default()) {
            if bare.confirm_once()?.is_none() || self.confirm_once()?.is_some() {
                return Ok(None);
            }
        }
        if !self.tester.shared.header_loses_failure.swap(true, Relaxed) {
            self.cx.notify("the failure does not show with our header, so the result will have none");
        }
        bare.confirm(effort)
    }

    fn confirm(&self, effort: Effort) -> Result<Option<KnownFailure>> {
        let tester = self.tester;
        match effort {
            Effort::Quick => self.confirm_once(),
            Effort::Thorough if !tester.known.failure().was_stopped() => self.confirm_rate(),
            Effort::Thorough if tester.rate.is_deterministic() => self.confirm_hang(),
            Effort::Thorough => self.without_cutoff().confirm_rate(),
        }
    }

    fn without_cutoff(&self) -> Self {
        let case = self.case.with_limits(self.case.limits.with_cutoff(None));
        Self { case: case.with_tuning(Tuning::default()), ..self.clone() }
    }

    /// It runs on the calling thread, as the search has the others.
    fn confirm_once(&self) -> Result<Option<KnownFailure>> {
        let rate = self.tester.rate;
        let saved = self.saved(rate)?;
        for _ in 0..Stakes::Candidate.runs_to_rule_out(rate) {
            let seen = saved.observe(Rigor::Plain, self.cx)?;
            if self.tester.shows(&seen, Closeness::PlainRun) {
                return self.as_seen_in(&[&seen]).claim(rate).map(Some);
            }
        }
        Ok(None)
    }

    /// One run gets the whole timeout. It has our handlers, which show where it is by then. A plain run shows that it
    /// gets stuck without them too; where only the timeout ends it, that one is cut off.
    fn confirm_hang(&self) -> Result<Option<KnownFailure>> {
        let kind = self.signature.failure.kind;
        let holds = |file: &Self, rigor, closeness| -> Result<bool> {
            let seen = file.saved(Rate::ONCE)?.observe(rigor, self.cx)?;
            Ok(self.tester.shows(&seen, closeness) && seen.failure().is_some_and(|failure| failure.kind == kind))
        };
        let whole = self.without_cutoff();
        let (with_handlers, plain) = self.cx.toolbox.pool.join(
            || holds(&whole, Rigor::NewProcess, Closeness::Exact),
            || holds(if kind == Kind::Hang { self } else { &whole }, Rigor::Plain, Closeness::PlainRun),
        );
        (with_handlers? && plain?).then(|| self.claim(Rate::ONCE)).transpose()
    }

    fn confirm_rate(&self) -> Result<Option<KnownFailure>> {
        let tester = self.tester;
        let has_cause = self.signature.failure.cause.is_some();
        let mut file = self.clone();
        if has_cause {
            // The header is part of the file, and moves the heap. So it has to be about right before the runs that count.
            (file, _) = file.measure(1, |_| Rigor::NewProcess)?;
        }
        if has_cause || (tester.rate.is_deterministic() && !self.signature.top_moves && tester.pinned.is_empty()) {
            // Two in three have our handler, which takes half the time of LLVM's.
            let rigor = |number: usize| if number.is_multiple_of(3) { Rigor::Plain } else { Rigor::NewProcess };
            let (seen, rate) = file.measure(DETERMINISTIC_RUNS, rigor)?;
            if rate.is_deterministic() && seen.signature.failure.ends_like(&file.signature.failure) {
                return seen.claim(rate).map(Some);
            }
            if rate.failures == 0 && tester.rate.is_deterministic() {
                return Ok(None);
            }
            file = seen;
        }
        let (mut seen, mut rate) = file.measure(FLAKY_RUNS, |_| Rigor::Plain)?;
        if !tester.pinned.is_empty() {
            file.case.command.flags.retain(|flag| !tester.pinned.contains(flag));
            let (unpinned, unpinned_rate) = file.measure(FLAKY_RUNS, |_| Rigor::Plain)?;
            if unpinned_rate.share() >= rate.share() {
                (seen, rate) = (unpinned, unpinned_rate);
            }
        }
        sampling::is_about_as_often(rate, tester.rate).then(|| seen.claim(rate)).transpose()
    }

    /// Runs the file in new processes, as forks would all have the same addresses. Returns it as they show it.
    fn measure(&self, count: usize, rigor: impl Fn(usize) -> Rigor + Sync) -> Result<(Self, Rate)> {
        let saved = self.saved(Rate { failures: count, runs: count })?;
        let all = sampling::survey(&self.cx.toolbox.pool, count, |number| saved.observe(rigor(number), self.cx))?;
        let shown = Vec::from_iter(all.iter().filter(|seen| self.tester.shows(seen, Closeness::PlainRun)));
        Ok((self.as_seen_in(&shown), Rate { failures: shown.len(), runs: all.len() }))
    }

    /// The same with the result's own words and frames, where those were the input's so far.
    fn as_seen_in(&self, shown: &[&Observation]) -> Self {
        let mut file = self.clone();
        let failures = Vec::from_iter(shown.iter().filter_map(|seen| seen.failure()));
        let (Some(first), Some(focus)) = (failures.first(), shown.first().and_then(|seen| seen.focus.as_ref())) else {
            return file;
        };
        file.case = file.case.under(focus.oracle.clone());
        if self.signature.moves() {
            file.signature = self.signature.as_mostly_seen(&failures, self.cx.rules());
            file.signature.top_moves |= self.signature.top_moves && self.signature.failure.cause.is_none();
        } else {
            file.signature.failure.message = first.message.clone();
            file.signature.failure.pass = first.pass.clone();
        }
        let failure = &mut file.signature.failure;
        failure.cause = first.cause.clone().or(failure.cause.take());
        // It names the result's own lines and functions. Only plain runs have all of it.
        failure.context =
            failures.iter().map(|seen| &seen.context).max_by_key(|lines| lines.len()).cloned().unwrap_or_default();
        file
    }
}
