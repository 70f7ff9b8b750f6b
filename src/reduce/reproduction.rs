//! The beginning of a reduction on its own: what fails and how, and for a driver in which pass.

use anyhow::Result;

use super::data::{Descent, Options};
use super::printing::with_text_input;
use super::reducer::Reducer;
use super::single_pass::SinglePassStage;
use crate::check::{Calibration, Patience, background_check, calibrate, explained};
use crate::oracle::{Attempt, KnownFailure, TestCase, TestCaseSource};
use crate::search::Observer;

pub struct Reproduction {
    pub given: KnownFailure,
    /// A driver's failure on its opt tool, from the IR before the failing pass.
    pub on_opt_tool: Option<KnownFailure>,
    /// The name of that pass.
    pub pass: Option<String>,
}

/// The first case that fails; else the most telling of the others.
pub fn reproduce(source: TestCaseSource, observer: &dyn Observer) -> Result<Result<Reproduction, Attempt>> {
    let options = Options::default();
    let reducer = Reducer::new(source, &options);
    source.first_that_fails(&reducer.cancel, |case, looks_for_rare_failure| {
        reducer.reproduce(case, Patience { looks_for_rare_failure, ..Patience::FULL }, observer)
    })
}

impl Reducer<'_> {
    fn reproduce(
        &self,
        case: TestCase,
        patience: Patience,
        observer: &dyn Observer,
    ) -> Result<Result<Reproduction, Attempt>> {
        let cx = self.context();
        let printer = case.printer(cx)?;
        let case = with_text_input(&case, printer.as_ref(), cx)?;
        let request = Descent { single_pass: observer, back_end: observer, skips_driver: false };
        let stage = SinglePassStage::of(self, &case, &printer, request);
        let reproduce = || calibrate(&case, patience, || {}, cx);
        let (calibration, capture) = SinglePassStage::capture_during(stage.as_ref(), reproduce)?;
        let tester = match calibration {
            Calibration::Fails(tester) => *tester,
            Calibration::DoesNotFail(seen) => return Ok(Err(Attempt { case, seen: *seen })),
        };
        let reached = stage.map(|stage| stage.reach_opt_tool(capture, &tester.known.signature)).transpose()?;
        let (pass, on_opt_tool) = reached.flatten().map(|(capture, tester)| (capture.pass, tester.known)).unzip();
        let background = background_check(&tester);
        let (checked, given) =
            cx.toolbox.pool.join(|| background.map(|check| check(cx.cancel)).transpose(), || explained(&tester, cx));
        checked?;
        Ok(Ok(Reproduction { given: given?.with_header(cx)?.with_details(cx)?, on_opt_tool, pass: pass.flatten() }))
    }
}
