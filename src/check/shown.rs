//! A subject that has been seen to fail, with how and how often.

use std::sync::Arc;

use anyhow::Result;

use super::comparison::Comparison;
use super::evidence::Evidence;
use super::subject::Subject;
use crate::compiler::Toolbox;
use crate::miscompile::Programs;
use crate::model::{Input, Rate, pass_names};
use crate::trace::Signature;

pub struct Shown {
    pub subject: Subject,
    pub signature: Signature,
    pub rate: Rate,
    pub build: String,
    /// For wrong output: the one pass that only the suspect has.
    pub pass: Option<String>,
}

impl Shown {
    /// The subject as it was given. `evidence` may have flags that steady its failure, or fewer passes.
    pub fn as_given(subject: Subject, evidence: &Evidence) -> Self {
        let extra = evidence.miscompile.as_ref().map(|found| pass_names(&found.pipelines.extra_passes()));
        Self {
            subject,
            signature: evidence.signature.clone(),
            rate: evidence.input_rate,
            build: evidence.build.clone(),
            pass: extra.filter(|names| names.len() == 1).and_then(|mut names| names.pop()),
        }
    }

    /// The file of a result that was made from `subject`.
    pub fn of_result(subject: &Subject, result: &Evidence, toolbox: &Toolbox) -> Result<Self> {
        let mut subject = Subject {
            compiler: toolbox.compiler(&result.command.program)?,
            command: result.command.clone(),
            input: Input::from_text(&result.file()),
            ..subject.clone()
        };
        if let Some(pipelines) = result.miscompile.as_ref().map(|found| found.pipelines.clone()) {
            let programs = Arc::new(Programs::new(&pipelines, toolbox)?);
            subject.criterion = Arc::new(Comparison { pipelines, programs });
        }
        Ok(Self { rate: result.rate, ..Self::as_given(subject, result) })
    }
}
