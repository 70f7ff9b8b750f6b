//! Finding out, on other heaps, whether a crash comes of a misuse of the heap.

use std::num::NonZeroU16;

use anyhow::Result;

use super::case::{Observation, TestCase};
use super::sampling::Stakes;
use crate::compiler::Context;
use crate::exec::{Heap, Rigor, Run, Spared, Stdout};
use crate::model::{Rate, one_thread};
use crate::trace::{Cause, Closeness, Failure, Likeness, Misuse, Outcome, Signature};

/// On two threads, which of two misuses comes first is chance.
fn on_one_thread(case: &TestCase) -> TestCase {
    if !case.command.program.is_opt_tool() {
        return case.clone();
    }
    case.with_command(case.command.with_more_flags(&Vec::from_iter(one_thread().words())))
}

/// A run that faults at its first misuse of the heap, whether or not that would do harm. Its failure then has a `cause`.
pub fn run_guarded(case: &TestCase, rigor: Rigor, cx: Context) -> Result<Run> {
    let case = on_one_thread(case);
    let run = case.on_heap(Heap::Guarded).run(Stdout::Discarded, rigor, cx)?;
    let Some(block) = cause_in(&run).and_then(|cause| cause.block) else { return Ok(run) };
    let closer = match block.misuse {
        Misuse::UseAfterFree | Misuse::DoubleFree => Heap::GuardedAndTraced(block.size),
        Misuse::OverflowIntoPadding => Heap::GuardedAndFlush(block.size),
        Misuse::Overflow => return Ok(run),
    };
    let closer = case.on_heap(closer).run(Stdout::Discarded, rigor, cx)?;
    Ok(if cause_in(&closer).is_some() { closer } else { run })
}

/// The case in which this misuse does no harm. `None` if that cannot be had.
fn sparing(case: &TestCase, cause: &Cause) -> Option<TestCase> {
    let block = cause.block?;
    let site = match block.misuse {
        Misuse::UseAfterFree | Misuse::DoubleFree => Some(NonZeroU16::new(block.site)?),
        Misuse::Overflow | Misuse::OverflowIntoPadding => None,
    };
    let mut tuning = case.tuning;
    *tuning.spared.iter_mut().find(|slot| slot.is_none())? = Some(Spared { size: block.size, site });
    Some(case.with_tuning(tuning))
}

/// Looks behind other misuses for that of the `known` failure. Returns the guarded run that shows it, with the case
/// that spares the others; or else the first run.
pub fn find_misuse(case: &TestCase, known: &Signature, rigor: Rigor, cx: Context) -> Result<(Run, TestCase)> {
    let is_known = |run: &Run| {
        run.failure().is_some_and(|seen| known.compare(&Signature::of(seen), cx.rules()).likeness == Likeness::Same)
    };
    let first = run_guarded(case, rigor, cx)?;
    let mut next = if is_known(&first) { None } else { cause_in(&first).and_then(|cause| sparing(case, cause)) };
    while let Some(spared) = next {
        let run = run_guarded(&spared, rigor, cx)?;
        let Some(cause) = cause_in(&run) else { break };
        if is_known(&run) {
            return Ok((run, spared));
        }
        next = sparing(&spared, cause);
    }
    Ok((first, case.clone()))
}

/// The first misuse without which the crash is gone. `first` is the guarded run of the case.
fn harmful_misuse(case: &TestCase, first: &Run, rigor: Rigor, cx: Context) -> Result<Option<Cause>> {
    let mut case = on_one_thread(case);
    let mut suspect = first.failure().cloned();
    while let Some(misuse) = suspect.take()
        && let Some(cause) = misuse.cause.as_deref()
    {
        let Some(spared) = sparing(&case, cause) else { return Ok(Some(cause.clone())) };
        if !spared.on_heap(Heap::Own).run(Stdout::Discarded, rigor, cx)?.failure().is_some_and(Failure::is_crash) {
            return Ok(Some(cause.clone()));
        }
        suspect = run_guarded(&spared, rigor, cx)?.failure().cloned();
        // One bug may misuse blocks of many sizes.
        if suspect.as_ref().is_some_and(|next| Signature::of(&misuse).matches(next, Closeness::SameBug, cx.rules())) {
            return Ok(Some(cause.clone()));
        }
        tracing::info!(misuse = cause.headline(cx.rules()), "it crashes without this misuse too");
        case = spared;
    }
    Ok(None)
}

/// Whether the crash goes away on the forgiving heap. `None` if that cannot be told.
pub fn is_forgiven(case: &TestCase, crash: &Failure, rigor: Rigor, cx: Context) -> Result<Option<bool>> {
    let traits = case.traits();
    if !crash.is_crash() || !traits.runs_compiler || !traits.has_one_command || rigor == Rigor::Plain {
        return Ok(None);
    }
    let run = case.on_heap(Heap::Forgiving).run(Stdout::Discarded, rigor, cx)?;
    if run.rigor == Rigor::Plain || !run.ended_by_itself() {
        return Ok(None);
    }
    let is_as_before = |seen: &Failure| Signature::of(seen).matches(crash, Closeness::PlainRun, cx.rules());
    Ok(Some(!run.failure().is_some_and(is_as_before)))
}

/// The failure, with what other heaps tell of it. A crash that also shows on the forgiving heap comes of no misuse,
/// whatever else the compiler does wrong.
pub fn examine(case: &TestCase, failure: &Failure, rigor: Rigor, cx: Context) -> Result<Failure> {
    let failure = Failure { cause: None, ..failure.clone() };
    let depends_on_heap = is_forgiven(case, &failure, rigor, cx)?;
    if depends_on_heap != Some(true) {
        return Ok(Failure { depends_on_heap, ..failure });
    }
    let guarded = run_guarded(case, rigor, cx)?;
    let Some(cause) = harmful_misuse(case, &guarded, rigor, cx)? else {
        return Ok(Failure { depends_on_heap: guarded.was_guarded.then_some(true), ..failure });
    };
    // A flaky crash may only have missed.
    for _ in 1..Stakes::Candidate.runs_to_rule_out(Rate::default()) {
        if is_forgiven(case, &failure, rigor, cx)? == Some(false) {
            return Ok(Failure { depends_on_heap: Some(false), ..failure });
        }
    }
    tracing::info!(cause = cause.headline(cx.rules()), "the crash is caused by a misuse of the heap");
    Ok(Failure { depends_on_heap, cause: Some(Box::new(cause)), ..failure })
}

/// The observation with the cause of its crash. Under a driver that would take several whole compiles, so it is left out.
pub fn with_cause(mut seen: Observation, rigor: Rigor, cx: Context) -> Result<Observation> {
    if let (Outcome::Failed(failure), Some(case)) = (&mut seen.outcome, &seen.focus)
        && seen.run.is_some()
        && !case.command.program.compiles_whole_programs()
    {
        **failure = examine(case, failure, rigor, cx)?;
    }
    Ok(seen)
}

pub fn cause_in(run: &Run) -> Option<&Cause> {
    run.failure()?.cause.as_deref()
}
