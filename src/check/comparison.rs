//! Wrong output, as a criterion: one program prints one thing under the reference, and another under the suspect.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::subject::{Criterion, Subject};
use crate::compiler::{Compiler, Printer, Toolbox};
use crate::exec::{ExecMode, Job, Limits, Run};
use crate::miscompile::{Guard, Obstacle, Programs, Trial, unless_obstructed};
use crate::model::{Command, Pipelines};
use crate::support::cancel::Cancel;
use crate::support::{clock, encoding};
use crate::trace::{Ending, Outcome};

/// It runs both pipelines as the user would, whatever it is asked.
pub struct Comparison {
    pub pipelines: Pipelines,
    pub programs: Arc<Programs>,
}

/// What a whole comparison has come to, as if it were one run.
pub fn as_run(outcome: Outcome, elapsed: Duration) -> Run {
    let (stdout, stderr, probe) = Default::default();
    Run {
        outcome,
        ending: Ending::Exited(0),
        mode: ExecMode::Plain,
        was_guarded: false,
        stdout,
        stderr,
        probe,
        elapsed,
    }
}

impl Subject {
    /// Whether the guards find nothing undefined in its program, if it has one to run.
    pub fn is_defined(&self, cancel: &Cancel) -> Result<bool> {
        let Some((Pipelines { reference, .. }, programs)) = self.criterion.compared() else { return Ok(true) };
        let trial = Trial { programs, mode: ExecMode::Plain, limits: self.limits, repeats: false, cancel };
        let case = Case::new(&encoding::to_text(&self.input.bytes()), Vec::new());
        let guard = || trial.guard(reference, &case, &trial.output(reference, &self.input.bytes())?, &Guard::CHEAP);
        Ok(unless_obstructed(guard())?.is_ok())
    }
}

impl Criterion for Comparison {
    fn observe(&self, _: &Compiler, job: &Job, _: ExecMode) -> Result<Run> {
        let (programs, started) = (&*self.programs, clock::now());
        let trial = Trial { programs, mode: ExecMode::Plain, limits: job.limits, repeats: true, cancel: job.cancel };
        let compare = || {
            let Some(difference) = trial.compare(&self.pipelines, job.input)? else { return Ok(Outcome::Ok) };
            let case = Case::new(&encoding::to_text(job.input), Vec::new());
            let guards = trial.guard(&self.pipelines.reference, &case, &difference.expected, &Guard::CHEAP)?;
            let mut failure = difference.failure();
            failure.notes.push(format!("guards: {}", Guard::summary(&guards, &Guard::CHEAP)));
            Ok(Outcome::Failed(Box::new(failure)))
        };
        let outcome = match unless_obstructed(compare())? {
            Ok(outcome) => outcome,
            Err(Obstacle::Crash(mut crash)) => {
                crash
                    .failure
                    .notes
                    .push(format!("this is no wrong output, but a failure of `{}`", crash.command.line("")));
                Outcome::Failed(Box::new(crash.failure))
            }
            Err(obstacle) => Outcome::CannotTell(obstacle.to_string()),
        };
        Ok(as_run(outcome, clock::now() - started))
    }

    fn compared(&self) -> Option<(&Pipelines, &Arc<Programs>)> {
        Some((&self.pipelines, &self.programs))
    }

    fn printer(
        &self,
        command: &Command,
        limits: Limits,
        toolbox: &Toolbox,
        cancel: &Cancel,
    ) -> Result<Option<Printer>> {
        if self.pipelines.suspect.head().is_some() || toolbox.settings.printer.is_some() {
            return Printer::for_command(command, limits, toolbox, cancel).map(Some);
        }
        self.programs.opt_tool.clone().map(|tool| Printer::other(tool, Vec::new(), limits, toolbox)).transpose()
    }
}
