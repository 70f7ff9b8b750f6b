//! The steps of an explanation.

use anyhow::Result;
use reducer_passes::{Change, Flag, Pipeline};

use super::data::Explanation;
use super::experiment::Experiment;
use super::{action_log, clues, fold, needs, operation, pass};
use crate::compiler::{Context, Printer};
use crate::exec::Run;
use crate::model::{INPUT, Input};
use crate::oracle::{KnownFailure, Observation};
use crate::support::cancel::unless_stopped;
use crate::support::shorten;
use crate::trace::{Calls, Failure, Rules, diagnostics};

/// The last before the failure.
const MOST_DIAGNOSTICS: usize = 5;
const MOST_FRAMES: usize = 64;

pub struct Explainer<'a> {
    /// When it is cancelled, what has been observed by then is kept.
    pub cx: Context<'a>,
    /// Looking for them takes most of the time.
    pub finds_needs: bool,
}

/// What is known of an opt tool's passes.
struct Passes {
    /// With every option spelled out.
    expanded: Pipeline,
    /// The flags that run those before the failing one.
    earlier: Vec<Flag>,
}

impl Explanation {
    /// What the failure itself tells, with no run. It has no title yet.
    pub fn of_failure(failure: &Failure, rules: &Rules) -> Self {
        let (llvm_passes, diagnostics) =
            failure.context.iter().cloned().partition(|line| line.starts_with("Running pass"));
        Self {
            pass: failure.pass.clone(),
            pattern: clues::pattern(failure, rules),
            diagnostics,
            trace: failure.trace(rules).into_iter().take(MOST_FRAMES).map(|(frame, _)| frame).collect(),
            llvm_passes,
            ..Self::default()
        }
    }

    /// The same with the pass that a descent has found, where the command does not show it.
    pub fn or_in_pass(self, pass: Option<String>, known: &KnownFailure, rules: &Rules) -> Self {
        let pass = self.pass.clone().or(pass);
        Self { pass, ..self }.with_title(known.failure(), &known.case.line(INPUT), &known.build, rules)
    }
}

impl Explainer<'_> {
    fn rules(&self) -> &Rules {
        self.cx.rules()
    }

    /// `on_opt_tool` is a driver's failure in its one pass, where that can be had.
    pub fn explain(&self, known: &KnownFailure, on_opt_tool: Option<&KnownFailure>) -> Result<Explanation> {
        let failure = &known.signature.failure;
        let details = known.details.sections.clone();
        let mut found = Explanation { details, ..Explanation::of_failure(failure, self.rules()) };
        unless_stopped(self.observe(known, on_opt_tool, &mut found))?;
        Ok(found.with_title(failure, &known.case.line(INPUT), &known.build, self.rules()))
    }

    fn observe(&self, known: &KnownFailure, on_opt_tool: Option<&KnownFailure>, found: &mut Explanation) -> Result<()> {
        let given = &known.case;
        let cancel = self.cx.cancel;
        let printer = given.printer(self.cx)?;
        let flags = &given.command.flags;
        if let Some(printer) = printer.as_ref().filter(|_| given.command.input_name.language.is_mlir()) {
            found.verifies = printer.verifies(flags, &given.input.bytes(), cancel)?;
        }
        let Some((experiment, seen)) = Experiment::new(known, self.cx)? else { return Ok(()) };
        self.read(&seen, known, found);
        let passes = match on_opt_tool {
            None => self.find_pass_and_pattern(&experiment, printer.as_ref(), found)?,
            Some(single) => {
                if let Some((experiment, _)) = Experiment::new(single, self.cx)? {
                    let printer = single.case.printer(self.cx)?;
                    self.find_pass_and_pattern(&experiment, printer.as_ref(), found)?;
                }
                None
            }
        };

        let (true, Some(printer), Input::Text(_)) = (self.finds_needs, &printer, &given.input) else { return Ok(()) };
        let case = &given.candidate();
        let mut groups = Change::list(case, found.operation.as_deref(), passes.as_ref().map(|passes| &passes.expanded));
        if takes_mlir_flags(known, printer) {
            groups.splice(..0, needs::of_command(case, found.pass.as_deref(), printer.runs_passes));
        }
        let earlier = passes.as_ref().map(|passes| &passes.earlier[..]);
        let search =
            needs::Search { experiment: &experiment, printer, case, earlier, pool: &self.cx.toolbox.pool, cancel };
        found.needs = search.find(&groups, seen.elapsed)?;
        Ok(())
    }

    fn read(&self, seen: &Observation, known: &KnownFailure, found: &mut Explanation) {
        let (Some(failure), Some(run)) = (seen.failure(), &seen.run) else { return };
        let calls = Calls::of(&run.stderr, &run.probe, self.rules());
        found.source = failure.own_source().or_else(|| calls.innermost_place(self.rules()));
        // A result is recorded with its input's stack, which may go deeper. A memory bug's run here shows its cause.
        if known.signature.failure.cause.is_none() && !failure.frames.is_empty() {
            found.trace = Explanation::of_failure(failure, self.rules()).trace;
        }
        for frame in &mut found.trace {
            frame.extend(calls.place_in(frame).map(|place| format!(" at {place}")));
        }
        let ir = known.case.input.text().unwrap_or_default();
        found.operation = clues::operation(failure, ir, &run.stderr, &calls);
        found.diagnostics = diagnostics_before(run, failure);
        found.error =
            diagnostics(&run.stderr).find(|said| said.message == failure.message).map(|said| said.whole.to_owned());
    }

    fn find_pass_and_pattern(
        &self,
        experiment: &Experiment,
        printer: Option<&Printer>,
        found: &mut Explanation,
    ) -> Result<Option<Passes>> {
        let Some(printer) = printer.filter(|printer| takes_mlir_flags(experiment.known, printer)) else {
            return Ok(None);
        };
        let find_pass = || -> Result<_> {
            let flags = &experiment.known.case.command.flags;
            let Some(expanded) =
                printer.runs_passes.then(|| printer.expand(flags, self.cx.cancel)).transpose()?.flatten()
            else {
                return Ok((None, None));
            };
            Ok((pass::failing(experiment, printer, &expanded, self.cx.cancel)?, Some(expanded)))
        };
        let (pass, logged) = self.cx.toolbox.pool.join(find_pass, || experiment.logged_failure());
        let (pass, expanded) = pass?;
        found.pass = found.pass.take().or(pass.as_ref().map(|pass| pass.name.clone()));
        if let Some(run) = logged? {
            let work = action_log::unfinished(&String::from_utf8_lossy(&run.stdout));
            found.pattern = work.pattern.or(found.pattern.take());
            found.operation = work.operation.or(found.operation.take());
            // With threads, MLIR holds diagnostics back until all are through, and a crash loses them.
            if let Some(failure) = run.failure().filter(|_| found.diagnostics.is_empty()) {
                found.diagnostics = diagnostics_before(&run, failure);
            }
        }
        if pass.is_some() && experiment.known.failure().is_crash() {
            found.fold_under = fold::plainest_pass(experiment, &found.trace)?;
        }
        if let Some(pass) = pass.as_ref().filter(|_| found.operation.is_none()) {
            found.operation =
                operation::only_needed(experiment, printer, &pass.earlier, &self.cx.toolbox.pool, self.cx.cancel)?;
        }
        Ok(expanded.map(|expanded| Passes { expanded, earlier: pass.map_or(Vec::new(), |pass| pass.earlier) }))
    }
}

fn takes_mlir_flags(known: &KnownFailure, printer: &Printer) -> bool {
    known.case.traits().has_one_command && (printer.runs_passes || known.case.command.program.is_compiler())
}

fn diagnostics_before(run: &Run, failure: &Failure) -> Vec<String> {
    let said = diagnostics(&run.stderr).take_while(|found| found.message != failure.message);
    let mut lines =
        Vec::from_iter(said.filter(|found| found.severity != "note").map(|found| shorten(found.whole.trim(), 400)));
    lines.dedup();
    lines.split_off(lines.len().saturating_sub(MOST_DIAGNOSTICS))
}
