//! `mlir-crash extract`

use std::path::PathBuf;

use anyhow::Result;

use super::options::Picks;
use crate::oracle::kinds::{reported_diagnostic, reported_failure};
use crate::report;
use crate::reproducer::Reproducer;
use crate::support::{encoding, files};
use crate::trace::{Rules, Signature};

/// Write the IR and command of a report or log as a plain reproducer
#[derive(clap::Args)]
#[command(after_help = "Exits 0, or 1 if the report holds no reproducer.

Examples:
  mlir-crash extract saved-issue.html -o issue.mlir
  mlir-crash extract print-ir-before-all.log")]
pub struct Arguments {
    /// An issue as Markdown or HTML, a build log, or a log of IR dumps; - for standard input
    report: PathBuf,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    picks: Picks,
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let reproducer = Reproducer::read(&self.report, &self.picks.choices(&[]))?;
        let note = |text: &str| report::note(&format!("{}: {text}", reproducer.name()));
        reproducer.notes.iter().for_each(|text| note(text));
        let failure = reported_failure(&reproducer)?.map(|failure| Signature::of(&failure).store(&Rules::default()));
        let Some(text) = reproducer.as_plain_file(failure.as_ref(), reported_diagnostic(&reproducer).as_deref()) else {
            note(if reproducer.input.as_ref().is_some_and(|input| input.text().is_none()) {
                "its IR is bytecode, which `run` and `reduce` take as it is"
            } else {
                "it holds no IR, so there is no reproducer"
            });
            return Ok(1);
        };
        if reproducer.invocations.is_empty() {
            note("it has no command; add a RUN line, or give the command after `--` when you run or reduce the file");
        }
        reproducer.invocations.iter().flat_map(|invocation| &invocation.left_out).for_each(|text| note(text));
        reproducer.incompleteness().iter().for_each(|text| note(text));
        match self.output.as_ref().filter(|output| !files::is_stdin(output)) {
            Some(output) => reproducer.outputs().claim(output, "-o")?.write(&encoding::to_bytes(&text))?,
            None => report::print_bytes(&encoding::to_bytes(&text))?,
        }
        Ok(0)
    }
}
