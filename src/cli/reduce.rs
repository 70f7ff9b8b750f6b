//! `mlir-crash reduce`

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use regex::Regex;

use super::bug_report;
use super::notes::{choice_of_command, compare_with_report, why_no_failure};
use super::options::{Jobs, Reducing, Running, Test};
use super::result_file::ResultFile;
use crate::compiler::{Session, Settings, Toolbox};
use crate::model::{InputName, Program};
use crate::oracle::{KnownFailure, TestCaseSource};
use crate::reduce::{self, Descent, Ending, Level, LevelKind, Reduction};
use crate::report::progress::Status;
use crate::report::{self, json, terminal};
use crate::search::{Keep, Observer, Progress};
use crate::support::cancel::{Cancel, if_stopped_say};
use crate::support::outputs::OutputFolder;
use crate::support::{self, clock, encoding, files, lock};
use crate::trace::{Fingerprint, Rules};

/// Minimize an input and its command, keeping the same failure
#[derive(clap::Args)]
#[command(after_help = "Exits 0 when a result is written, 1 if the input does not fail. Ctrl-C keeps the best result.

Examples:
  mlir-crash reduce finding.mlir -- mlir-opt --convert-vector-to-gpu
  mlir-crash reduce failing-test.mlir --tool build/ --report issue.md
  mlir-crash reduce finding.mlir --test ./interesting.sh --printer mlir-opt
  mlir-crash reduce program.mlir --reference 'mlir-opt %s LOWERING | mlir-runner' --suspect 'mlir-opt %s --cse LOWERING | mlir-runner'
  mlir-crash reduce model.mlir --single-pass -- iree-compile --iree-hal-target-device=hip
  mlir-crash reduce model.mlir -- python drive.py %s
  mlir-crash reduce model.mlir --error 'failed to legalize' -- iree-compile --iree-hal-target-device=local")]
pub struct Arguments {
    /// IR, a lit test, a report or a log; - for standard input
    input: PathBuf,
    /// Use this compiler or build folder, with the command's flags
    #[arg(long, value_name = "T")]
    tool: Option<String>,
    /// Where to write the result [default: NAME.reduced.EXTENSION, beside the input]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also write a bug report in Markdown, with an explanation
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write only the reproducer for the driver's opt tool, and do not reduce the driver's own input
    #[arg(long, conflicts_with_all = ["test", "reference"])]
    single_pass: bool,
    /// Do not change the operations and attributes whose name matches this pattern
    #[arg(long, value_name = "REGEX")]
    keep: Option<Regex>,
    /// Save every candidate in this folder, with the result of its test in its name
    #[arg(long, value_name = "DIR")]
    keep_candidates: Option<PathBuf>,
    /// Show what was removed
    #[arg(long)]
    diff: bool,
    /// Show how many tests each pass ran, how many succeeded, and how long they took
    #[arg(long)]
    stats: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    reducing: Reducing,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    running: Running,
}

#[derive(Clone, Copy)]
struct Saver<'a> {
    /// `None` for a stream. That cannot take a result back, so it gets only the last.
    output: Option<&'a ResultFile>,
    status: &'a Status,
    toolbox: &'a Toolbox,
    phase: &'a Mutex<String>,
}

impl Observer for Saver<'_> {
    fn phase(&self, phase: &str) {
        *lock(self.phase) = format!("{phase}: ");
        self.status.begin(phase);
    }

    fn progress(&self, progress: &Progress) {
        self.status.show(|| lock(self.phase).clone() + &terminal::progress(progress, self.toolbox.workspace.runs()));
    }

    fn save(&self, known: &KnownFailure) -> Result<()> {
        self.output.map_or(Ok(()), |output| output.save(known, &self.toolbox.settings.rules))
    }
}

fn is_stream(output: &Path) -> bool {
    files::is_stdin(output) || files::is_stream(output)
}

/// It keeps the extension by which the compiler may know the input's language.
fn default_output(input: &Path, name: &InputName) -> PathBuf {
    let extension = name.extension();
    if files::is_stdin(input) || files::is_stream(input) {
        return format!("stdin.reduced.{extension}").into();
    }
    let own = input.file_name().unwrap_or_default().to_string_lossy();
    let stem = support::regex!(r"(\.mlir)?\.(mlir|mlirbc|txt|md|html?|log)$").replace(&own, "");
    let stem = stem.strip_suffix(&format!(".{extension}")).unwrap_or(&stem);
    input.with_file_name(format!("{stem}.reduced.{extension}"))
}

/// The file of a lower level: `a.reduced.mlir` gives `a.reduced.single-pass.mlir`.
fn level_output(output: &Path, extension: &str) -> PathBuf {
    let is_mlir = output.extension().is_some_and(|extension| extension == "mlir");
    if is_mlir { output.with_extension(extension) } else { output.with_added_extension(extension) }
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let started = clock::now();
        let status = Status::new(self.quiet);
        let mut options = self.reducing.options()?;
        options.passes.keep = Keep(self.keep.clone());
        let mut reproducer = self.running.read(&self.input, &self.test, &status)?;
        let output = self.output.clone().unwrap_or_else(|| default_output(&self.input, &reproducer.input_name()));
        anyhow::ensure!(
            !(self.json && files::is_stdin(&output)),
            "--json and `-o -` both want standard output; name a file"
        );
        if !is_stream(&output) {
            reproducer.note_provenance(&output, &self.running.choices());
        }
        let mut outputs = reproducer.outputs();
        let claimed = (!files::is_stdin(&output)).then(|| outputs.claim(&output, "-o")).transpose()?;
        let saved = claimed.clone().filter(|_| !is_stream(&output)).map(ResultFile::new);
        let may_descend =
            reproducer.invocations.iter().flat_map(|given| &given.stages).any(|stage| stage.program.is_driver());
        let may_descend =
            may_descend || self.tool.as_ref().is_some_and(|tool| Program::new(tool).compiles_whole_programs());
        let mut claim_level = |extension, may_be_needed: bool| {
            let is_wanted = may_be_needed && saved.is_some() && !self.single_pass;
            is_wanted.then(|| outputs.claim(&level_output(&output, extension), "-o").map(ResultFile::new)).transpose()
        };
        let second = claim_level("single-pass.mlir", may_descend)?;
        let back_end_file = claim_level("llc.ll", true)?;
        let single_pass_file = if self.single_pass { saved.as_ref() } else { second.as_ref() };
        let file_of = |kind| match kind {
            LevelKind::SinglePass => single_pass_file.map(ResultFile::path),
            LevelKind::BackEnd => back_end_file.as_ref().map(ResultFile::path),
        };
        let report_file = self.report.as_ref().map(|report| outputs.claim(report, "--report")).transpose()?;
        choice_of_command(&reproducer).iter().for_each(|note| status.note(note));

        let candidates = self.keep_candidates.as_ref().map(|folder| outputs.folder(folder));
        let toolbox =
            Session::new(Settings { candidates, ..self.running.settings(self.jobs.count()) }, status.notify())?;
        let saver = Saver { output: saved.as_ref(), status: &status, toolbox: &toolbox, phase: &Mutex::default() };
        let request = Descent {
            single_pass: &Saver { output: single_pass_file, ..saver },
            back_end: &Saver { output: back_end_file.as_ref(), ..saver },
            skips_driver: self.single_pass,
        };
        let source = TestCaseSource { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        let ending = reduce::reduce(source, &options, &saver, Some(request));
        status.clear();
        let tests = toolbox.workspace.runs();
        let elapsed = clock::now() - started;
        let reduction = match if_stopped_say(ending, "the failure was not confirmed yet, so there is no result")? {
            Ending::Reduced(reduction) => reduction,
            Ending::OutOfTime => anyhow::bail!(
                "--max-time ran out before the failure had shown; raise it, or for a hang lower --timeout"
            ),
            Ending::DoesNotFail(miss) => {
                report::note(&format!("nothing to reduce: {}", why_no_failure(&reproducer, &miss, &toolbox.settings)?));
                if self.json {
                    json::print(&json::no_reduction(&miss.seen, tests))?;
                }
                return Ok(1);
            }
        };
        let rules = &toolbox.settings.rules;
        if let Some((_, words)) = compare_with_report(
            &reproducer,
            &reduction.case,
            reduction.found.result.failure(),
            toolbox.until(&Cancel::default()),
        )? {
            report::note(&words);
        }
        for kind in [LevelKind::SinglePass, LevelKind::BackEnd].into_iter().filter(|_| !self.single_pass) {
            match (reduction.level(kind), file_of(kind)) {
                (Some(_), None) => report::note(&format!("the {kind} reproducer is not saved; give -o a file")),
                (None, Some(old)) if old.exists() => report::note(&format!("{} is from an earlier run", old.display())),
                _ => {}
            }
        }
        let was_cut_short = reduction.found.was_stopped || reduction.found.is_unconfirmed;
        second.iter().chain(&back_end_file).try_for_each(|file| file.finish(was_cut_short).map(drop))?;
        let earlier = saved.as_ref().map(|file| file.finish(was_cut_short)).transpose()?.flatten();
        let mut others = Vec::new();
        match (&saved, &claimed) {
            (Some(_), _) => {
                others = write_others(&reduction, &outputs.folder(&output.with_extension("others")), rules)?
            }
            (None, Some(stream)) => stream.write(&encoding::to_bytes(&reduction.found.result.file()))?,
            (None, None) => {}
        }
        // The report of an earlier result stays with that.
        if let Some(file) = report_file.filter(|file| earlier.is_none() || !file.path.is_file()) {
            let cancel = Cancel::at(options.max_time.map(|time| started + time));
            file.write(bug_report::text(&reduction, &file.path, &toolbox, &cancel)?.as_bytes())?;
        }
        if files::is_stdin(&output) {
            return report::print_bytes(&encoding::to_bytes(&reduction.found.result.file())).map(|()| 0);
        }
        let diff = self.diff.then(|| reduction.diff());
        if self.json {
            let mut object = json::reduction(&reduction, &output, &others, tests, elapsed, rules);
            object["diff"] = diff.into();
            let level = |level: &Level| json::level(level, file_of(level.kind));
            object["single_pass"] = reduction.level(LevelKind::SinglePass).map(level).into();
            object["levels"] = reduction.levels.iter().map(level).collect();
            object["kept_earlier"] = earlier.is_some().into();
            if let Some(earlier) = &earlier {
                object["bytes_after"] = earlier.ir.len().into();
                object["ops_after"] = serde_json::Value::Null;
                object["rate_after"] = serde_json::json!(earlier.rate);
            }
            return json::print(&object).map(|()| 0);
        }
        if let Some(earlier) = &earlier {
            return report::print(&terminal::earlier_result(&earlier.ir, &reduction, &output)).map(|()| 0);
        }
        let mut text = diff.as_deref().map(terminal::diff).unwrap_or_default();
        let lower = reduction.levels.iter().rev().filter(|level| !level.is_result);
        text.extend(lower.map(|level| terminal::level(level, file_of(level.kind))));
        text += &terminal::reduction(&reduction, &output, tests, elapsed, rules);
        for (other, path) in reduction.found.other_failures.iter().zip(&others) {
            text += &terminal::field("also found", format!("{}: {}", other.failure().headline(rules), path.display()));
        }
        text.extend(self.stats.then(|| terminal::tallies(&reduction.found.passes)));
        report::print(&text).map(|()| 0)
    }
}

/// Writes the other failures that the reduction has come across, and returns their files.
fn write_others(reduction: &Reduction, folder: &OutputFolder, rules: &Rules) -> Result<Vec<PathBuf>> {
    let write = |other: &KnownFailure| {
        let name = other.case.command.input_name.with_stem(&Fingerprint::of(other.failure(), rules).id);
        folder.write(&name, &encoding::to_bytes(&other.file())).map(|()| folder.path.join(name))
    };
    reduction.found.other_failures.iter().map(write).collect()
}
