//! The search for the smallest input and command that show the same failure.

mod catalog;
mod command;
mod confirm;
mod cursor;
mod forms;
mod keeper;
mod oracle;
mod scheduler;
mod stages;
mod tally;
mod target;
mod variants;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rayon::{ThreadPool, ThreadPoolBuilder};
use reducer_passes::Case;

pub use catalog::{Entry, Selection, catalog};
pub use confirm::Confirmed;
pub use tally::{PassTally, Progress};

use crate::compiler::{Printer, Run, Subject, Syntax, Toolbox};
use crate::exec::{Cancel, Stopped, was_interrupted};
use crate::model::{Input, Rate};
use crate::reproducer::Reproducer;
use crate::trace::Outcome;
use keeper::Keeper;
use oracle::Oracle;
use stages::Search;
use target::Target;

#[derive(Clone, Default)]
pub struct Options {
    pub jobs: usize,
    pub max_time: Option<Duration>,
    pub passes: Selection,
}

/// Where a reduction shows its progress and keeps its result.
pub trait Observer: Sync {
    fn progress(&self, _: &Progress) {}
    /// Takes the whole reduced file. It has failed in a plain run.
    fn save(&self, _file: &str) -> Result<()> {
        Ok(())
    }
}

pub struct Reduction {
    pub result: Confirmed,
    /// What was found to fail.
    pub subject: Subject,
    /// The input as text, and the flags that it came with.
    pub original: Case,
    pub ops_before: Option<usize>,
    pub ops_after: Option<usize>,
    pub rate_before: Rate,
    pub passes: Vec<PassTally>,
    /// When the number of operations changed, and to what.
    pub history: Vec<(Duration, usize)>,
    /// The smallest input for each other failure that turned up.
    pub other_failures: Vec<Confirmed>,
    /// Why the search ended before its fixed point.
    pub stopped_by: Option<&'static str>,
}

pub enum Attempt {
    Reduced(Box<Reduction>),
    DoesNotFail(Box<(Subject, Run)>),
}

pub fn reduce(
    toolbox: &Toolbox,
    reproducer: &Reproducer,
    tool: Option<&str>,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Attempt> {
    let started = Instant::now();
    let pool = Arc::new(
        ThreadPoolBuilder::new()
            .num_threads(options.jobs)
            .build()
            .context("cannot start the worker threads; lower -j")?,
    );
    let mut miss: Option<(Subject, Run)> = None;
    for subject in toolbox.subjects(reproducer, tool)? {
        let subject = subject?;
        let printer = Printer::of(&subject, toolbox)?;
        let (subject, original) = as_text(subject, &printer)?;
        let job = Job { toolbox, options, observer, pool: &pool, started, printer };
        match job.reduce(subject.clone(), original)? {
            Ok(reduction) => return Ok(Attempt::Reduced(Box::new(reduction))),
            Err(run) if miss.as_ref().is_none_or(|(_, earlier)| matches!(earlier.outcome, Outcome::Ok)) => {
                miss = Some((subject, run))
            }
            Err(_) => {}
        }
    }
    miss.map(|miss| Attempt::DoesNotFail(Box::new(miss))).context("there is no command to run")
}

/// Bytecode cannot be edited, so the compiler prints it.
fn as_text(subject: Subject, printer: &Printer) -> Result<(Subject, Case)> {
    let flags = subject.command.flags.clone();
    if let Input::Text(case) = &subject.input {
        let case = case.with_flags(flags);
        return Ok((subject, case));
    }
    let printed =
        printer.print(&flags, &[], &subject.input.bytes(), Syntax::Custom, subject.limits, &Cancel::default())?;
    let Some(Input::Text(case)) = printed else {
        let run = subject.provoke(1)?;
        let why = run.failure().map_or_else(|| run.complaint(), |_| "it fails before it can print".to_owned());
        bail!(
            "{} cannot turn this bytecode into text ({why}); name a build that can with --printer",
            subject.command.program
        );
    };
    Ok((Subject { input: Input::Text(case.clone()), ..subject }, case.with_flags(flags)))
}

struct Job<'a> {
    toolbox: &'a Toolbox,
    options: &'a Options,
    observer: &'a dyn Observer,
    pool: &'a Arc<ThreadPool>,
    started: Instant,
    printer: Printer,
}

impl Job<'_> {
    /// `Err` holds a run that shows that the subject does not fail.
    fn reduce(&self, subject: Subject, original: Case) -> Result<Result<Reduction, Run>> {
        let rules = &self.toolbox.settings.rules;
        let mut generic = None;
        let meanwhile = || generic = forms::early_generic_form(&self.printer, &original, subject.limits);
        let target = match self.pool.install(|| Target::find(&subject, rules, meanwhile))? {
            Ok(target) => target,
            Err(run) => return Ok(Err(run)),
        };
        (self.toolbox.notify)(&format!("reproduced: {}", target.describe(rules)));
        let oracle = Arc::new(Oracle::new(subject, target, rules.clone()));
        let original = oracle.without_pinned_flags(&original);
        let keeper = Keeper::new(&oracle, self.observer, &original)?;
        let mut search = Search::new(self, oracle.clone(), &keeper, original.clone(), generic);

        let ended = keeper.while_saving(|| self.search_until_confirmed(&mut search, &oracle, &keeper, &original));
        let stopped_by = match ended {
            Ok(()) => None,
            Err(error) if !error.is::<Stopped>() => return Err(error),
            Err(_) => {
                self.salvage(&mut search, &keeper)?;
                Some(if was_interrupted() { "an interrupt" } else { "--max-time" })
            }
        };
        let result = keeper.saved();
        let (ops_before, ops_after) = (search.ops_before, search.count_operations(&result.case, stopped_by.is_none()));
        let other_failures =
            if stopped_by.is_none() { self.pool.install(|| confirm::other_failures(&oracle))? } else { Vec::new() };
        let (passes, history) = search.into_tally().finish();
        Ok(Ok(Reduction {
            result,
            subject: oracle.subject.clone(),
            original,
            ops_before,
            ops_after,
            rate_before: oracle.target().first_rate,
            passes,
            history,
            other_failures,
            stopped_by,
        }))
    }

    /// The search trusts its fast tests. Plain runs have the last word, and if they disagree it starts over, with
    /// more care each time.
    fn search_until_confirmed(
        &self,
        search: &mut Search,
        oracle: &Oracle,
        keeper: &Keeper,
        original: &Case,
    ) -> Result<()> {
        const MANY_OPERATIONS: usize = 12;
        const MOST_LESSONS: usize = 6;
        let (cancel, mut lessons) = (Cancel::at(self.deadline()), 0);
        loop {
            search.run()?;
            keeper.pause();
            let was_steady = oracle.target().rate.is_steady();
            let confirm = || self.pool.install(|| confirm::thoroughly(oracle, &search.best, &cancel));
            let confirmed = confirm()?;
            // A result that is unsteady or large may be held back by a crash that has moved.
            let is_suspect =
                !confirmed.rate.is_steady() || search.operations().is_some_and(|count| count > MANY_OPERATIONS);
            if is_suspect
                && lessons < MOST_LESSONS
                && self.pool.install(|| oracle.learn_variants(&[&search.best], &cancel))?
            {
                lessons += 1;
                continue;
            }
            if !confirmed.rate.is_steady() && was_steady && !oracle.target().failure.was_stopped() {
                self.pool.install(|| oracle.measure_anew())?;
            }
            let target = oracle.target();
            if target.accepts(confirmed.rate) {
                keeper.keep(confirmed)?;
                // A search that took a flaky failure for steady has passed over good candidates.
                if was_steady == target.rate.is_steady() {
                    return Ok(());
                }
                (self.toolbox.notify)(&format!("the failure is flaky ({}); going on with retries", target.rate));
            } else if let Some(how) = oracle.take_more_care() {
                (self.toolbox.notify)(&format!(
                    "the result failed in only {} plain runs; starting over, {how}",
                    confirmed.rate
                ));
                keeper.roll_back()?;
                search.best = original.clone();
            } else {
                (self.toolbox.notify)("no smaller result holds up in plain runs; keeping the last that did");
                return Ok(());
            }
        }
    }

    /// After an early stop: a last, short try to save the best case, in custom syntax if that holds.
    fn salvage(&self, search: &mut Search, keeper: &Keeper) -> Result<()> {
        let cancel = Cancel::grace(Duration::from_millis(if was_interrupted() { 500 } else { 2000 }));
        let custom = search.in_custom_syntax(&cancel).ok().flatten();
        for case in custom.iter().chain([&search.best]) {
            match keeper.try_to_keep(case, &cancel) {
                Ok(false) => {}
                Err(error) if !error.is::<Stopped>() => return Err(error),
                _ => break,
            }
        }
        Ok(())
    }

    fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.options.max_time?)
    }
}
