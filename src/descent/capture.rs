//! One compile, in which the driver writes the IR before the failing pass.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use reducer_passes::{Case, Flag};

use super::phases::Phases;
use crate::compiler::{Printer, Syntax, Toolbox, python};
use crate::exec::{Job, Rigor, Run, Tuning};
use crate::model::{Input, ONE_THREAD, Program, pass_names};
use crate::oracle::TestCase;
use crate::reproducer::split_reproducer;
use crate::support::cancel::Cancel;
use crate::support::{encoding, files, regex};
use crate::trace::{Outcome, is_about_command};

/// A local reproducer takes one thread, and copies the module before each pass.
const SLOWDOWN: u32 = 5;

/// A driver may have the pass manager's flags and not these. The reproducer then has no locations to follow.
const PRINTING: [&str; 2] = ["--mlir-print-op-generic", "--mlir-print-debuginfo"];

/// A case whose program runs many passes.
pub struct Driver<'a> {
    pub case: &'a TestCase,
    pub toolbox: &'a Toolbox,
    printer: &'a Printer,
}

pub struct Capture {
    /// What the driver was run on. The locations in `reproducer` are lines of this.
    pub source: Case,
    /// The IR before the failing pass, under the flags that have `program` run that pass.
    pub reproducer: Case,
    pub program: Program,
    /// The name of that pass. `None` if the reproducer has a whole pipeline.
    pub pass: Option<String>,
    /// The flag that ends a compile after the phase that fails.
    pub early_stop: Option<Flag>,
}

impl<'a> Driver<'a> {
    pub fn new(case: &'a TestCase, printer: Option<&'a Printer>, toolbox: &'a Toolbox) -> Result<Self> {
        let name = &case.command.program.name;
        let printer = printer.filter(|printer| printer.can_run_one_pass());
        let printer =
            printer.with_context(|| format!("there is no opt tool beside {name}; name one with --printer"))?;
        Ok(Self { case, toolbox, printer })
    }

    /// In generic form each operation has a line of its own, by which a location names it.
    fn source(&self, input: &Case, cancel: &Cancel) -> Result<Case> {
        if !self.case.command.input_name.language.is_mlir() {
            return Ok(input.clone());
        }
        let printed =
            self.printer.print(input.flags(), &[], &encoding::to_bytes(input.text()), Syntax::Generic, cancel)?;
        let Some(Input::Text(generic)) = printed else { bail!("the input cannot be printed in generic form") };
        Ok(generic.reprinted().unwrap_or(generic).with_flags(input.flags().to_vec()))
    }

    /// Whether the opt tool rejects the captured IR before it runs any pass.
    pub fn has_captured_invalid_ir(&self, capture: &Capture, cancel: &Cancel) -> Result<bool> {
        if self.printer.opt_tool().is_none() {
            return Ok(false);
        }
        let ir = encoding::to_bytes(capture.reproducer.text());
        Ok(self.printer.verifies(capture.source.flags(), &ir, cancel)? == Some(false))
    }

    /// `None` if the driver succeeds on this input.
    pub fn capture(&self, input: &Case, cancel: &Cancel) -> Result<Option<Capture>> {
        let source = self.source(input, cancel)?;
        let file = self.toolbox.workspace.output_path("mlir");
        let phases = Phases::of(self.case, self.toolbox, cancel)?;
        let mut run = self.run(&source, &file, &PRINTING, phases.as_ref(), cancel)?;
        if !file.exists() && is_about_command(&run.stderr) && PRINTING.iter().any(|flag| run.stderr.contains(flag)) {
            run = self.run(&source, &file, &[], phases.as_ref(), cancel)?;
        }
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
        let pipeline = Vec::from_iter(flags.into_iter().filter(|flag| flag.name() != ONE_THREAD));
        let passes = pass_names(&pipeline);
        let pass = passes.first().filter(|_| passes.len() == 1).cloned();
        let (program, flags) = match self.printer.opt_tool() {
            Some(opt_tool) => (opt_tool.program, [opt_tool.flags, pipeline].concat()),
            None => (python::replay(&self.case.command.program, &file)?, Vec::new()),
        };
        let early_stop = phases.and_then(|phases| phases.stop_after_failing());
        Ok(Some(Capture { source, reproducer: Case::new(&ir, flags), program, pass, early_stop }))
    }

    fn run(
        &self,
        source: &Case,
        reproducer: &Path,
        printing: &[&str],
        phases: Option<&Phases>,
        cancel: &Cancel,
    ) -> Result<Run> {
        let mut command = self.case.command.clone();
        // These flags would have the reproducer printed for people, and not for a parser.
        command.flags.retain(|flag| !flag.words().any(|word| regex!("^--?mlir-(elide|pretty)-").is_match(word)));
        let reproducer = reproducer.to_string_lossy().into_owned();
        let recovery = [
            &format!("--mlir-pass-pipeline-crash-reproducer={reproducer}"),
            "--mlir-pass-pipeline-local-reproducer",
            "--mlir-disable-threading",
        ];
        let compiler = self.toolbox.compiler(&command.program)?;
        let spelling = compiler.spelling();
        let wanted = recovery.iter().chain(printing).filter(|flag| !command.has_flag(flag));
        let flags = Vec::from_iter(wanted.map(|flag| spelling.mlir_flag(flag)).chain(phases.map(Phases::dump_flag)));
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
        let job = Job::new(&arguments, &command.input_name.name, &input, limits, cancel);
        runner.run(&Job { tuning: Tuning { is_auxiliary: true, ..Tuning::default() }, ..job }, Rigor::Plain)
    }
}
