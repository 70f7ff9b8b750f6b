//! "How many runs?" has its one answer here.
//!
//! Every count follows from how often the failure is known to show, and from the risk of error that the question can
//! bear. docs/guarantees.md states the error rates, and the tests below measure them.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::case::Observation;
use crate::model::Rate;

/// A failure that shows in this many runs in a row is called deterministic. One that shows 70% of the time passes for
/// deterministic one time in eight, so no verdict relies on the word.
pub const DETERMINISTIC_RUNS: usize = 6;
/// Measure the rate of one that is not. They miss a failure that shows in a fifth of all runs one time in 87.
pub const FLAKY_RUNS: usize = 20;
/// No survey has fewer, however slow the runs are.
pub const FEWEST_RUNS: usize = 2;
const MAX_RUNS: usize = 400;

/// What one test says of a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Answer {
    /// It shows the same failure.
    Interesting,
    Uninteresting,
    /// The compiler rejects it, so it says nothing about the failure.
    Invalid,
}

/// What it costs to conclude that a failure does not show when it does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stakes {
    /// A smaller candidate is passed over, or a run is repeated in a slower way.
    Candidate,
    /// The user is told that an input does not fail, and can try again.
    Reproduction,
    /// A bug is closed as fixed.
    Verdict,
}

impl Stakes {
    /// The chance of that error that we accept.
    fn risk(self) -> f64 {
        match self {
            Self::Candidate => 0.1,
            Self::Reproduction => 0.01,
            Self::Verdict => 0.005,
        }
    }

    /// The share of runs that a failure is taken to show in: at most, and with nothing on record.
    fn assumed_shares(self) -> (f64, f64) {
        match self {
            Self::Candidate => (0.9, 0.5),
            Self::Reproduction => (0.9, 0.9),
            // The record is of another build, on which the failure may have shown more readily.
            Self::Verdict => (0.5, 0.14),
        }
    }

    /// How many runs in a row must miss a failure with this record, for it to count as not there.
    pub fn runs_to_rule_out(self, known: Rate) -> usize {
        let (at_most, unrecorded) = self.assumed_shares();
        let runs_at = |share: f64| self.runs_until_unlikely(|_| 1.0 - share);
        if known.runs == 0 {
            return runs_at(unrecorded);
        }
        if known.is_deterministic() && self != Self::Verdict {
            return runs_at(at_most);
        }
        // Few runs leave the true rate uncertain. Laplace's rule of succession gives the chance of each further miss.
        let misses = known.runs - known.failures;
        self.runs_until_unlikely(|run| (misses + run + 1) as f64 / (known.runs + run + 2) as f64).max(runs_at(at_most))
    }

    fn runs_until_unlikely(self, chance_of_miss: impl Fn(usize) -> f64) -> usize {
        let mut chance = 1.0;
        for run in 0..MAX_RUNS {
            chance *= chance_of_miss(run);
            if chance <= self.risk() + f64::EPSILON {
                return run + 1;
            }
        }
        MAX_RUNS
    }
}

/// The share of runs in which a smaller case should show a flaky failure. A large input often has several chances to
/// fail where a small one has one, so a high rate is not held against it.
fn share_to_keep(known: Rate) -> f64 {
    known.share().clamp(0.04, 0.7)
}

/// Tests a candidate until it is clear whether it fails as often as `known`, or only a quarter as often. This is
/// Wald's sequential test: it turns down the former one time in ten, and takes the latter one time in twenty.
pub fn keeps_up(known: Rate, mut test: impl FnMut() -> Result<Answer>) -> Result<Answer> {
    const RISK_OF_RARER: f64 = 0.05;
    let good = share_to_keep(known);
    let rare = good / 4.0;
    let risk = Stakes::Candidate.risk();
    // How much better the good rate explains the runs so far than the rare one does.
    let mut odds = 1.0;
    for _ in 0..MAX_RUNS {
        match test()? {
            Answer::Invalid => return Ok(Answer::Invalid),
            Answer::Interesting => odds *= good / rare,
            Answer::Uninteresting => odds *= (1.0 - good) / (1.0 - rare),
        }
        if odds >= (1.0 - risk) / RISK_OF_RARER {
            return Ok(Answer::Interesting);
        }
        if odds <= risk / (1.0 - RISK_OF_RARER) {
            break;
        }
    }
    Ok(Answer::Uninteresting)
}

/// Whether a measured rate is as good as a known one, given that both are rough.
pub fn is_about_as_often(measured: Rate, known: Rate) -> bool {
    let wanted = if known.is_deterministic() { 1.0 } else { share_to_keep(known) };
    measured.failures > 0 && measured.share() >= wanted * 0.6
}

/// `count` runs in parallel, each given its number; fewer if they are slow.
pub fn survey(
    pool: &ThreadPool,
    count: usize,
    run: impl Fn(usize) -> Result<Observation> + Sync,
) -> Result<Vec<Observation>> {
    const MILLISECONDS_FOR_EACH_JOB: u64 = 2000;
    let budget = MILLISECONDS_FOR_EACH_JOB * pool.current_num_threads().max(2) as u64;
    let started = AtomicUsize::new(0);
    let spent = AtomicU64::new(0);
    let charge = |time: Duration| spent.fetch_add(time.as_millis() as u64, Relaxed);
    let next = |_| {
        let number = started.fetch_add(1, Relaxed);
        let is_affordable = number < FEWEST_RUNS || spent.load(Relaxed) < budget;
        is_affordable.then(|| run(number).inspect(|run| _ = charge(run.elapsed)))
    };
    pool.install(|| (0..count).into_par_iter().filter_map(next).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;

    const TRIALS: usize = 20_000;

    fn rate(failures: usize, runs: usize) -> Rate {
        Rate { failures, runs }
    }

    /// The share of trials that go wrong. Each gets a fake failure that shows in `share` of its runs.
    fn error_rate(share: f64, is_wrong: impl Fn(&mut dyn FnMut() -> bool) -> bool) -> f64 {
        let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
        (0..TRIALS).filter(|_| is_wrong(&mut || random.random_bool(share))).count() as f64 / TRIALS as f64
    }

    fn is_called_fixed(known: Rate, shows: &mut dyn FnMut() -> bool) -> bool {
        !(0..Stakes::Verdict.runs_to_rule_out(known)).any(|_| shows())
    }

    #[test]
    fn the_counts_are_those_of_the_manual() {
        let counts = |stakes: Stakes| {
            [rate(6, 6), rate(1, 1), rate(10, 20), rate(2, 20), rate(0, 0)].map(|known| stakes.runs_to_rule_out(known))
        };
        assert_eq!(counts(Stakes::Candidate), [1, 1, 4, 24, 4]);
        assert_eq!(counts(Stakes::Reproduction), [2, 2, 9, 73, 2]);
        assert_eq!(counts(Stakes::Verdict), [8, 19, 10, 97, 36]);
    }

    #[test]
    fn fixed_is_wrong_at_most_one_time_in_100_though_the_record_says_deterministic() {
        for (share, known) in [(0.7, rate(6, 6)), (0.5, rate(6, 6)), (0.5, rate(20, 20)), (0.15, rate(0, 0))] {
            assert!(error_rate(share, |shows| is_called_fixed(known, shows)) <= 0.01, "{share} recorded as {known}");
        }
    }

    #[test]
    fn fixed_is_wrong_at_most_one_time_in_100_at_any_measured_rate() {
        for share in [0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9] {
            let wrong = error_rate(share, |shows| {
                let failures = (0..FLAKY_RUNS).filter(|_| shows()).count();
                failures > 0 && is_called_fixed(rate(failures, FLAKY_RUNS), shows)
            });
            assert!(wrong <= 0.01, "{share}: {wrong}");
        }
    }

    #[test]
    fn a_flaky_candidate_is_told_from_a_much_rarer_one() {
        for known in [rate(2, 20), rate(8, 20), rate(14, 20), rate(18, 20)] {
            let is_taken = |shows: &mut dyn FnMut() -> bool| {
                keeps_up(known, || Ok(if shows() { Answer::Interesting } else { Answer::Uninteresting })).unwrap()
                    == Answer::Interesting
            };
            assert!(error_rate(known.share(), |shows| !is_taken(shows)) <= 0.11, "{known}");
            assert!(error_rate(share_to_keep(known) / 4.0, is_taken) <= 0.05, "{known}");
        }
    }
}
