//! Runs the plan until its result is confirmed.
//!
//! The plan trusts the check's fast tests. Confirmation has the last word, and where that brings a surprise, the result
//! is audited and the search goes on from the best case that still holds.

use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::cache::key;
use super::checkpoints::Checkpoints;
use super::setup::{HeadStart, Setup};
use super::state::Search;
use super::tally::PassTally;
use crate::check::{Check, Effort};
use crate::model::{MANY_OPERATIONS, Rate};
use crate::oracle::KnownFailure;
use crate::support::cancel::{Cancel, unless_stopped, was_interrupted};

pub struct Found {
    pub result: KnownFailure,
    /// How often the input fails.
    pub input_rate: Rate,
    pub ops_before: Option<usize>,
    pub ops_after: Option<usize>,
    pub passes: Vec<PassTally>,
    /// When the number of operations changed, and to what.
    pub history: Vec<(Duration, usize)>,
    /// The smallest input for each other failure that turned up.
    pub other_failures: Vec<KnownFailure>,
    /// It was cancelled before its fixed point.
    pub was_stopped: bool,
    /// Nothing could be confirmed, so the result is the input as it came.
    pub is_unconfirmed: bool,
}

/// The input, or the best case that has been confirmed thoroughly.
struct Fallback {
    known: KnownFailure,
    operations: Option<usize>,
    is_input: bool,
}

impl Fallback {
    fn is_smaller_than(&self, case: &Case, operations: Option<usize>) -> bool {
        // Advancing the IR can lengthen it, for the sake of a command that is better than the input's.
        let own = self.known.case.candidate();
        if self.is_input && own.flags() != case.flags() {
            return false;
        }
        match self.operations.zip(operations) {
            Some((own, other)) if own != other => own < other,
            _ => own.text().len() < case.text().len() && own.size() < case.size(),
        }
    }
}

pub fn search(setup: &Setup, check: Box<dyn Check>, input: KnownFailure, head_start: HeadStart) -> Result<Found> {
    let input = KnownFailure { header: None, ..input };
    let checkpoints = Checkpoints::new(setup.observer, setup.rewriter, &input)?;
    let mut search = Search::new(setup, check, &checkpoints, input.case.candidate());
    search.remember_generic_form(head_start.generic);
    search.leads = head_start.leads;
    search.familiar = head_start.familiar;
    checkpoints.offer(&search.input, &search.cache);
    let mut fallback = Fallback { known: input, operations: None, is_input: true };
    let ended = checkpoints.while_saving(|| run_until_confirmed(&mut search, &mut fallback));
    let was_stopped = unless_stopped(ended)?.is_none();
    let (ops_after, other_failures) = if was_stopped {
        unless_stopped(salvage(&mut search))?;
        let count =
            search.count_operations(&checkpoints.saved().case.candidate(), &Cancel::grace(Duration::from_millis(200)));
        (unless_stopped(count)?.flatten(), Vec::new())
    } else {
        (fallback.operations, unless_stopped(search.cache.check.other_failures(&setup.cancel))?.unwrap_or_default())
    };
    let (passes, history) = search.tally.finish();
    Ok(Found {
        result: checkpoints.saved(),
        input_rate: search.cache.check.input_rate(),
        ops_before: search.input_operations,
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
    loop {
        search.run_plan()?;
        search.checkpoints.pause();
        if fallback.is_input {
            fallback.operations = search.input_operations;
        }
        let found = search.best.clone();
        let has_new_check = match promote(search, &found, fallback)? {
            Promotion::NoSmaller => false,
            Promotion::Confirmed => {
                let rate = fallback.known.rate;
                let is_suspicious =
                    !rate.is_deterministic() || fallback.operations.is_some_and(|count| count > MANY_OPERATIONS);
                is_suspicious && audit(search, &fallback.known.case.candidate(), Some(rate))?
            }
            Promotion::Refuted => {
                let has_new_check = audit(search, &found, None)?;
                fall_back(search, &found, has_new_check, fallback)?;
                has_new_check
            }
        };
        if !has_new_check {
            return Ok(());
        }
        search.restart_from(fallback.known.case.candidate());
    }
}

/// Returns whether there is a new check.
fn audit(search: &mut Search, result: &Case, rate: Option<Rate>) -> Result<bool> {
    let better = search.cache.check.audit_result(result, rate, &search.setup.cancel)?;
    Ok(search.replace_check(better))
}

/// Saves the best case that holds up, after `refuted` did not. Under a new check that one gets another chance.
fn fall_back(search: &mut Search, refuted: &Case, has_new_check: bool, fallback: &mut Fallback) -> Result<()> {
    if has_new_check && holds_up(search, refuted, fallback)? {
        return Ok(());
    }
    // The last checkpoint has had only a quick confirmation, which the same flaw may have got through. It comes before
    // the recent steps, so that none of those takes its place unless it is smaller.
    let checkpoint = search.checkpoints.saved().case.candidate();
    if ![refuted, &fallback.known.case.candidate()].map(key).contains(&key(&checkpoint)) {
        promote(search, &checkpoint, fallback)?;
    }
    promote_recent_step(search, fallback)?;
    search.checkpoints.keep(&fallback.known)
}

/// Promotes the latest step that holds up, among those with at most a few operations more than the last.
fn promote_recent_step(search: &mut Search, fallback: &mut Fallback) -> Result<()> {
    const FEW_MORE: usize = 4;
    let steps = std::mem::take(&mut search.forms.recent_steps);
    let operations = |case: &Case| case.size().generic_operations();
    for step in steps.iter().skip(1).take_while(|step| operations(step) <= operations(&steps[0]) + FEW_MORE) {
        if let Some(case) = search.as_result(step)?
            && holds_up(search, &case, fallback)?
        {
            break;
        }
    }
    Ok(())
}

/// Promotes a case that is more likely not to hold up, so it has the quick confirmation first.
fn holds_up(search: &Search, case: &Case, fallback: &mut Fallback) -> Result<bool> {
    let has_failed_once = search.cache.check.confirm(case, Effort::Quick, &search.setup.cancel)?.is_some();
    Ok(has_failed_once && promote(search, case, fallback)? != Promotion::Refuted)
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
    let mut operations = search.count_operations(case, cancel)?;
    let mut case = case.clone();
    if fallback.is_smaller_than(&case, operations) {
        if !fallback.is_input {
            return search.checkpoints.keep(&fallback.known).map(|()| Promotion::NoSmaller);
        }
        case = fallback.known.case.candidate();
        operations = fallback.operations;
    }
    let Some(known) = search.cache.check.confirm(&case, Effort::Thorough, cancel)? else {
        return Ok(Promotion::Refuted);
    };
    // Confirming may have repeated the case, to make it crash.
    if known.case.candidate().text() != case.text() {
        operations = search.count_operations(&known.case.candidate(), cancel)?;
    }
    search.checkpoints.keep(&known)?;
    *fallback = Fallback { known, operations, is_input: false };
    Ok(Promotion::Confirmed)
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
