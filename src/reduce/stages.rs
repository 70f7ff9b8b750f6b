//! The stages of a reduction: reproduce, descend to the opt tool if the command is a driver's, and search.

use anyhow::Result;
use reducer_passes::Case;

use super::data::{Ending, Options, Reduction, SinglePass, SinglePassRequest};
use super::presumption::search_while_testing;
use super::printing::as_text;
use super::reducer::Reducer;
use super::single_pass::SinglePassStage;
use crate::check::{Attempt, Calibration, Patience, Subject, Subjects, calibrate};
use crate::model::Input;
use crate::search::{self, Found, HeadStart, Observer};
use crate::support::cancel::{Cancel, Stopped, was_interrupted};

pub fn reduce(
    subjects: Subjects,
    options: &Options,
    observer: &dyn Observer,
    request: Option<SinglePassRequest>,
) -> Result<Ending> {
    match Reducer::new(subjects, options).reduce_first_that_fails(observer, request) {
        Err(error) if error.is::<Stopped>() && !was_interrupted() => Ok(Ending::OutOfTime),
        result => result,
    }
}

impl Reducer<'_> {
    fn reduce_first_that_fails(&self, observer: &dyn Observer, request: Option<SinglePassRequest>) -> Result<Ending> {
        let reduction = self.subjects.first_that_fails(&self.reproducing, |subject, looks_for_rare_failure| {
            self.reduce_subject(subject, observer, request, Patience { may_presume_hang: true, looks_for_rare_failure })
        })?;
        Ok(match reduction {
            Ok(reduction) => Ending::Reduced(Box::new(reduction)),
            Err(miss) => Ending::DoesNotFail(Box::new(miss)),
        })
    }

    fn reduce_subject(
        &self,
        mut subject: Subject,
        observer: &dyn Observer,
        request: Option<SinglePassRequest>,
        mut patience: Patience,
    ) -> Result<Result<Reduction, Attempt>> {
        let (toolbox, reproducing) = (self.subjects.toolbox, &self.reproducing);
        let printer = subject.printer(toolbox, reproducing)?;
        let original = as_text(&subject, printer.as_ref(), reproducing)?;
        subject.input = Input::Text(original.with_flags(Vec::new()));
        let stage = request.and_then(|request| SinglePassStage::of(self, &subject, &printer, &original, request));

        let mut head_start = HeadStart::default();
        let print_generic = || head_start.generic = search::early_generic_form(&printer, &original, reproducing);
        patience.may_presume_hang &= stage.is_none();
        let reproduce = || calibrate(&subject, &original, toolbox, patience, print_generic, reproducing);
        let (calibration, capture) = SinglePassStage::capture_during(stage.as_ref(), reproduce)?;
        let mut reproduced = match calibration {
            Calibration::Fails(reproduced) => *reproduced,
            Calibration::DoesNotFail(run) => return Ok(Err(Attempt { subject, run })),
        };

        if let Some(pattern) = self.options.passes.keep.in_vain(head_start.generic.as_ref().unwrap_or(&original)) {
            toolbox
                .notify_once(format!("--keep `{pattern}` matches the name of no operation or attribute in the input"));
        }

        let mut single_pass = None;
        if let Some(stage) = &stage
            && let Some(on_opt_tool) = stage.reduce(capture, &reproduced.input.signature)?
        {
            let (result, skips_driver) = (on_opt_tool.found.result.clone(), stage.request.skips_driver);
            single_pass = Some(SinglePass {
                subject: on_opt_tool.subject,
                result,
                ops_after: on_opt_tool.found.ops_after,
                skips_driver,
            });
            if skips_driver {
                let found = Found { ops_before: on_opt_tool.source.operations(), ..on_opt_tool.found };
                return Ok(Ok(reduced(&subject, &original, found, single_pass)));
            }
            reproduced.stop_tests_early(on_opt_tool.early_stop);
            head_start = HeadStart { generic: Some(on_opt_tool.source), leads: on_opt_tool.leads };
        }
        if stage.is_some() {
            observer.phase(&format!("reducing under {}", subject.command.program.plain_name()));
        }
        let presumption = reproduced.presumption.take();
        let search =
            |observer: &dyn Observer, cancel: &Cancel| self.search(reproduced, &printer, head_start, observer, cancel);
        let found = match presumption {
            Some(presumption) => search_while_testing(presumption, observer, self, search)?,
            None => Some(search(observer, &self.cancel)?),
        };
        match found {
            Some(found) => Ok(Ok(reduced(&subject, &original, found, single_pass))),
            None => self.reduce_subject(
                subject.clone(),
                observer,
                request,
                Patience { may_presume_hang: false, ..patience },
            ),
        }
    }
}

fn reduced(subject: &Subject, original: &Case, found: Found, single_pass: Option<SinglePass>) -> Reduction {
    Reduction { subject: subject.clone(), original: original.clone(), found, single_pass }
}
