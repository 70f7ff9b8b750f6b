//! What a failure needs: small changes that are valid, and under which it is gone.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use rayon::ThreadPool;
use rayon::prelude::*;
use reducer_passes::{Case, Change, Flag};

use super::data::Need;
use super::experiment::Experiment;
use crate::compiler::{Printer, Syntax};
use crate::model::{Command, pass_names, retaining_passes};
use crate::model::{ONE_THREAD, one_thread};
use crate::oracle::Observation;
use crate::support::cancel::{Cancel, unless_stopped};
use crate::support::{code, encoding, lock};
use crate::trace::{Outcome, diagnostics, is_about_command};

/// One of each group, as more would say the same again.
const MOST_NEEDS: usize = 3;
/// Each group gets a few tries before any gets many, since time may run out.
const ROUNDS: [std::ops::Range<usize>; 4] = [0..2, 2..8, 8..30, 30..usize::MAX];
/// All tries together may take as long as this many runs of the failure, and at least `LEAST_TIME`.
const RUNS: u32 = 16;
const LEAST_TIME: Duration = Duration::from_secs(3);

pub struct Search<'a> {
    pub experiment: &'a Experiment<'a>,
    /// Tells whether a change is valid.
    pub printer: &'a Printer,
    pub case: &'a Case,
    /// The flags that run the passes before the failing one, if those are known.
    pub earlier: Option<&'a [Flag]>,
    pub pool: &'a ThreadPool,
    pub cancel: &'a Cancel,
}

/// By the rank of their group.
#[derive(Default)]
struct Tally<'a> {
    needs: BTreeMap<usize, Need>,
    /// The first change under which the compiler ends in an orderly error.
    rejected: BTreeMap<usize, &'a Change>,
    time: Duration,
}

/// The changes of the command that the library does not list. `pass` is the one that fails.
pub fn of_command(case: &Case, pass: Option<&str>, is_opt_tool: bool) -> [Vec<Change>; 2] {
    let flags = case.flags();
    let names = pass_names(flags);
    let one_thread = [flags, &[one_thread()]].concat();
    let threads = flags
        .iter()
        .all(|flag| flag.name() != ONE_THREAD)
        .then(|| Change::of_flags(case, format!("needs threads: it does not fail with `--{ONE_THREAD}`"), one_thread));
    // That it needs the failing pass, or the pipeline that holds it, says nothing.
    let has_pass = !is_opt_tool || names.iter().any(|name| Some(name.as_str()) == pass);
    let others = names.iter().enumerate().filter(|(_, name)| has_pass && Some(name.as_str()) != pass);
    let without = |(dropped, name): (usize, &String)| {
        let words = format!("needs {}", code(&format!("--{name}")));
        Change::of_flags(case, words, retaining_passes(flags, |position| position != dropped))
    };
    [Vec::from_iter(threads), others.map(without).collect()]
}

fn succeeds(seen: &Observation) -> bool {
    matches!(seen.outcome, Outcome::Ok)
}

fn exits_with_error(seen: &Observation) -> bool {
    matches!(seen.outcome, Outcome::Error)
        && diagnostics(seen.stderr()).any(|found| found.severity == "error")
        && !is_about_command(seen.stderr())
}

impl Search<'_> {
    /// `groups` has the most telling first. `cost` is the time of a run that fails.
    pub fn find(&self, groups: &[Vec<Change>], cost: Duration) -> Result<Vec<Need>> {
        let tally = Mutex::default();
        let budget = LEAST_TIME.max(cost * RUNS);
        for round in ROUNDS {
            let of_group = |(rank, group): (usize, &Vec<Change>)| {
                let changes = &groups[rank][round.start.min(group.len())..round.end.min(group.len())];
                self.try_some(rank, changes, &tally, budget)
            };
            unless_stopped(self.pool.install(|| groups.iter().enumerate().par_bridge().try_for_each(of_group)))?;
        }
        let Tally { needs, rejected, .. } = std::mem::take(&mut *lock(&tally));
        // Where the failure is an error itself, another error is no cure.
        if !needs.is_empty() || self.experiment.known.case.traits().is_error {
            return Ok(needs.into_values().take(MOST_NEEDS).collect());
        }
        let confirmed = rejected.values().filter_map(|change| self.confirm(change, exits_with_error).transpose());
        let remark = |need: Need| Need { change: format!("{}; the pass then reports an error", need.change), ..need };
        confirmed.take(MOST_NEEDS).map(|need| need.map(remark)).collect()
    }

    fn try_some<'a>(
        &self,
        rank: usize,
        changes: &'a [Change],
        tally: &Mutex<Tally<'a>>,
        budget: Duration,
    ) -> Result<()> {
        for change in changes {
            let is_moot = |tally: &Tally| {
                tally.needs.contains_key(&rank)
                    || tally.needs.range(..rank).count() >= MOST_NEEDS
                    || tally.time > budget
            };
            if is_moot(&lock(tally)) {
                break;
            }
            let case = change.apply();
            let seen = self.experiment.observe(&case)?;
            lock(tally).time += seen.elapsed;
            if succeeds(&seen) {
                let need = self.confirm(change, succeeds)?;
                lock(tally).needs.extend(need.map(|need| (rank, need)));
            } else if exits_with_error(&seen)
                && !lock(tally).rejected.contains_key(&rank)
                && self.reaches_failing_pass(&case)?
            {
                lock(tally).rejected.insert(rank, change);
            }
        }
        Ok(())
    }

    /// An error that comes before that would only hide the failure.
    fn reaches_failing_pass(&self, case: &Case) -> Result<bool> {
        let Some(earlier) = self.earlier.filter(|earlier| earlier.is_empty() || case.flags() == self.case.flags())
        else {
            return Ok(false);
        };
        let input = encoding::to_bytes(case.text());
        Ok(self.printer.print(case.flags(), earlier, &input, Syntax::Generic, self.cancel)?.is_some())
    }

    fn confirm(&self, change: &Change, is_fine: fn(&Observation) -> bool) -> Result<Option<Need>> {
        let case = change.apply();
        if !self.printer.is_valid(&case, self.cancel)? || !self.experiment.is_cured(&case, is_fine)? {
            return Ok(None);
        }
        let command = self.experiment.known.case.command.with_flags(case.flags());
        let file =
            if case.flags() == self.case.flags() { case.text().to_owned() } else { under(&command, case.text()) };
        let diff = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(self.case.text(), &file);
        let diff = diff.unified_diff().header("input.mlir", "input.mlir").to_string();
        Ok(Some(Need { change: change.words().to_owned(), diff }))
    }
}

/// The file with this command for its only RUN line.
fn under(command: &Command, text: &str) -> String {
    let is_run_line = |line: &&str| line.trim_start().starts_with("//") && line.contains("RUN:");
    let run_line = format!("// RUN: {}\n", command.run_line());
    let mut lines = Vec::from_iter(text.split_inclusive('\n').filter(|line| !is_run_line(line)));
    lines.insert(text.lines().position(|line| is_run_line(&line)).unwrap_or(0), &run_line);
    lines.concat()
}
