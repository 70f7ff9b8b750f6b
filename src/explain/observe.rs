//! The steps of an explanation.

use anyhow::Result;
use reducer_passes::{Change, Flag, Pipeline};

use super::data::Explanation;
use super::experiment::Experiment;
use super::{action_log, clues, needs, operation, pass};
use crate::check::Shown;
use crate::compiler::{Printer, Toolbox};
use crate::exec::Run;
use crate::model::{INPUT, Input};
use crate::support::cancel::{Cancel, unless_stopped};
use crate::support::shorten;
use crate::trace::{Calls, Failure, Rules, diagnostics};

/// The last before the failure.
const MOST_DIAGNOSTICS: usize = 5;
const MOST_FRAMES: usize = 64;

pub struct Explainer<'a> {
    pub toolbox: &'a Toolbox,
    /// Looking for them takes most of the time.
    pub finds_needs: bool,
    /// What has been observed by then is kept.
    pub cancel: &'a Cancel,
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
            pattern: clues::pattern(failure, rules),
            diagnostics,
            trace: failure.trace(rules).into_iter().take(MOST_FRAMES).map(|(frame, _)| frame).collect(),
            llvm_passes,
            ..Self::default()
        }
    }
}

impl Explainer<'_> {
    fn rules(&self) -> &Rules {
        &self.toolbox.settings.rules
    }

    /// `on_opt_tool` is a driver's failure in its one pass, where that can be had.
    pub fn explain(&self, shown: &Shown, on_opt_tool: Option<&Shown>) -> Result<Explanation> {
        let failure = &shown.signature.failure;
        let mut found = Explanation { pass: shown.pass.clone(), ..Explanation::of_failure(failure, self.rules()) };
        unless_stopped(self.observe(shown, on_opt_tool, &mut found))?;
        Ok(found.with_title(failure, &shown.subject.line(INPUT), &shown.build, self.rules()))
    }

    fn observe(&self, shown: &Shown, on_opt_tool: Option<&Shown>, found: &mut Explanation) -> Result<()> {
        let (subject, cancel) = (&shown.subject, self.cancel);
        let (printer, flags) = (subject.printer(self.toolbox, cancel)?, &subject.command.flags);
        if let Some(printer) = printer.as_ref().filter(|_| subject.command.input_name.language.is_mlir()) {
            found.verifies = printer.verifies(flags, &subject.input.bytes(), cancel)?;
        }
        let Some((experiment, run)) = Experiment::new(shown, self.rules(), cancel)? else { return Ok(()) };
        self.read_run(&run, shown, found);
        let passes = match on_opt_tool {
            None => self.find_pass_and_pattern(&experiment, printer.as_ref(), found)?,
            Some(single) => {
                if let Some((experiment, _)) = Experiment::new(single, self.rules(), cancel)? {
                    let printer = single.subject.printer(self.toolbox, cancel)?;
                    self.find_pass_and_pattern(&experiment, printer.as_ref(), found)?;
                }
                None
            }
        };

        let (true, Some(printer), Input::Text(case)) = (self.finds_needs, &printer, &subject.input) else {
            return Ok(());
        };
        let case = subject.pipelines().map_or(case.clone(), |pipelines| case.as_program(pipelines.reference.entry()));
        let case = &case.with_flags(flags.clone());
        let mut groups = Change::list(case, found.operation.as_deref(), passes.as_ref().map(|passes| &passes.expanded));
        if takes_mlir_flags(shown, printer) {
            groups.splice(..0, needs::of_command(case, found.pass.as_deref(), printer.runs_passes));
        }
        let earlier = passes.as_ref().map(|passes| &passes.earlier[..]);
        let search =
            needs::Search { experiment: &experiment, printer, case, earlier, pool: &self.toolbox.pool, cancel };
        found.needs = search.find(&groups, run.elapsed)?;
        Ok(())
    }

    fn read_run(&self, run: &Run, shown: &Shown, found: &mut Explanation) {
        let Some(failure) = run.failure() else { return };
        let calls = Calls::of(&run.stderr, &run.probe, self.rules());
        found.source = failure.own_source().or_else(|| calls.innermost_place(self.rules()));
        // A result is recorded with its input's stack, which may go deeper. A memory bug's run here shows its cause.
        if shown.signature.failure.cause.is_none() && !failure.frames.is_empty() {
            found.trace = Explanation::of_failure(failure, self.rules()).trace;
        }
        for frame in &mut found.trace {
            frame.extend(calls.place_in(frame).map(|place| format!(" at {place}")));
        }
        let ir = shown.subject.input.text().unwrap_or_default();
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
        let Some(printer) = printer.filter(|printer| takes_mlir_flags(experiment.shown, printer)) else {
            return Ok(None);
        };
        let find_pass = || -> Result<_> {
            let flags = &experiment.shown.subject.command.flags;
            let Some(expanded) = printer.runs_passes.then(|| printer.expand(flags, self.cancel)).transpose()?.flatten()
            else {
                return Ok((None, None));
            };
            Ok((pass::failing(experiment, printer, &expanded, self.cancel)?, Some(expanded)))
        };
        let (pass, logged) = self.toolbox.pool.join(find_pass, || experiment.logged_failure());
        let (pass, expanded) = pass?;
        found.pass = pass.as_ref().map(|pass| pass.name.clone());
        if let Some(run) = logged? {
            let work = action_log::unfinished(&String::from_utf8_lossy(&run.stdout));
            found.pattern = work.pattern.or(found.pattern.take());
            found.operation = work.operation.or(found.operation.take());
            // With threads, MLIR holds diagnostics back until all are through, and a crash loses them.
            if let Some(failure) = run.failure().filter(|_| found.diagnostics.is_empty()) {
                found.diagnostics = diagnostics_before(&run, failure);
            }
        }
        if let Some(pass) = pass.as_ref().filter(|_| found.operation.is_none()) {
            found.operation =
                operation::only_needed(experiment, printer, &pass.earlier, &self.toolbox.pool, self.cancel)?;
        }
        Ok(expanded.map(|expanded| Passes { expanded, earlier: pass.map_or(Vec::new(), |pass| pass.earlier) }))
    }
}

fn takes_mlir_flags(shown: &Shown, printer: &Printer) -> bool {
    let subject = &shown.subject;
    let is_one_command = subject.criterion.runs_compiler() && subject.pipelines().is_none();
    is_one_command && (printer.runs_passes || subject.command.program.is_compiler())
}

fn diagnostics_before(run: &Run, failure: &Failure) -> Vec<String> {
    let said = diagnostics(&run.stderr).take_while(|found| found.message != failure.message);
    let mut lines =
        Vec::from_iter(said.filter(|found| found.severity != "note").map(|found| shorten(found.whole.trim(), 400)));
    lines.dedup();
    lines.split_off(lines.len().saturating_sub(MOST_DIAGNOSTICS))
}
