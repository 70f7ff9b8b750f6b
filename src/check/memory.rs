//! A crash that comes of a misuse of the heap. Where it strikes, and whether it does, follows the heap's layout, which
//! every edit changes. So candidates are tested for the misuse itself, on the guarded heap.

use anyhow::Result;
use reducer_passes::Case;

use super::confirmation::mixed_mode;
use super::evidence::Evidence;
use super::sampling::{self, FLAKY_RUNS, STEADY_RUNS};
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::subject::Subject;
use super::target::{ONE_THREAD, Target, one_thread};
use crate::exec::{ExecMode, Heap, Limits, Run, Tuning};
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

    /// The failure, with what other heaps tell of it. A crash that also shows on the forgiving heap comes of no
    /// misuse, whatever else the compiler does wrong.
    pub fn examine(&self, failure: &Failure, mode: ExecMode, rules: &Rules, cancel: &Cancel) -> Result<Failure> {
        let mut failure = Failure { cause: None, ..failure.clone() };
        if !failure.is_crash() || !self.criterion.runs_compiler() || mode == ExecMode::Plain {
            return Ok(failure);
        }
        let forgiven = self.on_heap(Heap::Forgiving).run(mode, cancel)?;
        if forgiven.mode == ExecMode::Plain {
            return Ok(failure);
        }
        let is_as_before = |seen: &Failure| Signature::of(seen).matches(&failure, Closeness::PlainRun, rules);
        failure.depends_on_heap = Some(!forgiven.failure().is_some_and(is_as_before));
        if failure.depends_on_heap == Some(true) {
            failure.cause = cause_in(&self.run_guarded(mode, cancel)?).cloned().map(Box::new);
        }
        Ok(failure)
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

fn cause_in(run: &Run) -> Option<&Cause> {
    run.failure()?.cause.as_deref()
}

fn crash_in(run: &Run) -> Option<&Failure> {
    run.failure().filter(|failure| failure.is_crash())
}

#[derive(Clone)]
pub struct MemoryCheck {
    /// What the input does on the compiler's own heap.
    target: Target,
    /// For runs on the guarded heap.
    guarded_mode: ExecMode,
    guarded_limits: Limits,
    /// A candidate has to crash on the compiler's own heap too, in this mode.
    must_crash: Option<ExecMode>,
}

impl MemoryCheck {
    /// `None` if the guarded heap does not show the cause on this case once more, as for a race.
    pub fn new(target: &Target, case: &Case, cause: Cause, cancel: &Cancel) -> Result<Option<Self>> {
        let mut target = target.clone();
        target.signature.failure.cause = Some(Box::new(cause));
        let check =
            Self { guarded_mode: ExecMode::Forked, guarded_limits: target.subject.limits, target, must_crash: None };
        let run = check.guarded_subject(case).run_guarded(check.guarded_mode, cancel)?;
        let guarded_limits = Target { duration: run.elapsed, ..check.target.clone() }.limits();
        Ok(check.is_shown_by(&run).then_some(Self { guarded_mode: run.mode, guarded_limits, ..check }))
    }

    /// For a target that has surprised the search on this case.
    pub fn if_heap_is_misused(target: &Target, case: &Case, cancel: &Cancel) -> Result<Option<Self>> {
        let cause =
            target.subject_for(case).examine(target.failure(), target.mode, &target.shared.rules, cancel)?.cause;
        cause.map_or(Ok(None), |cause| Self::new(target, case, *cause, cancel))
    }

    /// The later the guarded heap begins, the fewer blocks it has to serve.
    fn guarded_subject(&self, case: &Case) -> Subject {
        let tuning = Tuning { takes_shortcuts: true, heap: Heap::Guarded };
        Subject { tuning, limits: self.guarded_limits, ..self.target.subject_for(case) }
    }

    fn is_shown_by(&self, guarded: &Run) -> bool {
        cause_in(guarded).is_some() && self.target.shows(guarded, Closeness::SameBug)
    }

    fn shows_misuse(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        let run = self.guarded_subject(case).run_guarded(self.guarded_mode, cancel);
        let (target, run) = (&self.target, self.target.ensure_same_build().and(run)?);
        Ok(match &run.outcome {
            _ if self.is_shown_by(&run) => Answer::Same,
            Outcome::Failed(failure) if failure.cause.is_none() => {
                target.shared.others.note(case, failure, &target.signature, &target.shared.rules);
                Answer::Other
            }
            Outcome::Error | Outcome::CannotTell(_) => Answer::Invalid,
            _ => Answer::Other,
        })
    }

    /// In two layouts of the heap. A crash that needs the luck of one would not outlast a change of spelling.
    fn crashes(&self, case: &Case, mode: ExecMode, cancel: &Cancel) -> Result<Answer> {
        let (target, flags) = (&self.target, self.target.flags(case));
        let file = target.claim(case, target.rate, cancel)?.file();
        let faithful = target.without_shortcuts();
        let once = || {
            for (target, text) in [(target, case.text()), (&faithful, &file)] {
                if crash_in(&target.run(&flags, text, mode, target.limits(), cancel)?).is_none() {
                    return Ok(Answer::Other);
                }
            }
            Ok(Answer::Same)
        };
        // A large input that misses now and then has, as a rule, smaller ones that never do.
        if target.rate.share() > 0.5 { once() } else { sampling::keeps_up(target.rate, once) }
    }

    /// Runs the file with the header of `claim`, and says what it does.
    fn observe(
        &self,
        claim: &Target,
        case: &Case,
        count: usize,
        mode: fn(usize) -> ExecMode,
        cancel: &Cancel,
    ) -> Result<(Target, Rate)> {
        let runs = claim.run_file(case, count, mode, claim.limits(), cancel)?;
        let crashes: Vec<&Failure> = runs.iter().filter_map(crash_in).collect();
        let signature = claim.signature.as_mostly_seen(&crashes, &claim.shared.rules);
        Ok((Target { signature, ..claim.clone() }, Rate { failures: crashes.len(), runs: runs.len() }))
    }

    fn confirm_thoroughly(&self, case: &Case, cancel: &Cancel) -> Result<Option<Evidence>> {
        // The header is part of the file, and moves the heap. So it has to be about right before the runs that count.
        let (mut claim, _) = self.observe(&self.target, case, 1, |_| ExecMode::SpawnWithProbe, cancel)?;
        let (subject, rules) = (claim.subject_for(case), &self.target.shared.rules);
        // The misuse has to be what this crash comes of, and not a harmless one beside it.
        claim.signature.failure = subject.examine(claim.failure(), self.guarded_mode, rules, cancel)?;
        if claim.failure().cause.is_none() || !claim.signature.is_same_bug(&self.target.signature, rules) {
            return Ok(None);
        }

        let (mut seen, mut rate) = self.observe(&claim, case, STEADY_RUNS, mixed_mode, cancel)?;
        let is_settled = rate.is_steady() && seen.failure().ends_like(claim.failure());
        if !is_settled && (rate.failures > 0 || !self.target.rate.is_steady()) {
            (seen, rate) = self.observe(&seen, case, FLAKY_RUNS, |_| ExecMode::Plain, cancel)?;
        }
        sampling::is_about_as_often(rate, self.target.rate).then(|| seen.claim(case, rate, cancel)).transpose()
    }

    fn with_surer_tests(&self) -> Option<Self> {
        let (mode, how) = match self.must_crash {
            None => (self.target.mode, "with steps that crash on the compiler's own heap too"),
            Some(ExecMode::Plain) => return None,
            Some(_) => (ExecMode::Plain, "with plain runs for each step"),
        };
        self.target.announce_restart(how);
        Some(Self { must_crash: Some(mode), ..self.clone() })
    }
}

impl Check for MemoryCheck {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        let Some(mode) = self.must_crash else { return self.shows_misuse(case, cancel) };
        // The cheaper of the two goes first.
        if mode == ExecMode::Forked {
            let answer = self.crashes(case, mode, cancel)?;
            return if answer == Answer::Same { self.shows_misuse(case, cancel) } else { Ok(answer) };
        }
        let answer = self.shows_misuse(case, cancel)?;
        if answer == Answer::Same { self.crashes(case, mode, cancel) } else { Ok(answer) }
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        if effort == Effort::Thorough {
            return self.confirm_thoroughly(case, cancel);
        }
        let (seen, rate) = self.observe(&self.target, case, 1, |_| ExecMode::Plain, cancel)?;
        rate.is_steady().then(|| seen.claim(case, self.target.rate, cancel)).transpose()
    }

    fn recalibrate(&self, why: Surprise, _: &Cancel) -> Result<Option<Box<dyn Check>>> {
        let Surprise::NotConfirmed(_) = why else { return Ok(None) };
        Ok(self.with_surer_tests().map(|check| Box::new(check) as _))
    }

    fn hints(&self) -> Hints {
        Hints { result_needs_luck: true, ..self.target.hints() }
    }

    fn other_failures(&self, cancel: &Cancel) -> Result<Vec<Evidence>> {
        // Before the cause was known, its other crashes passed for other failures.
        let mut others = Vec::new();
        for other in self.target.other_failures(self.target.limits(), cancel)? {
            if self.shows_misuse(&other.case, cancel)? != Answer::Same {
                others.push(other);
            }
        }
        Ok(others)
    }
}
