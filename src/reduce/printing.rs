//! A printer, in the service of the search.

use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use reducer_passes::{Case, Flag, Pipeline};

use crate::compiler::{Context, Printer, Syntax};
use crate::exec::Rigor;
use crate::model::Input;
use crate::oracle::TestCase;
use crate::search::Rewriter;
use crate::support::cancel::Cancel;
use crate::support::{encoding, regex};

/// Bytecode cannot be edited, so the compiler prints it. Custom syntax could lose what the failure needs.
pub fn with_text_input(case: &TestCase, printer: Option<&Printer>, cx: Context) -> Result<TestCase> {
    if case.input.text().is_some() {
        return Ok(case.clone());
    }
    ensure!(
        !case.command.input_name.language.is_llvm_ir(),
        "LLVM's bitcode cannot be reduced as it is; turn it into text with llvm-dis, and reduce that"
    );
    let printer = printer.context("bytecode has to be printed to be reduced; name a tool that can with --printer")?;
    let printed = printer.print(&case.command.flags, &[], &case.input.bytes(), Syntax::Generic, cx.cancel)?;
    let Some(input @ Input::Text(_)) = printed else {
        let seen = case.observe(Rigor::NewProcess, cx)?;
        let why = if seen.failure().is_some() { "it fails before it can print".to_owned() } else { seen.complaint() };
        let program = &case.command.program;
        bail!("{program} cannot turn this bytecode into text ({why}); name a build that can with --printer");
    };
    Ok(TestCase { input, ..case.clone() })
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
