//! Runs the plan until its result is confirmed.
//!
//! The plan trusts the check's fast tests. Confirmation has the last word, and where that brings a surprise, the check
//! is recalibrated and the search goes on from the best case that still holds.

use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::cache::key;
use super::checkpoints::Checkpoints;
use super::setup::Setup;
use super::state::Search;
use super::tally::PassTally;
use crate::check::{Check, Effort, Evidence, Surprise};
use crate::support::cancel::{Cancel, Stopped, was_interrupted};

pub(super) const MAX_RESTARTS: usize = 8;
/// Most failures need far fewer.
const MANY_OPERATIONS: usize = 12;

pub struct Found {
    pub result: Evidence,
    pub ops_before: Option<usize>,
    pub ops_after: Option<usize>,
    pub passes: Vec<PassTally>,
    /// When the number of operations changed, and to what.
    pub history: Vec<(Duration, usize)>,
    /// The smallest input for each other failure that turned up.
    pub other_failures: Vec<Evidence>,
    /// It was cancelled before its fixed point.
    pub was_stopped: bool,
}

/// The input, or the best case that has been confirmed thoroughly.
struct Fallback {
    evidence: Evidence,
    operations: Option<usize>,
    is_input: bool,
}

impl Fallback {
    /// Under other flags there is no comparing: advancing the IR can lengthen it for the sake of a shorter command.
    fn is_smaller_than(&self, case: &Case, operations: Option<usize>) -> bool {
        let own = &self.evidence.case;
        if own.flags() != case.flags() {
            return false;
        }
        match self.operations.zip(operations) {
            Some((own, other)) if own != other => own < other,
            _ => own.text().len() < case.text().len() && own.size() < case.size(),
        }
    }
}

/// `generic` is the input's generic form, if that has been printed.
pub fn search(setup: &Setup, check: Box<dyn Check>, input: Evidence, generic: Option<Case>) -> Result<Found> {
    let checkpoints = Checkpoints::new(setup.observer, &input)?;
    let mut search = Search::new(setup, check, &checkpoints, input.case.clone());
    search.remember_generic_form(generic);
    let mut fallback = Fallback { evidence: input, operations: None, is_input: true };
    let ended = checkpoints.while_saving(|| run_until_confirmed(&mut search, &mut fallback));
    let was_stopped = unless_stopped(ended)?.is_none();
    let (ops_after, other_failures) = if was_stopped {
        unless_stopped(salvage(&mut search))?;
        let count = search.count_operations(&checkpoints.saved().case, &Cancel::grace(Duration::from_millis(200)));
        (unless_stopped(count)?.flatten(), Vec::new())
    } else {
        (fallback.operations, unless_stopped(search.cache.check.other_failures(&setup.cancel))?.unwrap_or_default())
    };
    let (passes, history) = search.tally.finish();
    let (result, ops_before) = (checkpoints.saved(), search.input_operations);
    Ok(Found { result, ops_before, ops_after, passes, history, other_failures, was_stopped })
}

fn unless_stopped<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Stopped>() => Ok(None),
        result => result.map(Some),
    }
}

/// Ends with `fallback` saved.
fn run_until_confirmed(search: &mut Search, fallback: &mut Fallback) -> Result<()> {
    for restarts in 0..=MAX_RESTARTS {
        search.run_plan()?;
        search.checkpoints.pause();
        if fallback.is_input {
            fallback.operations = search.input_operations;
        }
        let (found, may_restart) = (search.best.clone(), restarts < MAX_RESTARTS);
        let start = if promote(search, &found, fallback)? {
            if may_restart { reason_to_go_on(search, fallback)? } else { None }
        } else {
            let is_recalibrated = may_restart && search.recalibrate(Surprise::NotConfirmed(&found))?;
            let is_confirmed_now = is_recalibrated && promote(search, &found, fallback)?;
            // The last checkpoint has had only a quick confirmation, which the same flaw may have got through.
            let checkpoint = search.checkpoints.saved().case;
            let is_untried = ![&found, &fallback.evidence.case].map(key).contains(&key(&checkpoint));
            if !is_confirmed_now && is_untried {
                promote(search, &checkpoint, fallback)?;
            }
            search.checkpoints.keep(&fallback.evidence)?;
            is_recalibrated.then(|| fallback.evidence.case.clone())
        };
        let Some(start) = start else { break };
        search.restart_from(start);
    }
    Ok(())
}

/// Makes the case the fallback and saves it, if it is no larger and is confirmed. Returns false if it is refuted.
fn promote(search: &Search, case: &Case, fallback: &mut Fallback) -> Result<bool> {
    let cancel = &search.setup.cancel;
    let (mut case, mut operations) = (case.clone(), search.count_operations(case, cancel)?);
    if fallback.is_smaller_than(&case, operations) {
        if !fallback.is_input {
            return search.checkpoints.keep(&fallback.evidence).map(|()| true);
        }
        (case, operations) = (fallback.evidence.case.clone(), fallback.operations);
    }
    let Some(evidence) = search.cache.check.confirm(&case, Effort::Thorough, cancel)? else { return Ok(false) };
    search.checkpoints.keep(&evidence)?;
    *fallback = Fallback { evidence, operations, is_input: false };
    Ok(true)
}

/// After a confirmed result: where to search on from, if something about it has led to a new check.
fn reason_to_go_on(search: &mut Search, result: &Fallback) -> Result<Option<Case>> {
    let case = &result.evidence.case;
    let surprise = if !result.evidence.rate.is_steady() {
        Some(Surprise::Unsteady(case))
    } else {
        result.operations.filter(|&count| count > MANY_OPERATIONS).map(|_| Surprise::StuckAtLarge(case))
    };
    if let Some(surprise) = surprise
        && search.recalibrate(surprise)?
    {
        return Ok(Some(case.clone()));
    }
    if search.forms.is_generic && search.recalibrate(Surprise::OnlyInGenericForm)? {
        return Ok(Some(search.input.clone()));
    }
    Ok(None)
}

/// After an early stop: a last, short try to save the best case, in custom syntax if that holds.
fn salvage(search: &mut Search) -> Result<()> {
    let cancel = Cancel::grace(Duration::from_millis(if was_interrupted() { 500 } else { 2000 }));
    let custom = search.in_custom_syntax(&cancel)?;
    for case in custom.iter().chain([&search.best]) {
        if search.checkpoints.try_to_keep(case, &*search.cache.check, &cancel)? {
            break;
        }
    }
    Ok(())
}
