//! A case that has been seen to fail, with all that goes into its file.

use std::sync::Arc;

use reducer_passes::Case;

use crate::miscompile::Miscompile;
use crate::model::{Command, Rate, Record, body_lines};
use crate::trace::{Failure, Signature};

#[derive(Clone)]
pub struct Evidence {
    pub case: Case,
    /// With the flags of the case, and those that steady its failure.
    pub command: Command,
    pub signature: Signature,
    /// In new processes.
    pub rate: Rate,
    /// The same for the input that the case was reduced from.
    pub input_rate: Rate,
    /// What the compiler says of itself.
    pub build: String,
    /// `None` where a header would lose the failure.
    pub header: Option<Record>,
    /// For wrong output. `command` is then only the suspect's first stage.
    pub miscompile: Option<Arc<Miscompile>>,
}

impl Evidence {
    pub fn failure(&self) -> &Failure {
        &self.signature.failure
    }

    /// The reduced file.
    pub fn file(&self) -> String {
        match (&self.header, &self.miscompile) {
            (Some(record), Some(miscompile)) => record.file_under(&miscompile.run_lines(), "//", self.case.text()),
            (Some(record), None) => record.file(&self.command, self.case.text()),
            (None, _) => self.case.text().to_owned(),
        }
    }

    /// For a shell. Of two pipelines, the suspect.
    pub fn line(&self, input: &str) -> String {
        self.miscompile.as_ref().map_or_else(|| self.command.line(input), |found| found.pipelines.suspect.line(input))
    }

    pub fn ir(&self) -> String {
        body_lines(self.case.text()).collect()
    }
}
