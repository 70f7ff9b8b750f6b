//! Finding out, on other heaps, whether a crash comes of a misuse of the heap.

use anyhow::Result;

use super::case::{Observation, TestCase};
use super::sampling::Stakes;
use crate::compiler::Context;
use crate::exec::{Heap, Rigor, Run, Stdout};
use crate::model::{Rate, one_thread};
use crate::trace::{Cause, Closeness, Failure, Outcome, Signature};

/// A run that faults at its first misuse of the heap, whether or not that would do harm. Its failure then has a `cause`.
pub fn run_guarded(case: &TestCase, rigor: Rigor, cx: Context) -> Result<Run> {
    let mut case = case.clone();
    // On two threads, which of two misuses comes first is chance.
    if case.command.program.family() == Some("opt") {
        case = case.with_command(case.command.with_more_flags(&Vec::from_iter(one_thread().words())));
    }
    let run = case.on_heap(Heap::Guarded).run(Stdout::Discarded, rigor, cx)?;
    let Some(size) = cause_in(&run).and_then(|cause| cause.freed_size) else { return Ok(run) };
    let traced = case.on_heap(Heap::GuardedAndTraced(size)).run(Stdout::Discarded, rigor, cx)?;
    Ok(if cause_in(&traced).is_some() { traced } else { run })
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
    let Some(cause) = cause_in(&guarded) else {
        return Ok(Failure { depends_on_heap: guarded.was_guarded.then_some(true), ..failure });
    };
    // A flaky crash may only have missed.
    for _ in 1..Stakes::Candidate.runs_to_rule_out(Rate::default()) {
        if is_forgiven(case, &failure, rigor, cx)? == Some(false) {
            return Ok(Failure { depends_on_heap: Some(false), ..failure });
        }
    }
    tracing::info!(cause = cause.headline(cx.rules()), "the crash comes of a misuse of the heap");
    Ok(Failure { depends_on_heap, cause: Some(Box::new(cause.clone())), ..failure })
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
