//! A printer, in the service of the search.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use reducer_passes::{Case, Flag, Pipeline};

use crate::check::Subject;
use crate::compiler::{Printer, Syntax};
use crate::exec::ExecMode;
use crate::model::Input;
use crate::search::Rewriter;
use crate::support::cancel::Cancel;
use crate::support::{encoding, regex};

/// Bytecode cannot be edited, so the compiler prints it.
pub fn as_text(subject: &Subject, printer: Option<&Printer>, cancel: &Cancel) -> Result<Case> {
    let flags = &subject.command.flags;
    let ready = |case: &Case| {
        let case = case.with_flags(flags.clone());
        subject.pipelines().map_or(case.clone(), |pipelines| case.as_program(pipelines.reference.entry()))
    };
    if let Input::Text(case) = &subject.input {
        return Ok(ready(case));
    }
    let printer = printer.context("bytecode has to be printed to be reduced; name a tool that can with --printer")?;
    let Some(Input::Text(case)) = printer.print(flags, &[], &subject.input.bytes(), Syntax::Custom, cancel)? else {
        let run = subject.run(ExecMode::SpawnWithProbe, cancel)?;
        let why = run.failure().map_or_else(|| run.complaint(), |_| "it fails before it can print".to_owned());
        let program = &subject.command.program;
        bail!("{program} cannot turn this bytecode into text ({why}); name a build that can with --printer");
    };
    Ok(ready(&case))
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
        let mut printed = case.with_text(printed.text());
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
