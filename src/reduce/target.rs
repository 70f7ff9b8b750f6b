//! The failure to keep, how often it shows, and the fastest way to test for it that can be trusted.

use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::Flag;

use crate::compiler::{Run, Subject};
use crate::exec::{Cancel, ExecMode, Limits};
use crate::model::Rate;
use crate::trace::{Failure, Outcome, Rules};

pub const ONE_THREAD: &str = "mlir-disable-threading";

/// Runs in a measurement of a rate, and the time after which a few of them have to do.
pub const SURVEY_RUNS: usize = 20;
const SURVEY_TIME: Duration = Duration::from_secs(2);
const SERVERS_TO_TRY: usize = 5;
/// A candidate may fail this much less often than the best before it: rates from few runs are rough.
const TOLERATED_DROP: f64 = 0.6;

#[derive(Clone)]
pub struct Target {
    pub failure: Failure,
    pub way: ExecMode,
    /// In plain runs, with the pinned flags.
    pub rate: Rate,
    /// In plain runs, of the input as it came.
    pub first_rate: Rate,
    /// Flags that steady the failure. The search cannot drop them: one test would not show the loss.
    pub pinned: Vec<Flag>,
    /// Of one run on the input.
    pub duration: Duration,
}

impl Target {
    /// `meanwhile` gets the time that the plain run takes longer than the fast one.
    /// `Err` holds a run that shows that the subject does not fail.
    pub fn find(subject: &Subject, rules: &Rules, meanwhile: impl FnOnce() + Send) -> Result<Result<Self, Run>> {
        let fast_run = || subject.run(ExecMode::Forked).inspect(|run| run.failure().map(|_| meanwhile()).unwrap_or(()));
        let (fast, plain) = rayon::join(fast_run, || subject.run(ExecMode::Plain));
        let (fast, plain) = (fast?, plain?);
        if let (Some(failure), Some(plainly)) = (fast.failure(), plain.failure())
            && (failure.is_confirmed_by_plain_run(plainly, rules) || (failure.was_stopped() && plainly.was_stopped()))
        {
            let needs_probe = !failure.is_exactly(plainly, rules) || failure.was_stopped() || plainly.is_weak();
            if fast.way != ExecMode::Forked {
                subject.compiler.stop_forking(
                    "it cannot be a fork server (a static or sanitizer build, or a wrapper that reads the input)",
                );
            }
            let way = if fast.way == ExecMode::SpawnWithProbe && !needs_probe { ExecMode::Plain } else { fast.way };
            let (failure, rate) =
                (Failure { stage: failure.stage.or(plainly.stage), ..failure.clone() }, Rate { failures: 1, runs: 1 });
            return Ok(Ok(Self {
                failure,
                way,
                rate,
                first_rate: rate,
                pinned: pinned_by_user(subject),
                duration: fast.elapsed,
            }));
        }
        if matches!((&fast.outcome, &plain.outcome), (Outcome::Error, Outcome::Error)) {
            return Ok(Err(plain));
        }
        let finished = [&fast, &plain]
            .into_iter()
            .filter(|run| !run.failure().is_some_and(Failure::was_stopped))
            .map(|run| run.elapsed)
            .max();
        let seen: Vec<Failure> = [&fast, &plain].into_iter().filter_map(Run::failure).cloned().collect();
        Ok(Self::measure(subject, rules, seen, finished, None)?.ok_or(plain))
    }

    /// For a failure that does not show the same way in every run. `None` if plain runs do not fail.
    pub fn measure(
        subject: &Subject,
        rules: &Rules,
        mut seen: Vec<Failure>,
        duration: Option<Duration>,
        known: Option<&Failure>,
    ) -> Result<Option<Self>> {
        // Where some runs end, those that hang need not be given the whole timeout.
        let limits = Limits { cpu_time: duration.map(|time| time * 5 + Duration::from_millis(200)), ..subject.limits };
        let input = subject.input.bytes();
        let survey = |flags: &[Flag], way| {
            survey(SURVEY_RUNS, |_| subject.run_on(flags, &input, way, limits, &Cancel::default()))
        };
        let flags = &subject.command.flags;
        let plain = survey(flags, ExecMode::Plain)?;
        if seen.is_empty() && plain.iter().all(|run| run.failure().is_none()) {
            return Ok(None);
        }
        let traced = survey(flags, ExecMode::SpawnWithProbe)?;
        seen.extend(traced.iter().chain(&plain).filter_map(Run::failure).cloned());
        let plain_rate =
            |runs: &[Run], failure: &Failure| rate(runs, |plainly| failure.is_confirmed_by_plain_run(plainly, rules));
        // A crash is cheaper to test for than a hang, and frames make a better fingerprint than none.
        let merit = |failure: &Failure| {
            let alike = seen.iter().filter(|other| failure.is_exactly(other, rules)).count();
            (
                plain_rate(&plain, failure).failures > 0,
                !failure.was_stopped(),
                !failure.frames.is_empty(),
                alike,
                failure.frames.len(),
            )
        };
        let Some(failure) = known.or_else(|| seen.iter().max_by_key(|failure| merit(failure))) else { return Ok(None) };
        let texts = Vec::from_iter(subject.input.text());
        let learnt = super::variants::learn(subject, flags, &texts, failure, rules, limits, &Cancel::default())?;
        let failure = learnt.unwrap_or_else(|| failure.clone());
        let first_rate = plain_rate(&plain, &failure);
        if first_rate.failures == 0 && known.is_none() {
            return Ok(None);
        }

        let (mut pinned, mut flags, mut steadiest) = (pinned_by_user(subject), flags.clone(), first_rate);
        if !first_rate.is_steady() && pinned.is_empty() {
            let one_thread = [&flags[..], &[Flag::new(format!("--{ONE_THREAD}"))]].concat();
            let with_one = plain_rate(&survey(&one_thread, ExecMode::Plain)?, &failure);
            if with_one.is_steady() || with_one.share() > first_rate.share() + 0.4 {
                (pinned, flags, steadiest) = (one_thread[flags.len()..].to_vec(), one_thread, with_one);
            }
        }
        let keeps_up = |runs: &[Run]| {
            rate(runs, |other| failure.is_exactly(other, rules)).share() > steadiest.share() * TOLERATED_DROP
        };
        // All forks of a server share its addresses, and with them its luck. Another server may have more.
        let mut forked = survey(&flags, ExecMode::Forked)?;
        for _ in 0..SERVERS_TO_TRY {
            if keeps_up(&forked) || forked[0].way != ExecMode::Forked {
                break;
            }
            subject.compiler.restart_servers();
            forked = survey(&flags, ExecMode::Forked)?;
        }
        let way = if keeps_up(&forked) {
            forked[0].way
        } else {
            subject.compiler.stop_forking("its forks fail less often than plain runs do");
            if keeps_up(&survey(&flags, ExecMode::SpawnWithProbe)?) {
                ExecMode::SpawnWithProbe
            } else {
                ExecMode::Plain
            }
        };
        let duration = duration.unwrap_or(subject.limits.time);
        Ok(Some(Self { failure, way, rate: steadiest, first_rate, pinned, duration }))
    }

    /// Whether a result that fails this often is good enough.
    pub fn accepts(&self, rate: Rate) -> bool {
        rate.failures > 0
            && (rate.is_steady()
                || (!self.failure.was_stopped() || !self.rate.is_steady())
                    && rate.share() >= self.rate.share() * TOLERATED_DROP)
    }

    pub fn describe(&self, rules: &Rules) -> String {
        let mut text = self.failure.headline(rules);
        if !self.first_rate.is_steady() {
            text += &format!(", in {} runs", self.first_rate);
        }
        if self.rate != self.first_rate {
            text += &format!(" and in {} with --{ONE_THREAD}", self.rate);
        }
        if self.failure.is_weak() {
            text += "; there are no frames, so the match is weak";
        }
        text
    }
}

fn pinned_by_user(subject: &Subject) -> Vec<Flag> {
    subject.command.flags.iter().filter(|flag| flag.name() == ONE_THREAD).cloned().collect()
}

/// Runs in parallel on the current pool; fewer than `runs` if they are slow.
pub fn survey(runs: usize, run: impl Fn(usize) -> Result<Run> + Sync) -> Result<Vec<Run>> {
    let started = Instant::now();
    (0..runs).into_par_iter().filter(|&index| index < 2 || started.elapsed() < SURVEY_TIME).map(&run).collect()
}

pub fn rate(runs: &[Run], counts: impl Fn(&Failure) -> bool) -> Rate {
    Rate { failures: runs.iter().filter_map(Run::failure).filter(|failure| counts(failure)).count(), runs: runs.len() }
}
