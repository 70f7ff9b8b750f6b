//! A diagnostic that matches: the one of `--error REGEX`, or the one that a report is about.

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
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::support::regex;
use crate::trace::{Diagnostic, Ending, Failure, Kind, Outcome, diagnostics, python_exception, read_log};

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

impl Diagnostics {
    fn matching_message<'a>(&self, run: &'a Run) -> Option<&'a str> {
        let (mut all, exception) = (diagnostics(&run.stderr).peekable(), python_exception(&run.stderr));
        // A traceback quotes the script, and the note that prints an operation would match any name in it.
        let other_lines = exception.unwrap_or(if all.peek().is_none() { &run.stderr } else { "" });
        let is_match = |line: &str| self.0.is_match(line) && !line.contains("see current");
        let other = || other_lines.lines().find(|line| run.ending != Ending::Exited(0) && is_match(line));
        all.find(|found| is_match(found.whole)).map(|found| found.message).or_else(other)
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
