//! The failure to keep, how often it shows, and the rigor at which candidates are tested for it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use reducer_passes::{Case, Flag};

use super::faults::Faults;
use super::others::Others;
use super::validity::Validity;
use crate::compiler::{Context, Toolbox};
use crate::exec::{Limits, Pace, Rigor, Tuning};
use crate::model::{ONE_THREAD, Rate, Role, role, with_checksum};
use crate::oracle::{Answer, Audit, KnownFailure, Observation, TestCase, sampling};
use crate::support::cancel::Cancel;
use crate::support::{clock, encoding, lock};
use crate::trace::{Closeness, Outcome, Stage, fault_address};

#[derive(Clone)]
pub struct Tester {
    /// The failure of the input, at the rate at which that shows it as it came.
    pub known: KnownFailure,
    pub(super) toolbox: Toolbox,
    pub(super) rigor: Rigor,
    /// A cheaper level that has passed too much. What it rejects need not be tested at `rigor`.
    pub(super) filter: Option<Rigor>,
    /// How close a plain run has to come. It shows less than a run with our handlers in it.
    pub(super) plain_closeness: Closeness,
    /// In plain runs, with the pinned flags.
    pub(super) rate: Rate,
    /// The rates come from a survey, and not from the first two runs alone.
    pub(super) is_measured: bool,
    /// The failure is a hang that has not had its whole timeout.
    pub(super) is_presumed: bool,
    /// Flags that make the failure deterministic. The search cannot drop them: one test would not show the loss.
    pub(super) pinned: Vec<Flag>,
    /// Spares tests what a driver does after the phase that fails. Plain runs and results never have it.
    pub early_stop: Option<Flag>,
    pub validity: Option<Arc<Validity>>,
    /// The time of one test of the input.
    pub(super) typical: Duration,
    /// It grows when a candidate that was cut off turns out to be merely slow.
    pub(super) cutoff_factor: u32,
    /// The oracle's audit has objected to a result, so each win needs it.
    pub(super) audits_wins: bool,
    /// Whether a result may lose passes that are not among a candidate's flags.
    pub(super) polishes: bool,
    pub(super) shared: Arc<Shared>,
}

/// What a tester hands on to the one that replaces it.
#[derive(Default)]
pub(super) struct Shared {
    pub others: Others,
    /// Of the tests that showed the failure.
    pub faults: Faults,
    pub pace: Pace,
    /// What the oracle's audit took when it last ran.
    pub audit_time: Mutex<Duration>,
    /// Files have been seen to fail without our header, and never with it.
    pub header_loses_failure: AtomicBool,
    candidates: AtomicUsize,
}

impl Tester {
    pub(super) fn new(known: KnownFailure, rigor: Rigor, typical: Duration, toolbox: &Toolbox) -> Self {
        Self {
            pinned: known.case.command.flags.iter().filter(|flag| flag.name() == ONE_THREAD).cloned().collect(),
            rate: known.rate,
            known,
            toolbox: toolbox.clone(),
            rigor,
            filter: None,
            plain_closeness: Closeness::PlainRun,
            is_measured: false,
            is_presumed: false,
            early_stop: None,
            validity: None,
            typical,
            cutoff_factor: 1,
            audits_wins: false,
            polishes: false,
            shared: Arc::default(),
        }
    }

    /// The same at this rigor, in forks with other addresses, and with no shortcuts in new processes.
    pub(super) fn at(&self, rigor: Rigor) -> Self {
        let tuning = self.known.case.tuning;
        let tuning = Tuning { address_space: tuning.address_space + 1, starts_quickly: false, ..tuning };
        Self { rigor, filter: None, ..self.on(self.known.case.with_tuning(tuning)) }
    }

    pub(super) fn on(&self, case: TestCase) -> Self {
        Self { known: KnownFailure { case, ..self.known.clone() }, ..self.clone() }
    }

    pub(super) fn has_slow_tests(&self) -> bool {
        let case = &self.known.case;
        case.traits().has_slow_tests || (case.traits().runs_compiler && case.command.program.compiles_whole_programs())
    }

    /// For a candidate. Each win of a hang costs the whole cutoff, so that follows what healthy candidates take.
    pub(super) fn limits(&self) -> Limits {
        let whole = self.known.case.limits;
        let limits = if self.known.failure().was_stopped() {
            self.shared.pace.limits(whole)
        } else {
            whole.patient_beside(self.typical)
        };
        limits.with_longer_cutoff(self.cutoff_factor)
    }

    pub(super) fn case_for(&self, candidate: &Case) -> TestCase {
        let missing = self.pinned.iter().filter(|flag| !candidate.flags().contains(flag));
        let flags = candidate.flags().iter().chain(missing).cloned().collect();
        self.known.case.with_candidate(&candidate.with_flags(flags)).with_limits(self.limits())
    }

    pub(super) fn shows(&self, seen: &Observation, closeness: Closeness) -> bool {
        let rules = &self.toolbox.settings.rules;
        seen.failure().is_some_and(|failure| self.known.signature.matches(failure, closeness, rules))
    }

    pub(super) fn rate_in(&self, observations: &[Observation], closeness: Closeness) -> Rate {
        let failures = observations.iter().filter(|seen| self.shows(seen, closeness)).count();
        Rate { failures, runs: observations.len() }
    }

    pub(super) fn answer(&self, candidate: &Case, cancel: &Cancel) -> Result<Answer> {
        if self.lacks_passes(candidate) {
            return Ok(Answer::Uninteresting);
        }
        let cx = self.toolbox.until(cancel);
        let case = self.case_for(candidate);
        for rigor in self.filter.into_iter().chain([self.rigor]) {
            // A misuse of the heap shows every time, however seldom it crashes.
            let is_deterministic = self.rate.is_deterministic() || self.known.failure().cause.is_some();
            let once = || self.test_once(&case, rigor, cx);
            let answer = if is_deterministic { once()? } else { sampling::keeps_up(self.rate, once)? };
            if answer != Answer::Interesting {
                return Ok(answer);
            }
        }
        if let Some(validity) = &self.validity
            && !validity.holds(candidate, cancel)?
        {
            return Ok(Answer::Invalid);
        }
        let has_objection = self.audits_wins && matches!(self.audit(&case, cx)?, Audit::Objection(_));
        Ok(if has_objection { Answer::Uninteresting } else { Answer::Interesting })
    }

    /// An opt tool without passes cannot fail in one. If it has a default pipeline it can, but that hides which.
    fn lacks_passes(&self, candidate: &Case) -> bool {
        let has_passes = |flags: &[Flag]| flags.iter().any(|flag| role(flag) == Role::Pass);
        let command = &self.known.case.command;
        let fails_in_pass = command.program.is_opt_tool() && self.known.failure().stage == Some(Stage::Pass);
        let opt_mode = command.program.profile().opt_mode;
        let needs_passes = fails_in_pass || opt_mode.is_some();
        let loses_mode = opt_mode.is_some_and(|mode| {
            let mode = Flag::new(mode.flag);
            command.flags.contains(&mode) && !candidate.flags().contains(&mode)
        });
        loses_mode || (needs_passes && has_passes(&command.flags) && !has_passes(candidate.flags()))
    }

    fn test_once(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Answer> {
        let mut seen = match &self.early_stop {
            Some(flag) if rigor != Rigor::Plain => {
                let command = case.command.with_more_flags(&Vec::from_iter(flag.words()));
                case.with_command(command).observe(rigor, cx)?
            }
            _ => case.observe(rigor, cx)?,
        };
        let closeness = if seen.rigor == Rigor::Plain { self.plain_closeness } else { Closeness::Exact };
        if self.shows(&seen, closeness) {
            self.shared.faults.note(seen.run.and_then(|run| fault_address(&run.probe)));
            return Ok(Answer::Interesting);
        }
        match (&seen.outcome, seen.focus.take()) {
            (Outcome::Error | Outcome::CannotTell(_), _) => return Ok(Answer::Invalid),
            (Outcome::Failed(failure), Some(mut other)) if other.command.program == case.command.program => {
                other.command.flags.retain(|flag| Some(flag) != self.early_stop.as_ref());
                self.shared.others.note(other, failure, &self.known.signature, cx.rules());
            }
            (Outcome::Ok, _) if rigor == self.rigor => self.shared.pace.record(seen.elapsed),
            _ => {}
        }
        Ok(Answer::Uninteresting)
    }

    /// The oracle's own audit of the case.
    pub(super) fn audit(&self, case: &TestCase, cx: Context) -> Result<Audit> {
        let started = clock::now();
        let audit = case.oracle.audit(case, cx)?;
        if case.traits().has_audit {
            *lock(&self.shared.audit_time) = clock::now() - started;
        }
        Ok(audit)
    }

    /// For `--keep-candidates`.
    pub(super) fn keep_candidate(&self, candidate: &Case, answer: Answer) -> Result<()> {
        let Some(folder) = &self.toolbox.settings.candidates else { return Ok(()) };
        let case = self.case_for(candidate);
        let name = &case.command.input_name;
        let mark = name.comment_mark;
        let header = String::from_iter(case.oracle.run_lines(&case).iter().map(|line| format!("{mark} RUN: {line}\n")));
        let number = self.shared.candidates.fetch_add(1, Relaxed);
        let stem = format!("{}-{number:05}-{answer}", case.command.program.plain_name());
        folder.write(&name.with_stem(&stem), &encoding::to_bytes(&with_checksum(&header, mark, candidate.text())))
    }

    pub(super) fn announce(&self) {
        let rules = &self.toolbox.settings.rules;
        let failure = self.known.failure();
        let mut text = failure.headline(rules);
        if let Some(cause) = &failure.cause {
            text += &format!(", from a {}", cause.headline(rules));
        }
        if !self.known.rate.is_deterministic() {
            text += &format!(", in {} runs", self.known.rate);
        }
        if self.rate != self.known.rate {
            text += &format!(" and in {} with --{ONE_THREAD}", self.rate);
        }
        if failure.is_weak() {
            text += "; there are no frames, so the match is weak";
        }
        (self.toolbox.notify)(&format!("reproduced: {text}"));
    }
}
