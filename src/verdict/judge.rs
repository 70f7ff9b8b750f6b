//! Runs a reproducer on a build as often as it takes, and says what that proves.

use anyhow::Result;

use super::baseline::Baseline;
use super::judgement::{Judgement, Verdict};
use super::rejection::Rejection;
use crate::check::sampling::Stakes;
use crate::check::{Subject, Subjects};
use crate::compiler::Syntax;
use crate::exec::{ExecMode, Run};
use crate::support::cancel::Cancel;
use crate::support::count;
use crate::trace::{Failure, Kind, Likeness, Outcome, Signature, Stage};

pub struct Judge<'a> {
    subjects: Subjects<'a>,
    baseline: &'a Baseline,
    /// Only an interrupt ends a judgement early.
    cancel: Cancel,
}

impl<'a> Judge<'a> {
    pub fn new(subjects: Subjects<'a>, baseline: &'a Baseline) -> Self {
        Self { subjects, baseline, cancel: Cancel::default() }
    }

    /// With several RUN lines or a pipe, the least reassuring verdict stands.
    pub fn judge(&self) -> Result<Judgement> {
        if let Some(refusal) = self.subjects.refusal() {
            return Ok(self.judgement(Verdict::Inconclusive, refusal));
        }
        let mut worst: Option<Judgement> = None;
        for first in self.subjects.first_stages()? {
            let first = first?;
            let is_verbatim = first.is_verbatim;
            let judgement = self.on_pipe(first)?;
            if judgement.verdict == Verdict::Same {
                return Ok(judgement);
            }
            if !is_verbatim {
                worst = worst.into_iter().chain([judgement]).max_by_key(|judgement| judgement.verdict);
            }
        }
        Ok(worst.unwrap_or_else(|| self.judgement(Verdict::Inconclusive, "there is no command to run")))
    }

    fn judgement(&self, verdict: Verdict, reason: impl Into<String>) -> Judgement {
        Judgement::new(&self.subjects.reproducer.name(), &self.subjects.tool_name(), verdict, reason)
    }

    /// From this stage to the end of its pipe.
    fn on_pipe(&self, subject: Subject) -> Result<Judgement> {
        let mut own = self.on_subject(&subject, true)?;
        if subject.criterion.runs_compiler() {
            own.version = Some(subject.compiler.build(&subject.command, &self.cancel)?.version.clone());
        }
        if own.verdict == Verdict::Same {
            return Ok(own);
        }
        if let Some(next) = self.subjects.next_stage(&subject, &self.cancel)? {
            let later = self.on_pipe(next)?;
            return Ok(std::cmp::max_by_key(own, later, |judgement| judgement.verdict));
        }
        // A cure counts only if all that may have failed has run.
        let mut missing = subject.left_out.clone();
        let was_reached = self.baseline.failing_stage.is_some_and(|stage| stage <= subject.stage);
        if let Some(next) = subject.later_stages.first().filter(|_| !was_reached) {
            missing.insert(0, format!("the pipe stops before `{}`, which may be what fails", next.program));
        }
        if missing.is_empty() || own.verdict > Verdict::Inconclusive {
            return Ok(own);
        }
        let reason = format!("{}, but {}", own.reason, missing.join("; and "));
        Ok(Judgement { verdict: Verdict::Inconclusive, reason, ..own })
    }

    fn on_subject(&self, subject: &Subject, may_convert: bool) -> Result<Judgement> {
        match self.on_guarded_heap(subject)? {
            Some(guarded) if guarded.verdict == Verdict::Same => Ok(guarded),
            guarded => {
                // A misuse that does no harm can come before the recorded one, so a crash has the last word.
                let own = self.on_own_heap(subject, may_convert)?;
                Ok(guarded.filter(|_| own.verdict == Verdict::Fixed).unwrap_or(own))
            }
        }
    }

    fn on_own_heap(&self, subject: &Subject, may_convert: bool) -> Result<Judgement> {
        let toolbox = self.subjects.toolbox;
        let (mut other_failures, mut rejected, mut runs) = (Vec::new(), None, 0);
        while runs == 0 || runs < Stakes::Verdict.runs_to_rule_out(self.baseline.rate(toolbox)?) {
            let run = subject.run_in_turn(runs, &self.cancel)?;
            runs += 1;
            match &run.outcome {
                Outcome::Failed(failure) => {
                    let judgement = self.of_failure(subject, failure, run.mode)?;
                    if judgement.verdict == Verdict::Same
                        || other_failures.len() + 1 >= self.baseline.other_failures_allowed(toolbox)?
                    {
                        return Ok(judgement);
                    }
                    other_failures.push(judgement);
                }
                Outcome::Error if rejected.is_none() => {
                    let rejection = Rejection::of(subject, &run)?;
                    rejected = Some((rejection, run));
                    if !self.leaves_room_for_failure(rejection) {
                        break;
                    }
                }
                Outcome::TimedOut => {
                    return Ok(
                        self.judgement(Verdict::Inconclusive, "it times out before it can show; raise --timeout")
                    );
                }
                Outcome::CannotTell(reason) => return Ok(self.judgement(Verdict::Inconclusive, reason)),
                Outcome::Ok | Outcome::Error => {}
            }
        }
        let judgement = match (other_failures.pop(), rejected) {
            (Some(judgement), _) => return Ok(judgement),
            (None, Some((rejection, run))) => self.of_rejection(subject, rejection, &run, may_convert)?,
            (None, None) => self.of_success(subject, runs)?,
        };
        Ok(Judgement { subject: judgement.subject.clone().or(Some(subject.clone())), ..judgement })
    }

    /// A misuse of the heap that happens to do no harm on this build is not fixed. `None` if there is none to find.
    fn on_guarded_heap(&self, subject: &Subject) -> Result<Option<Judgement>> {
        let rules = &self.subjects.toolbox.settings.rules;
        let Some(known) = self.baseline.signature.as_ref().filter(|known| known.failure.cause.is_some()) else {
            return Ok(None);
        };
        let run = subject.run_guarded(ExecMode::SpawnWithProbe, &self.cancel)?;
        let Some(failure) = run.failure().filter(|failure| failure.cause.is_some()) else {
            let by_sanitizer = Failure::new(Kind::Sanitizer, "AddressSanitizer: heap-use-after-free");
            let is_checked = (run.was_guarded && run.ended_by_itself())
                || subject.lacks_check(&by_sanitizer, &self.cancel)?.is_none();
            let reason =
                "it succeeds, but so may a misuse of the heap, and the guarded heap could not watch the whole run";
            return Ok((!is_checked).then(|| self.judgement(Verdict::Inconclusive, reason)));
        };
        let (found, title) = (known.compare(&Signature::of(failure), rules), failure.title(rules));
        let (verdict, reason) = match found.likeness {
            Likeness::Same => (Verdict::Same, format!("{title}; {}", found.reason)),
            Likeness::CannotTell => (Verdict::Same, format!("{title}; the two cannot be told apart: {}", found.reason)),
            Likeness::Different => (Verdict::Different, format!("now {title}; {}", found.reason)),
        };
        Ok(Some(Judgement { fingerprint: Some(failure.fingerprint(rules)), ..self.judgement(verdict, reason) }))
    }

    /// Whether a run that ends in this error got as far as the bug, which could then strike in another.
    fn leaves_room_for_failure(&self, rejection: Rejection) -> bool {
        match rejection {
            Rejection::Command => false,
            Rejection::Pass => true,
            _ => matches!(self.baseline.stage(), Some(Stage::Parse | Stage::Verify)),
        }
    }

    fn of_success(&self, subject: &Subject, runs: usize) -> Result<Judgement> {
        if let Some(reason) = self.why_unchecked(subject)? {
            return Ok(self.judgement(Verdict::Inconclusive, format!("it succeeds, but {reason}")));
        }
        let what = match subject.pipelines() {
            Some(_) => "both pipelines run to the end and agree",
            None if subject.criterion.runs_compiler() => "it succeeds",
            None => "the test finds no failure",
        };
        Ok(self.judgement(Verdict::Fixed, format!("{what} in {}{}", count(runs, "run"), self.baseline.caveat())))
    }

    fn of_failure(&self, subject: &Subject, failure: &Failure, mode: ExecMode) -> Result<Judgement> {
        let rules = &self.subjects.toolbox.settings.rules;
        // LLVM's own handler shows no frames for a hang, a wild jump or two workers.
        let lacks_frames = mode == ExecMode::Plain && failure.is_weak();
        let probed = lacks_frames.then(|| subject.run(ExecMode::SpawnWithProbe, &self.cancel)).transpose()?;
        let failure = probed.as_ref().and_then(Run::failure).unwrap_or(failure);
        let headline = failure.headline(rules);
        let found = self.baseline.signature.as_ref().map(|known| known.compare(&Signature::of(failure), rules));
        let was_assertion_now_fault = self.baseline.kind().is_some_and(|kind| failure.kind.may_follow_skipped(kind));
        let (verdict, reason) = match found {
            _ if matches!(failure.kind, Kind::Script | Kind::WrongOutput) => (Verdict::Same, headline),
            _ if subject.pipelines().is_some() => (Verdict::Different, format!("a compiler now fails: {headline}")),
            None => (Verdict::Same, format!("{headline}; with no baseline, any failure is the same")),
            Some(found) if found.likeness == Likeness::Same => (Verdict::Same, format!("{headline}; {}", found.reason)),
            // The pattern has matched; the rest of the message is this input's or this version's.
            Some(_) if failure.kind == Kind::Diagnostic && self.baseline.is_quoted_diagnostic() => {
                (Verdict::Same, headline)
            }
            Some(found) if found.likeness == Likeness::CannotTell && !was_assertion_now_fault => {
                (Verdict::Same, format!("{headline}; the two cannot be told apart: {}", found.reason))
            }
            Some(found) => match self.why_unchecked(subject)?.filter(|_| failure.kind.is_memory_fault()) {
                Some(reason) => (Verdict::Inconclusive, format!("{headline}, but {reason}")),
                None if was_assertion_now_fault => (Verdict::Different, format!("now {headline}, past the assertion")),
                None => (Verdict::Different, format!("now {headline}; {}", found.reason)),
            },
        };
        Ok(Judgement { fingerprint: Some(failure.fingerprint(rules)), ..self.judgement(verdict, reason) })
    }

    fn of_rejection(&self, subject: &Subject, rejection: Rejection, run: &Run, may_convert: bool) -> Result<Judgement> {
        let was_in_parser = self.baseline.stage() == Some(Stage::Parse);
        let (verdict, reason) = match rejection {
            Rejection::Command => (Verdict::Inconclusive, "this build cannot run the command"),
            Rejection::Silent => (Verdict::Inconclusive, "it exits with an error, but with no diagnostic"),
            Rejection::Syntax if was_in_parser => (Verdict::Diagnosed, "the parser now reports an error"),
            Rejection::Syntax | Rejection::Vocabulary => (Verdict::Inconclusive, "this build cannot parse the input"),
            // The complaint was of an error, and the input still does not compile.
            _ if self.baseline.is_quoted_diagnostic() => (Verdict::Different, "it now ends in another error"),
            Rejection::Verifier => (Verdict::Diagnosed, "the verifier now reports an error"),
            Rejection::Pass => (Verdict::Diagnosed, "a pass now reports an error"),
        };
        let cannot_parse =
            verdict == Verdict::Inconclusive && matches!(rejection, Rejection::Syntax | Rejection::Vocabulary);
        if cannot_parse
            && may_convert
            && let Some(judgement) = self.on_other_forms(subject)?
        {
            return Ok(judgement);
        }
        // Without its assertion, a pass runs on with broken state, and may well end in some error.
        let unchecked = if rejection == Rejection::Pass { self.why_unchecked(subject)? } else { None };
        let (verdict, reason) = unchecked
            .map_or((verdict, reason.to_owned()), |why| (Verdict::Inconclusive, format!("{reason}, but {why}")));
        let complaint = run.complaint();
        Ok(Judgement {
            diagnostic: Some(complaint.clone()),
            rejection: Some(rejection),
            ..self.judgement(verdict, format!("{reason}: {complaint}"))
        })
    }

    /// For a build that cannot parse the input as it is written.
    fn on_other_forms(&self, subject: &Subject) -> Result<Option<Judgement>> {
        for (syntax, name) in [(Syntax::Generic, "generic form"), (Syntax::Bytecode, "bytecode")] {
            let Some(converted) = self.converted(subject, syntax)? else { continue };
            let judgement = self.on_subject(&converted, false)?;
            // A verifier that rejects another version's form of the IR has not diagnosed the bug.
            if judgement.verdict != Verdict::Inconclusive && judgement.rejection != Some(Rejection::Verifier) {
                let reason = format!("{} (on the original build's {name})", judgement.reason);
                return Ok(Some(Judgement { reason, ..judgement }));
            }
        }
        Ok(None)
    }

    /// The input as the original build prints it, if that is at hand and still fails on that.
    fn converted(&self, subject: &Subject, syntax: Syntax) -> Result<Option<Subject>> {
        let (toolbox, flags) = (self.subjects.toolbox, &subject.command.flags);
        let Some(original) = self.baseline.original.as_ref().filter(|original| original.command.flags == *flags) else {
            return Ok(None);
        };
        let Some(printer) = original.printer(toolbox, &self.cancel)? else { return Ok(None) };
        let Some(input) = printer.print(flags, &[], &original.input.bytes(), syntax, &self.cancel)? else {
            return Ok(None);
        };
        let attempts = Stakes::Reproduction.runs_to_rule_out(self.baseline.rate(toolbox)?);
        let run = Subject { input: input.clone(), ..original.clone() }.provoke(attempts, &self.cancel)?;
        Ok(run.failure().map(|_| Subject { input, ..subject.clone() }))
    }

    /// Why this build could not show the recorded failure even if it had the bug.
    fn why_unchecked(&self, subject: &Subject) -> Result<Option<String>> {
        self.baseline.failure().map_or(Ok(None), |failure| subject.lacks_check(failure, &self.cancel))
    }
}
