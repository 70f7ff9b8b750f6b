//! The one record of a failure that has been seen.

use anyhow::Result;

use super::case::TestCase;
use crate::compiler::Context;
use crate::model::{Command, Details, Input, Rate, Record, body_lines, pass_names};
use crate::support::cancel::unless_stopped;
use crate::trace::{Failure, Kind, Signature, Stage};

#[derive(Clone)]
pub struct KnownFailure {
    /// Its oracle looks for this failure alone.
    pub case: TestCase,
    pub signature: Signature,
    /// In new processes. It has no runs if it is not known.
    pub rate: Rate,
    /// What the compiler says of itself.
    pub build: String,
    /// `None` where the failure has not been seen under a header.
    pub header: Option<Record>,
    pub details: Details,
}

impl KnownFailure {
    pub fn new(case: TestCase, signature: Signature, rate: Rate) -> Self {
        Self { case, signature, rate, build: String::new(), header: None, details: Details::default() }
    }

    pub fn failure(&self) -> &Failure {
        &self.signature.failure
    }

    /// The same with its build and its header, and with commands that run from any folder.
    pub fn with_header(mut self, cx: Context) -> Result<Self> {
        self.case = self.case.with_commands(&Command::anchored);
        let case = &self.case;
        // A worker thread's stack does not show the stage. If a pass is needed, that is the stage.
        if case.traits().has_one_command && !pass_names(&case.command.flags).is_empty() {
            self.signature.failure.stage.get_or_insert(Stage::Pass);
        }
        if let Some(command) = case.oracle.command_under_test(case) {
            let compiler = cx.toolbox.compiler(&command.program)?;
            let build = unless_stopped(compiler.build(&command, cx.cancel))?;
            self.build = build.map(ToString::to_string).unwrap_or_default();
        }
        let failure = &self.signature.failure;
        let was_over_memory_limit = failure.kind == Kind::OutOfMemory && failure.was_stopped();
        let mut record = Record {
            failure: self.signature.store(cx.rules()),
            rate: self.rate,
            name: case.command.input_name.if_it_matters().unwrap_or_default().to_owned(),
            timeout: Some(case.limits.time),
            memory: was_over_memory_limit.then_some(case.limits.mebibytes),
            build: self.build.clone(),
            format: failure.kind.row().format,
            ..Record::default()
        };
        record.provenance = case.origin.provenance.clone();
        if record.provenance.command == case.command.run_line() {
            record.provenance.command.clear();
        }
        case.oracle.describe(&mut record);
        Ok(Self { header: Some(record), ..self })
    }

    pub fn with_details(self, cx: Context) -> Result<Self> {
        let details = unless_stopped(self.case.oracle.details(&self.case, cx))?;
        Ok(Self { details: details.unwrap_or_default(), ..self })
    }

    /// The reduced file.
    pub fn file(&self) -> String {
        let candidate = self.case.candidate();
        let Some(record) = &self.header else { return candidate.text().to_owned() };
        let run_lines = self.case.oracle.run_lines(&self.case);
        record.file(&run_lines, self.case.command.input_name.comment_mark, candidate.text())
    }

    /// The same with that file for its input.
    pub fn as_saved(&self) -> Self {
        Self { case: self.case.with_input(Input::from_text(&self.file())), ..self.clone() }
    }

    /// Its input without RUN lines and header.
    pub fn ir(&self) -> String {
        body_lines(self.case.candidate().text()).collect()
    }
}
