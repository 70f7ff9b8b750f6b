//! The beginning of a reduction on its own: what fails and how, and for a driver in which pass.

use anyhow::Result;

use super::data::{Options, SinglePassRequest};
use super::printing::as_text;
use super::reducer::Reducer;
use super::single_pass::SinglePassStage;
use crate::check::{Attempt, Calibration, Patience, Shown, Subject, Subjects, calibrate};
use crate::model::Input;
use crate::search::Observer;

pub struct Reproduction {
    pub given: Shown,
    /// A driver's failure on its opt tool, from the IR before the failing pass.
    pub on_opt_tool: Option<Shown>,
}

/// The first subject that fails; else the most telling of the others.
pub fn reproduce(subjects: Subjects, observer: &dyn Observer) -> Result<Result<Reproduction, Attempt>> {
    let options = Options::default();
    let reducer = Reducer::new(subjects, &options);
    subjects.first_that_fails(&reducer.cancel, |subject, looks_for_rare_failure| {
        reducer.reproduce(subject, Patience { looks_for_rare_failure, ..Patience::FULL }, observer)
    })
}

impl Reducer<'_> {
    fn reproduce(
        &self,
        mut subject: Subject,
        patience: Patience,
        observer: &dyn Observer,
    ) -> Result<Result<Reproduction, Attempt>> {
        let (toolbox, cancel) = (self.subjects.toolbox, &self.cancel);
        let printer = subject.printer(toolbox, cancel)?;
        let original = as_text(&subject, printer.as_ref(), cancel)?;
        subject.input = Input::Text(original.with_flags(Vec::new()));
        let request = SinglePassRequest { observer, skips_driver: false };
        let stage = SinglePassStage::of(self, &subject, &printer, &original, request);
        let reproduce = || calibrate(&subject, &original, toolbox, patience, || {}, cancel);
        let (calibration, capture) = SinglePassStage::capture_during(stage.as_ref(), reproduce)?;
        let mut reproduced = match calibration {
            Calibration::Fails(reproduced) => *reproduced,
            Calibration::DoesNotFail(run) => return Ok(Err(Attempt { subject, run })),
        };
        let reached = stage.map(|stage| stage.reach_opt_tool(capture, &reproduced.input.signature)).transpose()?;
        let on_opt_tool = reached.flatten().map(|(_, subject, reproduced)| Shown::as_given(subject, &reproduced.input));
        let presumption = reproduced.presumption.take();
        let (holds, given) = toolbox.pool.join(
            || presumption.map(|holds| holds(cancel)).transpose(),
            || reproduced.into_shown(subject, &toolbox.settings.rules, cancel),
        );
        holds?;
        Ok(Ok(Reproduction { given: given?, on_opt_tool }))
    }
}
