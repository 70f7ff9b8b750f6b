//! What is done with a tester between its calibration and the search.

use anyhow::{Result, bail};
use reducer_passes::Case;

use super::tester::Tester;
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::model::{Command, Program};
use crate::oracle::kinds::HeapMisuse;
use crate::oracle::{Answer, Audit, KnownFailure, heaps};
use crate::support::cancel::{Cancel, unless_stopped};
use crate::trace::{Closeness, Kind, Signature};

/// Finds out what has been taken for granted of the input, so that the search need not wait for it. Returns whether
/// that holds.
pub type BackgroundCheck = Box<dyn FnOnce(&Cancel) -> Result<bool> + Send>;

/// A hang's whole timeout, or the oracle's audit. Either can take as long as the search.
pub fn background_check(tester: &Tester) -> Option<BackgroundCheck> {
    let tester = tester.at(Rigor::NewProcess);
    if tester.is_presumed {
        return Some(Box::new(move |cancel| {
            let seen = tester.known.case.observe(Rigor::NewProcess, tester.toolbox.until(cancel))?;
            let holds = tester.shows(&seen, Closeness::Exact) && seen.failure().is_some_and(|it| it.kind == Kind::Hang);
            tracing::info!(holds, "gave the input its whole timeout");
            if holds {
                tester.announce();
            }
            Ok(holds)
        }));
    }
    if !tester.known.case.traits().has_audit {
        return None;
    }
    Some(Box::new(move |cancel| {
        let case = tester.known.case.with_tuning(Default::default());
        // If time runs out first, there is still a result. Its summary says which tests it has had.
        match unless_stopped(tester.audit(&case, tester.toolbox.until(cancel)))? {
            Some(Audit::Objection(why)) => bail!(why),
            Some(Audit::NoObjection) | None => Ok(true),
        }
    }))
}

/// The tester to search with. `is_chosen` tells by a pass's name whether the user wants it. A step for which time runs
/// out is left out, as there is a result already.
pub fn prepare(mut tester: Tester, is_chosen: &dyn Fn(&str) -> bool, cx: Context) -> Result<Tester> {
    tester.polishes = is_chosen("drop-passes");
    tester = unless_stopped(narrowed(&tester, is_chosen, cx))?.flatten().unwrap_or(tester);
    if is_chosen("drop-passes") && tester.known.case.traits().runs_compiler {
        tester = unless_stopped(with_fewest_variables(&tester, cx))?.unwrap_or(tester);
    }
    if tester.known.failure().cause.is_some() {
        match unless_stopped(on_guarded_heap(&tester, &tester.known.case.candidate(), cx))?.flatten() {
            Some(guarded) => tester = guarded,
            None => tester.known.signature.failure.cause = None,
        }
    }
    Ok(tester)
}

/// The failure of the input as it was given, with all that a reduction would learn of it: the cause of a memory bug,
/// or the pass that is at fault.
pub fn explained(tester: &Tester, cx: Context) -> Result<KnownFailure> {
    let mut known = tester.known.clone();
    let failure = &mut known.signature.failure;
    if let Some(narrow) = narrowed(tester, &|_| true, cx)? {
        failure.pass = narrow.known.failure().pass.clone();
    }
    if failure.depends_on_heap.is_none() && !tester.has_slow_tests() {
        *failure = heaps::examine(&known.case, failure, tester.rigor, cx)?;
    }
    Ok(known)
}

fn narrowed(tester: &Tester, is_chosen: &dyn Fn(&str) -> bool, cx: Context) -> Result<Option<Tester>> {
    let given = &tester.known.case;
    let Some(narrow) = given.oracle.narrow(&given.with_limits(tester.limits()), is_chosen, cx)? else {
        return Ok(None);
    };
    let seen = narrow.observe(tester.rigor, cx)?;
    let (true, Some(failure), Some(focus)) = (tester.shows(&seen, Closeness::Exact), seen.failure(), &seen.focus)
    else {
        return Ok(None);
    };
    let mut tester = tester.on(focus.with_limits(given.limits));
    tester.known.signature = Signature::of(failure);
    Ok(Some(tester))
}

/// Variables that the failure does not need are noise in a result, and may be secrets.
fn with_fewest_variables(tester: &Tester, cx: Context) -> Result<Tester> {
    let given = &tester.known.case;
    let mut programs: Vec<&Program> = vec![&given.command.program];
    for command in given.oracle.other_commands() {
        if !programs.contains(&&command.program) {
            programs.push(&command.program);
        }
    }
    let mut best = tester.clone();
    for program in programs {
        let before = best.clone();
        program.with_fewest_variables(|fewer| {
            let replace = |command: &Command| {
                if command.program == *program { command.with_program(fewer.clone()) } else { command.clone() }
            };
            let trial = before.on(before.known.case.with_commands(&replace));
            cx.toolbox.compiler_of(&trial.known.case.command)?;
            let holds = trial.answer(&given.candidate(), cx.cancel)? == Answer::Interesting;
            if holds {
                best = trial;
            }
            Ok(holds)
        })?;
    }
    Ok(best)
}

/// For a crash with a cause: a tester that looks for the cause. `None` if this candidate does not show it once more.
pub(super) fn on_guarded_heap(tester: &Tester, candidate: &Case, cx: Context) -> Result<Option<Tester>> {
    let case = tester.case_for(candidate).with_limits(tester.known.case.limits);
    let Some(focus) = HeapMisuse::focus(&case, &tester.known.signature, cx)? else { return Ok(None) };
    let guarded = Tester { rigor: Rigor::FastFork, filter: None, ..tester.on(tester.known.case.under(focus.oracle)) };
    let shows_cause = guarded.answer(candidate, cx.cancel)? == Answer::Interesting;
    tracing::info!(shows_cause, "tried the guarded heap");
    Ok(shows_cause.then_some(guarded))
}
