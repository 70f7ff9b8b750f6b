//! One compile, in which the driver writes the IR before the failing pass.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use reducer_passes::{Case, Flag};

use super::phases::Phases;
use crate::compiler::{Printer, Syntax, Toolbox, python};
use crate::exec::{Job, Rigor, Run};
use crate::model::ONE_THREAD;
use crate::model::{Input, Program};
use crate::oracle::TestCase;
use crate::reproducer::split_reproducer;
use crate::support::cancel::Cancel;
use crate::support::{encoding, files, regex};
use crate::trace::{Outcome, is_about_command};

/// A local reproducer takes one thread, and copies the module before each pass.
const SLOWDOWN: u32 = 5;

/// A case whose program runs many passes, with the opt tool that can run one of them.
pub struct Driver<'a> {
    pub case: &'a TestCase,
    pub opt_tool: Program,
    pub toolbox: &'a Toolbox,
    printer: &'a Printer,
}

pub struct Capture {
    /// What the driver was run on. The locations in `reproducer` are lines of this.
    pub source: Case,
    /// In generic form, under the flag that runs the failing pass.
    pub reproducer: Case,
    /// The flag that ends a compile after the phase that fails.
    pub early_stop: Option<Flag>,
}

impl<'a> Driver<'a> {
    pub fn new(case: &'a TestCase, printer: Option<&'a Printer>, toolbox: &'a Toolbox) -> Result<Self> {
        let program = &case.command.program;
        let found = printer.and_then(|printer| Some((printer, printer.opt_tool()?.clone())));
        let (printer, opt_tool) =
            found.with_context(|| format!("there is no opt tool beside {}; name one with --printer", program.name))?;
        Ok(Self { case, opt_tool, toolbox, printer })
    }

    /// `None` if the driver succeeds on this input.
    pub fn capture(&self, input: &Case, cancel: &Cancel) -> Result<Option<Capture>> {
        let printed =
            self.printer.print(input.flags(), &[], &encoding::to_bytes(input.text()), Syntax::Generic, cancel)?;
        let Some(Input::Text(generic)) = printed else { bail!("{} cannot print the input", self.opt_tool.name) };
        let source = generic.reprinted().unwrap_or(generic).with_flags(input.flags().to_vec());

        let file = self.toolbox.workspace.output_path("mlir");
        let phases = Phases::of(self.case, self.toolbox, cancel)?;
        let run = self.run(&source, &file, phases.as_ref(), cancel)?;
        let name = &self.case.command.program.name;
        if !file.exists() {
            if matches!(run.outcome, Outcome::Ok) {
                return Ok(None);
            }
            ensure!(!is_about_command(&run.stderr), "{name} does not know MLIR's flags for a reproducer");
            bail!("{name} writes no reproducer, so it may fail outside its passes");
        }
        // Our temporary file has another name in each run.
        let bytes = files::read(&file)?;
        let text = encoding::to_text(&bytes);
        let text = regex!(r#""(?:[^"\n]*/mlir-crash-[^"\n]*|-|<stdin>)":"#).replace_all(&text, "\"input.mlir\":");
        let (ir, flags) = split_reproducer(&text).with_context(|| format!("the reproducer of {name} names no pass"))?;
        let pipeline = flags.into_iter().filter(|flag| flag.name() != ONE_THREAD).collect();
        let early_stop = phases.and_then(|phases| phases.stop_after_failing());
        Ok(Some(Capture { source, reproducer: Case::new(&ir, pipeline), early_stop }))
    }

    fn run(&self, source: &Case, reproducer: &Path, phases: Option<&Phases>, cancel: &Cancel) -> Result<Run> {
        let command = &self.case.command;
        let reproducer = reproducer.to_string_lossy().into_owned();
        let wanted = [
            &format!("--mlir-pass-pipeline-crash-reproducer={reproducer}"),
            "--mlir-pass-pipeline-local-reproducer",
            "--mlir-disable-threading",
            "--mlir-print-op-generic",
            "--mlir-print-debuginfo",
        ];
        let is_new = |flag: &Flag| command.flags.iter().all(|own| own.name() != flag.name());
        let flags: Vec<Flag> =
            wanted.into_iter().map(Flag::new).filter(is_new).chain(phases.map(Phases::dump_flag)).collect();
        let compiler = self.toolbox.compiler(&command.program)?;
        let more = flags.iter().flat_map(Flag::words).map(str::to_owned);
        let (runner, arguments) = match compiler.helper() {
            Some(helper) => {
                (helper, python::request(&command.arguments(), "capture", [reproducer].into_iter().chain(more)))
            }
            None => (&*compiler.runner, command.arguments().into_iter().chain(more).collect()),
        };
        let input = encoding::to_bytes(source.text());
        let limits = self.case.limits.slowed(SLOWDOWN);
        // Our own signal handlers would keep MLIR's from writing the file.
        runner.run(&Job::new(&arguments, &command.input_name.name, &input, limits, cancel), Rigor::Plain)
    }
}
