//! Wrong output: one program prints one thing under the reference, and another under the suspect.
//!
//! Almost any program that does something undefined prints differently under two pipelines, so a case counts only if
//! the guards find nothing of the sort. The command of a case is the suspect's first stage, which is why the search
//! can drop, expand and advance its passes as it does for a crash.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use reducer_passes::{Case, Pass};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::crash::Crash;
use crate::compiler::{Context, Printer, Toolbox};
use crate::exec::Rigor;
use crate::miscompile::{Difference, Guard, Manner, Obstacle, Programs, Trial, unless_obstructed};
use crate::model::{Command, Details, INPUT, Input, Pipelines, Section, Style, body_lines, pass_names};
use crate::oracle::case::{Audit, Observation, Oracle, TestCase, Traits};
use crate::support::{clock, code, diff_lines, encoding, lock};
use crate::trace::{Failure, Kind, Likeness, Match, Outcome, Signature};

#[derive(Clone)]
pub struct WrongOutput {
    pipelines: Pipelines,
    programs: Arc<Programs>,
    /// Once the outputs have been seen to differ.
    found: Option<Found>,
}

/// Other cases have to differ in the same manner, and pass the same guards.
#[derive(Clone)]
struct Found {
    difference: Difference,
    guards: Vec<Guard>,
}

impl WrongOutput {
    pub fn new(pipelines: Pipelines, toolbox: &Toolbox) -> Result<Self> {
        Ok(Self { programs: Programs::new(&pipelines, toolbox)?.into(), pipelines, found: None })
    }

    fn pipelines_for(&self, case: &TestCase) -> Pipelines {
        let mut pipelines = self.pipelines.clone();
        if let Some(head) = self.pipelines.suspect.head() {
            pipelines.suspect.compilers[0] = head.with_flags(&case.command.flags);
        }
        pipelines
    }

    /// The case under other pipelines.
    fn under(&self, pipelines: Pipelines, case: &TestCase) -> TestCase {
        let first = pipelines.suspect.compilers.first().unwrap_or(&pipelines.suspect.runner);
        let mut command = first.clone();
        command.input_name = case.command.input_name.clone();
        case.with_command(command).under(Arc::new(Self { pipelines, ..self.clone() }))
    }

    /// Forks remember what each stage made of each input. Plain runs are made anew each time.
    fn trial<'a>(&'a self, case: &TestCase, rigor: Rigor, cx: Context<'a>) -> Trial<'a> {
        let rigor = if rigor.is_fork() { Rigor::Fork } else { Rigor::Plain };
        Trial { programs: &self.programs, rigor, limits: case.limits, repeats: rigor == Rigor::Plain, cx }
    }

    /// Returns the guards that the program has passed.
    fn guard(&self, case: &TestCase, expected: &str, rigor: Rigor, cx: Context) -> Result<Vec<Guard>> {
        let wanted = self.found.as_ref().map_or(&Guard::CHEAP[..], |found| &found.guards);
        let guard =
            |rigor| self.trial(case, rigor, cx).guard(&self.pipelines.reference, &case.candidate(), expected, wanted);
        // A fork is believed if it finds the output that a plain run has printed.
        match unless_obstructed(guard(Rigor::Fork))? {
            Ok(passed) => Ok(passed),
            Err(_) if !rigor.is_fork() => guard(Rigor::Plain),
            Err(obstacle) => bail!(obstacle),
        }
    }

    /// Leaves in `seen` the time that a healthy comparison takes.
    fn compare_outputs(&self, case: &TestCase, seen: &mut Observation, cx: Context) -> Result<Option<Found>> {
        let started = clock::now();
        let compared = self.trial(case, seen.rigor, cx).compare(&self.pipelines_for(case), &case.input.bytes());
        seen.elapsed = clock::now() - started;
        let Some(difference) = compared? else { return Ok(None) };
        if difference.manner == Manner::RunsAway {
            seen.elapsed = seen.elapsed.saturating_sub(case.limits.time);
        }
        if self.found.as_ref().is_some_and(|known| known.difference.manner != difference.manner) {
            return Ok(None);
        }
        let passed = self.guard(case, &difference.expected, seen.rigor, cx)?;
        let guards = self.found.as_ref().map_or(&passed, |known| &known.guards).clone();
        Ok(guards.iter().all(|guard| passed.contains(guard)).then_some(Found { difference, guards }))
    }

    /// The IR after the suspect's first stage, if that has only passes which the reference lacks.
    fn ir_after(&self, case: &TestCase, cx: Context) -> Result<Option<String>> {
        let pipelines = self.pipelines_for(case);
        let extra = pass_names(&pipelines.extra_passes());
        let Some(head) = pipelines.suspect.head().filter(|head| pass_names(&head.flags) == extra) else {
            return Ok(None);
        };
        let compiled = self.trial(case, Rigor::Fork, cx).compile(std::slice::from_ref(head), &case.input.bytes());
        Ok(unless_obstructed(compiled)?.ok().map(|bytes| spelled_like(&case.candidate(), &encoding::to_text(&bytes))))
    }
}

impl Oracle for WrongOutput {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        let rigor = self.trial(case, rigor, cx).rigor;
        let mut seen = Observation { outcome: Outcome::Ok, rigor, elapsed: Duration::ZERO, run: None, focus: None };
        match unless_obstructed(self.compare_outputs(case, &mut seen, cx))? {
            Ok(None) => Ok(seen),
            Ok(Some(found)) => {
                let mut failure = found.difference.failure();
                failure.notes.push(format!("guards: {}", Guard::summary(&found.guards, &Guard::CHEAP)));
                if let [only] = &pass_names(&self.pipelines_for(case).extra_passes())[..] {
                    failure.pass = Some(only.clone());
                }
                Ok(seen.failing(failure, case, Self { found: Some(found), ..self.clone() }))
            }
            Err(Obstacle::Crash(crash)) => {
                let mut failure = crash.failure;
                failure.notes.push(format!(
                    "this is no wrong output, but a failure of `{}`; to reduce that, give the pipe up to there after `--`",
                    crash.command.line("")
                ));
                let command = Command::new(crash.command.program, crash.command.flags);
                let stage = case.with_command(command).with_input(Input::from_bytes(&crash.input));
                Ok(seen.failing(failure, &stage, Crash))
            }
            // The candidate is valid, but no longer the program that it was.
            Err(Obstacle::BadReference(_)) if self.found.is_some() => Ok(seen),
            Err(obstacle) => Ok(Observation { outcome: Outcome::CannotTell(obstacle.to_string()), ..seen }),
        }
    }

    fn traits(&self) -> Traits {
        Traits {
            has_one_command: false,
            has_slow_tests: true,
            has_audit: true,
            success: "both pipelines run to the end and agree",
            ..Traits::DEFAULT
        }
    }

    fn compare(&self, _: Option<&Signature>, seen: &Failure) -> Option<Match> {
        Some(if seen.kind == Kind::WrongOutput {
            Match { likeness: Likeness::Same, reason: String::new() }
        } else {
            Match { likeness: Likeness::Different, reason: "a compiler now fails".to_owned() }
        })
    }

    fn shell_lines(&self, case: &TestCase, input: &str) -> Vec<(&'static str, String)> {
        let Pipelines { reference, suspect } = self.pipelines_for(case);
        vec![("reference", reference.line(input)), ("suspect", suspect.line(input))]
    }

    fn run_lines(&self, case: &TestCase) -> Vec<String> {
        let prints_addresses = match &self.found {
            Some(found) => found.difference.prints_addresses(),
            None => case.input.text().is_some_and(|ir| ir.contains("printMemref")),
        };
        self.pipelines_for(case).run_lines(prints_addresses).into()
    }

    fn details(&self, case: &TestCase, cx: Context) -> Result<Details> {
        let Some(found) = &self.found else { return Ok(Details::default()) };
        let pipelines = self.pipelines_for(case);
        let passes = pass_names(&pipelines.extra_passes());
        let [expected, actual] = found.difference.excerpts();
        let mut guards = found.guards.clone();
        if lock(&self.programs.watched).contains(&xxh3_64(&case.input.bytes())) {
            guards.push(Guard::Valgrind);
        }
        let summary = Guard::summary(&guards, &[&Guard::CHEAP[..], &[Guard::Valgrind]].concat());
        let ir_after = self.ir_after(case, cx)?;

        let mut sections = Vec::new();
        if let Some(after) = &ir_after {
            let culprit = Vec::from_iter(passes.iter().map(|name| format!("--{name}"))).join(" ");
            let before = String::from_iter(body_lines(case.candidate().text()));
            let diff = diff_lines(&before, after, usize::MAX / 4);
            let heading = format!("The IR before and after {}", code(&culprit));
            sections.push(Section::new("change", heading, Style::Diff, diff));
        }
        sections.extend([
            Section::new("expected", "The reference prints what is expected", Style::Output, &expected),
            Section::new("actual", "The suspect's actual output", Style::Output, &actual),
            Section::new("guards", "These guards found no undefined behaviour in the program", Style::Phrase, summary),
        ]);
        let object = json!({
            "reference": pipelines.reference.line(INPUT),
            "suspect": pipelines.suspect.line(INPUT),
            "passes": passes,
            "expected": expected,
            "actual": actual,
            "ir_after": ir_after,
            "guards": guards,
        });
        Ok(Details { sections, json: FromIterator::from_iter([("wrong_output".to_owned(), object)]) })
    }

    fn printer(&self, case: &TestCase, cx: Context) -> Result<Option<Printer>> {
        if self.pipelines.suspect.head().is_some() || cx.toolbox.settings.printer.is_some() {
            return Printer::for_command(&case.command, case.limits, cx.toolbox, cx.cancel).map(Some);
        }
        let printer = |tool| Printer::other(tool, Vec::new(), case.limits, cx.toolbox);
        self.programs.opt_tool.clone().map(printer).transpose()
    }

    fn other_commands(&self) -> Vec<&Command> {
        self.pipelines.stages().collect()
    }

    fn with_commands(&self, change: &dyn Fn(&Command) -> Command) -> Option<Arc<dyn Oracle>> {
        let pipelines = self.pipelines.try_map(|stage, _| Ok(change(stage))).ok()?;
        Some(Arc::new(Self { pipelines, ..self.clone() }))
    }

    fn entry_point(&self) -> Option<&str> {
        Some(self.pipelines.reference.entry())
    }

    /// The case with only the pass that goes wrong, and with the input as it is before that.
    fn narrow(&self, case: &TestCase, is_chosen: &dyn Fn(&str) -> bool, cx: Context) -> Result<Option<TestCase>> {
        let Some(found) = &self.found else { return Ok(None) };
        let trial = self.trial(case, Rigor::Fork, cx);
        let mut pipelines = self.pipelines_for(case);
        let mut candidate = case.candidate();
        if is_chosen("advance-ir") {
            (pipelines, candidate) = trial.advance(&found.difference, &pipelines, &candidate)?;
        }
        if is_chosen("drop-passes") {
            pipelines = trial.isolate(&found.difference, &pipelines, &candidate)?;
        }
        Ok(Some(self.under(pipelines, &case.with_input(Input::Text(candidate)))))
    }

    fn polish(&self, case: &TestCase, cx: Context) -> Result<Option<TestCase>> {
        let trial = self.trial(case, Rigor::Fork, cx);
        let pipelines = self.pipelines_for(case);
        let Ok(Some(difference)) = unless_obstructed(trial.compare(&pipelines, &case.input.bytes()))? else {
            return Ok(None);
        };
        let pipelines = trial.shrink_lowering(&difference, &pipelines, &case.candidate())?;
        Ok(Some(self.under(pipelines, case)))
    }

    fn observe_values(&self, case: &TestCase, cx: Context) -> Result<Option<Case>> {
        let trial = self.trial(case, Rigor::Fork, cx);
        let pipelines = self.pipelines_for(case);
        match unless_obstructed(trial.compare(&pipelines, &case.input.bytes()))? {
            Ok(Some(difference)) => trial.observe(&pipelines.reference, &case.candidate(), &difference),
            Ok(None) | Err(_) => Ok(None),
        }
    }

    /// Runs the cheap guards, which a case whose outputs agree has not had, and then Valgrind.
    fn audit(&self, case: &TestCase, cx: Context) -> Result<Audit> {
        let input = case.input.bytes();
        let watch = || {
            let trial = self.trial(case, Rigor::Fork, cx);
            self.guard(case, &trial.output(&self.pipelines.reference, &input)?, Rigor::Plain, cx)?;
            trial.guard_with_valgrind(&self.pipelines.reference, &input)
        };
        match unless_obstructed(watch())? {
            Ok(true) => _ = lock(&self.programs.watched).insert(xxh3_64(&input)),
            Ok(false) => {}
            Err(obstacle) => return Ok(Audit::Objection(obstacle.to_string())),
        }
        Ok(Audit::NoObjection)
    }
}

/// Without the module that the compiler prints round all IR, if the case has done without it.
fn spelled_like(case: &Case, printed: &str) -> String {
    let printed = case.with_text(&format!("{}\n", printed.trim_end()));
    let unwrap =
        |case: &Case| Pass::named("top-module")?.propose(case, 0).filter(|edits| !edits.is_empty())?.apply(&[0]);
    match unwrap(&printed) {
        Some(unwrapped) if unwrap(case).is_none() => unwrapped.text().to_owned(),
        _ => printed.text().to_owned(),
    }
}
