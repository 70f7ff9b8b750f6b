//! A diagnostic that matches: the one of `--error REGEX`, or the one that a report is about.

use anyhow::Result;
use regex::Regex;

use super::complaint::Complaint;
use super::crash::Crash;
use crate::compiler::Context;
use crate::exec::{Rigor, Run};
use crate::model::{Details, Record};
use crate::oracle::case::{Observation, Oracle, TestCase, Traits};
use crate::reproducer::Reproducer;
use crate::support::regex;
use crate::trace::{self, Ending, Failure, Kind, Likeness, Match, Outcome, Signature};
use crate::trace::{diagnostics, pattern_for, python_exception, read_log};

/// The message of the error that a report is about, if it shows no crash.
pub fn reported_diagnostic(reproducer: &Reproducer) -> Option<String> {
    let Some(report) = &reproducer.report else { return reproducer.quoted_error.clone() };
    let is_from_compiler = |found: &trace::Diagnostic| {
        found.severity == "error" && found.line.is_some() && !regex!(r"\.(c|cc|cpp|h|py|td):").is_match(found.whole)
    };
    let message = diagnostics(report).find(is_from_compiler)?.message.trim();
    (!message.is_empty() && read_log(report).is_none()).then(|| message.to_owned())
}

/// A crash still counts. A run that times out does not: it may only have been too slow to get to the diagnostic.
#[derive(Clone)]
pub struct Diagnostic {
    pub pattern: Regex,
    /// The pattern is made from a message that someone has quoted, and is all that is known of the failure.
    is_quoted: bool,
    found: Option<Complaint>,
}

impl Diagnostic {
    pub fn new(pattern: Regex) -> Self {
        Self { pattern, is_quoted: false, found: None }
    }

    /// For this message on any input.
    pub fn like(message: &str) -> Result<Self> {
        Ok(Self { pattern: Regex::new(&pattern_for(message))?, is_quoted: true, found: None })
    }

    fn matching_message<'a>(&self, run: &'a Run) -> Option<&'a str> {
        // The note that prints an operation would match a pattern for any name in it.
        let is_match = |line: &str| self.pattern.is_match(line) && !line.contains("see current");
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

impl Oracle for Diagnostic {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        let seen = Crash.observe(case, rigor, cx)?;
        let message = seen.run.as_ref().and_then(|run| self.matching_message(run));
        Ok(match (seen.failure(), message) {
            (Some(failure), _) if failure.kind == Kind::Hang => {
                Observation { outcome: Outcome::Uncounted(failure.clone().into()), focus: None, ..seen }
            }
            (None, Some(message)) => {
                let failure = Failure::new(Kind::Diagnostic, message);
                let found = Some(Complaint::new(case, seen.stderr(), self.found.as_ref()));
                seen.failing(failure, case, Self { found, ..self.clone() })
            }
            _ => seen,
        })
    }

    fn traits(&self) -> Traits {
        Traits { is_error: true, ..Traits::DEFAULT }
    }

    fn compare(&self, known: Option<&Signature>, seen: &Failure) -> Option<Match> {
        // Files of format 1 to 3 hold any exception of Python's as an error.
        let is_stored_as_error = known.is_some_and(|known| known.failure.kind == Kind::Diagnostic);
        if is_stored_as_error && seen.kind == Kind::Exception && self.pattern.is_match(&seen.message) {
            return Some(Match { likeness: Likeness::Same, reason: "it matches the stored error".to_owned() });
        }
        // The rest of the message is this input's or this version's.
        let is_same = self.is_quoted && !seen.kind.is_of_process();
        is_same.then(|| Match { likeness: Likeness::Same, reason: "it matches the quoted error".to_owned() })
    }

    fn details(&self, case: &TestCase, _: Context) -> Result<Details> {
        let sections = self.found.as_ref().map(|found| found.sections(case, "The operation that the error is about"));
        Ok(sections.unwrap_or_default().into())
    }

    fn describe(&self, record: &mut Record) {
        record.error = self.pattern.to_string();
    }
}
