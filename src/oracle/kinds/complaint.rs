//! What there is to show of a failure that ends in an error message.

use crate::model::{INPUT, Section, Style};
use crate::oracle::case::TestCase;
use crate::trace::current_operation;

#[derive(Clone)]
pub struct Complaint {
    operation: Option<String>,
    /// The command under which the failure was first seen. A reduction drops most of its passes.
    first_command: String,
}

impl Complaint {
    /// `earlier` is that of the case from which this one was reduced.
    pub fn new(case: &TestCase, stderr: &str, earlier: Option<&Self>) -> Self {
        let first_command = earlier.map_or_else(|| case.command.line(INPUT), |earlier| earlier.first_command.clone());
        Self { operation: current_operation(stderr), first_command }
    }

    /// `heading` says what the operation is.
    pub fn sections(&self, case: &TestCase, heading: &str) -> Vec<Section> {
        let mut sections =
            Vec::from_iter(self.operation.as_ref().map(|text| Section::new("at", heading, Style::Ir, text)));
        if self.first_command != case.command.line(INPUT) {
            sections.push(Section::new(
                "found by",
                "The pipeline that it came from",
                Style::Command,
                &self.first_command,
            ));
        }
        sections
    }
}
