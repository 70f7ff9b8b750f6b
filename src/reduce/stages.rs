//! The stages of a reduction: bulk, command, operations in generic form, and text in custom syntax.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::{Case, Flag, Level, Pass};

use super::Job;
use super::catalog::CLEANUPS;
use super::cursor::Cursor;
use super::forms::{flags, print, text_key};
use super::keeper::Keeper;
use super::oracle::{self, Answer, Key, Oracle};
use super::scheduler::{Event, Scheduler};
use super::tally::Tally;
use crate::compiler::Syntax;
use crate::exec::{Cancel, ExecMode};
use crate::support::regex;
use crate::trace::Kind;

const TEXT: &[Level] = &[Level::Line, Level::Tidy, Level::Spelling, Level::Token];
const RECENT_STEPS: usize = 8;
const OTHER_LAYOUTS: usize = 2;
pub struct Search<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) oracle: Arc<Oracle>,
    keeper: &'a Keeper<'a>,
    tally: Tally,
    pub best: Case,
    pub ops_before: Option<usize>,
    /// The generic form of the case with this key, printed ahead of need.
    pub(super) early_generic: Option<(Key, Case)>,
    /// The flags that printing this input has needed.
    pub(super) print_flags: &'static [&'static str],
    pub(super) is_generic: bool,
    /// In generic form, the last first.
    pub(super) recent_steps: VecDeque<Case>,
    invalid: Arc<HashSet<u64>>,
    /// Commands that were found to hold no named pipeline.
    pub(super) expanded: HashSet<Vec<Flag>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        job: &'a Job<'a>,
        oracle: Arc<Oracle>,
        keeper: &'a Keeper<'a>,
        best: Case,
        generic: Option<Case>,
    ) -> Self {
        let tally = Tally::new(job.started);
        let ops_before = generic.as_ref().and_then(Case::operations);
        let early_generic = generic.map(|generic| (text_key(&best), generic));
        let (invalid, expanded, recent_steps) = Default::default();
        Self {
            job,
            oracle,
            keeper,
            tally,
            best,
            ops_before,
            early_generic,
            print_flags: &[],
            is_generic: false,
            recent_steps,
            invalid,
            expanded,
        }
    }

    pub fn into_tally(self) -> Tally {
        self.tally
    }

    /// In the best case, when it was last in generic form.
    pub fn operations(&self) -> Option<usize> {
        self.tally.operations
    }

    /// Runs every stage to its fixed point.
    pub fn run(&mut self) -> Result<()> {
        (self.is_generic, self.tally.operations) = (false, None);
        self.shed_bulk()?;
        self.reduce_command()?;
        let mut before_generic = self.best.clone();
        while !self.adopt_generic_form()? {
            let has_won = self.search(TEXT)?;
            // What is left may be free of whatever kept it from being printed.
            if !(self.reduce_command()? | has_won) {
                return Ok(());
            }
            before_generic = self.best.clone();
        }
        let mut other_layouts = 0..OTHER_LAYOUTS;
        loop {
            self.search(&[Level::Structure, Level::Detail, Level::Spelling])?;
            if self.hangs_on_layout()? && other_layouts.next().is_some() {
                self.oracle.change_layout();
            } else if !(self.try_cleanups()? | self.reduce_command()?) {
                break;
            }
        }
        let is_last_step = self.return_to_custom_syntax(before_generic)?;
        // After the passes over operations, dropping lines and tokens costs hundreds of tests and gives only invalid IR.
        let has_seen_all =
            Pass::all().iter().all(|pass| pass.level() != Level::Structure || self.job.options.passes.has(pass.name()));
        self.search(if has_seen_all && is_last_step { &[Level::Tidy] } else { TEXT })?;
        Ok(())
    }

    /// An unused argument or a spelling should not matter. If one does, the failure reads stray memory, and what
    /// held the search back may be the luck of this server's addresses.
    fn hangs_on_layout(&self) -> Result<bool> {
        let target = self.oracle.target();
        if !target.failure.kind.is_memory_fault() || target.way != ExecMode::Forked {
            return Ok(false);
        }
        let unused = self
            .job
            .options
            .passes
            .of_levels(&[Level::Structure])
            .into_iter()
            .find(|pass| pass.name() == "function-arguments");
        let unused = unused
            .and_then(|pass| pass.propose(&self.best, 0)?.apply(&[0]))
            .filter(|case| case.size() < self.best.size());
        let custom = self.in_custom_syntax(&self.cancel())?;
        for case in unused.iter().chain(&custom) {
            if self.oracle.judge(case, oracle::key(case), &self.cancel())? == Answer::Other {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn shed_bulk(&mut self) -> Result<()> {
        let mut passes = self.job.options.passes.of_levels(&[Level::Bulk]);
        passes.retain(|pass| {
            pass.name() != "chunks" || self.best.flags().iter().any(|flag| flag.name() == "split-input-file")
        });
        self.search_with(passes)?;
        if self.ops_before.is_none() && self.early_generic.is_none() && !self.best.text().contains("\n// -----") {
            let generic = self.print(&self.best, &[], Syntax::Generic, &self.cancel())?;
            let is_whole = self.oracle.subject.input.text().is_some_and(|text| !text.contains("\n// -----"));
            self.ops_before = generic.as_ref().and_then(Case::operations).filter(|_| is_whole);
            self.early_generic = generic.map(|generic| (text_key(&self.best), generic));
        }
        Ok(())
    }

    /// Takes a case that no pass of the library proposed, if it shows the failure.
    pub(super) fn adopt(&mut self, name: &'static str, case: Case) -> Result<bool> {
        self.tally.test(name);
        let has_won = self.oracle.judge(&case, oracle::key(&case), &self.cancel())? == Answer::Same;
        self.settle(name, has_won.then_some(&case));
        Ok(has_won)
    }

    /// Takes note of one answer, and of its case if it has won.
    fn settle(&mut self, name: &'static str, winner: Option<&Case>) {
        self.tally.answer(name, winner.is_some());
        if let Some(case) = winner {
            self.best = case.clone();
            self.keeper.offer(case);
            if self.is_generic {
                self.tally.size(case);
                self.recent_steps.retain(|step| step.text().len() <= case.text().len() * 3);
                self.recent_steps.push_front(case.clone());
                self.recent_steps.truncate(if case.text().len() < 1 << 16 { RECENT_STEPS } else { 0 });
            }
        }
        self.job.observer.progress(&self.tally.progress(name, &self.best));
    }

    fn try_cleanups(&mut self) -> Result<bool> {
        let (printer, best, limits, cancel) = (&self.job.printer, &self.best, self.oracle.limits(), self.cancel());
        let op_names: Vec<&str> =
            regex!(r#""[a-z_0-9]+\.[^" ]+"\("#).find_iter(best.text()).map(|name| name.as_str()).collect();
        // Each costs the start of a compiler, so it is run only where it has something to work on.
        let has_chance = |name: &str| match name {
            "cse" => op_names.iter().collect::<HashSet<_>>().len() < op_names.len(),
            "symbol-dce" => best.text().contains("sym_visibility"),
            _ => true,
        };
        let names: Vec<&'static str> =
            CLEANUPS.into_iter().filter(|name| self.job.options.passes.has(name) && has_chance(name)).collect();
        let extra = |name: &str| flags(&[&[format!("--{name}").as_str()], self.print_flags].concat());
        let clean =
            |name: &&'static str| Ok((*name, print(printer, best, &extra(name), Syntax::Generic, limits, &cancel)?));
        let outputs: Vec<_> = self.job.pool.install(|| names.par_iter().map(clean).collect::<Result<_>>())?;
        for (name, output) in outputs {
            if let Some(case) = output.filter(|case| case.size() < self.best.size())
                && self.adopt(name, case)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs the chosen passes of these levels to their fixed point. Returns whether any won.
    pub(super) fn search(&mut self, levels: &[Level]) -> Result<bool> {
        self.search_with(self.job.options.passes.of_levels(levels))
    }

    fn search_with(&mut self, passes: Vec<&'static Pass>) -> Result<bool> {
        let most_chunks = if self.oracle.target().failure.kind == Kind::StackOverflow { 16 } else { usize::MAX };
        let cursor = Cursor::new(self.best.clone(), passes, self.invalid.clone(), most_chunks);
        let (mut has_won, mut pass) = (false, "");
        let mut scheduler = Scheduler::new(self.oracle.clone(), self.job.pool.clone(), self.job.deadline());
        let end = scheduler.run(cursor, |event| {
            match event {
                Event::Started(candidate) => {
                    pass = candidate.pass.name();
                    self.tally.test(pass);
                }
                Event::Answered(candidate, answer) => {
                    has_won |= answer == Answer::Same;
                    self.settle(candidate.pass.name(), (answer == Answer::Same).then_some(&candidate.case));
                }
                Event::Waiting => self.job.observer.progress(&self.tally.progress(pass, &self.best)),
            }
            self.keeper.check()
        });
        // A compiler that is being linked cannot be run, and that is the thing to tell.
        self.invalid = end.or_else(|error| self.keeper.check_compiler().and(Err(error)))?.invalid;
        Ok(has_won)
    }

    pub(super) fn cancel(&self) -> Cancel {
        Cancel::at(self.job.deadline())
    }
}
