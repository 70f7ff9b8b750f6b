//! Runs a reproducer on a build as often as it takes, and gathers what a verdict rests on.

use std::time::Duration;

use anyhow::{Context as _, Result};

use super::baseline::Baseline;
use super::decision::{Findings, decide};
use super::evidence::{Able, Evidence, Faithful, Missing, Reached, unless};
use super::judgement::{Guess, Judgement, Verdict, words_of};
use super::reach::{self, Rejected};
use super::rejection::Rejection;
use super::{controls, ports};
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::oracle::sampling::Stakes;
use crate::oracle::{Audit, Observation, TestCase, TestCaseSource, heaps};
use crate::support::cancel::Cancel;
use crate::support::count;
use crate::trace::{
    Failure, Fingerprint, Kind, Likeness, Match, Outcome, Signature, Stage, errors, without_particulars, wording,
};

pub struct Judge<'a> {
    source: TestCaseSource<'a>,
    baseline: &'a Baseline,
    /// At lower stakes than a verdict's, we only look for the failure, and for no evidence of a diagnosis.
    stakes: Stakes,
    /// Only an interrupt ends a judgement early.
    cancel: Cancel,
}

/// A case, with what the guarded heap has shown of it.
struct Trial<'a> {
    case: &'a TestCase,
    /// The known failure is a misuse of the heap, and nothing has watched this build for one.
    is_unwatched: bool,
}

/// Which spellings of a reproducer have been tried on the way to a case. Input and command may both need another.
#[derive(Clone, Copy, Default)]
struct Ported {
    input: bool,
    flags: usize,
}

impl<'a> Judge<'a> {
    pub fn new(source: TestCaseSource<'a>, baseline: &'a Baseline) -> Self {
        Self { source, baseline, stakes: Stakes::Verdict, cancel: Cancel::default() }
    }

    /// With several RUN lines or a pipe, the least reassuring verdict stands.
    pub fn judge(&self) -> Result<Judgement> {
        let worst = self.on_each_command()?.into_iter().max_by_key(|judgement| self.weight(judgement));
        Ok(worst.unwrap_or_else(|| self.conclude(Findings::NoAnswer("there is no command to run".to_owned()))))
    }

    /// Of equal verdicts, the one on the command that has failed says most.
    fn weight(&self, judgement: &Judgement) -> (Verdict, bool) {
        (judgement.verdict, judgement.case.as_ref().is_some_and(|case| self.baseline.is_of_command(case)))
    }

    /// For a finding, of which we ask only whether one of its commands still shows the failure.
    pub(super) fn glance(source: TestCaseSource<'a>, baseline: &'a Baseline) -> Result<Option<Judgement>> {
        let all = Self { stakes: Stakes::Reproduction, ..Self::new(source, baseline) }.on_each_command()?;
        Ok(all.into_iter().min_by_key(|judgement| (judgement.verdict != Verdict::Same, judgement.verdict)))
    }

    /// It ends at the first that is `same`.
    fn on_each_command(&self) -> Result<Vec<Judgement>> {
        if let Some(refusal) = self.source.refusal() {
            return Ok(vec![self.conclude(Findings::NoAnswer(refusal.to_owned()))]);
        }
        let mut all = Vec::new();
        for first in self.source.first_stages()? {
            let first = first?;
            let is_verbatim = first.origin.is_verbatim;
            let judgement = self.on_pipe(first)?;
            tracing::info!(verdict = %judgement.verdict, reason = judgement.reason, "judged a command");
            if judgement.verdict == Verdict::Same {
                return Ok(vec![judgement]);
            }
            if !is_verbatim {
                all.push(judgement);
            }
        }
        Ok(all)
    }

    fn context(&self) -> Context<'_> {
        self.source.toolbox.until(&self.cancel)
    }

    fn conclude(&self, findings: Findings) -> Judgement {
        let is_presumed = findings.is_presumed_same();
        let decision = decide(findings);
        let name = self.source.reproducer.name();
        Judgement { is_presumed, ..Judgement::new(&name, &self.source.tool_name(), decision.verdict, decision.reason) }
    }

    /// From this stage to the end of its pipe.
    fn on_pipe(&self, case: TestCase) -> Result<Judgement> {
        let mut own = self.on_case(&case, Ported::default())?;
        if case.traits().runs_compiler {
            own.version = Some(case.compiler(self.context())?.build(&case.command, &self.cancel)?.version.clone());
        }
        let Some(later_stage) = case.origin.later_stages.first().filter(|_| own.verdict != Verdict::Same) else {
            return Ok(own);
        };
        let is_past_failure = self.baseline.failing_stage().is_some_and(|stage| stage <= case.origin.stage);
        let later = match self.source.next_stage(own.case.as_ref().unwrap_or(&case), &self.cancel)? {
            Some(next) => match self.baseline.input_of_stage(&next) {
                // This build's earlier stages may happen to take the trigger away.
                Some(input) => {
                    let as_before = self.on_pipe(next.with_input(input))?;
                    std::cmp::max_by_key(self.on_pipe(next)?, as_before, |judgement| judgement.verdict)
                }
                None => self.on_pipe(next)?,
            },
            None => {
                let stops = format!("the pipe stops before `{}`, which may be what fails", later_stage.program);
                let findings = Findings::NoAnswer(format!("{}; {stops}", own.reason));
                Judgement {
                    diagnostic: own.diagnostic.clone(),
                    version: own.version.clone(),
                    ..self.conclude(findings)
                }
            }
        };
        // After the stage that failed, only another failure matters.
        if is_past_failure && later.verdict <= Verdict::Inconclusive {
            return Ok(own);
        }
        Ok(std::cmp::max_by_key(own, later, |judgement| self.weight(judgement)))
    }

    fn on_case(&self, case: &TestCase, ported: Ported) -> Result<Judgement> {
        let judgement = self.on_both_heaps(case, ported)?;
        Ok(Judgement { case: judgement.case.clone().or(Some(case.clone())), ..judgement })
    }

    /// A misuse of the heap that happens to do no harm on this build is not fixed.
    fn on_both_heaps(&self, case: &TestCase, ported: Ported) -> Result<Judgement> {
        let cx = self.context();
        let Some(known) = self.baseline.signature().filter(|known| known.failure.cause.is_some()) else {
            return self.on_own_heap(&Trial { case, is_unwatched: false }, ported);
        };
        let (run, _) = heaps::find_misuse(case, known, Rigor::NewProcess, cx)?;
        let Some(misuse) = run.failure().filter(|failure| failure.cause.is_some()) else {
            let by_sanitizer = Failure::new(Kind::Sanitizer, "AddressSanitizer: heap-use-after-free");
            let is_watched =
                (run.was_guarded && run.ended_by_itself()) || case.lacks_check(&by_sanitizer, None, cx)?.is_none();
            return self.on_own_heap(&Trial { case, is_unwatched: !is_watched }, ported);
        };
        let comparison = Some(known.compare(&Signature::of(misuse), cx.rules()));
        let findings = Findings::Fails { headline: misuse.title(cx.rules()), comparison, able: Ok(Able) };
        let guarded = Judgement { fingerprint: Some(Fingerprint::of(misuse, cx.rules())), ..self.conclude(findings) };
        if guarded.verdict == Verdict::Same {
            return Ok(guarded);
        }
        // A crash may still be the recorded one, so it has the last word.
        let own = self.on_own_heap(&Trial { case, is_unwatched: false }, ported)?;
        Ok(std::cmp::max_by_key(guarded, own, |judgement| judgement.verdict))
    }

    fn on_own_heap(&self, trial: &Trial, ported: Ported) -> Result<Judgement> {
        let toolbox = self.source.toolbox;
        let mut other_failures = Vec::new();
        let mut rejected = None;
        let mut runs = 0;
        while runs == 0 || runs < self.stakes.runs_to_rule_out(self.baseline.rate(toolbox)?) {
            let seen = trial.case.observe(Rigor::in_turn(runs), self.context())?;
            runs += 1;
            match &seen.outcome {
                Outcome::Failed(_) => {
                    let seen = self.with_frames(trial.case, seen)?;
                    if self
                        .compare_by_names(trial.case, &seen)?
                        .is_none_or(|found| found.likeness != Likeness::Different)
                    {
                        return self.of_failure(trial, &seen);
                    }
                    // Our handlers can move a crash on stray memory, so a plain run has to differ too.
                    let may_be_ours = seen.rigor != Rigor::Plain && seen.failure().is_some_and(Failure::is_crash);
                    other_failures.push(seen);
                    if !may_be_ours && other_failures.len() >= self.baseline.other_failures_allowed(toolbox)? {
                        break;
                    }
                }
                Outcome::Error if rejected.is_none() => {
                    let rejection = Rejection::of(trial.case, &seen, self.context())?;
                    rejected = Some((rejection, seen));
                    if !self.leaves_room_for_failure(rejection) {
                        break;
                    }
                }
                Outcome::Uncounted(failure) => {
                    return Ok(
                        self.conclude(Findings::NoAnswer(wording::why_uncounted(failure, &toolbox.settings.rules)))
                    );
                }
                Outcome::CannotTell(reason) => return Ok(self.conclude(Findings::NoAnswer(reason.clone()))),
                Outcome::Ok | Outcome::Error => {}
            }
        }
        match (other_failures.into_iter().next(), rejected) {
            (Some(seen), _) => self.of_failure(trial, &seen),
            (None, Some((rejection, seen))) => {
                if let Some(same) = self.behind_rejection(trial, rejection, &seen)? {
                    return Ok(same);
                }
                let own = self.of_rejection(trial, rejection, &seen)?;
                if own.verdict == Verdict::Inconclusive {
                    self.on_ports(trial.case, rejection, &seen, own, ported)
                } else {
                    Ok(own)
                }
            }
            (None, None) => self.of_success(trial, runs),
        }
    }

    /// An error about another statement may hide the failure. Returns `same` if that shows once such statements are gone.
    fn behind_rejection(&self, trial: &Trial, by: Rejection, seen: &Observation) -> Result<Option<Judgement>> {
        const MOST_RUNS: usize = 16;
        if by == Rejection::Command || self.baseline.failure().is_none() {
            return Ok(None);
        }
        let mut open = controls::without_rejected_statement(trial.case, seen);
        for _ in 0..MOST_RUNS {
            let Some(case) = open.pop() else { break };
            let seen = case.observe(Rigor::NewProcess, self.context())?;
            if self.compare_by_names(&case, &seen)?.is_some() {
                let found = self.of_failure(&Trial { case: &case, ..*trial }, &seen)?;
                let reason = format!("{} (without the statements that this build rejects)", found.reason);
                return Ok((found.verdict == Verdict::Same).then_some(Judgement { reason, ..found }));
            }
            // A deletion that leaves a use behind has made the error itself.
            if !seen.stderr().contains("undeclared SSA value") {
                open.extend(controls::without_rejected_statement(&case, &seen));
            }
        }
        Ok(None)
    }

    /// Whether a run that ends in this error got as far as the bug, which could then strike in another.
    fn leaves_room_for_failure(&self, rejection: Rejection) -> bool {
        match rejection {
            Rejection::Command => false,
            Rejection::Pass | Rejection::InvalidIr => true,
            _ => matches!(self.baseline.stage(), Some(Stage::Parse | Stage::Verify)),
        }
    }

    /// LLVM's own handler shows no frames for a hang, a wild jump or two workers.
    fn with_frames(&self, case: &TestCase, seen: Observation) -> Result<Observation> {
        if seen.rigor != Rigor::Plain || !seen.failure().is_some_and(Failure::is_weak) {
            return Ok(seen);
        }
        let probed = case.observe(Rigor::NewProcess, self.context())?;
        Ok(if probed.failure().is_some() { probed } else { seen })
    }

    /// `None` if there is nothing to compare.
    fn compare_by_names(&self, case: &TestCase, seen: &Observation) -> Result<Option<Match>> {
        let cx = self.context();
        let Some(failure) = seen.failure() else { return Ok(None) };
        let mut cases = seen.focus.iter().chain([case]);
        let by_oracle = cases.find_map(|case| case.oracle.compare(self.baseline.signature(), failure));
        let (None, Some(known)) = (&by_oracle, self.baseline.signature()) else { return Ok(by_oracle) };
        let found = known.compare(&Signature::of(failure), cx.rules());
        let different = |reason: &str| Match { likeness: Likeness::Different, reason: reason.to_owned() };
        Ok(Some(match found.likeness {
            Likeness::CannotTell if failure.kind.may_follow_skipped(known.failure.kind) => {
                different("it is past the assertion")
            }
            Likeness::CannotTell
                if known.failure.kind.may_follow_skipped(failure.kind)
                    && self.baseline.had_assertions(cx)? == Some(true) =>
            {
                different("the old build had assertions too, and failed none")
            }
            _ => found,
        }))
    }

    /// What one control shows of both the known failure and this one, if there is such a control.
    fn common_need(&self, case: &TestCase, failure: &Failure, cost: Duration) -> Result<Option<String>> {
        let Some(known) = self.baseline.failure() else { return Ok(None) };
        let are_of_one_sort =
            (known.is_crash() && failure.is_crash()) || (known.kind == failure.kind && !known.was_stopped());
        if !are_of_one_sort || !case.traits().has_one_command {
            return Ok(None);
        }
        let Some(old) = self.baseline.failing_on_old_build(case, self.context())? else { return Ok(None) };
        controls::common_need(&old, case, cost, self.context())
    }

    fn of_failure(&self, trial: &Trial, seen: &Observation) -> Result<Judgement> {
        let rules = self.context().rules();
        let failure = seen.failure().context("the run has not failed")?;
        let mut comparison = self.compare_by_names(trial.case, seen)?;
        let mut able = Ok(Able);
        if comparison.as_ref().is_some_and(|found| found.likeness == Likeness::Different) {
            if let Some(need) = self.common_need(trial.case, failure, seen.elapsed)? {
                let reason = format!("it looks different, but it is in the same pass, and on both builds it {need}");
                comparison = Some(Match { likeness: Likeness::Same, reason });
            } else if failure.kind.is_memory_fault() || trial.is_unwatched {
                able = self.ability(trial)?;
            }
        }
        let findings = Findings::Fails { headline: failure.headline(rules), comparison, able };
        Ok(Judgement { fingerprint: Some(Fingerprint::of(failure, rules)), ..self.conclude(findings) })
    }

    fn of_success(&self, trial: &Trial, runs: usize) -> Result<Judgement> {
        let evidence = self.evidence(trial, reach::of_success(trial.case, self.baseline, self.context())?)?;
        let words = format!("{} in {}", trial.case.traits().success, count(runs, "run"));
        Ok(self.conclude(Findings::Succeeds { words, evidence }))
    }

    fn of_rejection(&self, trial: &Trial, by: Rejection, seen: &Observation) -> Result<Judgement> {
        let complaint = seen.complaint();
        let was_crash = self.baseline.failure().is_some_and(|known| known.kind.is_of_process());
        let was_error = trial.case.traits().is_error && !was_crash;
        let is_recorded = |known: &Failure| {
            let gist = without_particulars(&known.message);
            !known.kind.is_of_process() && errors(seen.stderr()).any(|error| without_particulars(error.message) == gist)
        };
        let findings = if self.baseline.failure().is_some_and(is_recorded) {
            let comparison = Some(Match { likeness: Likeness::Same, reason: "that is the known error".to_owned() });
            Findings::Fails { headline: complaint.clone(), comparison, able: Ok(Able) }
        } else if was_error && matches!(by, Rejection::Verifier | Rejection::Pass | Rejection::InvalidIr) {
            Findings::OtherError(complaint.clone())
        } else if self.stakes == Stakes::Verdict {
            let rejected = Rejected { case: trial.case, seen, by, baseline: self.baseline, cx: self.context() };
            let evidence = self.evidence(trial, rejected.reach()?)?;
            Findings::Rejects { words: by.words(), complaint: complaint.clone(), evidence }
        } else {
            Findings::NoAnswer(format!("{}: {complaint}", by.words()))
        };
        Ok(Judgement { diagnostic: Some(complaint), ..self.conclude(findings) })
    }

    fn evidence(&self, trial: &Trial, reached: Result<Reached, Missing>) -> Result<Evidence> {
        let mut departures = trial.case.origin.left_out.clone();
        if let Audit::Objection(why) = trial.case.oracle.audit_success(trial.case, self.context())? {
            departures.push(why);
        }
        let faithful = unless((!departures.is_empty()).then(|| departures.join("; and ")), Faithful);
        Ok(Evidence { known: self.baseline.evidence(), faithful, able: self.ability(trial)?, reached })
    }

    fn ability(&self, trial: &Trial) -> Result<Result<Able, Missing>> {
        let cx = self.context();
        let is_other_stage = self.baseline.failing_stage().is_some_and(|stage| stage != trial.case.origin.stage);
        let Some(known) = self.baseline.failure().filter(|_| !is_other_stage) else { return Ok(Ok(Able)) };
        if trial.is_unwatched {
            let why = "the failure was a misuse of the heap, and the guarded heap could not watch the whole run";
            return Ok(Err(Missing(why.to_owned())));
        }
        Ok(unless(trial.case.lacks_check(known, self.baseline.had_assertions(cx)?, cx)?, Able))
    }

    /// The judgement of another spelling of the case, if one has an answer. Otherwise it is `own`.
    fn on_ports(
        &self,
        case: &TestCase,
        by: Rejection,
        seen: &Observation,
        mut own: Judgement,
        ported: Ported,
    ) -> Result<Judgement> {
        let cx = self.context();
        let next = match by {
            Rejection::Command if ported.flags <= case.command.flags.len() => {
                Ported { flags: ported.flags + 1, ..ported }
            }
            Rejection::Parser if !ported.input => Ported { input: true, ..ported },
            _ => return Ok(own),
        };
        for port in ports::of(case, seen, by, self.baseline, cx)? {
            let mut other = self.on_case(&port.case, next)?;
            other.reason = format!("{} ({})", other.reason, port.words);
            let last = other.case.as_ref().unwrap_or(&port.case);
            let flags = &last.command.flags;
            // With no known failure, a crash under another flag may be any crash.
            if other.verdict == Verdict::Same && self.baseline.failure().is_some() {
                if by == Rejection::Command {
                    self.baseline.note_proof(flags);
                }
                return Ok(other);
            }
            if other.verdict == Verdict::Inconclusive {
                continue;
            }
            let is_proven_elsewhere = by == Rejection::Command && self.baseline.has_proof(flags);
            if is_proven_elsewhere || self.baseline.failing_on_old_build(last, cx)?.is_some() {
                return Ok(other);
            }
            own.reason +=
                &format!("; {} it would be `{}`, but no build has failed that way", port.words, other.verdict);
            if by == Rejection::Command {
                own.guess =
                    Some(Guess { flags: words_of(flags), verdict: other.verdict, reason: other.reason.clone() });
            }
        }
        Ok(own)
    }
}
