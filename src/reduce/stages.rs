//! The stages of a reduction: reproduce, descend to the opt tool if the command is a driver's, and search.

use anyhow::Result;

use super::background::search_while_testing;
use super::data::{Descent, Ending, Level, LevelKind, Options, Reduction};
use super::printing::with_text_input;
use super::reducer::Reducer;
use super::single_pass::SinglePassStage;
use crate::check::{Calibration, Patience, background_check, calibrate};
use crate::exec::Rigor;
use crate::model::Purpose;
use crate::oracle::kinds::whole_pipe;
use crate::oracle::{Attempt, TestCase, TestCaseSource};
use crate::search::{self, Found, HeadStart, Observer};
use crate::support::cancel::{Cancel, Stopped, was_interrupted};

pub fn reduce(
    source: TestCaseSource,
    options: &Options,
    observer: &dyn Observer,
    request: Option<Descent>,
) -> Result<Ending> {
    match Reducer::new(source, options).reduce_first_that_fails(observer, request) {
        Err(error) if error.is::<Stopped>() && !was_interrupted() => Ok(Ending::OutOfTime),
        result => result,
    }
}

impl Reducer<'_> {
    fn reduce_first_that_fails(&self, observer: &dyn Observer, request: Option<Descent>) -> Result<Ending> {
        let reduction = self.source.first_that_fails(&self.reproducing, |case, looks_for_rare_failure| {
            let patience = Patience { may_presume_hang: true, looks_for_rare_failure };
            let is_back_end = case.command.program.profile().purpose == Purpose::BackEnd;
            // LLVM IR that a pipe has made is no input of the user's, so the pipe's own is reduced.
            let descends = is_back_end && request.is_some_and(|request| !request.skips_driver);
            let case = match whole_pipe(&case) {
                Some(pipe) if descends && self.crashes(&case)? => pipe,
                _ => case,
            };
            self.reduce_case(case, observer, request, patience)
        })?;
        Ok(match reduction {
            Ok(mut reduction) => {
                if let Some(request) = request.filter(|request| !request.skips_driver) {
                    let level = self.reduce_in_back_end(&reduction, request.back_end)?;
                    reduction.levels.extend(level);
                }
                Ending::Reduced(Box::new(reduction))
            }
            Err(miss) => Ending::DoesNotFail(Box::new(miss)),
        })
    }

    fn crashes(&self, case: &TestCase) -> Result<bool> {
        let seen = case.observe(Rigor::NewProcess, self.context_to_reproduce())?;
        Ok(seen.failure().is_some_and(|failure| failure.kind.is_of_process() && !failure.was_stopped()))
    }

    fn reduce_case(
        &self,
        case: TestCase,
        observer: &dyn Observer,
        request: Option<Descent>,
        mut patience: Patience,
    ) -> Result<Result<Reduction, Attempt>> {
        let cx = self.context_to_reproduce();
        let printer = case.printer(cx)?;
        let case = with_text_input(&case, printer.as_ref(), cx)?;
        let original = case.candidate();
        let stage = request.and_then(|request| SinglePassStage::of(self, &case, &printer, request));

        let mut head_start = HeadStart { familiar: self.options.familiar.clone(), ..HeadStart::default() };
        let print_generic = || head_start.generic = search::early_generic_form(&printer, &original, cx.cancel);
        patience.may_presume_hang &= stage.is_none();
        let reproduce = || calibrate(&case, patience, print_generic, cx);
        let (calibration, capture) = SinglePassStage::capture_during(stage.as_ref(), reproduce)?;
        let mut tester = match calibration {
            Calibration::Fails(tester) => *tester,
            Calibration::DoesNotFail(seen) => return Ok(Err(Attempt { case, seen: *seen })),
        };

        if let Some(pattern) = self.options.passes.keep.in_vain(head_start.generic.as_ref().unwrap_or(&original)) {
            cx.toolbox
                .notify_once(format!("--keep `{pattern}` matches the name of no operation or attribute in the input"));
        }

        let mut levels = Vec::new();
        if let Some(stage) = &stage
            && let Some(on_opt_tool) = stage.reduce(capture, &tester.known.signature)?
        {
            let skips_driver = stage.request.skips_driver;
            let result = on_opt_tool.found.result.clone();
            levels.push(Level {
                kind: LevelKind::SinglePass,
                result,
                ops_after: on_opt_tool.found.ops_after,
                pass: on_opt_tool.pass,
                is_result: skips_driver,
            });
            if skips_driver {
                let found = Found { ops_before: on_opt_tool.source.operations(), ..on_opt_tool.found };
                return Ok(Ok(Reduction { case: case.clone(), original, found, levels }));
            }
            tester.early_stop = on_opt_tool.early_stop;
            let generic = case.command.input_name.language.is_mlir().then_some(on_opt_tool.source);
            head_start = HeadStart { generic, leads: on_opt_tool.leads, ..head_start };
        }
        if stage.is_some() {
            observer.phase(&format!("reducing under {}", case.command.program.plain_name()));
        }
        let background = background_check(&tester);
        let search =
            |observer: &dyn Observer, cancel: &Cancel| self.search(tester, &printer, head_start, observer, cancel);
        let found = match background {
            Some(check) => search_while_testing(check, observer, self, search)?,
            None => Some(search(observer, &self.cancel)?),
        };
        match found {
            Some(found) => Ok(Ok(Reduction { case: case.clone(), original, found, levels })),
            None => self.reduce_case(case.clone(), observer, request, Patience { may_presume_hang: false, ..patience }),
        }
    }
}
