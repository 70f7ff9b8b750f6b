//! `mlir-crash reduce`

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use regex::Regex;

use super::bug_report;
use super::notes::{choice_of_command, compare_with_report, why_no_failure};
use super::options::{Jobs, Reducing, Running, Test};
use crate::check::{Evidence, Subjects};
use crate::compiler::Toolbox;
use crate::reduce::{self, Ending, Reduction, SinglePassRequest};
use crate::report::progress::Status;
use crate::report::{self, json, terminal};
use crate::search::{Keep, Observer, Progress};
use crate::support::cancel::Cancel;
use crate::support::{self, clock, encoding, files, lock};
use crate::trace::Rules;

/// Shrink an input and its command, and keep the same failure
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
    /// Where to write the result [default: NAME.reduced.mlir, beside the input]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also write a bug report in Markdown, with an explanation
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// For a driver: give only the reproducer for its opt tool, and do not reduce the driver's own input
    #[arg(long, conflicts_with_all = ["test", "reference"])]
    single_pass: bool,
    /// Leave the operations and attributes whose name matches as they are
    #[arg(long, value_name = "REGEX")]
    keep: Option<Regex>,
    /// Show what was removed
    #[arg(long)]
    diff: bool,
    /// Show the tests, wins and time of each pass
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
    output: Option<&'a Path>,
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

    fn save(&self, evidence: &Evidence) -> Result<()> {
        self.output.map_or(Ok(()), |output| files::write(output, &encoding::to_bytes(&evidence.file())))
    }
}

fn is_stream(output: &Path) -> bool {
    files::is_stdin(output) || files::is_stream(output)
}

fn default_output(input: &Path) -> PathBuf {
    if files::is_stdin(input) || files::is_stream(input) {
        return "stdin.reduced.mlir".into();
    }
    let name = input.file_name().unwrap_or_default().to_string_lossy();
    if let Some(stem) = name.strip_suffix(".ll") {
        return input.with_file_name(format!("{stem}.reduced.ll"));
    }
    let stem = support::regex!(r"(\.mlir)?\.(mlir|mlirbc|txt|md|html?|log)$").replace(&name, "");
    input.with_file_name(format!("{stem}.reduced.mlir"))
}

fn single_pass_output(output: &Path) -> PathBuf {
    let is_mlir = output.extension().is_some_and(|extension| extension == "mlir");
    if is_mlir { output.with_extension("single-pass.mlir") } else { output.with_added_extension("single-pass.mlir") }
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let (started, status) = (clock::now(), Status::new(self.quiet));
        let mut options = self.reducing.options()?;
        options.passes.keep = Keep(self.keep.clone());
        let reproducer = self.running.read(&self.input, &self.test, &status)?;
        let output = self.output.clone().unwrap_or_else(|| default_output(&self.input));
        anyhow::ensure!(
            !(self.json && files::is_stdin(&output)),
            "--json and `-o -` both want standard output; name a file"
        );
        let inputs: Vec<&Path> = reproducer.files().collect();
        let saved = Some(output.as_path()).filter(|output| !is_stream(output));
        let beside = saved.map(|output| if self.single_pass { output.into() } else { single_pass_output(output) });
        let outputs: Vec<&Path> = [output.as_path()].into_iter().chain(beside.as_deref()).collect();
        outputs.iter().try_for_each(|output| files::check_output(output, "-o", &inputs))?;
        self.report.iter().try_for_each(|report| {
            files::check_output(report, "--report", &[inputs.clone(), outputs.clone()].concat())
        })?;
        choice_of_command(&reproducer).iter().for_each(|note| status.note(note));

        let toolbox = self.running.toolbox(self.jobs.count(), &status)?;
        let saver = Saver { output: saved, status: &status, toolbox: &toolbox, phase: &Mutex::default() };
        let request = SinglePassRequest {
            observer: &Saver { output: beside.as_deref(), ..saver },
            skips_driver: self.single_pass,
        };
        let subjects = Subjects { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        let ending = reduce::reduce(subjects, &options, &saver, Some(request));
        status.clear();
        let (tests, elapsed) = (toolbox.workspace.runs(), clock::now() - started);
        let reduction = match ending? {
            Ending::Reduced(reduction) => reduction,
            Ending::OutOfTime => anyhow::bail!(
                "--max-time ran out before the failure had shown; raise it, or for a hang lower --timeout"
            ),
            Ending::DoesNotFail(miss) => {
                report::note(&format!("nothing to reduce: {}", why_no_failure(&reproducer, &miss, &toolbox.settings)?));
                if self.json {
                    json::print(&json::no_reduction(&miss.run, tests))?;
                }
                return Ok(1);
            }
        };
        let rules = &toolbox.settings.rules;
        if let Some((_, words)) =
            compare_with_report(&reproducer, &reduction.subject, reduction.found.result.failure(), rules)?
        {
            report::note(&words);
        }
        match (&reduction.single_pass, &beside) {
            (Some(_), None) if !self.single_pass => {
                report::note("the opt tool's reproducer is not saved; give -o a file, or pass --single-pass");
            }
            (None, Some(old)) if !self.single_pass && old.exists() => {
                report::note(&format!("{} is from an earlier run", old.display()));
            }
            _ => {}
        }
        let others = self.write_extras(&reduction, &output, rules)?;
        if let Some(path) = &self.report {
            let cancel = Cancel::at(options.max_time.map(|time| started + time));
            files::write(path, bug_report::text(&reduction, &toolbox, &cancel)?.as_bytes())?;
        }
        if files::is_stdin(&output) {
            return report::print_bytes(&encoding::to_bytes(&reduction.found.result.file())).map(|()| 0);
        }
        let diff = self.diff.then(|| reduction.diff());
        if self.json {
            let mut object = json::reduction(&reduction, &output, &others, tests, elapsed, rules);
            object["diff"] = diff.into();
            object["single_pass"] =
                reduction.single_pass.as_ref().map(|single| json::single_pass(single, beside.as_deref())).into();
            return json::print(&object).map(|()| 0);
        }
        let mut text = diff.as_deref().map(terminal::diff).unwrap_or_default();
        text.extend(reduction.first_of_two().map(|single| terminal::single_pass(single, beside.as_deref())));
        text += &terminal::reduction(&reduction, &output, tests, elapsed, rules);
        for (other, path) in reduction.found.other_failures.iter().zip(&others) {
            text += &terminal::field("also found", format!("{}: {}", other.failure().headline(rules), path.display()));
        }
        text.extend(self.stats.then(|| terminal::tallies(&reduction.found.passes)));
        report::print(&text).map(|()| 0)
    }

    /// Writes a result that goes to a stream, and the other failures. Returns the files of those.
    fn write_extras(&self, reduction: &Reduction, output: &Path, rules: &Rules) -> Result<Vec<PathBuf>> {
        let result = &reduction.found.result;
        if is_stream(output) {
            return files::is_stream(output)
                .then(|| files::write(output, &encoding::to_bytes(&result.file())))
                .transpose()
                .map(|_| Vec::new());
        }
        let folder = output.with_extension("others");
        let write = |other: &Evidence| {
            let path = folder.join(format!("{}.mlir", other.failure().fingerprint(rules).id));
            files::create_folder(&folder)?;
            files::write(&path, &encoding::to_bytes(&other.file())).map(|()| path)
        };
        reduction.found.other_failures.iter().map(write).collect()
    }
}
