//! The first of a driver's reductions: on the opt tool, from the IR before the failing pass.

use anyhow::{Context, Result, ensure};
use indicatif::HumanBytes;
use reducer_passes::{Case, Flag, Level};

use super::data::Descent;
use super::reducer::Reducer;
use crate::check::{Calibration, Tester};
use crate::compiler::Printer;
use crate::descent::{self, Capture, Driver, LocationWatcher};
use crate::model::pass_names;
use crate::oracle::TestCase;
use crate::search::{Found, HeadStart, Lead};
use crate::support::cancel::{Cancel, Stopped};
use crate::support::resources::is_fatal;
use crate::trace::Signature;

pub struct SinglePassStage<'a> {
    pub request: Descent<'a>,
    reducer: &'a Reducer<'a>,
    case: &'a TestCase,
    printer: Option<&'a Printer>,
    original: Case,
    /// The input without its weights, if it has any. In that form it is quick to print and to copy.
    light: Option<Case>,
}

type OnOptTool = (Capture, Tester);

/// The opt tool's result, and what the driver's search can use of it.
pub struct OptToolResult {
    pub found: Found,
    /// The driver's input, in generic form if it is MLIR.
    pub source: Case,
    pub leads: Vec<Lead>,
    pub early_stop: Option<Flag>,
    pub pass: Option<String>,
}

impl<'a> SinglePassStage<'a> {
    /// `None` if the case's program is no driver.
    pub fn of(
        reducer: &'a Reducer,
        case: &'a TestCase,
        printer: &'a Option<Printer>,
        request: Descent<'a>,
    ) -> Option<Self> {
        let program = &case.command.program;
        let printer = printer.as_ref();
        let original = case.candidate();
        // A script may be a mere wrapper of an opt tool. Then nothing was asked for, and nothing is missed.
        let may_be_driver = !program.is_opt_tool() && request.skips_driver;
        // A driver that is an opt tool too has been used as one, if it has been given a pass.
        let is_given_passes = program.profile().opt_mode.is_some() && !pass_names(&case.command.flags).is_empty();
        let has_opt_tool = printer.is_some_and(Printer::can_run_one_pass) && !is_given_passes;
        if !case.traits().has_one_command || !(may_be_driver || (program.is_driver() && has_opt_tool)) {
            return None;
        }
        let size = HumanBytes(original.text().len() as u64);
        request.single_pass.phase(&format!("reproducing under {}, on {size}", program.plain_name()));
        let light = reducer.options.passes.with_all_edits(&original, Level::Bulk);
        Some(Self { request, reducer, case, printer, original, light })
    }

    fn driver(&self) -> Result<Driver<'a>> {
        Driver::new(self.case, self.printer, self.reducer.source.toolbox)
    }

    fn capture(&self, input: &Case, cancel: &Cancel) -> Result<Option<Capture>> {
        self.driver()?.capture(input, cancel)
    }

    /// A capture takes long and one thread, so it does not wait for the failure to be reproduced.
    pub fn capture_during(
        stage: Option<&Self>,
        reproduce: impl FnOnce() -> Result<Calibration> + Send,
    ) -> Result<(Calibration, Result<Option<Capture>>)> {
        let Some(stage) = stage else { return Ok((reproduce()?, Ok(None))) };
        let cancel = stage.reducer.cancel.detached();
        let reproduce = || {
            let calibration = reproduce();
            match &calibration {
                Ok(Calibration::Fails(tester)) if !tester.known.failure().was_stopped() => {
                    stage.request.single_pass.phase("getting the IR before the failing pass");
                }
                _ => cancel.cancel(),
            }
            calibration
        };
        let capture = || stage.capture(stage.light.as_ref().unwrap_or(&stage.original), &cancel);
        let (calibration, capture) = stage.reducer.source.toolbox.pool.join(reproduce, capture);
        Ok((calibration?, capture))
    }

    /// `None` if the opt tool cannot be made to show the failure.
    pub fn reduce(&self, capture: Result<Option<Capture>>, wanted: &Signature) -> Result<Option<OptToolResult>> {
        let Some((capture, tester)) = self.reach_opt_tool(capture, wanted)? else { return Ok(None) };
        self.request.single_pass.phase(&format!("reducing under {}", tester.known.case.command.program.plain_name()));
        // Printed anew, it would lose its locations.
        let head_start = HeadStart { generic: capture.reproducer.reprinted(), ..HeadStart::default() };
        let watcher = LocationWatcher::new(self.request.single_pass, &capture.reproducer);
        let printer = tester.known.case.printer(self.reducer.context())?;
        let found = self.reducer.search(tester, &printer, head_start, &watcher, &self.reducer.cancel)?;
        let leads =
            if self.request.skips_driver { Vec::new() } else { descent::leads(&capture.source, &watcher.lines()) };
        Ok(Some(OptToolResult {
            found,
            source: capture.source,
            leads,
            early_stop: capture.early_stop,
            pass: capture.pass,
        }))
    }

    /// `None`, and a line that says why, if the opt tool cannot be made to show the failure.
    pub fn reach_opt_tool(&self, capture: Result<Option<Capture>>, wanted: &Signature) -> Result<Option<OnOptTool>> {
        match self.replay(capture, wanted) {
            Ok(reached) => Ok(Some(reached)),
            // After a stop, the driver's search still saves the input.
            Err(error) if is_fatal(&error) && !error.is::<Stopped>() => Err(error),
            Err(reason) => {
                (self.reducer.source.toolbox.notify)(&format!("no single pass: {reason:#}"));
                Ok(None)
            }
        }
    }

    fn replay(&self, capture: Result<Option<Capture>>, wanted: &Signature) -> Result<OnOptTool> {
        ensure!(!wanted.failure.was_stopped(), "a compiler that hangs writes no reproducer");
        let driver = self.driver()?;
        let cancel = &self.reducer.cancel;
        let replay = |capture: Option<Capture>| {
            let capture = capture.context("it does not fail in generic form on one thread")?;
            let tester = descent::replay(&driver, self.reducer.source, &capture, wanted, cancel)?;
            Ok((capture, tester))
        };
        match replay(capture?) {
            // The failure may need the weights.
            Err(error) if self.light.is_some() && !is_fatal(&error) => replay(self.capture(&self.original, cancel)?),
            result => result,
        }
    }
}
