//! One judgement of a reproducer on a build, shared by `check` and `bisect`.

mod among;
mod baseline;
mod git_step;
mod regression_test;
mod rejection;

use anyhow::Result;
use serde::Serialize;

pub use among::{Change, find_change};
pub use baseline::Baseline;
pub use git_step::Step;
pub use regression_test::regression_test;

use crate::compiler::{Printer, Run, Subject, Syntax, Toolbox};
use crate::exec::{Cancel, ExecMode};
use crate::reproducer::Reproducer;
use crate::support::count;
use crate::trace::{Failure, Fingerprint, Kind, Likeness, Outcome, Stage};
use rejection::Rejection;

/// From the most reassuring to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Fixed,
    Diagnosed,
    Inconclusive,
    Different,
    Same,
}

impl Verdict {
    /// Whether the build has the bug, if it can tell.
    pub fn has_bug(self) -> Option<bool> {
        match self {
            Self::Same => Some(true),
            Self::Fixed | Self::Diagnosed => Some(false),
            Self::Different | Self::Inconclusive => None,
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Judgement {
    pub input: String,
    pub tool: String,
    pub verdict: Verdict,
    pub reason: String,
    /// Of the failure on this build.
    pub fingerprint: Option<Fingerprint>,
    pub diagnostic: Option<String>,
    /// What was run in the end.
    #[serde(skip)]
    pub subject: Option<Subject>,
}

impl Judgement {
    pub fn new(input: &str, tool: &str, verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            input: input.to_owned(),
            tool: tool.to_owned(),
            verdict,
            reason: reason.into(),
            fingerprint: None,
            diagnostic: None,
            subject: None,
        }
    }
}

pub struct Judge<'a> {
    pub toolbox: &'a Toolbox,
    pub reproducer: &'a Reproducer,
    pub baseline: &'a Baseline,
}

impl Judge<'_> {
    /// With several RUN lines or a pipe, the least reassuring verdict stands.
    pub fn on(&self, tool: &str) -> Result<Judgement> {
        let mut worst: Option<Judgement> = None;
        for subject in self.toolbox.subjects(self.reproducer, Some(tool))? {
            let subject = subject?;
            // The bytes that tidying took out count only where they are what failed.
            let is_untidied = self.reproducer.untidied.as_ref().is_some_and(|raw| raw.bytes() == subject.input.bytes());
            let judgement = self.on_subject(tool, &subject, true)?;
            let counts = !is_untidied || judgement.verdict == Verdict::Same;
            worst = worst.into_iter().chain(counts.then_some(judgement)).max_by_key(|judgement| judgement.verdict);
            if worst.as_ref().is_some_and(|worst| worst.verdict == Verdict::Same) {
                break;
            }
        }
        Ok(worst.unwrap_or_else(|| self.judgement(tool, Verdict::Inconclusive, "there is no command to run")))
    }

    fn judgement(&self, tool: &str, verdict: Verdict, reason: impl Into<String>) -> Judgement {
        Judgement::new(&self.reproducer.name(), tool, verdict, reason)
    }

    fn on_subject(&self, tool: &str, subject: &Subject, may_convert: bool) -> Result<Judgement> {
        let needed = self.baseline.clean_runs_needed();
        let (mut other_failure, mut other_failures, mut rejected) = (None, 0, None);
        for attempt in 0..needed {
            // Runs take turns with and without our library in the process, as a memory bug may show in only one.
            let run = subject.run(if attempt % 2 == 0 { ExecMode::SpawnWithProbe } else { ExecMode::Plain })?;
            match &run.outcome {
                Outcome::Failed(failure) => {
                    let judgement = self.of_failure(tool, subject, failure, run.way)?;
                    other_failures += 1;
                    // A flaky bug can show in several ways, so it gets a few more chances to show in the recorded one.
                    if judgement.verdict == Verdict::Same || self.baseline.is_steady() || other_failures == 3 {
                        return Ok(judgement);
                    }
                    other_failure = Some(judgement);
                }
                Outcome::Error if rejected.is_none() => {
                    let rejection = Rejection::of(subject, &run)?;
                    // Only an error from a pass leaves room for the bug to strike in another run.
                    let is_final = rejection != Rejection::Pass
                        && self.baseline.stage() != Some(Stage::Parse)
                        && self.baseline.stage() != Some(Stage::Verify);
                    let is_final = is_final || rejection == Rejection::Command;
                    rejected = Some((rejection, run));
                    if is_final {
                        break;
                    }
                }
                _ => {}
            }
        }
        let judgement = match (other_failure, rejected) {
            (Some(judgement), _) => return Ok(judgement),
            (None, Some((rejection, run))) => self.of_rejection(tool, subject, rejection, &run, may_convert)?,
            (None, None) => match self.why_unchecked(subject)? {
                Some(reason) => self.judgement(tool, Verdict::Inconclusive, format!("it succeeds, but {reason}")),
                None => self.judgement(
                    tool,
                    Verdict::Fixed,
                    format!("it succeeds in {}{}", count(needed, "run"), self.baseline.caveat()),
                ),
            },
        };
        Ok(Judgement { subject: judgement.subject.clone().or(Some(subject.clone())), ..judgement })
    }

    fn of_failure(&self, tool: &str, subject: &Subject, failure: &Failure, way: ExecMode) -> Result<Judgement> {
        let rules = &self.toolbox.settings.rules;
        // LLVM's own handler shows no frames for a hang, a wild jump or two workers.
        let traced =
            (way == ExecMode::Plain && failure.is_weak()).then(|| subject.run(ExecMode::SpawnWithProbe)).transpose()?;
        let failure = traced.as_ref().and_then(Run::failure).unwrap_or(failure);
        let headline = failure.headline(rules);
        let (verdict, reason) = match self.baseline.failure.as_ref().map(|known| known.compare(failure, rules)) {
            None => (Verdict::Same, format!("{headline}; with no baseline, any failure is the same")),
            Some(found) if found.likeness == Likeness::Same => (Verdict::Same, format!("{headline}; {}", found.reason)),
            Some(found) if found.likeness == Likeness::CannotTell => {
                (Verdict::Same, format!("{headline}; the two cannot be told apart: {}", found.reason))
            }
            Some(found) => match self.why_unchecked(subject)?.filter(|_| failure.kind.is_memory_fault()) {
                Some(reason) => (Verdict::Inconclusive, format!("{headline}, but {reason}")),
                None => (Verdict::Different, format!("now {headline}; {}", found.reason)),
            },
        };
        Ok(Judgement { fingerprint: Some(failure.fingerprint(rules)), ..self.judgement(tool, verdict, reason) })
    }

    fn of_rejection(
        &self,
        tool: &str,
        subject: &Subject,
        rejection: Rejection,
        run: &Run,
        may_convert: bool,
    ) -> Result<Judgement> {
        let was_in_parser = self.baseline.stage() == Some(Stage::Parse);
        let (verdict, reason) = match rejection {
            Rejection::Command => (Verdict::Inconclusive, "this build cannot run the command"),
            Rejection::Silent => (Verdict::Inconclusive, "it exits with an error, but with no diagnostic"),
            Rejection::Syntax if was_in_parser => (Verdict::Diagnosed, "the parser now reports an error"),
            Rejection::Syntax | Rejection::Vocabulary => (Verdict::Inconclusive, "this build cannot parse the input"),
            Rejection::Verifier => (Verdict::Diagnosed, "the verifier now reports an error"),
            Rejection::Pass => (Verdict::Diagnosed, "a pass now reports an error"),
        };
        if verdict == Verdict::Inconclusive
            && may_convert
            && matches!(rejection, Rejection::Syntax | Rejection::Vocabulary)
        {
            for (syntax, name) in [(Syntax::Generic, "generic form"), (Syntax::Bytecode, "bytecode")] {
                let Some(converted) = self.converted(subject, syntax)? else { continue };
                let judgement = self.on_subject(tool, &converted, false)?;
                // A verifier that rejects another version's form of the IR has not diagnosed the bug.
                if judgement.verdict != Verdict::Inconclusive && !judgement.reason.starts_with("the verifier") {
                    return Ok(Judgement {
                        reason: format!("{} (on the original build's {name})", judgement.reason),
                        ..judgement
                    });
                }
            }
        }
        // Without its assertion, a pass runs on with broken state, and may well end in some error.
        let unchecked = if rejection == Rejection::Pass { self.why_unchecked(subject)? } else { None };
        let (verdict, reason) = unchecked
            .map_or((verdict, reason.to_owned()), |why| (Verdict::Inconclusive, format!("{reason}, but {why}")));
        let complaint = run.complaint();
        Ok(Judgement {
            diagnostic: Some(complaint.clone()),
            ..self.judgement(tool, verdict, format!("{reason}: {complaint}"))
        })
    }

    /// The input as the original build prints it, if that is at hand and still fails on that.
    fn converted(&self, subject: &Subject, syntax: Syntax) -> Result<Option<Subject>> {
        let Some(original) =
            self.baseline.original.as_ref().filter(|original| original.command.flags == subject.command.flags)
        else {
            return Ok(None);
        };
        let printer = Printer::of(original, self.toolbox)?;
        let Some(input) = printer.print(
            &original.command.flags,
            &[],
            &original.input.bytes(),
            syntax,
            original.limits,
            &Cancel::default(),
        )?
        else {
            return Ok(None);
        };
        let still_fails = Subject { input: input.clone(), ..original.clone() }
            .provoke(self.baseline.clean_runs_needed())?
            .failure()
            .is_some();
        Ok(still_fails.then(|| Subject { input, ..subject.clone() }))
    }

    /// Why this build could not show the recorded failure even if it had the bug.
    fn why_unchecked(&self, subject: &Subject) -> Result<Option<&'static str>> {
        Ok(match self.baseline.failure.as_ref().map(|failure| failure.kind) {
            Some(kind) if kind.needs_assertions() && subject.compiler.build()?.has_assertions != Some(true) => {
                Some("the failure was an assertion, and this build has no assertions")
            }
            Some(Kind::Sanitizer) if !subject.compiler.has_sanitizer() => {
                Some("the failure was a sanitizer's report, and this build has no sanitizer")
            }
            _ => None,
        })
    }
}
