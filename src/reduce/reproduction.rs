//! The beginning of a reduction on its own: what fails and how, and for a driver in which pass.

use anyhow::{Context, Result};

use super::data::{Options, SinglePassRequest};
use super::printing::as_text;
use super::reducer::Reducer;
use super::single_pass::SinglePassStage;
use crate::check::{Attempt, Calibration, Shown, Subject, Subjects, calibrate};
use crate::model::Input;
use crate::search::Observer;

pub struct Reproduction {
    pub given: Shown,
    /// A driver's failure on its opt tool, from the IR before the failing pass.
    pub on_opt_tool: Option<Shown>,
}

/// The first subject that fails; else the most telling of the others.
pub fn reproduce(subjects: Subjects, observer: &dyn Observer) -> Result<Result<Reproduction, Attempt>> {
    let (options, mut miss) = (Options::default(), None);
    let reducer = Reducer::new(subjects, &options);
    for subject in subjects.all(&reducer.cancel)? {
        match reducer.reproduce(subject?, observer)? {
            Ok(reproduction) => return Ok(Ok(reproduction)),
            Err(attempt) => miss = Some(Attempt::more_telling(miss, attempt)),
        }
    }
    miss.map(Err).context("there is no command to run")
}

impl Reducer<'_> {
    fn reproduce(&self, mut subject: Subject, observer: &dyn Observer) -> Result<Result<Reproduction, Attempt>> {
        let (toolbox, cancel) = (self.subjects.toolbox, &self.cancel);
        let printer = subject.printer(toolbox, cancel)?;
        let original = as_text(&subject, printer.as_ref(), cancel)?;
        subject.input = Input::Text(original.with_flags(Vec::new()));
        let request = SinglePassRequest { observer, skips_driver: false };
        let stage = SinglePassStage::of(self, &subject, &printer, &original, request);
        let reproduce = || calibrate(&subject, &original, toolbox, false, || {}, cancel);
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
