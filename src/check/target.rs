//! The failure to keep, how often it shows, and the fastest way to test for it that can be trusted. Each kind of
//! check is built on one.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Result;
use rayon::ThreadPool;
use reducer_passes::{Case, Flag};

use super::faults::Faults;
use super::others::Others;
use super::sampling;
use super::seam::{Answer, Hints};
use super::subject::Subject;
use crate::exec::{ExecMode, Limits, Pace, Run};
use crate::model::{Input, Rate, Role, role};
use crate::support::cancel::Cancel;
use crate::support::{Notify, encoding};
use crate::trace::{Closeness, Failure, Outcome, Rules, Signature, Stage, fault_address};

pub const ONE_THREAD: &str = "mlir-disable-threading";

pub fn one_thread() -> Flag {
    Flag::new(format!("--{ONE_THREAD}"))
}

/// The least that a run is given. Processor time is counted in steps of 10 ms.
pub const SHORTEST_CUTOFF: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Target {
    pub subject: Subject,
    pub signature: Signature,
    pub mode: ExecMode,
    /// In plain runs, with the pinned flags.
    pub rate: Rate,
    /// In plain runs, of the input as it came.
    pub input_rate: Rate,
    /// The rates come from a survey, and not from the first two runs alone.
    pub is_measured: bool,
    /// Flags that steady the failure. The search cannot drop them: one test would not show the loss.
    pub pinned: Vec<Flag>,
    /// Spares tests what a driver does after the phase that fails. Plain runs and results never have it.
    pub early_stop: Option<Flag>,
    /// Of one run on the input, in `mode`.
    pub duration: Duration,
    /// Fast tests have misled the search, so each win needs plain runs too.
    pub verifies_wins: bool,
    /// How often a failure that missed in another spelling has had another chance.
    pub form_retries: usize,
    pub writes_header: bool,
    pub shared: Arc<Shared>,
}

/// What stays when a target is recalibrated.
pub struct Shared {
    pub rules: Rules,
    pub pool: Arc<ThreadPool>,
    pub notify: Notify,
    pub others: Others,
    /// Of the tests that showed the failure.
    pub faults: Faults,
    pub pace: Pace,
    /// The search is through, and its result is getting the whole timeout.
    pub is_timing_result: AtomicBool,
    /// Files have been seen to fail without our header, and never with it.
    pub header_loses_failure: AtomicBool,
}

impl Target {
    pub fn failure(&self) -> &Failure {
        &self.signature.failure
    }

    pub fn shows(&self, run: &Run, closeness: Closeness) -> bool {
        run.failure().is_some_and(|failure| self.signature.matches(failure, closeness, &self.shared.rules))
    }

    pub fn rate_in(&self, runs: &[Run], closeness: Closeness) -> Rate {
        Rate { failures: runs.iter().filter(|run| self.shows(run, closeness)).count(), runs: runs.len() }
    }

    pub fn flags(&self, case: &Case) -> Vec<Flag> {
        let missing = self.pinned.iter().filter(|flag| !case.flags().contains(flag));
        case.flags().iter().chain(missing).cloned().collect()
    }

    pub fn subject_for(&self, case: &Case) -> Subject {
        let command = self.subject.command.with_flags(&self.flags(case));
        Subject { command, input: Input::Text(case.clone()), ..self.subject.clone() }
    }

    pub fn without_pinned_flags(&self, case: &Case) -> Case {
        case.with_flags(case.flags().iter().filter(|flag| !self.pinned.contains(flag)).cloned().collect())
    }

    /// For a failure that ends by itself: a candidate that takes many times as long as the input is of no use.
    pub fn limits(&self) -> Limits {
        Limits { cutoff: Some(self.duration * 10 + SHORTEST_CUTOFF * 4), ..self.subject.limits }
    }

    pub fn hints(&self) -> Hints {
        Hints {
            has_slow_tests: self.subject.command.program.compiles_whole_programs(),
            may_fail_in_pass: matches!(self.failure().stage, Some(Stage::Pass) | None),
            fails_in_verifier: self.failure().stage == Some(Stage::Verify),
            cutoff: self.limits().cutoff,
            ..Hints::default()
        }
    }

    pub fn run(&self, flags: &[Flag], text: &str, mode: ExecMode, limits: Limits, cancel: &Cancel) -> Result<Run> {
        self.subject.run_on(flags, &encoding::to_bytes(text), mode, limits, cancel)
    }

    pub fn test(&self, case: &Case, limits: Limits, cancel: &Cancel) -> Result<Answer> {
        if self.failure().stage == Some(Stage::Pass) && self.lacks_passes(case) {
            return Ok(Answer::Other);
        }
        let sample = |mode| sampling::keeps_up(self.rate, || self.test_once(case, mode, limits, cancel));
        let answer =
            if self.rate.is_steady() { self.test_once(case, self.mode, limits, cancel)? } else { sample(self.mode)? };
        if answer == Answer::Same && self.verifies_wins { sample(ExecMode::Plain) } else { Ok(answer) }
    }

    /// An opt tool without passes cannot fail in one.
    fn lacks_passes(&self, case: &Case) -> bool {
        let has_passes = |flags: &[Flag]| flags.iter().any(|flag| role(flag) == Role::Pass);
        let command = &self.subject.command;
        command.program.family() == Some("opt") && has_passes(&command.flags) && !has_passes(case.flags())
    }

    pub fn test_once(&self, case: &Case, mode: ExecMode, limits: Limits, cancel: &Cancel) -> Result<Answer> {
        let mut flags = self.flags(case);
        flags.extend(self.early_stop.clone().filter(|_| mode != ExecMode::Plain));
        let run = self.run(&flags, case.text(), mode, limits, cancel)?;
        // A slower mode than the one that found the failure may show less of it.
        let closeness = if run.mode == self.mode { Closeness::Exact } else { Closeness::PlainRun };
        match &run.outcome {
            Outcome::Failed(_) if self.shows(&run, closeness) => {
                self.shared.faults.note(fault_address(&run.probe));
                return Ok(Answer::Same);
            }
            Outcome::Failed(failure) => self.shared.others.note(case, failure, &self.signature, &self.shared.rules),
            Outcome::Error | Outcome::CannotTell(_) => return Ok(Answer::Invalid),
            Outcome::Ok if run.mode == self.mode => self.shared.pace.record(run.elapsed),
            Outcome::Ok | Outcome::TimedOut => {}
        }
        Ok(Answer::Other)
    }

    pub fn without_shortcuts(&self) -> Self {
        Self { subject: self.subject.with_shortcuts(false), ..self.clone() }
    }

    /// With tests that are slower and surer. `None` if they are as sure as they get.
    pub fn escalate_verification(&self) -> Option<Self> {
        let (target, how) = if !self.verifies_wins {
            (Self { verifies_wins: true, ..self.without_shortcuts() }, "with plain runs for each step")
        } else if self.mode != ExecMode::Plain {
            (Self { mode: ExecMode::Plain, ..self.clone() }, "with plain runs only")
        } else {
            return None;
        };
        self.announce_restart(how);
        Some(target)
    }

    pub fn announce_restart(&self, how: &str) {
        (self.shared.notify)(&format!("the result does not hold up in plain runs; starting over, {how}"));
    }

    pub fn announce(&self) {
        let mut text = self.failure().headline(&self.shared.rules);
        text.extend(
            self.failure().cause.as_ref().map(|cause| format!(", from a {}", cause.headline(&self.shared.rules))),
        );
        if !self.input_rate.is_steady() {
            text += &format!(", in {} runs", self.input_rate);
        }
        if self.rate != self.input_rate {
            text += &format!(" and in {} with --{ONE_THREAD}", self.rate);
        }
        if self.failure().is_weak() {
            text += "; there are no frames, so the match is weak";
        }
        (self.shared.notify)(&format!("reproduced: {text}"));
    }
}
