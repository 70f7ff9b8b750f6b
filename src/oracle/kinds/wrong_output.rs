//! Wrong output: one program prints one thing under the reference, and another under the suspect.
//!
//! Almost any program that does something undefined prints differently under two pipelines, so a case counts only if
//! the guards find nothing of the sort. The command of a case is the suspect's first stage, which is why the search
//! can drop, expand and advance its passes as it does for a crash.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use reducer_passes::{Case, Pass, Unchecked};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::crash::Crash;
use crate::compiler::{Context, Printer, Toolbox};
use crate::exec::Rigor;
use crate::miscompile::{Difference, Guard, Manner, Obstacle, Programs, Trial, unless_obstructed, without_leeway};
use crate::model::{Command, Details, INPUT, Input, Pipelines, Record, Section, Style, body_lines, pass_names};
use crate::oracle::case::{Audit, Observation, Oracle, TestCase, Traits};
use crate::support::{clock, code, diff_lines, encoding, lock, shorten};
use crate::trace::{Failure, Kind, Likeness, Match, Outcome, Signature};

#[derive(Clone)]
pub struct WrongOutput {
    pipelines: Pipelines,
    programs: Arc<Programs>,
    /// What a header says of the failure. Both are empty if there is none, or an earlier release wrote it.
    recorded_manner: String,
    recorded_prints: String,
    /// Once the outputs have been seen to differ.
    found: Option<Found>,
}

/// Other cases have to differ in the same manner, and pass the same guards.
#[derive(Clone)]
struct Found {
    difference: Difference,
    guards: Vec<Guard>,
    /// Other cases may have only these. `None` after the compiler's own passes have changed the program.
    unchecked: Option<Vec<Unchecked>>,
    /// The suspect prints something else in each run, as when it reads stray memory. Only a verdict asks for this.
    varies: bool,
}

impl Found {
    fn unchecked_names(&self) -> Vec<&str> {
        Vec::from_iter(BTreeSet::from_iter(self.unchecked.iter().flatten().map(|operation| operation.name.as_str())))
    }
}

/// A long output is recorded by its hash.
fn for_header(output: &str) -> String {
    const LONGEST: usize = 200;
    match output.len() {
        0 => "(nothing)".to_owned(),
        1..=LONGEST => output.trim_end_matches('\n').to_owned(),
        _ => format!("xxh3 {:016x}", xxh3_64(output.as_bytes())),
    }
}

impl WrongOutput {
    pub fn new(pipelines: Pipelines, record: Option<&Record>, toolbox: &Toolbox) -> Result<Self> {
        let Record { manner, prints, .. } = record.cloned().unwrap_or_default();
        let programs = Programs::new(&pipelines, toolbox)?.into();
        Ok(Self { programs, pipelines, recorded_manner: manner, recorded_prints: prints, found: None })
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

    /// The operations that the guards do not check. It is an obstacle if one of them may get other values than before.
    fn unchecked(&self, case: &TestCase, guards: &[Guard], cx: Context) -> Result<Vec<Unchecked>> {
        let trial = self.trial(case, Rigor::Fork, cx);
        let all = trial.unchecked(&self.pipelines.reference, &case.candidate(), guards)?;
        let before = self.found.as_ref().and_then(|found| found.unchecked.as_ref());
        if let Some(changed) = all.iter().find(|operation| before.is_some_and(|before| !before.contains(operation))) {
            bail!(Obstacle::Rejection(format!("{} is not checked, and may get other values", code(&changed.name))));
        }
        Ok(all)
    }

    /// For pipelines that agree. A build may have come to make the mistake in both.
    fn ensure_recorded_output(&self, case: &TestCase, cx: Context) -> Result<()> {
        if self.found.is_some() || self.recorded_prints.is_empty() {
            return Ok(());
        }
        let output =
            for_header(&self.trial(case, Rigor::Fork, cx).output(&self.pipelines.reference, &case.input.bytes())?);
        if output != self.recorded_prints {
            let [output, recorded] = [&output, &self.recorded_prints].map(|text| code(&shorten(text, 60)));
            bail!(Obstacle::BadReference(format!("both pipelines print {output}, where the header has {recorded}")));
        }
        Ok(())
    }

    /// For a program whose flags give the compiler leeway: the difference that is left without them.
    fn without_leeway(&self, case: &TestCase, difference: Difference, trial: Trial) -> Result<Option<Difference>> {
        let Some(strict) = case.input.text().and_then(without_leeway) else { return Ok(Some(difference)) };
        let left = trial.compare(&self.pipelines_for(case), &encoding::to_bytes(&strict))?;
        if left.is_none() && !difference.is_of_rounding() {
            let why = "they differ only under the program's fast-math flags, which may allow that";
            bail!(Obstacle::Rejection(why.to_owned()));
        }
        Ok(left)
    }

    /// Leaves in `seen` the time that a healthy comparison takes.
    fn compare_outputs(&self, case: &TestCase, seen: &mut Observation, cx: Context) -> Result<Option<Found>> {
        // In generic form this takes no run, so it comes first.
        if let Some(known) = self.found.as_ref().filter(|_| case.candidate().operations().is_some()) {
            self.unchecked(case, &known.guards, cx)?;
        }
        let trial = self.trial(case, seen.rigor, cx);
        let started = clock::now();
        let compared = trial.compare(&self.pipelines_for(case), &case.input.bytes());
        seen.elapsed = clock::now() - started;
        let Some(given) = compared? else { return self.ensure_recorded_output(case, cx).map(|()| None) };
        if given.manner == Manner::RunsAway {
            seen.elapsed = seen.elapsed.saturating_sub(case.limits.time);
        }
        let expected = given.expected.clone();
        let Some(difference) = self.without_leeway(case, given, trial)? else { return Ok(None) };
        if self.found.as_ref().is_some_and(|known| known.difference.manner != difference.manner) {
            return Ok(None);
        }
        let passed = self.guard(case, &expected, seen.rigor, cx)?;
        let guards = self.found.as_ref().map_or(&passed, |known| &known.guards).clone();
        if !guards.iter().all(|guard| passed.contains(guard)) {
            return Ok(None);
        }
        let unchecked = Some(self.unchecked(case, &guards, cx)?);
        let varies = self.found.is_none() && !self.recorded_prints.is_empty() && {
            let again = trial.compare(&self.pipelines_for(case), &case.input.bytes())?;
            again.is_none_or(|again| again.actual != difference.actual)
        };
        Ok(Some(Found { difference, guards, unchecked, varies }))
    }

    /// The IR before and after the passes that only the suspect has, if opt tools run all up to there.
    fn ir_round_culprit(&self, case: &TestCase, cx: Context) -> Result<Option<[String; 2]>> {
        let pipelines = self.pipelines_for(case);
        let (first, last_shared) = pipelines.shared_passes();
        let end = pipelines.suspect.passes().len() - last_shared;
        if end <= first || end > pipelines.suspect.leading_passes() {
            return Ok(None);
        }
        let candidate = case.candidate();
        let after = |count: usize| -> Result<Option<String>> {
            if count == 0 {
                return Ok(Some(body_lines(candidate.text()).collect()));
            }
            let stages = pipelines.suspect.first_passes(count);
            let compiled = unless_obstructed(self.trial(case, Rigor::Fork, cx).compile(&stages, &case.input.bytes()))?;
            Ok(compiled.ok().map(|bytes| spelled_like(&candidate, &encoding::to_text(&bytes))))
        };
        Ok(after(first)?.zip(after(end)?).map(Into::into))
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
                if let names @ [_, ..] = &found.unchecked_names()[..] {
                    failure.notes.push(format!("not checked: {}", names.join(", ")));
                }
                if let [only] = &pass_names(&self.pipelines_for(case).extra_passes())[..] {
                    failure.pass = Some(only.clone());
                }
                Ok(seen.failing(failure, case, Self { found: Some(found), ..self.clone() }))
            }
            Err(Obstacle::Crash(crash)) => {
                let mut failure = crash.failure;
                failure.notes.push(format!(
                    "this is not wrong output, but a failure of `{}`; to reduce that, give the pipe up to there after `--`",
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
            wants_crashes: false,
            has_slow_tests: true,
            has_audit: true,
            success: "both pipelines run to the end and agree",
            ..Traits::DEFAULT
        }
    }

    fn compare(&self, known: Option<&Signature>, seen: &Failure) -> Option<Match> {
        let different = |reason: String| Some(Match { likeness: Likeness::Different, reason });
        let Some(found) = self.found.as_ref().filter(|_| seen.kind == Kind::WrongOutput) else {
            return different("a compiler now fails".to_owned());
        };
        let is_other_manner =
            !self.recorded_manner.is_empty() && self.recorded_manner != found.difference.manner.to_string();
        // The message has the first wrong value and the right one, so it is comparable only for the very same program.
        let is_comparable = !self.recorded_prints.is_empty() && !found.varies;
        match known.map(|known| &known.failure.message) {
            Some(message) if is_other_manner || (is_comparable && *message != seen.message) => {
                different(format!("the recorded failure is that {message}"))
            }
            _ => Some(Match { likeness: Likeness::Same, reason: String::new() }),
        }
    }

    fn describe(&self, record: &mut Record) {
        if let Some(found) = &self.found {
            record.manner = found.difference.manner.to_string();
            record.prints = for_header(&found.difference.expected);
        }
    }

    fn shell_lines(&self, case: &TestCase, input: &str) -> Vec<(&'static str, String)> {
        let Pipelines { reference, suspect } = self.pipelines_for(case);
        vec![("reference", reference.line(input)), ("suspect", suspect.line(input))]
    }

    fn run_lines(&self, case: &TestCase) -> Vec<String> {
        self.pipelines_for(case).run_lines(&encoding::to_text(&case.input.bytes())).into()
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
        let round_culprit = self.ir_round_culprit(case, cx)?;

        let mut sections = Vec::new();
        if let Some([before, after]) = &round_culprit {
            let culprit = Vec::from_iter(passes.iter().map(|name| format!("--{name}"))).join(" ");
            let diff = diff_lines(before, after, usize::MAX / 4);
            let heading = format!("The IR before and after {}", code(&culprit));
            sections.push(Section::new("change", heading, Style::Diff, diff));
        }
        sections.extend([
            Section::new("expected", "The reference prints what is expected", Style::Output, &expected),
            Section::new("actual", "The suspect's actual output", Style::Output, &actual),
            Section::new("guards", "The program has passed these guards", Style::Phrase, summary),
        ]);
        let unchecked = found.unchecked_names();
        if !unchecked.is_empty() {
            let heading = "No guard checks these operations for undefined behaviour, so please check them yourself";
            let names = Vec::from_iter(unchecked.iter().map(|name| code(name))).join(", ");
            sections.push(Section::new("unchecked", heading, Style::Phrase, names));
        }
        let object = json!({
            "reference": pipelines.reference.line(INPUT),
            "suspect": pipelines.suspect.line(INPUT),
            "passes": passes,
            "expected": expected,
            "actual": actual,
            "ir_after": round_culprit.map(|[_, after]| after),
            "unchecked": unchecked,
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
        // The result is to be a lit test, which compares the outputs as they are.
        if let Some(strict) = without_leeway(candidate.text()) {
            candidate = candidate.with_text(&strict);
        }
        if is_chosen("advance-ir") {
            (pipelines, candidate) = trial.advance(&found.difference, &pipelines, &candidate)?;
        }
        if is_chosen("drop-passes") {
            pipelines = trial.isolate(&found.difference, &pipelines, &candidate)?;
        }
        // Those passes have kept what the program does, in operations of their own.
        let oracle = Self { found: Some(Found { unchecked: None, ..found.clone() }), ..self.clone() };
        Ok(Some(oracle.under(pipelines, &case.with_input(Input::Text(candidate)))))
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
            trial.guard_with_valgrind(&self.pipelines.reference, &case.candidate())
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
