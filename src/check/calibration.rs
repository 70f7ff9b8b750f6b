//! From the first runs of an input to a target; and to a better one when those runs turn out to have been lucky.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reducer_passes::Flag;

use super::sampling::{self, FLAKY_RUNS};
use super::seam::Surprise;
use super::subject::Subject;
use super::target::{ONE_THREAD, SHORTEST_CUTOFF, Shared, Target};
use crate::compiler::Toolbox;
use crate::exec::{ExecMode, Limits, Run};
use crate::model::Rate;
use crate::support::cancel::Cancel;
use crate::trace::{Closeness, Failure, Outcome, Signature};

/// All forks of a server share its addresses, and with them its luck. Another server may have more.
const SERVERS_TO_TRY: usize = 6;
const MAX_FORM_RETRIES: usize = 4;

pub enum FirstRuns {
    Fail(Box<Target>),
    /// With a run that shows so.
    DoNotFail(Run),
}

pub fn find_target(
    subject: &Subject,
    toolbox: &Toolbox,
    meanwhile: impl FnOnce() + Send,
    cancel: &Cancel,
) -> Result<FirstRuns> {
    let (rules, trust) = (&toolbox.settings.rules, &subject.compiler.runner.trust);
    let fast_run = || {
        let run = subject.run(ExecMode::Forked, cancel)?;
        if run.failure().is_some() {
            // The header will need the version. Whichever thread is free first asks for it.
            let ask_version =
                || subject.criterion.runs_compiler().then(|| subject.compiler.build(&subject.command, cancel));
            _ = rayon::join(meanwhile, ask_version);
        }
        Ok::<_, anyhow::Error>(run)
    };
    let (fast, plain) = toolbox.pool.join(fast_run, || subject.run(ExecMode::Plain, cancel));
    let (fast, plain) = (fast?, plain?);
    if let (true, Some(failure), Some(plainly)) = (trust.compare(&fast, &plain, rules), fast.failure(), plain.failure())
    {
        if fast.mode != ExecMode::Forked && subject.criterion.runs_compiler() {
            trust.stop_forking(
                "it cannot be a fork server (a static or sanitizer build, or a wrapper that reads the input)",
            );
        }
        let failure =
            Failure { stage: failure.stage.or(plainly.stage), context: plainly.context.clone(), ..failure.clone() };
        let mut target = unmeasured(subject, &failure, fast.mode, fast.elapsed, toolbox);
        let plain_shows_all = target.shows(&plain, Closeness::Exact) && !failure.was_stopped() && !plainly.is_weak();
        if fast.mode == ExecMode::SpawnWithProbe && plain_shows_all {
            target.mode = ExecMode::Plain;
        }
        return Ok(FirstRuns::Fail(target.into()));
    }
    // A race can end in a success or in an error, so only these are not worth more runs.
    if [&fast, &plain].iter().all(|run| matches!(run.outcome, Outcome::TimedOut | Outcome::CannotTell(_))) {
        return Ok(FirstRuns::DoNotFail(plain));
    }
    let target = find_flaky_target(subject, [&fast, &plain], toolbox, cancel)?;
    Ok(target.map_or(FirstRuns::DoNotFail(plain), |target| FirstRuns::Fail(target.into())))
}

fn unmeasured(subject: &Subject, failure: &Failure, mode: ExecMode, duration: Duration, toolbox: &Toolbox) -> Target {
    let shared = Shared {
        rules: toolbox.settings.rules.clone(),
        pool: toolbox.pool.clone(),
        notify: toolbox.notify.clone(),
        stamp: subject.compiler.stamp(),
        others: Default::default(),
        pace: Default::default(),
    };
    Target {
        subject: subject.clone(),
        signature: Signature::of(failure),
        mode,
        rate: Rate::ONCE,
        input_rate: Rate::ONCE,
        is_measured: false,
        pinned: subject.command.flags.iter().filter(|flag| flag.name() == ONE_THREAD).cloned().collect(),
        early_stop: None,
        duration,
        verifies_wins: false,
        form_retries: 0,
        writes_header: true,
        shared: Arc::new(shared),
    }
}

/// Where some runs end, those that hang need not be given the whole timeout.
fn survey_limits(subject: &Subject, duration: Duration) -> Limits {
    Limits { cutoff: Some(duration * 5 + SHORTEST_CUTOFF * 4), ..subject.limits }
}

/// For a subject whose first two runs do not show one failure. `None` if plain runs do not fail.
fn find_flaky_target(
    subject: &Subject,
    first: [&Run; 2],
    toolbox: &Toolbox,
    cancel: &Cancel,
) -> Result<Option<Target>> {
    let ended = first.iter().filter(|run| run.ended_by_itself()).map(|run| run.elapsed).max();
    let duration = ended.unwrap_or(subject.limits.time);
    let (input, limits) = (subject.input.bytes(), survey_limits(subject, duration));
    let survey = |mode| {
        sampling::survey(&toolbox.pool, FLAKY_RUNS, |_| {
            subject.run_on(&subject.command.flags, &input, mode, limits, cancel)
        })
    };
    let plain = survey(ExecMode::Plain)?;
    if first.into_iter().chain(&plain).all(|run| run.failure().is_none()) {
        return Ok(None);
    }
    let probed = if subject.criterion.runs_compiler() { survey(ExecMode::SpawnWithProbe)? } else { Vec::new() };
    let seen: Vec<&Failure> = first.into_iter().chain(&probed).chain(&plain).filter_map(Run::failure).collect();
    let rules = &toolbox.settings.rules;
    // A crash is cheaper to test for than a hang, and frames make a better fingerprint than none.
    let merit = |failure: &&&Failure| {
        let signature = Signature::of(failure);
        let shows_plainly =
            plain.iter().filter_map(Run::failure).any(|run| signature.matches(run, Closeness::PlainRun, rules));
        let alike = seen.iter().filter(|other| signature.matches(other, Closeness::Exact, rules)).count();
        (shows_plainly, !failure.was_stopped(), !failure.frames.is_empty(), alike, failure.frames.len())
    };
    let Some(failure) = seen.iter().max_by_key(merit) else { return Ok(None) };
    unmeasured(subject, failure, ExecMode::Plain, duration, toolbox).measured_by(&plain, cancel)
}

impl Target {
    /// The remedies that all kinds share: measure the input if that has not been done, and else make tests surer.
    pub fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Self>> {
        match why {
            Surprise::NotConfirmed(_) | Surprise::Unsteady(_) => {}
            // Chance is the likelier cause. Two first runs that agree do not rule it out: two bugs may race to crash.
            Surprise::FormMatters { .. } if self.form_retries < MAX_FORM_RETRIES => {
                return Ok(Some(Self { form_retries: self.form_retries + 1, ..self.clone() }));
            }
            _ => return Ok(None),
        }
        let measured = self.measure_input(cancel)?;
        // A search that took a flaky failure for steady has passed over good candidates.
        if let Some(flaky) = measured.as_ref().filter(|target| !target.input_rate.is_steady()) {
            (self.shared.notify)(&format!("the failure is flaky ({}); going on with retries", flaky.input_rate));
            return Ok(measured);
        }
        match why {
            Surprise::NotConfirmed(_) => Ok(measured.as_ref().unwrap_or(self).escalate_verification()),
            _ => Ok(None),
        }
    }

    /// With the input's rate measured. `None` if that has been done, or if it no longer fails at all.
    pub fn measure_input(&self, cancel: &Cancel) -> Result<Option<Self>> {
        if self.is_measured {
            return Ok(None);
        }
        self.clone().measured_by(&self.survey(ExecMode::Plain, cancel)?, cancel)
    }

    fn survey(&self, mode: ExecMode, cancel: &Cancel) -> Result<Vec<Run>> {
        let (subject, limits) = (&self.subject, survey_limits(&self.subject, self.duration));
        let missing = self.pinned.iter().filter(|flag| !subject.command.flags.contains(flag));
        let flags: Vec<Flag> = subject.command.flags.iter().chain(missing).cloned().collect();
        let input = subject.input.bytes();
        sampling::survey(&self.shared.pool, FLAKY_RUNS, |_| subject.run_on(&flags, &input, mode, limits, cancel))
    }

    /// Takes the rate from these plain runs of the input, and goes on to find the forms, flags and mode that suit it.
    fn measured_by(mut self, plain: &[Run], cancel: &Cancel) -> Result<Option<Self>> {
        let (flags, texts) = (&self.subject.command.flags, Vec::from_iter(self.subject.input.text()));
        let limits = survey_limits(&self.subject, self.duration);
        if let Some(signature) = self.learn_variants(flags, &texts, limits, cancel)? {
            self.signature = signature;
        }
        self.input_rate = self.rate_in(plain, Closeness::PlainRun);
        (self.rate, self.is_measured) = (self.input_rate, true);
        if self.rate.failures == 0 {
            return Ok(None);
        }
        if self.subject.criterion.runs_compiler() {
            self = self.on_one_thread_if_steadier(cancel)?;
            self.mode = self.fastest_mode_that_keeps_up(cancel)?;
        }
        Ok(Some(self))
    }

    fn on_one_thread_if_steadier(self, cancel: &Cancel) -> Result<Self> {
        if self.rate.is_steady() || !self.pinned.is_empty() {
            return Ok(self);
        }
        let pinned = Self { pinned: vec![Flag::new(format!("--{ONE_THREAD}"))], ..self.clone() };
        let rate = self.rate_in(&pinned.survey(ExecMode::Plain, cancel)?, Closeness::PlainRun);
        let is_steadier = rate.is_steady() || rate.share() > self.rate.share() + 0.4;
        Ok(if is_steadier { Self { rate, ..pinned } } else { self })
    }

    fn fastest_mode_that_keeps_up(&self, cancel: &Cancel) -> Result<ExecMode> {
        let keeps_up = |runs: &[Run]| sampling::is_about_as_often(self.rate_in(runs, Closeness::Exact), self.rate);
        let runner = &self.subject.compiler.runner;
        for _ in 0..SERVERS_TO_TRY {
            let runs = self.survey(ExecMode::Forked, cancel)?;
            if keeps_up(&runs) {
                return Ok(runs[0].mode);
            }
            if runs[0].mode != ExecMode::Forked {
                break;
            }
            runner.restart_servers();
        }
        runner.trust.stop_forking("its forks fail less often than plain runs do");
        let runs = self.survey(ExecMode::SpawnWithProbe, cancel)?;
        Ok(if keeps_up(&runs) { runs[0].mode } else { ExecMode::Plain })
    }
}
