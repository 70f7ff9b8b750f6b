//! A search under way: its best case, and the three ways in which that or its check can change.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use anyhow::Result;
use reducer_passes::{Case, Flag, Level};

use super::cache::{Cache, Key, key};
use super::checkpoints::Checkpoints;
use super::cursor::{Cursor, Memory};
use super::scheduler::{Event, Scheduler};
use super::setup::{Lead, Setup};
use super::tally::Tally;
use crate::check::{Check, Hints};
use crate::model::LARGE_BYTES;
use crate::oracle::Answer;

/// Whatever a check does, a search takes a new one no more often than this.
pub const MAX_NEW_CHECKS: usize = 8;
const RECENT_STEPS: usize = 24;
const MAX_REJECTED: usize = 12;

/// What an audit comes to: a better check, or none.
pub type MaybeCheck = Option<Box<dyn Check>>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    /// The case is text that operation passes cannot read.
    #[default]
    Text,
    Operations,
    /// The operation passes are through. `has_seen_all` if they have had their full say on the case as it is now.
    Finish {
        has_seen_all: bool,
    },
}

/// What one run through the plan knows of the spellings of its case.
#[derive(Default)]
pub struct Forms {
    pub phase: Phase,
    pub is_generic: bool,
    /// The flags that printing this input has needed.
    pub print_flags: Vec<Flag>,
    /// The last case before generic form.
    pub before_generic: Option<Case>,
    /// The last wins in generic form, the latest first.
    pub recent_steps: VecDeque<Case>,
    /// Since the last win: valid cases with fewer operations, which did not show the failure.
    pub rejected: Vec<Case>,
    /// The outcome of their audit, while that runs.
    pub audit: Option<Receiver<Result<MaybeCheck>>>,
    /// Of the best case, from when it was in generic form, if nothing but its spelling can have changed since.
    pub operations: Option<usize>,
    /// The generic form of the text with this key, printed ahead of need.
    pub early_generic: Option<(Key, Case)>,
    /// For each rewrite that is tried once for a case, the cases that it has had under the present check.
    pub tried_on_cases: HashSet<(&'static str, Key)>,
    /// The custom form of the case with this key, if it has one.
    pub last_custom: Option<(Key, Option<Case>)>,
}

pub struct Search<'a> {
    pub setup: &'a Setup<'a>,
    pub input: Case,
    pub input_operations: Option<usize>,
    pub best: Case,
    pub cache: Arc<Cache>,
    pub checkpoints: &'a Checkpoints<'a>,
    pub tally: Tally,
    pub forms: Forms,
    /// For each rewrite that is tried once for a command, the commands that it has had. A restart keeps them.
    pub tried_on_commands: HashSet<(&'static str, Vec<Flag>)>,
    pub has_restarted: bool,
    /// Those of `HeadStart`, until they have been tried.
    pub leads: Vec<Lead>,
    /// Likewise.
    pub familiar: Vec<Vec<String>>,
    memory: Memory,
    new_checks: usize,
}

impl<'a> Search<'a> {
    pub fn new(setup: &'a Setup<'a>, check: Box<dyn Check>, checkpoints: &'a Checkpoints<'a>, input: Case) -> Self {
        Self {
            setup,
            best: input.clone(),
            input,
            input_operations: None,
            cache: Cache::new(check),
            checkpoints,
            tally: Tally::new(setup.started),
            forms: Forms::default(),
            tried_on_commands: HashSet::new(),
            has_restarted: false,
            leads: Vec::new(),
            familiar: Vec::new(),
            memory: Memory::default(),
            new_checks: 0,
        }
    }

    pub fn restart_from(&mut self, case: Case) {
        self.best = case;
        self.forms = Forms::default();
        self.tally.operations = None;
        self.has_restarted = true;
    }

    pub fn hints(&self) -> Hints {
        self.cache.check.hints()
    }

    pub fn test(&self, case: &Case) -> Result<Answer> {
        self.cache.test(case, key(case), &self.setup.cancel)
    }

    /// Goes on with the check that an audit has given, if it has. Returns whether there is a new check.
    pub fn replace_check(&mut self, check: MaybeCheck) -> bool {
        let Some(check) = check else { return false };
        if self.new_checks == MAX_NEW_CHECKS {
            return false;
        }
        self.new_checks += 1;
        self.cache = Cache::new(check);
        self.memory.exhausted = Arc::default();
        self.forms.tried_on_cases.clear();
        true
    }

    /// Takes a case that no pass of the library proposed, if it shows the failure.
    pub fn adopt(&mut self, name: &'static str, case: &Case) -> Result<bool> {
        self.tally.test(name);
        let answer = self.test(case)?;
        self.settle(name, case, answer);
        Ok(answer == Answer::Interesting)
    }

    /// Runs the chosen passes of these levels to their fixed point. Returns whether any won.
    pub fn run_passes(&mut self, levels: &[Level]) -> Result<bool> {
        let before = self.best.clone();
        self.run_cursor(self.cursor(levels))?;
        Ok(self.has_won_since(&before))
    }

    pub fn has_won_since(&self, before: &Case) -> bool {
        (self.best.text(), self.best.flags()) != (before.text(), before.flags())
    }

    pub fn cursor(&self, levels: &[Level]) -> Cursor {
        let mut passes = self.setup.passes.of_levels(levels);
        passes.retain(|pass| pass.suits(&self.best));
        Cursor::new(self.best.clone(), passes, self.memory.clone(), self.hints()).keeping(&self.setup.passes.keep)
    }

    /// Returns it where it has no more candidates.
    pub fn run_cursor(&mut self, cursor: Cursor) -> Result<Cursor> {
        let mut pass = "";
        let mut scheduler = Scheduler::new(self.cache.clone(), self.setup.pool.clone(), self.setup.cancel.clone());
        let end = scheduler.run(cursor, |event| {
            match event {
                Event::Started(candidate) => {
                    pass = candidate.pass.name();
                    self.tally.test(pass);
                }
                Event::Answered(candidate, answer) => {
                    if answer == Answer::Uninteresting {
                        self.note_rejection(&candidate.case);
                    }
                    self.settle(candidate.pass.name(), &candidate.case, answer);
                }
                Event::Waiting => self.show_progress(pass),
            }
            self.checkpoints.take_error()
        })?;
        self.memory = end.memory.clone();
        Ok(end)
    }

    fn note_rejection(&mut self, case: &Case) {
        let operations = |case: &Case| case.size().generic_operations();
        // An empty module reads no stray memory.
        let is_worth_audit = (2..operations(&self.best)).contains(&operations(case));
        let rejected = &mut self.forms.rejected;
        if is_worth_audit && rejected.len() < MAX_REJECTED && rejected.iter().all(|other| other.text() != case.text()) {
            rejected.push(case.clone());
        }
    }

    /// Takes note of one answer, and of its case if it has won.
    pub fn settle(&mut self, name: &'static str, case: &Case, answer: Answer) {
        let has_won = answer == Answer::Interesting;
        tracing::info!(pass = name, bytes = case.text().len(), %answer, "candidate");
        self.tally.answer(name, has_won);
        if has_won {
            self.best = case.clone();
            self.forms.rejected.clear();
            self.checkpoints.offer(case, &self.cache);
            self.setup.observer.improve(case);
        }
        if has_won && self.forms.is_generic {
            self.tally.size(case);
            self.forms.recent_steps.push_front(case.clone());
            // Large cases would take much memory, and are far from the result.
            self.forms.recent_steps.truncate(if case.text().len() > LARGE_BYTES { 1 } else { RECENT_STEPS });
        }
        self.show_progress(name);
    }

    fn show_progress(&self, pass: &'static str) {
        self.setup.observer.progress(&self.tally.progress(pass, &self.best, self.cache.last_test_time()));
    }
}
