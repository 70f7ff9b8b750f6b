//! `--error REGEX`: a diagnostic that matches.

use anyhow::Result;
use reducer_passes::Case;
use regex::Regex;

use super::evidence::Evidence;
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::subject::Criterion;
use super::target::Target;
use crate::compiler::Compiler;
use crate::exec::{ExecMode, Job, Run};
use crate::model::Record;
use crate::support::cancel::Cancel;
use crate::trace::{Ending, Failure, Kind, Outcome, diagnostics};

/// A crash still counts. A run that times out does not: it may only have been too slow to get to the diagnostic.
pub struct Diagnostics(pub Regex);

impl Diagnostics {
    fn matching_message<'a>(&self, run: &'a Run) -> Option<&'a str> {
        let mut all = diagnostics(&run.stderr).peekable();
        if all.peek().is_none() {
            return run.stderr.lines().find(|line| run.ending != Ending::Exited(0) && self.0.is_match(line));
        }
        // The note that prints an operation would match a pattern for any name in it.
        all.find(|found| self.0.is_match(found.whole) && !found.message.starts_with("see current"))
            .map(|found| found.message)
    }
}

impl Criterion for Diagnostics {
    fn observe(&self, compiler: &Compiler, job: &Job, mode: ExecMode) -> Result<Run> {
        let run = compiler.runner.run(job, mode)?;
        let outcome = match (run.failure(), self.matching_message(&run)) {
            (Some(failure), _) if failure.kind == Kind::Hang => Outcome::TimedOut,
            (None, Some(message)) => Outcome::Failed(Box::new(Failure::new(Kind::Diagnostic, message))),
            _ => return Ok(run),
        };
        Ok(Run { outcome, ..run })
    }

    fn describe(&self, record: &mut Record) {
        record.error = self.0.to_string();
    }
}

pub struct DiagnosticCheck(pub Target);

impl Check for DiagnosticCheck {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.0.test(case, self.0.limits(), cancel)
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        self.0.confirm(case, effort, self.0.limits(), cancel)
    }

    fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        Ok(self.0.recalibrate(why, cancel)?.map(|target| Box::new(Self(target)) as _))
    }

    fn hints(&self) -> Hints {
        self.0.hints()
    }

    fn other_failures(&self, cancel: &Cancel) -> Result<Vec<Evidence>> {
        self.0.other_failures(self.0.limits(), cancel)
    }
}
