//! The one answer to chance. What the tests have said is checked at a higher level of rigor, and if the answer differs
//! the search goes on at that level.

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::Case;

use super::calibration::measure_input;
use super::preparation::on_guarded_heap;
use super::tester::Tester;
use crate::compiler::Context;
use crate::exec::Heap;
use crate::model::Rate;
use crate::oracle::sampling::Stakes;
use crate::oracle::{Answer, Audit, heaps};
use crate::support::cancel::Cancel;
use crate::trace::{Failure, Kind};

/// Each time that a result turns out to be merely slow, cutoffs grow by this factor.
const CUTOFF_GROWTH: u32 = 8;

/// As `Check::audit_rejections`.
pub fn rejections(tester: &Tester, rejected: &[Case], cancel: &Cancel) -> Result<Option<Tester>> {
    let (Some(rigor), [first, rest @ ..]) = (tester.rigor.above().next(), rejected) else { return Ok(None) };
    let passes_any = |other: &Tester| -> Result<bool> {
        let passes = |case: &Case| other.answer(case, cancel).map(|answer| answer == Answer::Interesting);
        // The first starts the server, for which a second job would only wait.
        let differs = passes(first)?
            || tester.toolbox.pool.install(|| rest.par_iter().map(passes).try_reduce(|| false, |a, b| Ok(a || b)))?;
        let heap = other.known.case.tuning.heap;
        tracing::info!(rigor = ?other.rigor, ?heap, cases = rejected.len(), differs, "audited rejections");
        Ok(differs)
    };
    let surer = tester.at(rigor);
    if passes_any(&surer)? {
        return Ok(Some(surer));
    }
    // Another bug may strike first, on what earlier blocks have left in the heap. The forgiving heap reuses none.
    let case = &tester.known.case;
    if case.tuning.heap == Heap::Own && crashes(&surer, first, cancel)? {
        let forgiving = tester.on(case.on_heap(Heap::Forgiving));
        return Ok(passes_any(&forgiving)?.then_some(forgiving));
    }
    Ok(None)
}

/// As `Check::audit_spelling`.
pub fn spelling(tester: &Tester, respelled: &Case, cancel: &Cancel) -> Result<Option<Tester>> {
    let cx = tester.toolbox.until(cancel);
    let known = &tester.known.signature;
    let seen = tester.case_for(respelled).observe(tester.rigor, cx)?;
    // One and the same IR has crashed in two places, so the innermost frame follows the heap's layout.
    if !known.top_moves && seen.failure().is_some_and(|other| known.failure.has_callers_of(other, cx.rules())) {
        tracing::info!("the innermost frame moves");
        let mut tester = tester.clone();
        tester.known.signature.top_moves = true;
        return Ok(Some(tester));
    }
    // Without generic form the search is many times as slow, so this case is worth more than one test.
    rejections(tester, &vec![respelled.clone(); Stakes::Candidate.runs_to_rule_out(Rate::default())], cancel)
}

fn crashes(tester: &Tester, candidate: &Case, cancel: &Cancel) -> Result<bool> {
    let seen = tester.case_for(candidate).observe(tester.rigor, tester.toolbox.until(cancel))?;
    Ok(seen.failure().is_some_and(Failure::is_crash))
}

/// As `Check::audit_result`.
pub fn result(tester: &Tester, result: &Case, rate: Option<Rate>, cx: Context) -> Result<Option<Tester>> {
    let is_refuted = rate.is_none();
    let failure = tester.known.failure();
    tracing::info!(?rate, "auditing the result");
    if is_refuted
        && !tester.audits_wins
        && let Audit::Objection(why) = tester.audit(&tester.case_for(result), cx)?
    {
        cx.notify(&format!("{why}; going back, with that test for each step"));
        return Ok(Some(Tester { audits_wins: true, ..tester.clone() }));
    }
    // A deadlock is seen for what it is, and no cutoff comes into it.
    if failure.was_stopped() && failure.kind != Kind::Deadlock {
        if !is_refuted || !tester.limits().cuts_off() {
            return Ok(None);
        }
        announce_restart("longer runs", cx);
        return Ok(Some(Tester { cutoff_factor: tester.cutoff_factor * CUTOFF_GROWTH, ..tester.clone() }));
    }
    if let Some(better) = with_cause(tester, result, cx)? {
        return Ok(Some(better));
    }
    if rate.is_some_and(Rate::is_deterministic) {
        return Ok(None);
    }

    let mut tester = tester.clone();
    if !tester.is_measured
        && failure.cause.is_none()
        && let Some(measured) = measure_input(&tester, cx)?
    {
        // A search that took a flaky failure for a deterministic one has passed over good candidates.
        if !measured.known.rate.is_deterministic() {
            cx.notify(&format!("the failure is flaky ({}); continuing with retries", measured.known.rate));
            return Ok(Some(measured));
        }
        tester = measured;
    }
    if is_refuted { raised(&tester, result, cx) } else { Ok(None) }
}

/// The input may have been too large for the guarded heap, or too slow to compile, where the result is not.
fn with_cause(tester: &Tester, result: &Case, cx: Context) -> Result<Option<Tester>> {
    if tester.known.failure().cause.is_some() {
        return Ok(None);
    }
    let case = tester.case_for(result);
    let Some(cause) = heaps::examine(&case, tester.known.failure(), tester.rigor, cx)?.cause else { return Ok(None) };
    let mut tester = tester.clone();
    tester.known.signature.failure.cause = Some(cause);
    on_guarded_heap(&tester, result, cx)
}

/// The tester at the lowest level that rejects the refuted result, or else at the next. `None` at the top.
fn raised(tester: &Tester, refuted: &Case, cx: Context) -> Result<Option<Tester>> {
    let mut chosen = None;
    for rigor in tester.rigor.above() {
        let surer = tester.at(rigor);
        let is_right = surer.answer(refuted, cx.cancel)? != Answer::Interesting;
        if is_right || chosen.is_none() {
            chosen = Some(surer);
        }
        if is_right {
            break;
        }
    }
    let Some(mut surer) = chosen else { return Ok(None) };
    if !surer.rigor.is_fork() && tester.filter.is_none() && tester.rigor.is_fork() {
        // Forks are right about most candidates, and many times as fast.
        surer.filter = Some(tester.rigor);
    }
    tracing::info!(from = ?tester.rigor, to = ?surer.rigor, "raised the rigor");
    announce_restart(if surer.rigor.is_fork() { "surer tests" } else { "a new process for each step" }, cx);
    Ok(Some(surer))
}

fn announce_restart(how: &str, cx: Context) {
    cx.notify(&format!(
        "the result does not fail when it is run as you would run it; going back to an earlier one, with {how}"
    ));
}
