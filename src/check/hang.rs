//! A run that we have to stop: a hang, a deadlock, or one over the memory limit.
//!
//! Each win would cost the whole timeout, so a candidate is cut off at a few times what healthy ones take. Only the
//! result gets the full time.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::evidence::Evidence;
use super::seam::{Answer, Check, Effort, Hints, Presumption, Surprise};
use super::target::{SHORTEST_CUTOFF, Target};
use crate::exec::{ExecMode, Limits, Run};
use crate::model::Rate;
use crate::support::cancel::{Cancel, unless_stopped};
use crate::support::clock;
use crate::trace::{Closeness, Kind};

const MAX_FALSE_HANGS: u32 = 4;
/// What a plain run gets, in times of what a candidate does.
const QUICK_CUTOFFS: u32 = 4;

/// That an input hangs, from a run that was cut off early. It gets its whole timeout, in a new process.
pub fn presumption(target: Target) -> Presumption {
    Box::new(move |cancel| {
        let target = &target;
        // On two processors it would hold the search up by as much as it gains, and the result's run leaves one free.
        // Under a time limit, what counts is to know soon whether there is a result at all.
        let shared = &target.shared;
        let waits = shared.pool.current_num_threads() == 2 && !cancel.has_deadline();
        let latest = clock::now() + target.subject.limits.time / 2;
        while waits && !shared.is_timing_result.load(Relaxed) && clock::now() < latest {
            cancel.check()?;
            std::thread::sleep(Duration::from_millis(10));
        }
        let run = target.without_shortcuts().subject.run(ExecMode::SpawnWithProbe, cancel)?;
        let holds = stops_alike(target, &run, Closeness::Exact);
        if holds {
            target.announce();
        }
        Ok(holds)
    })
}

fn stops_alike(target: &Target, run: &Run, closeness: Closeness) -> bool {
    target.shows(run, closeness) && run.failure().is_some_and(|failure| failure.kind == target.failure().kind)
}

#[derive(Clone)]
pub struct HangCheck {
    target: Target,
    /// Until a healthy run has been seen.
    first_cutoff: Duration,
    /// How often a result that was cut off early has turned out to be merely slow.
    false_hangs: u32,
}

impl HangCheck {
    pub fn new(target: Target, cancel: &Cancel) -> Result<Self> {
        let subject = &target.subject;
        let mut first_cutoff = subject.limits.time / 20;
        // With no fork server to have timed the compiler's start, a run on nothing does.
        if target.mode != ExecMode::Forked {
            let idle =
                unless_stopped(subject.run_on(&subject.command.flags, b"", target.mode, subject.limits, cancel))?;
            first_cutoff += idle.filter(Run::ended_by_itself).map_or(Duration::ZERO, |idle| idle.elapsed * 2);
        }
        Ok(Self { target, first_cutoff, false_hangs: 0 })
    }

    fn cutoff(&self) -> Duration {
        let by_pace = self.target.shared.pace.longest_recent().map_or(self.first_cutoff, |time| time * 3);
        by_pace.max(SHORTEST_CUTOFF) * 8u32.pow(self.false_hangs)
    }

    fn limits(&self, cutoffs: u32) -> Limits {
        Limits { cutoff: Some(self.cutoff() * cutoffs), ..self.target.subject.limits }
    }

    /// One run gets the whole timeout. It has the probe, which shows where it is by then. A plain run shows that it
    /// gets stuck without the probe too; where only the timeout ends it, that one is cut off.
    fn confirm_steady(&self, case: &Case, cancel: &Cancel) -> Result<Option<Evidence>> {
        let target = self.target.without_shortcuts();
        target.shared.is_timing_result.store(true, Relaxed);
        let whole = target.subject.limits;
        let run = |mode, limits, closeness| -> Result<bool> {
            Ok(stops_alike(&target, &target.run_file(case, 1, |_| mode, limits, cancel)?[0], closeness))
        };
        let plain_limits = if target.failure().kind == Kind::Hang { self.limits(QUICK_CUTOFFS) } else { whole };
        let (probed, plain) = target.shared.pool.join(
            || run(ExecMode::SpawnWithProbe, whole, Closeness::Exact),
            || run(ExecMode::Plain, plain_limits, Closeness::PlainRun),
        );
        (probed? && plain?).then(|| target.claim(case, Rate::ONCE, cancel)).transpose()
    }
}

impl Check for HangCheck {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.target.test(case, self.limits(1), cancel)
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        match effort {
            Effort::Quick => self.target.confirm(case, effort, self.limits(QUICK_CUTOFFS), cancel),
            Effort::Thorough if self.target.rate.is_steady() => {
                let confirm = || self.confirm_steady(case, cancel);
                self.target.with_or_without_header(case, self.limits(QUICK_CUTOFFS), cancel, confirm)
            }
            Effort::Thorough => self.target.confirm(case, effort, self.target.subject.limits, cancel),
        }
    }

    fn recalibrate(&self, why: Surprise, _: &Cancel) -> Result<Option<Box<dyn Check>>> {
        let Surprise::NotConfirmed(_) = why else { return Ok(None) };
        // A deadlock is seen for what it is, and no cutoff comes into it.
        if self.target.failure().kind == Kind::Deadlock {
            return Ok(self.target.escalate_verification().map(|target| Box::new(Self { target, ..*self }) as _));
        }
        if self.cutoff() >= self.target.subject.limits.time || self.false_hangs == MAX_FALSE_HANGS {
            return Ok(None);
        }
        self.target.announce_restart("with longer runs");
        Ok(Some(Box::new(Self { false_hangs: self.false_hangs + 1, ..self.clone() })))
    }

    fn hints(&self) -> Hints {
        Hints { cutoff: Some(self.cutoff()), ..self.target.hints() }
    }

    fn other_failures(&self, cancel: &Cancel) -> Result<Vec<Evidence>> {
        self.target.other_failures(self.limits(1), cancel)
    }
}
