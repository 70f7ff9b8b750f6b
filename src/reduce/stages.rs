//! The stages of a reduction: bulk, command, operations in generic form, and text in custom syntax.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::{Case, Flag, Level, Pass};

use super::Job;
use super::catalog::CLEANUPS;
use super::cursor::Cursor;
use super::keeper::Keeper;
use super::oracle::{self, Answer, Key, Oracle};
use super::scheduler::{Event, Scheduler};
use super::tally::Tally;
use crate::compiler::{Printer, Syntax};
use crate::crash::{Kind, Stage};
use crate::reproducer::Input;
use crate::runner::{Cancel, Limits};
use crate::support::{encoding, regex};

const TEXT: &[Level] = &[Level::Line, Level::Tidy, Level::Spelling, Level::Token];
const CUSTOM: &str = "custom-syntax";
const RECENT_STEPS: usize = 8;
const LOCATIONS: &[&str] = &["--mlir-print-debuginfo"];
/// Newer builds can print IR that crashes their verifier.
const UNVERIFIED: &[&str] =
    &["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false", "--mlir-print-assume-verified"];

pub struct Search<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) oracle: Arc<Oracle>,
    keeper: &'a Keeper<'a>,
    tally: Tally,
    pub best: Case,
    pub ops_before: Option<usize>,
    /// The generic form of the case with this key, printed ahead of need.
    early_generic: Option<(Key, Case)>,
    /// The flags that printing this input has needed.
    print_flags: &'static [&'static str],
    is_generic: bool,
    /// In generic form, the last first.
    recent_steps: VecDeque<Case>,
    invalid: Arc<HashSet<u64>>,
    /// Commands that were found to hold no named pipeline.
    pub(super) expanded: HashSet<Vec<Flag>>,
}

/// The generic form of the input, unless the input is about to lose most of its bytes.
pub fn early_generic_form(printer: &Printer, case: &Case, limits: Limits) -> Option<Case> {
    let is_mostly_data =
        Pass::named("shed-data").and_then(|pass| pass.propose(case, 0)).is_some_and(|edits| !edits.is_empty());
    if is_mostly_data { None } else { print(printer, case, &[], Syntax::Generic, limits, &Cancel::default()).ok()? }
}

fn print(
    printer: &Printer,
    case: &Case,
    extra: &[Flag],
    syntax: Syntax,
    limits: Limits,
    cancel: &Cancel,
) -> Result<Option<Case>> {
    let Some(Input::Text(printed)) =
        printer.print(case.flags(), extra, &encoding::to_bytes(case.text()), syntax, limits, cancel)?
    else {
        return Ok(None);
    };
    let mut printed = printed.with_flags(case.flags().to_vec());
    if extra.iter().any(|flag| flag.name() == "mlir-print-debuginfo") {
        printed =
            printed.with_text(&regex!(r#""[^"]*/mlir-crash-[^"]*""#).replace_all(printed.text(), "\"input.mlir\""));
    }
    Ok(if syntax == Syntax::Generic {
        printed.reprinted()
    } else {
        Some(printed.with_text(&format!("{}\n", printed.text().trim_end())))
    })
}

fn flags(words: &[&str]) -> Vec<Flag> {
    words.iter().copied().map(Flag::new).collect()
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
        loop {
            self.search(&[Level::Structure, Level::Detail, Level::Spelling])?;
            if !(self.try_cleanups()? | self.reduce_command()?) {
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

    /// Whether the best case is now in generic form.
    fn adopt_generic_form(&mut self) -> Result<bool> {
        let early = self
            .early_generic
            .take()
            .filter(|(key, _)| *key == text_key(&self.best))
            .map(|(_, generic)| generic.with_flags(self.best.flags().to_vec()));
        // In a few lines, text passes do as well, and leave custom syntax.
        let is_large_verifier_crash =
            self.oracle.target().failure.stage == Some(Stage::Verify) && self.best.text().lines().count() > 40;
        let mut generic = match early.or_else(|| self.best.reprinted()) {
            Some(generic) => Some(generic),
            None => self.print(&self.best, &[], Syntax::Generic, &self.cancel())?,
        };
        for print_flags in [&[][..], if generic.is_some() { LOCATIONS } else { UNVERIFIED }] {
            if !print_flags.is_empty() && (generic.is_some() || is_large_verifier_crash) {
                generic = self.print(&self.best, &flags(print_flags), Syntax::Generic, &self.cancel())?;
            }
            self.is_generic = true;
            if let Some(generic) = generic.clone()
                && self.adopt_form("generic-form", generic)?
            {
                self.print_flags = print_flags;
                return Ok(true);
            }
        }
        self.is_generic = false;
        Ok(false)
    }

    /// A memory bug may need the heap as generic form leaves it. A reader is then better served by an earlier step
    /// that holds in custom syntax, if it is about as small. Returns whether the best case is still the last step.
    fn return_to_custom_syntax(&mut self, before_generic: Case) -> Result<bool> {
        let (last, steps) = (self.best.clone(), std::mem::take(&mut self.recent_steps));
        let is_as_small = |case: &Case| {
            case.size().generic_operations() <= last.size().generic_operations() + 2
                && case.text().len() <= last.text().len() * 3
        };
        self.is_generic = false;
        for (age, step) in [&last].into_iter().chain(steps.iter().skip(1).filter(|step| is_as_small(step))).enumerate()
        {
            let Some(custom) = self.print(step, &flags(self.print_flags), Syntax::Custom, &self.cancel())? else {
                break;
            };
            if if age == 0 { self.adopt_form(CUSTOM, custom)? } else { self.adopt(CUSTOM, custom)? } {
                return Ok(age == 0);
            }
        }
        let was_custom = before_generic.operations().is_none() && before_generic.flags() == last.flags();
        self.is_generic = !(was_custom && is_as_small(&before_generic) && self.adopt(CUSTOM, before_generic)?);
        Ok(self.is_generic)
    }

    pub fn in_custom_syntax(&self, cancel: &Cancel) -> Result<Option<Case>> {
        if self.is_generic {
            self.print(&self.best, &flags(self.print_flags), Syntax::Custom, cancel)
        } else {
            Ok(None)
        }
    }

    /// Takes the same IR in another spelling, if it shows the failure. If it does not, the failure depends on more
    /// than the IR, and the target learns from that.
    fn adopt_form(&mut self, name: &'static str, case: Case) -> Result<bool> {
        if self.adopt(name, case.clone())? {
            return Ok(true);
        }
        let (oracle, target) = (self.oracle.clone(), self.oracle.target());
        if !target.failure.kind.is_memory_fault() {
            return Ok(false);
        }
        let has_learnt = self.job.pool.install(|| oracle.learn_variants(&[&self.best, &case], &self.cancel()))?;
        if has_learnt && self.adopt(name, case.clone())? {
            return Ok(true);
        }
        // The failure has only been seen twice so far, and may be flaky.
        if target.rate.runs == 1 {
            self.job.pool.install(|| oracle.measure_anew())?;
        }
        self.adopt(name, case)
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

    /// In the result, as the compiler counts them. `None` if it does not parse.
    pub fn count_operations(&self, case: &Case, has_time: bool) -> Option<usize> {
        let cancel = if has_time { Cancel::default() } else { Cancel::grace(std::time::Duration::from_millis(200)) };
        case.operations().or_else(|| self.print(case, &[], Syntax::Generic, &cancel).ok()??.operations())
    }

    pub(super) fn print(&self, case: &Case, extra: &[Flag], syntax: Syntax, cancel: &Cancel) -> Result<Option<Case>> {
        print(&self.job.printer, case, extra, syntax, self.oracle.subject.limits, cancel)
    }

    pub(super) fn cancel(&self) -> Cancel {
        Cancel::at(self.job.deadline())
    }
}

fn text_key(case: &Case) -> Key {
    oracle::key(&case.with_flags(Vec::new()))
}
