//! `mlir-crash run`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::notes::{choice_of_command, command_line, compare_with_report, why_no_failure};
use super::options::{Running, Test};
use crate::exec::Rigor;
use crate::model::Record;
use crate::oracle::sampling::Stakes;
use crate::oracle::{Attempt, TestCaseSource, heaps, repeat};
use crate::report::progress::Status;
use crate::report::{self, json, terminal};
use crate::support::cancel::Cancel;
use crate::support::{encoding, files, page};
use crate::trace::{Likeness, Signature, read_log};

/// Run the compiler on an input, and say how it fails
#[derive(clap::Args)]
#[command(after_help = "Exits 0 if it fails (as --expect says, if given), 1 if it does not.

Examples:
  mlir-crash run finding.mlir -- mlir-opt --canonicalize
  mlir-crash run saved-issue.html --tool mlir-opt-19
  mlir-crash run candidate.mlir --expect crash.log")]
pub struct Arguments {
    /// IR, a lit test, a report or a log; - for standard input
    input: PathBuf,
    /// Use this compiler or build folder, with the command's flags
    #[arg(long, value_name = "T")]
    tool: Option<String>,
    /// Count only the failure that this reduced file or log shows
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// Try this many runs before reporting that the input does not fail [default: 2, or more if the file records a flaky failure]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    attempts: Option<u16>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    running: Running,
}

fn expected_failure(path: &Path) -> Result<(Signature, Option<Record>)> {
    let text = encoding::tidy(&files::read(path)?).into_owned();
    let name = || format!("--expect {}", path.display());
    match Record::parse(&text).with_context(name)? {
        Some(record) => Ok((Signature::load(&record.failure).with_context(name)?, Some(record))),
        None => Ok((
            read_log(&page::plain_text(&text))
                .as_ref()
                .map(Signature::of)
                .with_context(|| format!("{} holds no failure; give a reduced file or a log with a trace", name()))?,
            None,
        )),
    }
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let status = Status::new(false);
        let mut reproducer = self.running.read(&self.input, &self.test, &status)?;
        let (expected, record) = self.expect.as_deref().map(expected_failure).transpose()?.unzip();
        reproducer.record = record.flatten().or(reproducer.record);
        let toolbox = self.running.toolbox(1, &status)?;
        let rules = &toolbox.settings.rules;
        let rate = reproducer.record.as_ref().map(|record| record.rate).unwrap_or_default();
        let attempts = self.attempts.map_or_else(|| Stakes::Reproduction.runs_to_rule_out(rate), usize::from);
        let source = TestCaseSource { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        let cancel = Cancel::default();
        let cx = toolbox.until(&cancel);
        let attempt = source.reproduce(&cancel, |case| {
            let seen = repeat::with_context(case, repeat::provoke(case, attempts, cx)?, cx)?;
            heaps::with_cause(seen, Rigor::NewProcess, cx)
        })?;
        let Attempt { case, seen } = &attempt;
        let details = seen.focus.as_ref().map(|focus| focus.oracle.details(focus, cx)).transpose()?;
        let sections = details.unwrap_or_default().sections;

        let mut notes = Vec::from_iter(choice_of_command(&reproducer));
        let mut comparison = None;
        match (seen.failure(), &expected) {
            (None, _) => notes.push(why_no_failure(&reproducer, &attempt, &toolbox.settings)?),
            (Some(failure), Some(expected)) => {
                let found = comparison.insert(expected.compare(&Signature::of(failure), rules));
                let relation = match found.likeness {
                    Likeness::Same => "is",
                    Likeness::CannotTell => "cannot be told apart from",
                    Likeness::Different => "is not",
                };
                notes.push(format!("this {relation} the expected failure: {}", found.reason));
            }
            (Some(failure), None) => {
                let (found, words) = compare_with_report(&reproducer, case, failure, cx)?.unzip();
                comparison = found;
                notes.extend(words);
            }
        }
        if self.json {
            notes.iter().for_each(|note| status.note(note));
            json::print(&json::run(
                &attempt,
                &sections,
                comparison.as_ref(),
                &[reproducer.notes.clone(), notes].concat(),
                rules,
            ))?;
        } else {
            let mut text = match &case.shell_lines(&reproducer.input_word())[..] {
                [_] => terminal::field("command", command_line(&reproducer, case)),
                lines => lines.iter().map(|(label, line)| terminal::field(label, line)).collect(),
            };
            text += &terminal::field("outcome", seen.outcome.name());
            text.extend(
                seen.failure()
                    .and_then(|failure| failure.signal.as_ref())
                    .map(|signal| terminal::field("signal", signal)),
            );
            text.extend(seen.failure().map(|failure| terminal::failure(failure, rules)));
            text += &terminal::sections(&sections);
            report::print(&text)?;
            notes.iter().for_each(|note| status.note(note));
        }
        let is_unexpected = expected.is_some() && comparison.is_some_and(|found| found.likeness == Likeness::Different);
        Ok(u8::from(seen.failure().is_none() || is_unexpected))
    }
}
