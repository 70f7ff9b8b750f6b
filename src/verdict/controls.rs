//! Controls: inputs near the reproducer that do not fail. They decide where names and messages cannot.

use std::time::Duration;

use anyhow::Result;
use reducer_passes::{Case, Change, Pass};

use crate::compiler::Context;
use crate::exec::Rigor;
use crate::model::{LARGE_BYTES, pass_names, retaining_passes};
use crate::oracle::{Observation, TestCase};
use crate::support::first_where;
use crate::trace::{Outcome, errors};

/// One look for a control may take as long as this many runs of the reproducer, and at least `LEAST_TIME`.
const RUNS: u32 = 16;
const LEAST_TIME: Duration = Duration::from_secs(3);

/// An input near the reproducer. It need not be valid.
pub struct Neighbour {
    pub case: Case,
    /// What it would show, as in "fails with `bf16`, not with `f32`".
    pub words: String,
}

/// The input with one small change each, the most telling first. Those of `operation` go before the rest.
pub fn changes(case: &TestCase, operation: Option<&str>) -> Vec<Change> {
    if case.input.text().is_none() {
        return Vec::new();
    }
    let groups = Change::list(&case.candidate(), operation, None);
    // Each group gets a try before any gets many, since time may run out.
    let mut ranked = Vec::from_iter(groups.into_iter().flat_map(|group| group.into_iter().enumerate()));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, change)| change).collect()
}

impl From<&Change> for Neighbour {
    fn from(change: &Change) -> Self {
        Self { case: change.apply(), words: change.words().to_owned() }
    }
}

/// The input without one of its statements.
pub fn deletions(case: &TestCase) -> impl Iterator<Item = Neighbour> {
    let candidate = case.candidate();
    let rounds = (0..).map_while(move |round| Pass::named("lines")?.propose(&candidate, round));
    let cases = rounds.flat_map(|round| (0..round.len()).filter_map(move |edit| round.apply(&[edit])));
    cases.map(|case| Neighbour { case, words: "needs a statement".to_owned() })
}

/// The input without the statement that the first error is about. What that defines becomes an argument if it is used.
pub fn without_rejected_statement(case: &TestCase, seen: &Observation) -> Vec<TestCase> {
    let candidate = case.candidate();
    let number = errors(seen.stderr()).next().and_then(|error| error.line?.checked_sub(1));
    let Some(line) = number.and_then(|number| candidate.text().lines().nth(number)) else { return Vec::new() };
    let copies = |case: &Case| case.text().matches(line).count();
    let smallest_edit = |name: &str| {
        let rounds = (0..).map_while(|round| Pass::named(name)?.propose(&candidate, round));
        let cases = rounds.flat_map(|round| (0..round.len()).filter_map(move |edit| round.apply(&[edit])));
        cases.filter(|other| copies(other) < copies(&candidate)).max_by_key(|other| other.text().len())
    };
    // Trying each edit of a model would take longer than its compilation.
    let passes = if case.input.len() <= LARGE_BYTES { &["lines-to-arguments", "lines"][..] } else { &[] };
    passes.iter().filter_map(|name| smallest_edit(name)).map(|other| case.with_candidate(&other)).collect()
}

pub fn succeeds(seen: &Observation) -> bool {
    matches!(seen.outcome, Outcome::Ok)
}

/// One build to try on a neighbour, with what a control has to do there.
pub type Test<'a> = (&'a TestCase, &'a dyn Fn(&Observation) -> bool);

/// The first neighbour that passes each of the tests. `cost` is the time of one run of the reproducer.
pub fn find(
    neighbours: impl IntoIterator<Item = Neighbour>,
    tests: &[Test],
    cost: Duration,
    cx: Context,
) -> Result<Option<Neighbour>> {
    let budget = LEAST_TIME.max(cost * RUNS);
    let mut spent = Duration::ZERO;
    'neighbours: for neighbour in neighbours {
        if spent > budget {
            break;
        }
        // Forks are quick to rule one out. A verdict rests only on what plain runs show.
        for rigor in [Rigor::Fork, Rigor::Plain] {
            for (case, holds) in tests {
                let trial = case.with_candidate(&neighbour.case).with_limits(case.limits.patient_beside(cost));
                let seen = trial.observe(rigor, cx)?;
                spent += seen.elapsed;
                if !holds(&seen) {
                    continue 'neighbours;
                }
            }
        }
        tracing::info!(control = neighbour.words, "found a control");
        return Ok(Some(neighbour));
    }
    Ok(None)
}

/// The case with only the first `count` of its passes.
pub fn with_first_passes(case: &TestCase, count: usize) -> TestCase {
    case.with_command(case.command.with_flags(&retaining_passes(&case.command.flags, |position| position < count)))
}

/// The length of the shortest prefix of the pipeline under which `holds` does. It does under the whole pipeline.
pub fn shortest_prefix(case: &TestCase, holds: impl Fn(&Observation) -> bool, cx: Context) -> Result<usize> {
    let passes = pass_names(&case.command.flags).len();
    first_where(passes, |count| Ok(holds(&with_first_passes(case, count).observe(Rigor::NewProcess, cx)?)))
}

/// Two failures are one bug if they are in one pass and one control cures both. Returns what that control shows.
/// `old` and `new` are the reproducer on the two builds.
pub fn common_need(old: &TestCase, new: &TestCase, cost: Duration, cx: Context) -> Result<Option<String>> {
    // A driver's flags are no passes, so nothing tells that the two crash in one.
    let fails = |seen: &Observation| seen.failure().is_some();
    if new.command.program.compiles_whole_programs()
        || shortest_prefix(old, fails, cx)? != shortest_prefix(new, fails, cx)?
    {
        return Ok(None);
    }
    let changes = changes(new, None);
    let control = find(changes.iter().map(Neighbour::from), &[(new, &succeeds), (old, &succeeds)], cost, cx)?;
    Ok(control.map(|control| control.words))
}
