//! Finding out, on other heaps, whether a crash comes of a misuse of the heap.

use anyhow::Result;

use super::sampling::Stakes;
use super::subject::Subject;
use super::target::{ONE_THREAD, one_thread};
use crate::exec::{ExecMode, Heap, Run, Tuning};
use crate::model::Rate;
use crate::support::cancel::Cancel;
use crate::trace::{Cause, Closeness, Failure, Outcome, Rules, Signature};

impl Subject {
    pub(super) fn on_heap(&self, heap: Heap) -> Self {
        Self { tuning: Tuning { heap, ..self.tuning }, ..self.clone() }
    }

    /// A run that faults at its first misuse of the heap, whether or not that would do harm. Its failure then has a
    /// `cause`.
    pub fn run_guarded(&self, mode: ExecMode, cancel: &Cancel) -> Result<Run> {
        let mut subject = self.clone();
        // On two threads, which of two misuses comes first is chance.
        if self.command.program.family() == Some("opt")
            && self.command.flags.iter().all(|flag| flag.name() != ONE_THREAD)
        {
            subject.command = self.command.with_flags(&[&self.command.flags[..], &[one_thread()]].concat());
        }
        let run = subject.on_heap(Heap::Guarded).run(mode, cancel)?;
        let Some(size) = cause_in(&run).and_then(|cause| cause.freed_size) else { return Ok(run) };
        let traced = subject.on_heap(Heap::GuardedAndTraced(size)).run(mode, cancel)?;
        Ok(if cause_in(&traced).is_some() { traced } else { run })
    }

    /// Whether the crash goes away on the forgiving heap. `None` if that cannot be told.
    pub fn is_forgiven(&self, crash: &Failure, mode: ExecMode, rules: &Rules, cancel: &Cancel) -> Result<Option<bool>> {
        if !crash.is_crash() || !self.criterion.runs_compiler() || mode == ExecMode::Plain {
            return Ok(None);
        }
        let run = self.on_heap(Heap::Forgiving).run(mode, cancel)?;
        let is_as_before = |seen: &Failure| Signature::of(seen).matches(crash, Closeness::PlainRun, rules);
        Ok((run.mode != ExecMode::Plain && run.ended_by_itself()).then(|| !run.failure().is_some_and(is_as_before)))
    }

    /// The failure, with what other heaps tell of it. A crash that also shows on the forgiving heap comes of no
    /// misuse, whatever else the compiler does wrong.
    pub fn examine(&self, failure: &Failure, mode: ExecMode, rules: &Rules, cancel: &Cancel) -> Result<Failure> {
        let failure = Failure { cause: None, ..failure.clone() };
        let depends_on_heap = self.is_forgiven(&failure, mode, rules, cancel)?;
        if depends_on_heap != Some(true) {
            return Ok(Failure { depends_on_heap, ..failure });
        }
        let guarded = self.run_guarded(mode, cancel)?;
        let Some(cause) = cause_in(&guarded) else {
            return Ok(Failure { depends_on_heap: depends_on_heap.filter(|_| guarded.was_guarded), ..failure });
        };
        // A flaky crash may only have missed.
        for _ in 1..Stakes::Candidate.runs_to_rule_out(Rate::default()) {
            if self.is_forgiven(&failure, mode, rules, cancel)? == Some(false) {
                return Ok(Failure { depends_on_heap: Some(false), ..failure });
            }
        }
        Ok(Failure { depends_on_heap, cause: Some(Box::new(cause.clone())), ..failure })
    }

    /// The run with the cause of its failure. Under a driver that would take several whole compiles.
    pub fn with_cause(&self, mut run: Run, mode: ExecMode, rules: &Rules, cancel: &Cancel) -> Result<Run> {
        if let Outcome::Failed(failure) = &mut run.outcome
            && !self.command.program.compiles_whole_programs()
        {
            **failure = self.examine(failure, mode, rules, cancel)?;
        }
        Ok(run)
    }
}

pub fn cause_in(run: &Run) -> Option<&Cause> {
    run.failure()?.cause.as_deref()
}
