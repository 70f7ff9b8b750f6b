//! One reduction: finds the subject that fails, and hands its check and its printer to the search.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use reducer_passes::{Case, Flag, Pipeline};

use crate::check::{Attempt, Calibration, Subject, Subjects, calibrate};
use crate::compiler::{Printer, Syntax};
use crate::exec::ExecMode;
use crate::model::{Input, body_lines};
use crate::search::{self, Found, Observer, Rewriter, Selection, Setup};
use crate::support::cancel::{Cancel, Stopped, was_interrupted};
use crate::support::{clock, encoding, regex};

/// However short `--max-time` is, the first reproduction gets this long: without it there is no result at all.
const TIME_TO_REPRODUCE: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Options {
    pub max_time: Option<Duration>,
    pub passes: Selection,
}

pub struct Reduction {
    /// What was found to fail.
    pub subject: Subject,
    /// The input as text, and the flags that it came with.
    pub original: Case,
    pub found: Found,
}

impl Reduction {
    /// Why the search ended before its fixed point.
    pub fn stopped_by(&self) -> Option<&'static str> {
        self.found.was_stopped.then(|| if was_interrupted() { "an interrupt" } else { "--max-time" })
    }

    /// From the input to the result. On a large input it settles for a coarse diff, rather than find the shortest.
    pub fn diff(&self) -> String {
        let (before, after) = (body_lines(self.original.text()).collect::<String>(), self.found.result.ir());
        let diff = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&before, &after);
        diff.unified_diff().header("input", "reduced").to_string()
    }
}

pub enum Ending {
    Reduced(Box<Reduction>),
    DoesNotFail(Box<Attempt>),
    /// `--max-time` ran out before the failure had been seen.
    OutOfTime,
}

pub fn reduce(subjects: Subjects, options: &Options, observer: &dyn Observer) -> Result<Ending> {
    match reduce_first_that_fails(subjects, options, observer) {
        Err(error) if error.is::<Stopped>() && !was_interrupted() => Ok(Ending::OutOfTime),
        result => result,
    }
}

fn reduce_first_that_fails(subjects: Subjects, options: &Options, observer: &dyn Observer) -> Result<Ending> {
    let (toolbox, started) = (subjects.toolbox, clock::now());
    let cancel = Cancel::at(options.max_time.map(|time| started + time));
    let reproducing = Cancel::at(options.max_time.map(|time| started + time.max(TIME_TO_REPRODUCE)));
    let mut miss = None;
    for subject in subjects.all(&reproducing)? {
        let mut subject = subject?;
        let printer = subject.printer(toolbox)?;
        let original = as_text(&subject, printer.as_ref(), &reproducing)?;
        subject.input = Input::Text(original.with_flags(Vec::new()));

        let mut generic = None;
        let print_generic = || generic = search::early_generic_form(&printer, &original, &reproducing);
        match calibrate(&subject, &original, toolbox, print_generic, &reproducing)? {
            Calibration::DoesNotFail(run) => miss = Some(Attempt::more_telling(miss, Attempt { subject, run })),
            Calibration::Fails { check, input } => {
                let setup = Setup {
                    passes: &options.passes,
                    rewriter: &printer,
                    observer,
                    pool: &toolbox.pool,
                    cancel,
                    started,
                };
                let found = search::search(&setup, check, *input, generic)?;
                return Ok(Ending::Reduced(Box::new(Reduction { subject, original, found })));
            }
        }
    }
    miss.map(|miss| Ending::DoesNotFail(Box::new(miss))).context("there is no command to run")
}

/// Bytecode cannot be edited, so the compiler prints it.
pub fn as_text(subject: &Subject, printer: Option<&Printer>, cancel: &Cancel) -> Result<Case> {
    let flags = &subject.command.flags;
    if let Input::Text(case) = &subject.input {
        return Ok(case.with_flags(flags.clone()));
    }
    let printer = printer.context("bytecode has to be printed to be reduced; name a tool that can with --printer")?;
    let Some(Input::Text(case)) = printer.print(flags, &[], &subject.input.bytes(), Syntax::Custom, cancel)? else {
        let run = subject.run(ExecMode::SpawnWithProbe, cancel)?;
        let why = run.failure().map_or_else(|| run.complaint(), |_| "it fails before it can print".to_owned());
        let program = &subject.command.program;
        bail!("{program} cannot turn this bytecode into text ({why}); name a build that can with --printer");
    };
    Ok(case.with_flags(flags.clone()))
}

impl Rewriter for Option<Printer> {
    fn print(
        &self,
        case: &Case,
        extra: &[Flag],
        syntax: Syntax,
        cutoff: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Option<Case>> {
        let Some(printer) = self else { return Ok(None) };
        let printed =
            printer.with_cutoff(cutoff).print(case.flags(), extra, &encoding::to_bytes(case.text()), syntax, cancel)?;
        let Some(Input::Text(printed)) = printed else { return Ok(None) };
        let mut printed = printed.with_flags(case.flags().to_vec());
        // Locations name our temporary file, which differs from run to run.
        if extra.iter().any(|flag| flag.name() == "mlir-print-debuginfo") {
            printed =
                printed.with_text(&regex!(r#""[^"]*/mlir-crash-[^"]*""#).replace_all(printed.text(), "\"input.mlir\""));
        }
        if syntax == Syntax::Generic {
            return Ok(printed.reprinted());
        }
        Ok(Some(printed.with_text(&format!("{}\n", printed.text().trim_end()))))
    }

    fn expand(&self, flags: &[Flag], cancel: &Cancel) -> Result<Option<Pipeline>> {
        self.as_ref().map_or(Ok(None), |printer| printer.expand(flags, cancel))
    }

    fn runs_passes(&self) -> bool {
        self.as_ref().is_some_and(|printer| printer.runs_passes)
    }
}
