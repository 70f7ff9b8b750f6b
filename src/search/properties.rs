//! What holds for a search on any check: steady, flaky, contradicting itself, or cancelled at any point.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use proptest::prelude::*;
use reducer_passes::{Case, Flag, Pipeline};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::catalog::Selection;
use super::driver::{Found, search};
use super::setup::{Observer, Rewriter, Setup};
use super::state::MAX_NEW_CHECKS;
use crate::check::{Check, Effort, Hints};
use crate::compiler::Syntax;
use crate::model::Rate;
use crate::oracle::testing;
use crate::oracle::{Answer, KnownFailure, sampling};
use crate::support::cancel::Cancel;
use crate::support::{clock, lock, thread_pool};
use crate::trace::{Failure, Kind, Signature};

const OPERATIONS: usize = 12;
const FLAKY: Rate = Rate { failures: 6, runs: 10 };

#[derive(Clone, Copy, Debug, PartialEq)]
enum Temper {
    Steady,
    /// Misses the failure in four runs of ten.
    Flaky,
    /// Its fast tests pass some cases that do not fail, until it has been recalibrated this often.
    Lying(usize),
}

/// The failure shows in a case with all the needed operations, and the flag `--b`.
#[derive(Clone)]
struct Fake {
    needed: BTreeSet<usize>,
    temper: Temper,
    seed: u64,
    generation: usize,
    /// Cancels the search at its call of this number.
    last_call: usize,
    cancel: Cancel,
    calls: Arc<AtomicUsize>,
    audits: Arc<AtomicUsize>,
}

impl Fake {
    fn new(needed: &BTreeSet<usize>, temper: Temper, seed: u64) -> Self {
        let (cancel, calls, audits) = Default::default();
        Self { needed: needed.clone(), temper, seed, generation: 0, last_call: usize::MAX, cancel, calls, audits }
    }

    fn shows(&self, case: &Case) -> bool {
        case.flags().contains(&Flag::new("--b"))
            && self.needed.iter().all(|op| case.text().contains(&format!("t.op{op}x")))
    }

    /// Luck is a function of the case, so that it is the same however many jobs there are.
    fn is_lucky(&self, case: &Case, run: usize, tenths: u64) -> bool {
        let draw = format!("{} {:?} {run} {}", case.text(), case.flags(), self.generation);
        xxh3_64_with_seed(draw.as_bytes(), self.seed) % 10 < tenths
    }

    fn count_call(&self, cancel: &Cancel) -> Result<()> {
        if self.calls.fetch_add(1, Relaxed) == self.last_call {
            self.cancel.cancel();
        }
        Ok(cancel.check()?)
    }
}

fn known(case: &Case, rate: Rate) -> KnownFailure {
    KnownFailure::new(testing::case(case), Signature::of(&Failure::new(Kind::Signal, "")), rate)
}

impl Check for Fake {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.count_call(cancel)?;
        let answer = |shows| Ok(if shows { Answer::Interesting } else { Answer::Uninteresting });
        let mut runs = 0..;
        match self.temper {
            Temper::Flaky => {
                sampling::keeps_up(FLAKY, || answer(self.shows(case) && self.is_lucky(case, runs.next().unwrap(), 6)))
            }
            Temper::Lying(until) if self.generation < until => answer(self.shows(case) || self.is_lucky(case, 0, 2)),
            _ => answer(self.shows(case)),
        }
    }

    fn confirm(&self, case: &Case, _: Effort, cancel: &Cancel) -> Result<Option<KnownFailure>> {
        self.count_call(cancel)?;
        Ok(self.shows(case).then(|| known(case, if self.temper == Temper::Flaky { FLAKY } else { Rate::ONCE })))
    }

    /// It never runs out of new checks to offer, so any bound is the search's own.
    fn audit_result(&self, _: &Case, _: Option<Rate>, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        self.count_call(cancel)?;
        self.audits.fetch_add(1, Relaxed);
        let next = Self { generation: self.generation + 1, ..self.clone() };
        Ok((self.temper != Temper::Steady).then(|| Box::new(next) as _))
    }

    fn audit_rejections(&self, rejected: &[Case], cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        self.count_call(cancel)?;
        let next = Self { generation: self.generation + 1, ..self.clone() };
        Ok(rejected.iter().any(|case| self.shows(case)).then(|| Box::new(next) as _))
    }

    fn input_rate(&self) -> Rate {
        Rate::ONCE
    }

    fn hints(&self) -> Hints {
        Hints::default()
    }
}

/// No tool prints, and each save is kept.
#[derive(Default)]
struct Surroundings(Mutex<Vec<Case>>);

impl Rewriter for Surroundings {
    fn print(&self, _: &Case, _: &[Flag], _: Syntax, _: Option<Duration>, _: &Cancel) -> Result<Option<Case>> {
        Ok(None)
    }

    fn expand(&self, _: &[Flag], _: &Cancel) -> Result<Option<Pipeline>> {
        Ok(None)
    }

    fn runs_passes(&self) -> bool {
        false
    }
}

impl Observer for Surroundings {
    fn save(&self, known: &KnownFailure) -> Result<()> {
        lock(&self.0).push(known.case.candidate());
        Ok(())
    }
}

/// Searches, and asserts what must hold whatever the check does.
fn run(fake: &Fake, is_generic: bool, jobs: usize) -> Found {
    let line = |op| if is_generic { format!("\"t.op{op}x\"() : () -> ()\n") } else { format!("t.op{op}x\n") };
    let input =
        Case::new(&(0..OPERATIONS).map(line).collect::<String>(), ["--a", "--b", "--c"].map(Flag::new).to_vec());
    let (surroundings, pool) = (Surroundings::default(), thread_pool(jobs).unwrap());
    let setup = Setup {
        passes: &Selection::default(),
        rewriter: &surroundings,
        observer: &surroundings,
        pool: &pool,
        cancel: fake.cancel.clone(),
        started: clock::now(),
    };
    let found = search(&setup, Box::new(fake.clone()), known(&input, Rate::ONCE), Default::default()).unwrap();

    let saved = lock(&surroundings.0);
    assert!(saved.iter().all(|case| fake.shows(case)), "every save passes the check");
    assert!(saved.is_sorted_by(|a, b| a.text().len() >= b.text().len()), "no save is larger than the one before");
    assert_eq!(saved.last().unwrap().text(), found.result.case.candidate().text());
    assert!(fake.audits.load(Relaxed) <= MAX_NEW_CHECKS + 1);
    found
}

fn outcome(found: &Found) -> (String, Vec<Flag>) {
    (found.result.case.candidate().text().to_owned(), found.result.case.candidate().flags().to_vec())
}

fn is_minimal(found: &Found, fake: &Fake) -> bool {
    let case = &found.result.case.candidate();
    case.text().matches("t.op").count() == fake.needed.len() && case.flags().len() == 1
}

fn needed() -> impl Strategy<Value = BTreeSet<usize>> {
    prop::collection::btree_set(0..OPERATIONS, 1..4)
}

fn tempers() -> impl Strategy<Value = Temper> {
    prop::sample::select(&[Temper::Steady, Temper::Flaky, Temper::Lying(2), Temper::Lying(usize::MAX)][..])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..crate::support::seeded() })]

    #[test]
    fn on_a_steady_or_flaky_check_the_result_is_minimal_for_any_number_of_jobs(
        needed in needed(), is_flaky: bool, is_generic: bool, seed: u64, jobs in 2..9usize,
    ) {
        let fake = || Fake::new(&needed, if is_flaky { Temper::Flaky } else { Temper::Steady }, seed);
        let alone = run(&fake(), is_generic, 1);
        prop_assert!(is_minimal(&alone, &fake()), "{:?}", outcome(&alone));
        prop_assert_eq!(outcome(&run(&fake(), is_generic, jobs)), outcome(&alone));
    }

    #[test]
    fn a_check_that_stops_lying_gives_a_minimal_result(needed in needed(), is_generic: bool, seed: u64, jobs in 1..5usize) {
        let fake = Fake::new(&needed, Temper::Lying(2), seed);
        let found = run(&fake, is_generic, jobs);
        prop_assert!(is_minimal(&found, &fake), "{:?}", outcome(&found));
    }

    #[test]
    fn a_check_that_always_lies_gets_a_bounded_number_of_restarts(needed in needed(), is_generic: bool, seed: u64, jobs in 1..5usize) {
        prop_assert!(!run(&Fake::new(&needed, Temper::Lying(usize::MAX), seed), is_generic, jobs).was_stopped);
    }

    #[test]
    fn a_search_that_is_cancelled_at_any_point_has_a_result_that_passes(
        needed in needed(), temper in tempers(), is_generic: bool, seed: u64, jobs in 1..5usize, last_call in 0..80usize,
    ) {
        let fake = Fake { last_call, ..Fake::new(&needed, temper, seed) };
        prop_assert!(fake.shows(&run(&fake, is_generic, jobs).result.case.candidate()));
    }
}
