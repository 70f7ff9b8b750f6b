//! Runs the plan until its result is confirmed.
//!
//! The plan trusts the check's fast tests. Confirmation has the last word, and where that brings a surprise, the check
//! is recalibrated and the search goes on from the best case that still holds.

use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::cache::key;
use super::checkpoints::Checkpoints;
use super::setup::{HeadStart, Setup};
use super::state::Search;
use super::tally::PassTally;
use crate::check::{Check, Effort, Evidence, Surprise};
use crate::support::cancel::{Cancel, unless_stopped, was_interrupted};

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
    /// Nothing could be confirmed, so the result is the input as it came.
    pub is_unconfirmed: bool,
}

/// The input, or the best case that has been confirmed thoroughly.
struct Fallback {
    evidence: Evidence,
    operations: Option<usize>,
    is_input: bool,
}

impl Fallback {
    fn is_smaller_than(&self, case: &Case, operations: Option<usize>) -> bool {
        // Advancing the IR can lengthen it, for the sake of a command that is better than the input's.
        let own = &self.evidence.case;
        if self.is_input && own.flags() != case.flags() {
            return false;
        }
        match self.operations.zip(operations) {
            Some((own, other)) if own != other => own < other,
            _ => own.text().len() < case.text().len() && own.size() < case.size(),
        }
    }
}

pub fn search(setup: &Setup, check: Box<dyn Check>, input: Evidence, head_start: HeadStart) -> Result<Found> {
    let input = Evidence { header: None, ..input };
    let checkpoints = Checkpoints::new(setup.observer, &input)?;
    let mut search = Search::new(setup, check, &checkpoints, input.case.clone());
    search.remember_generic_form(head_start.generic);
    search.leads = head_start.leads;
    checkpoints.offer(&input.case, &search.cache);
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
    Ok(Found {
        result,
        ops_before,
        ops_after,
        passes,
        history,
        other_failures,
        was_stopped,
        is_unconfirmed: fallback.is_input && !was_stopped,
    })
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
        let start = match promote(search, &found, fallback)? {
            Promotion::Confirmed if may_restart => reason_to_go_on(search, fallback)?,
            Promotion::Confirmed | Promotion::NoSmaller => None,
            Promotion::Refuted => {
                let has_recent_step = promote_recent_step(search, fallback)?;
                let is_recalibrated = may_restart && search.recalibrate(Surprise::NotConfirmed(&found))?;
                if !has_recent_step {
                    fall_back(search, &found, is_recalibrated, fallback)?;
                }
                is_recalibrated.then(|| fallback.evidence.case.clone())
            }
        };
        let Some(start) = start else { break };
        search.restart_from(start);
    }
    Ok(())
}

/// Promotes the latest step that holds up, among those with at most a few operations more than the last.
fn promote_recent_step(search: &mut Search, fallback: &mut Fallback) -> Result<bool> {
    const FEW_MORE: usize = 4;
    let steps = std::mem::take(&mut search.forms.recent_steps);
    let operations = |case: &Case| case.size().generic_operations();
    for step in steps.iter().skip(1).take_while(|step| operations(step) <= operations(&steps[0]) + FEW_MORE) {
        if let Some(case) = search.as_result(step)?
            && search.cache.check.confirm(&case, Effort::Quick, &search.setup.cancel)?.is_some()
            && promote(search, &case, fallback)? != Promotion::Refuted
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Saves the best case that holds up, after `refuted` did not. Under a new check that one gets another chance.
fn fall_back(search: &Search, refuted: &Case, has_new_check: bool, fallback: &mut Fallback) -> Result<()> {
    if has_new_check && promote(search, refuted, fallback)? != Promotion::Refuted {
        return Ok(());
    }
    // The last checkpoint has had only a quick confirmation, which the same flaw may have got through.
    let checkpoint = search.checkpoints.saved().case;
    if ![refuted, &fallback.evidence.case].map(key).contains(&key(&checkpoint)) {
        promote(search, &checkpoint, fallback)?;
    }
    search.checkpoints.keep(&fallback.evidence)
}

#[derive(PartialEq)]
enum Promotion {
    Confirmed,
    /// An earlier result stays.
    NoSmaller,
    Refuted,
}

/// Confirms the case, saves it and makes it the fallback. The input takes the place of a case that is larger.
fn promote(search: &Search, case: &Case, fallback: &mut Fallback) -> Result<Promotion> {
    let cancel = &search.setup.cancel;
    let (mut case, mut operations) = (case.clone(), search.count_operations(case, cancel)?);
    if fallback.is_smaller_than(&case, operations) {
        if !fallback.is_input {
            return search.checkpoints.keep(&fallback.evidence).map(|()| Promotion::NoSmaller);
        }
        (case, operations) = (fallback.evidence.case.clone(), fallback.operations);
    }
    let Some(evidence) = search.cache.check.confirm(&case, Effort::Thorough, cancel)? else {
        return Ok(Promotion::Refuted);
    };
    search.checkpoints.keep(&evidence)?;
    *fallback = Fallback { evidence, operations, is_input: false };
    Ok(Promotion::Confirmed)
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
    Ok(None)
}

/// After an early stop: a last, short try to save the best case, in custom syntax if that holds.
fn salvage(search: &mut Search) -> Result<()> {
    let cancel = Cancel::grace(Duration::from_millis(if was_interrupted() { 500 } else { 2000 }));
    let custom = search.in_custom_syntax(&cancel)?;
    for case in custom.iter().chain([&search.best, &search.input]) {
        if search.checkpoints.try_to_keep(case, &*search.cache.check, &cancel)? {
            break;
        }
    }
    Ok(())
}
