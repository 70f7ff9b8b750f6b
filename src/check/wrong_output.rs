//! Wrong output, as a check. Almost any program that does something undefined prints differently under two pipelines,
//! so a candidate counts only if the guards find nothing of the sort.
//!
//! The flags of a case are those of the suspect's first stage, which is why the search can drop, expand and advance
//! its passes as it does for a crash.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use reducer_passes::{Case, Flag, Pass};

use super::comparison::as_run;
use super::evidence::Evidence;
use super::others::Others;
use super::sampling::{self, FLAKY_RUNS, STEADY_RUNS, Stakes};
use super::seam::{Answer, Check, Effort, Hints, Presumption, Surprise};
use super::subject::Subject;
use super::target::SHORTEST_CUTOFF;
use crate::compiler::Toolbox;
use crate::exec::{ExecMode, Job, Limits};
use crate::miscompile::{Difference, Guard, Manner, Miscompile, Obstacle, Programs, Trial, unless_obstructed};
use crate::model::{Command, Pipelines, Program, Rate, pass_names};
use crate::support::cancel::{Cancel, unless_stopped};
use crate::support::{Notify, clock, encoding, lock};
use crate::trace::{Closeness, Outcome, Rules, Signature};

#[derive(Clone)]
pub struct WrongOutputCheck {
    subject: Subject,
    pipelines: Pipelines,
    programs: Arc<Programs>,
    /// On the input.
    difference: Difference,
    rate: Rate,
    /// Those that the input has passed. Each candidate has to.
    guards: Vec<Guard>,
    mode: ExecMode,
    cutoff: Duration,
    /// Valgrind has found what the cheap guards missed, so each win needs it.
    is_strict: bool,
    shrinks_lowering: bool,
    others: Arc<Others>,
    rules: Rules,
    pool: Arc<rayon::ThreadPool>,
    notify: Notify,
}

impl WrongOutputCheck {
    /// `None` if the two agree on the input. It is an error if they cannot be compared.
    pub fn new(
        subject: &Subject,
        (pipelines, programs): (&Pipelines, &Arc<Programs>),
        input: &Case,
        toolbox: &Toolbox,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        let plain = Trial { programs, mode: ExecMode::Plain, limits: subject.limits, repeats: true, cancel };
        let forked = Trial { mode: ExecMode::Forked, repeats: false, ..plain };
        let (bytes, mut rate, started) = (encoding::to_bytes(input.text()), Rate::default(), clock::now());
        let plainly = || -> Result<_> {
            while rate.runs < Stakes::Reproduction.runs_to_rule_out(Rate::default()) {
                rate.runs += 1;
                if let Some(difference) = plain.compare(pipelines, &bytes)? {
                    rate.failures += 1;
                    return Ok(Some((difference, clock::now() - started)));
                }
            }
            Ok(None)
        };
        let (plainly, in_forks) = toolbox.pool.join(plainly, || unless_obstructed(forked.compare(pipelines, &bytes)));
        let Some((difference, duration)) = plainly? else { return Ok(None) };
        let is_alike = |found: Difference| found.expected == difference.expected && found.manner == difference.manner;
        let trial = if in_forks?.ok().flatten().is_some_and(is_alike) { forked } else { plain };
        let guards = trial.guard(&pipelines.reference, input, &difference.expected, &Guard::CHEAP)?;
        // The suspect's hang has taken the whole timeout, which says nothing of what a healthy stage needs.
        let healthy =
            if difference.manner == Manner::RunsAway { duration.saturating_sub(subject.limits.time) } else { duration };
        Ok(Some(Self {
            subject: subject.clone(),
            pipelines: pipelines.clone(),
            programs: programs.clone(),
            difference,
            rate,
            guards,
            mode: trial.mode,
            cutoff: healthy * 3 + SHORTEST_CUTOFF * 4,
            is_strict: false,
            shrinks_lowering: false,
            others: Arc::default(),
            rules: toolbox.settings.rules.clone(),
            pool: toolbox.pool.clone(),
            notify: toolbox.notify.clone(),
        }))
    }

    /// That Valgrind finds nothing in the input. That can take as long as half a search, which does not wait for it.
    pub fn presumption(&self, input: &Case) -> Presumption {
        let (check, input) = (self.clone(), input.clone());
        Box::new(move |cancel| {
            // If time runs out first, there is still a result. Its summary says that it has not had Valgrind.
            let bytes = encoding::to_bytes(input.text());
            unless_stopped(check.trial(cancel).guard_with_valgrind(&check.pipelines.reference, &bytes))?;
            Ok(true)
        })
    }

    /// The same on the one pass that goes wrong, with the input as it is before that. `is_chosen` takes a pass's name.
    pub fn narrowed(
        mut self,
        input: &Case,
        is_chosen: &dyn Fn(&str) -> bool,
        cancel: &Cancel,
    ) -> Result<(Self, Evidence)> {
        self.shrinks_lowering = is_chosen("drop-passes");
        let (trial, known) = (self.trial(cancel), &self.difference);
        let (mut pipelines, mut case) = (self.pipelines.clone(), input.clone());
        if is_chosen("advance-ir") {
            (pipelines, case) = trial.advance(known, &pipelines, &case)?;
        }
        if is_chosen("drop-passes") {
            pipelines = trial.isolate(known, &pipelines, &case)?;
        }
        let narrowed = Self { pipelines, ..self.clone() };
        let case = narrowed.with_own_flags(&case);
        match unless_obstructed(narrowed.sound_difference(&narrowed.pipelines, &case, cancel))? {
            Ok(Some(difference)) => {
                let evidence =
                    narrowed.claim(&case, narrowed.pipelines.clone(), difference, false, self.rate, cancel)?;
                Ok((narrowed, evidence))
            }
            _ => Ok((self.clone(), self.evidence_of_input(input, cancel)?)),
        }
    }

    /// The same with only the variables that the wrong output needs, and with its evidence. `None` if it needs them all.
    pub fn with_fewest_variables(
        &self,
        input: &Case,
        toolbox: &Toolbox,
        cancel: &Cancel,
    ) -> Result<Option<(Self, Evidence)>> {
        let mut best = self.clone();
        let programs: HashSet<&Program> = self.pipelines.stages().map(|stage| &stage.program).collect();
        for program in programs {
            let before = best.clone();
            program.with_fewest_variables(|fewer| {
                let replace = |stage: &Command, _| {
                    Ok(if stage.program == *program { stage.with_program(fewer.clone()) } else { stage.clone() })
                };
                let pipelines = before.pipelines.try_map(replace)?;
                let check = Self { programs: Programs::new(&pipelines, toolbox)?.into(), pipelines, ..before.clone() };
                let holds = check.test(input, cancel)? == Answer::Same;
                if holds {
                    best = check;
                }
                Ok(holds)
            })?;
        }
        if best.pipelines == self.pipelines {
            return Ok(None);
        }
        let evidence = best.evidence_of_input(input, cancel)?;
        Ok(Some((best, evidence)))
    }

    pub fn evidence_of_input(&self, input: &Case, cancel: &Cancel) -> Result<Evidence> {
        self.claim(
            &self.with_own_flags(input),
            self.pipelines.clone(),
            self.difference.clone(),
            false,
            self.rate,
            cancel,
        )
    }

    fn with_own_flags(&self, case: &Case) -> Case {
        case.with_flags(self.pipelines.suspect.head().map(|head| head.flags.clone()).unwrap_or_default())
    }

    fn pipelines_for(&self, flags: &[Flag]) -> Pipelines {
        let mut pipelines = self.pipelines.clone();
        if let Some(head) = self.pipelines.suspect.head() {
            pipelines.suspect.compilers[0] = head.with_flags(flags);
        }
        pipelines
    }

    fn trial<'a>(&'a self, cancel: &'a Cancel) -> Trial<'a> {
        let limits = Limits { cutoff: Some(self.cutoff), ..self.subject.limits };
        Trial { programs: &self.programs, mode: self.mode, limits, repeats: false, cancel }
    }

    /// `None` unless it is of the input's manner, and passes the input's guards.
    fn sound_difference(&self, pipelines: &Pipelines, case: &Case, cancel: &Cancel) -> Result<Option<Difference>> {
        let (trial, bytes) = (self.trial(cancel), encoding::to_bytes(case.text()));
        let Some(difference) = trial.compare(pipelines, &bytes)?.filter(|found| found.manner == self.difference.manner)
        else {
            return Ok(None);
        };
        let ran = trial.guard(&pipelines.reference, case, &difference.expected, &self.guards)?;
        if self.is_strict {
            trial.guard_with_valgrind(&pipelines.reference, &bytes)?;
        }
        Ok(self.guards.iter().all(|guard| ran.contains(guard)).then_some(difference))
    }

    fn claim(
        &self,
        case: &Case,
        pipelines: Pipelines,
        difference: Difference,
        had_valgrind: bool,
        rate: Rate,
        cancel: &Cancel,
    ) -> Result<Evidence> {
        let signature = Signature::of(&difference.failure());
        let record = self.subject.record(&signature, rate, &self.rules, cancel)?;
        let head =
            pipelines.suspect.head().filter(|head| pass_names(&head.flags) == pass_names(&pipelines.extra_passes()));
        let compile = |head| self.trial(cancel).compile(std::slice::from_ref(head), &encoding::to_bytes(case.text()));
        let after = unless_obstructed(head.map(compile).transpose())?.ok().flatten();
        let pipelines = pipelines.try_map(|stage, _| Ok(stage.anchored()))?;
        let command = pipelines.suspect.compilers.first().unwrap_or(&pipelines.suspect.runner).clone();
        let miscompile = Miscompile {
            pipelines,
            difference,
            guards: self.guards.iter().copied().chain(had_valgrind.then_some(Guard::Valgrind)).collect(),
            ir_after: after.map(|bytes| spelled_like(case, &encoding::to_text(&bytes))),
        };
        let miscompile = Some(Arc::new(miscompile));
        Ok(Evidence {
            case: case.clone(),
            command,
            signature,
            rate,
            input_rate: self.rate,
            build: record.build.clone(),
            header: Some(record),
            miscompile,
        })
    }

    /// How often the very file goes wrong in new processes. A run in which the reference differs too spoils all.
    fn measure(&self, claim: &Evidence, count: usize, limits: Limits, cancel: &Cancel) -> Result<Rate> {
        let (file, Some(Miscompile { pipelines, difference, .. })) = (claim.file(), claim.miscompile.as_deref()) else {
            return Ok(Rate::default());
        };
        let trial = Trial { mode: ExecMode::Plain, limits, repeats: true, ..self.trial(cancel) };
        let runs = sampling::survey(&self.pool, count, |_| {
            let started = clock::now();
            let outcome = match trial.compare(pipelines, &encoding::to_bytes(&file))? {
                Some(found) if found.expected != difference.expected => {
                    bail!(Obstacle::BadReference("the reference is unsteady".to_owned()))
                }
                Some(found) if found.manner == difference.manner => Outcome::Failed(Box::new(found.failure())),
                _ => Outcome::Ok,
            };
            Ok(as_run(outcome, clock::now() - started))
        })?;
        Ok(Rate { failures: runs.iter().filter(|run| run.failure().is_some()).count(), runs: runs.len() })
    }

    fn confirm_unless_obstructed(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        let (trial, mut pipelines) = (self.trial(cancel), self.pipelines_for(case.flags()));
        let Some(mut difference) = self.sound_difference(&pipelines, case, cancel)? else { return Ok(None) };
        if effort == Effort::Thorough && self.shrinks_lowering {
            pipelines = trial.shrink_lowering(&difference, &pipelines, case)?;
            difference = trial.compare(&pipelines, &encoding::to_bytes(case.text()))?.unwrap_or(difference);
        }
        let claim =
            |had_valgrind, rate| self.claim(case, pipelines.clone(), difference.clone(), had_valgrind, rate, cancel);
        let measure = || {
            let claim = claim(false, self.rate)?;
            if effort == Effort::Quick {
                return self.measure(&claim, 1, trial.limits, cancel);
            }
            let rate = self.measure(&claim, STEADY_RUNS, self.subject.limits, cancel)?;
            if rate.is_steady() { Ok(rate) } else { self.measure(&claim, FLAKY_RUNS, self.subject.limits, cancel) }
        };
        // A last try to save something before we stop has no time for it. The summary then says so.
        let has_time = effort == Effort::Thorough || !cancel.has_deadline();
        let strong =
            || Ok(has_time && trial.guard_with_valgrind(&pipelines.reference, &encoding::to_bytes(case.text()))?);
        let (had_valgrind, rate): (Result<bool>, _) = match effort {
            // The search has the other threads.
            Effort::Quick => (strong(), measure()),
            Effort::Thorough => self.pool.join(strong, measure),
        };
        let (had_valgrind, rate) = (had_valgrind?, rate?);
        sampling::is_about_as_often(rate, self.rate).then(|| claim(had_valgrind, rate)).transpose()
    }
}

/// Without the module that the compiler prints round all IR, if the case has done without it.
fn spelled_like(case: &Case, printed: &str) -> String {
    let printed = case.with_text(&format!("{}\n", printed.trim_end()));
    let unwrap =
        |case: &Case| Pass::named("top-module")?.propose(case, 0).filter(|edits| !edits.is_empty())?.apply(&[0]);
    let unwrapped = unwrap(&printed).filter(|_| unwrap(case).is_none());
    unwrapped.unwrap_or(printed).text().to_owned()
}

impl Check for WrongOutputCheck {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        Ok(match unless_obstructed(self.sound_difference(&self.pipelines_for(case.flags()), case, cancel))? {
            Ok(Some(_)) => Answer::Same,
            Ok(None) | Err(Obstacle::BadReference(_)) => Answer::Other,
            Err(Obstacle::Rejection(_)) => Answer::Invalid,
            Err(Obstacle::Crash(crash)) => {
                if crash.command.program == self.subject.command.program {
                    let case = Case::new(&encoding::to_text(&crash.input), crash.command.flags);
                    self.others.note(&case, &crash.failure, &Signature::of(&self.difference.failure()), &self.rules);
                }
                Answer::Other
            }
        })
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        Ok(unless_obstructed(self.confirm_unless_obstructed(case, effort, cancel))?.ok().flatten())
    }

    fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        let Surprise::NotConfirmed(case) = why else { return Ok(None) };
        let strong =
            self.trial(cancel).guard_with_valgrind(&self.pipelines.reference, &encoding::to_bytes(case.text()));
        let (check, how) = if !self.is_strict && unless_obstructed(strong)?.is_err() {
            (
                Self { is_strict: true, ..self.clone() },
                "Valgrind objects to the result; going back, with Valgrind for each step",
            )
        } else if self.mode != ExecMode::Plain {
            (
                Self { mode: ExecMode::Plain, ..self.clone() },
                "the result does not hold up; going back, with plain runs only",
            )
        } else {
            return Ok(None);
        };
        (self.notify)(how);
        Ok(Some(Box::new(check)))
    }

    fn observe(&self, case: &Case, cancel: &Cancel) -> Result<Option<Case>> {
        let (trial, pipelines) = (self.trial(cancel), self.pipelines_for(case.flags()));
        let difference = unless_obstructed(trial.compare(&pipelines, &encoding::to_bytes(case.text())))?.ok().flatten();
        difference.map_or(Ok(None), |difference| trial.observe(&pipelines.reference, case, &difference))
    }

    fn hints(&self) -> Hints {
        let checkpoint_time = *lock(&self.programs.valgrind_time);
        Hints {
            has_slow_tests: true,
            may_fail_in_pass: true,
            checkpoint_time,
            cutoff: Some(self.cutoff),
            ..Hints::default()
        }
    }

    /// The crashes of the suspect's compiler, each under the one stage that crashes.
    fn other_failures(&self, cancel: &Cancel) -> Result<Vec<Evidence>> {
        let (subject, mut confirmed) = (&self.subject, Vec::new());
        for (case, failure) in self.others.list(&Signature::of(&self.difference.failure()), &self.rules) {
            let (command, signature) = (subject.command.with_flags(case.flags()).anchored(), Signature::of(&failure));
            let rate = Rate::ONCE;
            let record = subject.record(&signature, rate, &self.rules, cancel)?;
            let claim = Evidence {
                case,
                command,
                signature,
                rate,
                input_rate: rate,
                build: record.build.clone(),
                header: Some(record),
                miscompile: None,
            };
            let (arguments, file) = (claim.command.arguments(), claim.file());
            let run = subject.compiler.runner.run(
                &Job::new(
                    &arguments,
                    &claim.command.input_name.name,
                    &encoding::to_bytes(&file),
                    subject.limits,
                    cancel,
                ),
                ExecMode::Plain,
            )?;
            if run.failure().is_some_and(|seen| claim.signature.matches(seen, Closeness::PlainRun, &self.rules)) {
                confirmed.push(claim);
            }
        }
        Ok(confirmed)
    }
}
