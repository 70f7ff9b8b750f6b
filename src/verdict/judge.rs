//! Runs a reproducer on a build as often as it takes, and says what that proves.

use anyhow::Result;

use super::baseline::Baseline;
use super::judgement::{Judgement, Verdict};
use super::rejection::Rejection;
use crate::compiler::{Context, Syntax};
use crate::exec::Rigor;
use crate::oracle::sampling::Stakes;
use crate::oracle::{Observation, TestCase, TestCaseSource, heaps, repeat};
use crate::support::cancel::Cancel;
use crate::support::count;
use crate::trace::{Failure, Kind, Likeness, Outcome, Signature, Stage};

pub struct Judge<'a> {
    source: TestCaseSource<'a>,
    baseline: &'a Baseline,
    /// Only an interrupt ends a judgement early.
    cancel: Cancel,
}

impl<'a> Judge<'a> {
    pub fn new(source: TestCaseSource<'a>, baseline: &'a Baseline) -> Self {
        Self { source, baseline, cancel: Cancel::default() }
    }

    /// With several RUN lines or a pipe, the least reassuring verdict stands.
    pub fn judge(&self) -> Result<Judgement> {
        if let Some(refusal) = self.source.refusal() {
            return Ok(self.judgement(Verdict::Inconclusive, refusal));
        }
        let mut worst: Option<Judgement> = None;
        for first in self.source.first_stages()? {
            let first = first?;
            let is_verbatim = first.origin.is_verbatim;
            let judgement = self.on_pipe(first)?;
            tracing::info!(verdict = %judgement.verdict, reason = judgement.reason, "judged a command");
            if judgement.verdict == Verdict::Same {
                return Ok(judgement);
            }
            if !is_verbatim {
                worst = worst.into_iter().chain([judgement]).max_by_key(|judgement| judgement.verdict);
            }
        }
        Ok(worst.unwrap_or_else(|| self.judgement(Verdict::Inconclusive, "there is no command to run")))
    }

    fn context(&self) -> Context<'_> {
        self.source.toolbox.until(&self.cancel)
    }

    fn judgement(&self, verdict: Verdict, reason: impl Into<String>) -> Judgement {
        Judgement::new(&self.source.reproducer.name(), &self.source.tool_name(), verdict, reason)
    }

    /// From this stage to the end of its pipe.
    fn on_pipe(&self, case: TestCase) -> Result<Judgement> {
        let mut own = self.on_case(&case, true)?;
        if case.traits().runs_compiler {
            own.version = Some(case.compiler(self.context())?.build(&case.command, &self.cancel)?.version.clone());
        }
        if own.verdict == Verdict::Same {
            return Ok(own);
        }
        if let Some(next) = self.source.next_stage(&case, &self.cancel)? {
            let later = self.on_pipe(next)?;
            return Ok(std::cmp::max_by_key(own, later, |judgement| judgement.verdict));
        }
        // A cure counts only if all that may have failed has run.
        let mut missing = case.origin.left_out.clone();
        let was_reached = self.baseline.fails_by_stage(case.origin.stage);
        if let Some(next) = case.origin.later_stages.first().filter(|_| !was_reached) {
            missing.insert(0, format!("the pipe stops before `{}`, which may be what fails", next.program));
        }
        if missing.is_empty() || own.verdict > Verdict::Inconclusive {
            return Ok(own);
        }
        let reason = format!("{}, but {}", own.reason, missing.join("; and "));
        Ok(Judgement { verdict: Verdict::Inconclusive, reason, ..own })
    }

    fn on_case(&self, case: &TestCase, may_convert: bool) -> Result<Judgement> {
        match self.on_guarded_heap(case)? {
            Some(guarded) if guarded.verdict == Verdict::Same => Ok(guarded),
            guarded => {
                // A misuse that does no harm can come before the recorded one, so a crash has the last word.
                let own = self.on_own_heap(case, may_convert)?;
                Ok(guarded.filter(|_| own.verdict == Verdict::Fixed).unwrap_or(own))
            }
        }
    }

    fn on_own_heap(&self, case: &TestCase, may_convert: bool) -> Result<Judgement> {
        let toolbox = self.source.toolbox;
        let mut other_failures = Vec::new();
        let mut rejected = None;
        let mut runs = 0;
        while runs == 0 || runs < Stakes::Verdict.runs_to_rule_out(self.baseline.rate(toolbox)?) {
            let seen = case.observe(Rigor::in_turn(runs), self.context())?;
            runs += 1;
            match &seen.outcome {
                Outcome::Failed(failure) => {
                    let judgement = self.of_failure(case, failure, seen.rigor)?;
                    if judgement.verdict == Verdict::Same
                        || other_failures.len() + 1 >= self.baseline.other_failures_allowed(toolbox)?
                    {
                        return Ok(judgement);
                    }
                    other_failures.push(judgement);
                }
                Outcome::Error if rejected.is_none() => {
                    let rejection = Rejection::of(case, &seen, self.context())?;
                    rejected = Some((rejection, seen));
                    if !self.leaves_room_for_failure(rejection) {
                        break;
                    }
                }
                Outcome::Uncounted(failure) => {
                    return Ok(self.judgement(Verdict::Inconclusive, failure.why_uncounted(&toolbox.settings.rules)));
                }
                Outcome::CannotTell(reason) => return Ok(self.judgement(Verdict::Inconclusive, reason)),
                Outcome::Ok | Outcome::Error => {}
            }
        }
        let judgement = match (other_failures.pop(), rejected) {
            (Some(judgement), _) => return Ok(judgement),
            (None, Some((rejection, seen))) => self.of_rejection(case, rejection, &seen, may_convert)?,
            (None, None) => self.of_success(case, runs)?,
        };
        Ok(Judgement { case: judgement.case.clone().or(Some(case.clone())), ..judgement })
    }

    /// A misuse of the heap that happens to do no harm on this build is not fixed. `None` if there is none to find.
    fn on_guarded_heap(&self, case: &TestCase) -> Result<Option<Judgement>> {
        let rules = &self.source.toolbox.settings.rules;
        let Some(known) = self.baseline.signature().filter(|known| known.failure.cause.is_some()) else {
            return Ok(None);
        };
        let run = heaps::run_guarded(case, Rigor::NewProcess, self.context())?;
        let Some(failure) = run.failure().filter(|failure| failure.cause.is_some()) else {
            let by_sanitizer = Failure::new(Kind::Sanitizer, "AddressSanitizer: heap-use-after-free");
            let is_checked = (run.was_guarded && run.ended_by_itself())
                || case.lacks_check(&by_sanitizer, self.context())?.is_none();
            let reason =
                "it succeeds, but so may a misuse of the heap, and the guarded heap could not watch the whole run";
            return Ok((!is_checked).then(|| self.judgement(Verdict::Inconclusive, reason)));
        };
        let found = known.compare(&Signature::of(failure), rules);
        let title = failure.title(rules);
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

    fn of_success(&self, case: &TestCase, runs: usize) -> Result<Judgement> {
        if let Some(reason) = self.why_unchecked(case)? {
            return Ok(self.judgement(Verdict::Inconclusive, format!("it succeeds, but {reason}")));
        }
        let what = case.traits().success;
        Ok(self.judgement(Verdict::Fixed, format!("{what} in {}{}", count(runs, "run"), self.baseline.caveat())))
    }

    fn of_failure(&self, case: &TestCase, failure: &Failure, rigor: Rigor) -> Result<Judgement> {
        let rules = &self.source.toolbox.settings.rules;
        // LLVM's own handler shows no frames for a hang, a wild jump or two workers.
        let lacks_frames = rigor == Rigor::Plain && failure.is_weak();
        let probed = lacks_frames.then(|| case.observe(Rigor::NewProcess, self.context())).transpose()?;
        let failure = probed.as_ref().and_then(Observation::failure).unwrap_or(failure);
        let headline = failure.headline(rules);
        let known = self.baseline.signature();
        let by_oracle = case.oracle.compare(known, failure);
        let found = by_oracle.or_else(|| Some(known?.compare(&Signature::of(failure), rules)));
        let was_assertion_now_fault = known.is_some_and(|known| failure.kind.may_follow_skipped(known.failure.kind));
        let (verdict, reason) = match found {
            None => (Verdict::Same, format!("{headline}; with no baseline, any failure is the same")),
            Some(found) if found.likeness == Likeness::Same && found.reason.is_empty() => (Verdict::Same, headline),
            Some(found) if found.likeness == Likeness::Same => (Verdict::Same, format!("{headline}; {}", found.reason)),
            Some(found) if found.likeness == Likeness::CannotTell && !was_assertion_now_fault => {
                (Verdict::Same, format!("{headline}; the two cannot be told apart: {}", found.reason))
            }
            Some(found) => match self.why_unchecked(case)?.filter(|_| failure.kind.is_memory_fault()) {
                Some(reason) => (Verdict::Inconclusive, format!("{headline}, but {reason}")),
                None if was_assertion_now_fault => (Verdict::Different, format!("now {headline}, past the assertion")),
                None => (Verdict::Different, format!("now {headline}; {}", found.reason)),
            },
        };
        Ok(Judgement { fingerprint: Some(failure.fingerprint(rules)), ..self.judgement(verdict, reason) })
    }

    fn of_rejection(
        &self,
        case: &TestCase,
        rejection: Rejection,
        seen: &Observation,
        may_convert: bool,
    ) -> Result<Judgement> {
        let was_crash = self.baseline.failure().is_some_and(|known| known.kind.is_of_process());
        let is_quoted_error = self.baseline.is_from_report && case.traits().is_error && !was_crash;
        let was_in_parser = self.baseline.stage() == Some(Stage::Parse);
        let (verdict, reason) = match rejection {
            Rejection::Command => (Verdict::Inconclusive, "this build cannot run the command"),
            Rejection::Silent => (Verdict::Inconclusive, "it exits with an error, but with no diagnostic"),
            Rejection::Syntax if was_in_parser => (Verdict::Diagnosed, "the parser now reports an error"),
            Rejection::Syntax | Rejection::Vocabulary => (Verdict::Inconclusive, "this build cannot parse the input"),
            // The complaint was of an error, and the input still does not compile.
            _ if is_quoted_error => (Verdict::Different, "it now ends in another error"),
            Rejection::Verifier => (Verdict::Diagnosed, "the verifier now reports an error"),
            Rejection::Pass => (Verdict::Diagnosed, "a pass now reports an error"),
        };
        let cannot_parse =
            verdict == Verdict::Inconclusive && matches!(rejection, Rejection::Syntax | Rejection::Vocabulary);
        if cannot_parse
            && may_convert
            && let Some(judgement) = self.on_other_forms(case)?
        {
            return Ok(judgement);
        }
        // Without its assertion, a pass runs on with broken state, and may well end in some error.
        let unchecked = if rejection == Rejection::Pass { self.why_unchecked(case)? } else { None };
        let (verdict, reason) = unchecked
            .map_or((verdict, reason.to_owned()), |why| (Verdict::Inconclusive, format!("{reason}, but {why}")));
        let complaint = seen.complaint();
        Ok(Judgement {
            diagnostic: Some(complaint.clone()),
            rejection: Some(rejection),
            ..self.judgement(verdict, format!("{reason}: {complaint}"))
        })
    }

    /// For a build that cannot parse the input as it is written.
    fn on_other_forms(&self, case: &TestCase) -> Result<Option<Judgement>> {
        for (syntax, name) in [(Syntax::Generic, "generic form"), (Syntax::Bytecode, "bytecode")] {
            let Some(converted) = self.converted(case, syntax)? else { continue };
            let judgement = self.on_case(&converted, false)?;
            // A verifier that rejects another version's form of the IR has not diagnosed the bug.
            if judgement.verdict != Verdict::Inconclusive && judgement.rejection != Some(Rejection::Verifier) {
                let reason = format!("{} (on the original build's {name})", judgement.reason);
                return Ok(Some(Judgement { reason, ..judgement }));
            }
        }
        Ok(None)
    }

    /// The input as the original build prints it, if that is at hand and still fails on that.
    fn converted(&self, case: &TestCase, syntax: Syntax) -> Result<Option<TestCase>> {
        let cx = self.context();
        let flags = &case.command.flags;
        let Some(original) = self.baseline.original().filter(|original| original.command.flags == *flags) else {
            return Ok(None);
        };
        let Some(printer) = original.printer(cx)? else { return Ok(None) };
        let Some(input) = printer.print(flags, &[], &original.input.bytes(), syntax, &self.cancel)? else {
            return Ok(None);
        };
        let attempts = Stakes::Reproduction.runs_to_rule_out(self.baseline.rate(cx.toolbox)?);
        let seen = repeat::provoke(&original.with_input(input.clone()), attempts, cx)?;
        Ok(seen.failure().map(|_| case.with_input(input)))
    }

    /// Why this build could not show the recorded failure even if it had the bug.
    fn why_unchecked(&self, case: &TestCase) -> Result<Option<String>> {
        self.baseline.failure().map_or(Ok(None), |failure| case.lacks_check(failure, self.context()))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::exec::Heap;
    use crate::exec::fake::{Call, Fake, Reply};
    use crate::oracle::testing::{Builds, misuse};
    use crate::reproducer::{Choices, Reproducer};

    type Script = fn(&Call) -> Reply;

    fn verdict(old: Script, new: Script) -> Verdict {
        let builds = Builds::new(Fake::new(old), Fake::new(new));
        let text = format!("// RUN: {} --pass %s\nfunc.func private @f()\n", builds.path("old-opt"));
        let reproducer = Reproducer::from_bytes("in.mlir".as_ref(), text.as_bytes(), &Choices::default()).unwrap();
        let baseline = Baseline::of(&reproducer, &builds.toolbox).unwrap();
        let tool = builds.path("new-opt");
        let source = TestCaseSource { toolbox: &builds.toolbox, reproducer: &reproducer, tool: Some(&tool) };
        Judge::new(source, &baseline).judge().unwrap().verdict
    }

    fn crashes(_: &Call) -> Reply {
        Reply::Crashes("fold, rewrite, run")
    }

    fn says_if(holds: bool, message: &str) -> Reply {
        if holds { Reply::Says(format!("input:2:1: error: {message}")) } else { Reply::Succeeds }
    }

    #[test]
    fn what_a_new_build_does_decides_the_verdict() {
        let table: [(Script, Verdict); 9] = [
            (crashes, Verdict::Same),
            (|call| if call.number == 5 { crashes(call) } else { Reply::Succeeds }, Verdict::Same),
            (|_| Reply::Succeeds, Verdict::Fixed),
            (|_| Reply::Crashes("print, dump, write"), Verdict::Different),
            (|_| Reply::Takes(Duration::MAX), Verdict::Different),
            (|call| says_if(call.has_flag("--pass") && !call.text.is_empty(), "not supported"), Verdict::Diagnosed),
            (|call| says_if(call.has_flag("--pass"), "the pass needs a target"), Verdict::Inconclusive),
            (|_| says_if(true, "expected ')'"), Verdict::Inconclusive),
            (|_| Reply::Says("Unknown command line argument '--pass'".into()), Verdict::Inconclusive),
        ];
        for (row, (new, wanted)) in table.into_iter().enumerate() {
            assert_eq!(verdict(crashes, new), wanted, "row {row}");
        }
    }

    #[test]
    fn a_misuse_of_the_heap_that_no_longer_crashes_is_not_fixed() {
        fn harmless(call: &Call) -> Reply {
            if call.heap == Heap::Guarded { misuse("use, rewrite, run") } else { Reply::Succeeds }
        }
        let old: Script = |call| if call.heap == Heap::Own { crashes(call) } else { harmless(call) };
        assert_eq!([verdict(old, harmless), verdict(old, |_| Reply::Succeeds)], [Verdict::Same, Verdict::Fixed]);
    }
}
