//! A case that has been seen to fail, with all that goes into its file.

use reducer_passes::Case;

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
    /// `None` where a header would lose the failure.
    pub header: Option<Record>,
}

impl Evidence {
    pub fn failure(&self) -> &Failure {
        &self.signature.failure
    }

    /// The reduced file.
    pub fn file(&self) -> String {
        match &self.header {
            Some(record) => record.file(&self.command, self.case.text()),
            None => self.case.text().to_owned(),
        }
    }

    pub fn ir(&self) -> String {
        body_lines(self.case.text()).collect()
    }

    pub fn build(&self) -> &str {
        self.header.as_ref().map_or("", |record| &record.build)
    }
}
