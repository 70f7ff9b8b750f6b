//! A run that we have to stop: a hang, a deadlock, or one over the memory limit.
//!
//! Each win would cost the whole timeout, so a candidate is cut off at a few times what healthy ones take. Only the
//! result gets the full time.

use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::confirmation::mixed_mode;
use super::evidence::Evidence;
use super::sampling::FEWEST_RUNS;
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::target::{SHORTEST_CUTOFF, Target};
use crate::exec::{ExecMode, Limits, Run};
use crate::model::Rate;
use crate::support::cancel::{Cancel, unless_stopped};
use crate::trace::{Closeness, Kind};

const MAX_FALSE_HANGS: u32 = 4;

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
        let by_pace = self.target.shared.pace.longest_recent().map_or(self.first_cutoff, |time| time * 4);
        by_pace.max(SHORTEST_CUTOFF) * 8u32.pow(self.false_hangs)
    }

    fn limits(&self, cutoffs: u32) -> Limits {
        Limits { cutoff: Some(self.cutoff() * cutoffs), ..self.target.subject.limits }
    }

    /// A plain run shows that it hangs, and one with the probe where.
    fn confirm_steady(&self, case: &Case, cancel: &Cancel) -> Result<Option<Evidence>> {
        let target = &self.target;
        let shows = |run: &Run| {
            let closeness = if run.mode == ExecMode::Plain { Closeness::PlainRun } else { Closeness::Exact };
            target.shows(run, closeness) && run.failure().is_some_and(|failure| failure.kind == target.failure().kind)
        };
        let runs = target.run_file(case, FEWEST_RUNS, mixed_mode, target.subject.limits, cancel)?;
        if !runs.iter().all(shows) {
            return Ok(None);
        }
        target.claim(case, Rate { failures: runs.len(), runs: runs.len() }, cancel).map(Some)
    }
}

impl Check for HangCheck {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.target.test(case, self.limits(1), cancel)
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        match effort {
            Effort::Quick => self.target.confirm(case, effort, self.limits(4), cancel),
            Effort::Thorough if self.target.rate.is_steady() => self.confirm_steady(case, cancel),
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
