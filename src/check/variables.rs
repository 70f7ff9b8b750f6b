//! Dropping the variables that a failure does not need. They are noise in a result, and may be secrets.

use anyhow::Result;
use reducer_passes::Case;

use super::seam::Answer;
use super::subject::Subject;
use super::target::Target;
use crate::compiler::Toolbox;
use crate::exec::Limits;
use crate::model::Program;
use crate::support::cancel::Cancel;

impl Target {
    /// The same with only the variables without which `input` loses the failure.
    pub fn with_fewest_variables(&self, input: &Case, toolbox: &Toolbox, cancel: &Cancel) -> Result<Self> {
        // A hang is cut off early here. The result gets the whole timeout.
        let hang_limits = Limits { cutoff: Some(self.subject.limits.time / 10), ..self.subject.limits };
        let limits = if self.failure().was_stopped() { hang_limits } else { self.limits() };
        let mut best = self.clone();
        self.subject.command.program.with_fewest_variables(|program: &Program| {
            let command = self.subject.command.with_program(program.clone());
            let subject = Subject { compiler: toolbox.compiler_of(&command)?, command, ..self.subject.clone() };
            let fewer = Self { subject, ..self.clone() };
            let holds = fewer.test(input, limits, cancel)? == Answer::Same;
            if holds {
                best = fewer;
            }
            Ok(holds)
        })?;
        Ok(best)
    }
}
