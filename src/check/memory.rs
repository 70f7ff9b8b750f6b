//! A crash that comes of a misuse of the heap. Where it strikes, and whether it does, follows the heap's layout, which
//! every edit changes. So candidates are tested for the misuse itself, on the guarded heap.

use anyhow::Result;
use reducer_passes::Case;

use super::cause::cause_in;
use super::confirmation::mixed_mode;
use super::evidence::Evidence;
use super::sampling::{self, FLAKY_RUNS, STEADY_RUNS};
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::subject::Subject;
use super::target::Target;
use crate::exec::{ExecMode, Heap, Limits, Run, Tuning};
use crate::model::{Rate, Role, role};
use crate::support::cancel::Cancel;
use crate::support::encoding;
use crate::trace::{Cause, Closeness, Failure, Outcome};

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
    /// It gets as many runs for that as the input's rate calls for. At first it has one: a large input that often
    /// misses has, as a rule, smaller ones that never do.
    has_retries: bool,
}

impl MemoryCheck {
    /// `None` if the guarded heap does not show the cause on this case once more, as for a race.
    pub fn new(target: &Target, case: &Case, cause: Cause, cancel: &Cancel) -> Result<Option<Self>> {
        let mut target = target.clone();
        target.signature.failure.cause = Some(Box::new(cause));
        let check = Self {
            guarded_mode: ExecMode::Forked,
            guarded_limits: target.subject.limits,
            target,
            must_crash: None,
            has_retries: false,
        };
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
        let tuning = Tuning { takes_shortcuts: true, heap: Heap::Guarded, ..Tuning::default() };
        Subject { tuning, limits: self.guarded_limits, ..self.target.subject_for(case) }
    }

    fn is_shown_by(&self, guarded: &Run) -> bool {
        cause_in(guarded).is_some() && self.target.shows(guarded, Closeness::SameBug)
    }

    fn shows_misuse(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        let run = self.guarded_subject(case).run_guarded(self.guarded_mode, cancel)?;
        let target = &self.target;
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

    /// Another bug may strike after a misuse that does no harm.
    fn comes_of_heap(&self, case: &Case, crash: &Failure, cancel: &Cancel) -> Result<bool> {
        let (subject, rules) = (self.target.subject_for(case), &self.target.shared.rules);
        Ok(subject.is_forgiven(crash, self.guarded_mode, rules, cancel)? == Some(true))
    }

    /// In custom syntax, if the compiler prints that. It is the luck of that text that counts.
    fn as_it_would_be_saved(&self, case: &Case, cancel: &Cancel) -> Result<Case> {
        let subject = &self.target.subject;
        if case.operations().is_none() || subject.command.program.family() != Some("opt") {
            return Ok(case.clone());
        }
        let flags = Vec::from_iter(case.flags().iter().filter(|flag| role(flag) == Role::Context).cloned());
        let run = subject.output(&flags, &encoding::to_bytes(case.text()), ExecMode::Forked, cancel)?;
        let is_printed = matches!(run.outcome, Outcome::Ok) && !run.stdout.is_empty();
        Ok(if is_printed {
            case.with_text(&format!("{}\n", encoding::to_text(&run.stdout).trim_end()))
        } else {
            case.clone()
        })
    }

    /// In two layouts of the heap. A crash that needs the luck of one would not outlast a new header or path.
    fn crashes(&self, case: &Case, mode: ExecMode, cancel: &Cancel) -> Result<Answer> {
        let case = &self.as_it_would_be_saved(case, cancel)?;
        let (target, flags) = (&self.target, self.target.flags(case));
        let file = target.claim(case, target.rate, cancel)?.file();
        let faithful = target.without_shortcuts();
        let once = || {
            let run = target.run(&flags, case.text(), mode, target.limits(), cancel)?;
            let Some(crash) = crash_in(&run) else { return Ok(Answer::Other) };
            let is_lucky_twice = crash_in(&faithful.run(&flags, &file, mode, target.limits(), cancel)?).is_some();
            Ok(if is_lucky_twice && self.comes_of_heap(case, crash, cancel)? { Answer::Same } else { Answer::Other })
        };
        if self.has_retries { sampling::keeps_up(target.rate, once) } else { once() }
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
        let holds =
            rate.is_steady() && self.comes_of_heap(case, &Failure { cause: None, ..seen.failure().clone() }, cancel)?;
        holds.then(|| seen.claim(case, self.target.rate, cancel)).transpose()
    }

    fn recalibrate(&self, why: Surprise, _: &Cancel) -> Result<Option<Box<dyn Check>>> {
        let may_retry = self.must_crash.is_some() && !self.has_retries && !self.target.rate.is_steady();
        let check = match why {
            Surprise::NotConfirmed(_) => self.with_surer_tests(),
            Surprise::StuckAtLarge(_) if may_retry => Some(Self { has_retries: true, ..self.clone() }),
            _ => None,
        };
        Ok(check.map(|check| Box::new(check) as _))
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
