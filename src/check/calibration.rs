//! From the first runs of an input to a target; and to a better one when those runs turn out to have been lucky.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reducer_passes::Flag;

use super::sampling::{self, FLAKY_RUNS};
use super::seam::Surprise;
use super::subject::Subject;
use super::target::{ONE_THREAD, SHORTEST_CUTOFF, Shared, Target, one_thread};
use crate::compiler::Toolbox;
use crate::exec::{ExecMode, Heap, Limits, Run};
use crate::model::Rate;
use crate::support::cancel::Cancel;
use crate::trace::{Closeness, Ending, Failure, Kind, Outcome, Signature};

/// All forks of a server share its addresses, and with them its luck. Another server may have more.
const SERVERS_TO_TRY: usize = 6;
const MAX_FORM_RETRIES: usize = 4;

/// An opt tool is through with a test-sized input long before this, so a run that is not most likely hangs.
const LIKELY_HANG: Duration = Duration::from_millis(300);

/// How much time the first runs of an input get.
#[derive(Clone, Copy)]
pub struct Patience {
    /// A run that seems to hang need not be waited for.
    pub may_presume_hang: bool,
    /// If the first two runs do not fail, more look for a rare failure.
    pub looks_for_rare_failure: bool,
}

impl Patience {
    pub const FULL: Self = Self { may_presume_hang: false, looks_for_rare_failure: true };
}

pub enum FirstRuns {
    Fail(Box<Target>),
    /// The one run that there was has been cut off, well before its timeout.
    SeemToHang(Box<Target>),
    /// With a run that shows so.
    DoNotFail(Run),
}

pub fn find_target(
    subject: &Subject,
    toolbox: &Toolbox,
    patience: Patience,
    meanwhile: impl FnOnce() + Send,
    cancel: &Cancel,
) -> Result<FirstRuns> {
    let given = subject.with_shortcuts(true);
    let subject = &subject.changed();
    let hurried = subject.with_shortcuts(true);
    let (rules, plain_cancel) = (&toolbox.settings.rules, cancel.detached());
    let fast_run = || {
        let (run, is_presumed) = first_fast_run(&hurried, patience.may_presume_hang, cancel)?;
        if is_presumed {
            plain_cancel.cancel();
        }
        if run.failure().is_none() {
            return Ok((run, false));
        }
        // Whichever thread is free first does the rest. The header will need the version.
        let rest = || {
            if subject.criterion.runs_compiler() && subject.compiler.is_binary() {
                _ = subject.compiler.build(&subject.command, cancel);
            }
            // Else the cause is looked for in the result, or when the failure turns out to be unsteady.
            let needs_cause = is_test_sized(subject) && !run.failure().is_some_and(Failure::is_caught_at_cause);
            let mode = run.mode;
            if needs_cause { hurried.with_cause(run, mode, rules, cancel) } else { Ok(run) }
        };
        rayon::join(meanwhile, rest).1.map(|run| (run, is_presumed))
    };
    let (fast, plain) = toolbox.pool.join(fast_run, || given.run(ExecMode::Plain, &plain_cancel));
    let (fast, is_presumed) = fast?;
    if let Some(failure) = fast.failure().filter(|_| is_presumed) {
        return Ok(FirstRuns::SeemToHang(unmeasured(&hurried, failure, fast.mode, fast.elapsed, toolbox).into()));
    }
    let fails_only_by_hand = fast.failure().is_none() && plain.as_ref().is_ok_and(|plain| plain.failure().is_some());
    if fails_only_by_hand
        && subject.run(ExecMode::Plain, cancel)?.failure().is_none()
        && subject.compiler.runner.leave_mirror()
    {
        (toolbox.notify)(
            "the failure does not show in a mirror of your folder, so the compiler works in the folder itself",
        );
        let nothing: fn() = || {};
        return find_target(&given, toolbox, patience, nothing, cancel);
    }
    // Shortcuts are for what forks show. Without forks, a plain run may have to show all that there is to see.
    let (tested, plain) = match fast.mode {
        ExecMode::Forked => (hurried, plain?),
        _ if subject.compiler.is_binary() && fast.failure().is_some_and(Failure::is_crash) => {
            (subject.clone(), subject.run(ExecMode::Plain, cancel)?)
        }
        _ => (subject.clone(), plain?),
    };
    let target = match agreed_target(&tested, &fast, &plain, toolbox) {
        None if fast.mode == ExecMode::Forked => target_in_other_forks(&tested, &plain, toolbox, cancel)?,
        target => target,
    };
    if let Some(target) = target {
        return Ok(FirstRuns::Fail(target.into()));
    }
    // A race can end in a success or in an error, so only these are not worth more runs.
    if [&fast, &plain].iter().all(|run| matches!(run.outcome, Outcome::TimedOut | Outcome::CannotTell(_))) {
        return Ok(FirstRuns::DoNotFail(plain));
    }
    if !patience.looks_for_rare_failure && fast.failure().is_none() && plain.failure().is_none() {
        return Ok(FirstRuns::DoNotFail(plain));
    }
    let target = find_flaky_target(subject, [&fast, &plain], toolbox, cancel)?;
    Ok(target.map_or(FirstRuns::DoNotFail(plain), |target| FirstRuns::Fail(target.into())))
}

/// For a failure that a plain run shows and the first fork does not. It may be one of the end of the input, of the
/// printer or of an exit handler; or what a fork has in its heap sets off another bug first.
fn target_in_other_forks(subject: &Subject, plain: &Run, toolbox: &Toolbox, cancel: &Cancel) -> Result<Option<Target>> {
    let Some(failure) = plain.failure() else { return Ok(None) };
    let forgiving = (!failure.was_stopped()).then(|| subject.on_heap(Heap::Forgiving));
    for other in [subject.with_shortcuts(false)].into_iter().chain(forgiving) {
        let run = other.run(ExecMode::Forked, cancel)?;
        let run = other.with_cause(run, ExecMode::Forked, &toolbox.settings.rules, cancel)?;
        if let Some(target) = agreed_target(&other, &run, plain, toolbox) {
            return Ok(Some(target));
        }
    }
    Ok(None)
}

fn is_test_sized(subject: &Subject) -> bool {
    subject.input.text().is_some_and(|text| text.len() < 256 << 10)
}

/// Also returns whether its failure is a hang that has not had the whole timeout.
fn first_fast_run(subject: &Subject, may_presume_hang: bool, cancel: &Cancel) -> Result<(Run, bool)> {
    let is_quick = subject.criterion.runs_compiler() && !subject.command.program.is_driver() && is_test_sized(subject);
    if may_presume_hang && is_quick && subject.limits.time > LIKELY_HANG * 2 {
        let limits = Limits { cutoff: Some(LIKELY_HANG), ..subject.limits };
        let run = subject.run_on(&subject.command.flags, &subject.input.bytes(), ExecMode::Forked, limits, cancel)?;
        let is_hang = run.failure().is_some_and(|failure| failure.kind == Kind::Hang && !failure.is_weak());
        if !matches!(run.ending, Ending::TimedOut { .. }) || (is_hang && run.mode == ExecMode::Forked) {
            return Ok((run, is_hang));
        }
    }
    Ok((subject.run(ExecMode::Forked, cancel)?, false))
}

/// `None` unless the two runs show one failure.
fn agreed_target(subject: &Subject, fast: &Run, plain: &Run, toolbox: &Toolbox) -> Option<Target> {
    let (trust, (failure, plainly)) = (&subject.compiler.runner.trust, fast.failure().zip(plain.failure())?);
    let mut failure = failure.clone();
    if !trust.compare(fast, plain, &toolbox.settings.rules) {
        // A misuse of the heap crashes here or there.
        let cause = failure.cause.filter(|_| plainly.is_crash())?;
        failure = Failure { cause: Some(cause), ..plainly.clone() };
    }
    if fast.mode != ExecMode::Forked && subject.criterion.runs_compiler() {
        trust.stop_forking(
            "it cannot be a fork server (a static or sanitizer build, or a wrapper that reads the input)",
        );
    }
    (failure.stage, failure.context) = (failure.stage.or(plainly.stage), plainly.context.clone());
    let mut target = unmeasured(subject, &failure, fast.mode, fast.elapsed, toolbox);
    let plain_shows_all = target.shows(plain, Closeness::Exact) && !failure.was_stopped() && !plainly.is_weak();
    if fast.mode == ExecMode::SpawnWithProbe && plain_shows_all {
        target.mode = ExecMode::Plain;
    }
    Some(target)
}

fn unmeasured(subject: &Subject, failure: &Failure, mode: ExecMode, duration: Duration, toolbox: &Toolbox) -> Target {
    let shared = Shared {
        rules: toolbox.settings.rules.clone(),
        pool: toolbox.pool.clone(),
        notify: toolbox.notify.clone(),
        others: Default::default(),
        faults: Default::default(),
        pace: Default::default(),
        is_timing_result: false.into(),
        header_loses_failure: false.into(),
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
    let rules = &toolbox.settings.rules;
    let crashes: Vec<&Failure> =
        first[1..].iter().copied().chain(&plain).filter_map(Run::failure).filter(|seen| seen.is_crash()).collect();
    if let Some(&crash) = crashes.first()
        && let failure = subject.examine(crash, first[0].mode, rules, cancel)?
        && failure.cause.is_some()
    {
        let rate = Rate { failures: crashes.len(), runs: plain.len() + 1 };
        return Ok(Some(Target {
            rate,
            input_rate: rate,
            ..unmeasured(subject, &failure, first[0].mode, duration, toolbox)
        }));
    }
    let probed = if subject.criterion.runs_compiler() { survey(ExecMode::SpawnWithProbe)? } else { Vec::new() };
    let seen: Vec<&Failure> = first.into_iter().chain(&probed).chain(&plain).filter_map(Run::failure).collect();
    // A crash is cheaper to test for than a hang, and frames make a better fingerprint than none. Those of a plain run
    // may be bare addresses, however many runs agree on them.
    let merit = |failure: &&&Failure| {
        let signature = Signature::of(failure);
        let shows_plainly =
            plain.iter().filter_map(Run::failure).any(|run| signature.matches(run, Closeness::PlainRun, rules));
        let alike = seen.iter().filter(|other| signature.matches(other, Closeness::Exact, rules)).count();
        let has_frames = (!failure.is_nameless(rules), !failure.frames.is_empty());
        (shows_plainly, !failure.was_stopped(), has_frames, alike, failure.frames.len())
    };
    let Some(failure) = seen.iter().max_by_key(merit) else { return Ok(None) };
    let target = unmeasured(subject, failure, ExecMode::Plain, duration, toolbox);
    target.moving_as_in(&probed).unwrap_or(target).measured_by(&plain, cancel)
}

impl Target {
    /// The remedies that all kinds share: measure the input if that has not been done, and else make tests surer.
    pub fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Self>> {
        match why {
            Surprise::NotConfirmed(_) | Surprise::Unsteady(_) => {}
            // Chance is the likelier cause. Two first runs that agree do not rule it out: two bugs may race to crash.
            Surprise::FormMatters(_) if self.form_retries < MAX_FORM_RETRIES => {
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
        let faithful = self.without_shortcuts();
        let runs = faithful.survey(ExecMode::Plain, cancel)?;
        faithful.measured_by(&runs, cancel)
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
        let pinned = Self { pinned: vec![one_thread()], ..self.clone() };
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
