//! A diagnostic that matches: the one of `--error REGEX`, or the one that a report is about.

use std::sync::Arc;

use anyhow::Result;
use reducer_passes::Case;
use regex::Regex;

use super::evidence::Evidence;
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::subject::{Criterion, Subject};
use super::target::Target;
use crate::compiler::Compiler;
use crate::exec::{ExecMode, Job, Run};
use crate::model::Record;
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::support::regex;
use crate::trace::{Diagnostic, Ending, Failure, Kind, Outcome, diagnostics, pattern_for, python_exception, read_log};

/// The message of the error that a report is about, if it shows no crash.
pub fn reported_diagnostic(reproducer: &Reproducer) -> Option<String> {
    let Some(report) = &reproducer.report else { return reproducer.quoted_error.clone() };
    let is_from_compiler = |found: &Diagnostic| {
        found.severity == "error" && found.line.is_some() && !regex!(r"\.(c|cc|cpp|h|py|td):").is_match(found.whole)
    };
    let message = diagnostics(report).find(is_from_compiler)?.message.trim();
    (!message.is_empty() && read_log(report).is_none()).then(|| message.to_owned())
}

/// A crash still counts. A run that times out does not: it may only have been too slow to get to the diagnostic.
pub struct Diagnostics(pub Regex);

impl Subject {
    /// The same, but it fails where it gives this message.
    pub fn looking_for(self, message: &str) -> Result<Self> {
        Ok(Self { criterion: Arc::new(Diagnostics::like(message)?), ..self })
    }
}

impl Diagnostics {
    /// For this message on any input.
    pub fn like(message: &str) -> Result<Self> {
        Ok(Self(Regex::new(&pattern_for(message))?))
    }

    fn matching_message<'a>(&self, run: &'a Run) -> Option<&'a str> {
        // The note that prints an operation would match a pattern for any name in it.
        let is_match = |line: &str| self.0.is_match(line) && !line.contains("see current");
        if let Some(found) = diagnostics(&run.stderr).find(|found| is_match(found.whole)) {
            return Some(found.message);
        }
        if run.ending == Ending::Exited(0) {
            return None;
        }
        // Of a traceback, only the exception counts. All failures of passes raise the same, and differ in their errors.
        if let Some(exception) = python_exception(&run.stderr) {
            let line = exception.lines().find(|line| is_match(line))?;
            return Some(
                diagnostics(exception).find(|found| found.severity == "error").map_or(line, |found| found.message),
            );
        }
        run.stderr.lines().find(|line| is_match(line)).filter(|_| diagnostics(&run.stderr).next().is_none())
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
