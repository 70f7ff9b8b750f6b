//! What holds for a search on any check: deterministic, flaky, contradicting itself, or cancelled at any point.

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
    Deterministic,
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
    hints: Hints,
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
        let has_bit = |bit: u32| seed >> bit & 1 == 1;
        Self {
            needed: needed.clone(),
            temper,
            hints: Hints {
                may_fail_in_pass: has_bit(0),
                may_depend_on_addresses: has_bit(1),
                has_slow_tests: has_bit(2),
                ..Hints::default()
            },
            seed,
            generation: 0,
            last_call: usize::MAX,
            cancel: Cancel::default(),
            calls: Arc::default(),
            audits: Arc::default(),
        }
    }

    fn shows(&self, case: &Case) -> bool {
        case.flags().contains(&Flag::new("--b"))
            && self.needed.iter().all(|op| case.text().contains(&format!("t.op{op}x")))
    }

    /// Chance is a function of the case, so that it is the same however many jobs there are.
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
        Ok((self.temper != Temper::Deterministic).then(|| Box::new(next) as _))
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
        self.hints
    }
}

/// How the input is written, and whether a tool can print it.
#[derive(Clone, Copy, Debug)]
enum Spelling {
    Custom,
    Generic,
    CustomWithPrinter,
    /// The printer's clean-ups and the command's passes drop operations, needed or not.
    CustomWithCarelessPrinter,
}

fn line(operation: usize, syntax: Syntax) -> String {
    match syntax {
        Syntax::Generic => format!("\"t.op{operation}x\"() : () -> ()\n"),
        Syntax::Custom | Syntax::Bytecode => format!("t.op{operation}x\n"),
    }
}

/// The printer, and a list of the saves.
struct Surroundings {
    spelling: Spelling,
    /// Checkpoints are saved by the clock, and a search on a fake check is over before most of them are due.
    waits_for_checkpoints: bool,
    saved: Mutex<Vec<Case>>,
}

impl Rewriter for Surroundings {
    fn print(
        &self,
        case: &Case,
        extra: &[Flag],
        syntax: Syntax,
        _: Option<Duration>,
        _: &Cancel,
    ) -> Result<Option<Case>> {
        let drops_first = matches!(self.spelling, Spelling::CustomWithCarelessPrinter) && !extra.is_empty();
        let operations = (0..OPERATIONS).filter(|operation| case.text().contains(&format!("t.op{operation}x")));
        let text = String::from_iter(operations.skip(drops_first.into()).map(|operation| line(operation, syntax)));
        Ok(self.runs_passes().then(|| case.with_text(&text)))
    }

    fn expand(&self, _: &[Flag], _: &Cancel) -> Result<Option<Pipeline>> {
        Ok(None)
    }

    fn runs_passes(&self) -> bool {
        matches!(self.spelling, Spelling::CustomWithPrinter | Spelling::CustomWithCarelessPrinter)
    }
}

impl Observer for Surroundings {
    fn save(&self, known: &KnownFailure) -> Result<()> {
        lock(&self.saved).push(known.case.candidate());
        Ok(())
    }

    fn improve(&self, _: &Case) {
        if self.waits_for_checkpoints {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

/// Searches, and asserts what must hold whatever the check does.
fn run(fake: &Fake, spelling: Spelling, jobs: usize) -> Found {
    let syntax = if matches!(spelling, Spelling::Generic) { Syntax::Generic } else { Syntax::Custom };
    let text = String::from_iter((0..OPERATIONS).map(|operation| line(operation, syntax)));
    let input = Case::new(&text, ["--a", "--b", "--c"].map(Flag::new).to_vec());
    let waits_for_checkpoints = matches!(fake.temper, Temper::Lying(_));
    let surroundings = Surroundings { spelling, waits_for_checkpoints, saved: Mutex::default() };
    let pool = thread_pool(jobs).unwrap();
    let setup = Setup {
        passes: &Selection::default(),
        rewriter: &surroundings,
        observer: &surroundings,
        pool: &pool,
        cancel: fake.cancel.clone(),
        started: clock::now(),
    };
    let found = search(&setup, Box::new(fake.clone()), known(&input, Rate::ONCE), Default::default()).unwrap();

    let saved = lock(&surroundings.saved);
    assert!(saved.iter().all(|case| fake.shows(case)), "every save passes the check");
    let operations = Vec::from_iter(saved.iter().map(|case| case.text().matches("t.op").count()));
    assert!(operations.is_sorted_by(|a, b| a >= b), "a save is larger than the one before: {operations:?}");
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

fn spellings() -> impl Strategy<Value = Spelling> {
    use Spelling::*;
    prop::sample::select(&[Custom, Generic, CustomWithPrinter, CustomWithCarelessPrinter][..])
}

fn tempers() -> impl Strategy<Value = Temper> {
    prop::sample::select(&[Temper::Deterministic, Temper::Flaky, Temper::Lying(2), Temper::Lying(usize::MAX)][..])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..crate::support::seeded() })]

    #[test]
    fn on_a_deterministic_or_flaky_check_the_result_is_minimal_for_any_number_of_jobs(
        needed in needed(), is_flaky: bool, spelling in spellings(), seed: u64, jobs in 2..9usize,
    ) {
        let fake = || Fake::new(&needed, if is_flaky { Temper::Flaky } else { Temper::Deterministic }, seed);
        let alone = run(&fake(), spelling, 1);
        prop_assert!(is_minimal(&alone, &fake()), "{:?}", outcome(&alone));
        prop_assert_eq!(outcome(&run(&fake(), spelling, jobs)), outcome(&alone));
    }

    #[test]
    fn a_check_that_stops_lying_gives_a_minimal_result(needed in needed(), spelling in spellings(), seed: u64, jobs in 1..5usize) {
        let fake = Fake::new(&needed, Temper::Lying(2), seed);
        let found = run(&fake, spelling, jobs);
        prop_assert!(is_minimal(&found, &fake), "{:?}", outcome(&found));
    }

    #[test]
    fn a_check_that_always_lies_gets_a_bounded_number_of_restarts(needed in needed(), spelling in spellings(), seed: u64, jobs in 1..5usize) {
        prop_assert!(!run(&Fake::new(&needed, Temper::Lying(usize::MAX), seed), spelling, jobs).was_stopped);
    }

    #[test]
    fn a_failure_that_needs_sheer_size_is_still_kept(needed in needed(), spelling in spellings(), seed: u64, jobs in 1..5usize) {
        let mut fake = Fake::new(&needed, Temper::Deterministic, seed);
        fake.hints.needs_sheer_size = true;
        prop_assert!(fake.shows(&run(&fake, spelling, jobs).result.case.candidate()));
    }

    #[test]
    fn a_search_that_is_cancelled_at_any_point_has_a_result_that_passes(
        needed in needed(), temper in tempers(), spelling in spellings(), seed: u64, jobs in 1..5usize, last_call in 0..80usize,
    ) {
        let fake = Fake { last_call, ..Fake::new(&needed, temper, seed) };
        prop_assert!(fake.shows(&run(&fake, spelling, jobs).result.case.candidate()));
    }
}
