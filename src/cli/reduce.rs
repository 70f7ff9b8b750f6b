//! `mlir-crash reduce`

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::notes::{choice_of_command, compare_with_report, why_no_failure};
use super::options::{Jobs, Reducing, Running, Test};
use crate::check::{Evidence, Subjects};
use crate::compiler::Toolbox;
use crate::model::pass_names;
use crate::reduce::{self, Ending, Reduction};
use crate::report::progress::Status;
use crate::report::{self, json, markdown, terminal};
use crate::search::{Observer, Progress};
use crate::support::{self, clock, encoding, files};
use crate::trace::Rules;

/// Shrink an input and its command, and keep the same failure
#[derive(clap::Args)]
#[command(after_help = "Exits 0 when a result is written, 1 if the input does not fail. Ctrl-C keeps the best result.

Examples:
  mlir-crash reduce finding.mlir -- mlir-opt --convert-vector-to-gpu
  mlir-crash reduce failing-test.mlir --tool build/ --report issue.md
  mlir-crash reduce finding.mlir --test ./interesting.sh --printer mlir-opt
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
    /// Also write a bug report in Markdown
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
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

struct Saver<'a> {
    output: &'a Path,
    status: &'a Status,
    toolbox: &'a Toolbox,
}

impl Observer for Saver<'_> {
    fn progress(&self, progress: &Progress) {
        self.status.show(|| terminal::progress(progress, self.toolbox.workspace.runs()));
    }

    /// A stream cannot take a result back, so it gets only the last.
    fn save(&self, evidence: &Evidence) -> Result<()> {
        if is_stream(self.output) { Ok(()) } else { files::write(self.output, &encoding::to_bytes(&evidence.file())) }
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

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let (started, status) = (clock::now(), Status::new(self.quiet));
        let options = self.reducing.options()?;
        let reproducer = self.running.read(&self.input, &self.test, &status)?;
        let output = self.output.clone().unwrap_or_else(|| default_output(&self.input));
        anyhow::ensure!(
            !(self.json && files::is_stdin(&output)),
            "--json and `-o -` both want standard output; name a file"
        );
        let inputs: Vec<&Path> = reproducer.files().collect();
        files::check_output(&output, "-o", &inputs)?;
        self.report
            .iter()
            .try_for_each(|report| files::check_output(report, "--report", &[&inputs[..], &[&output]].concat()))?;
        choice_of_command(&reproducer).iter().for_each(|note| status.note(note));

        let toolbox = self.running.toolbox(self.jobs.count(), &status)?;
        let saver = Saver { output: &output, status: &status, toolbox: &toolbox };
        let subjects = Subjects { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        let ending = reduce::reduce(subjects, &options, &saver);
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
        let others = self.write_extras(&reduction, &output, rules)?;
        if files::is_stdin(&output) {
            return report::print_bytes(&encoding::to_bytes(&reduction.found.result.file())).map(|()| 0);
        }
        let diff = self.diff.then(|| reduction.diff());
        if self.json {
            let mut object = json::reduction(&reduction, &output, &others, tests, elapsed, rules);
            object["diff"] = diff.into();
            return json::print(&object).map(|()| 0);
        }
        let mut text = diff.as_deref().map(terminal::diff).unwrap_or_default();
        text += &terminal::reduction(&reduction, &output, tests, elapsed, rules);
        for (other, path) in reduction.found.other_failures.iter().zip(&others) {
            text += &terminal::field("also found", format!("{}: {}", other.failure().headline(rules), path.display()));
        }
        text.extend(self.stats.then(|| terminal::tallies(&reduction.found.passes)));
        report::print(&text).map(|()| 0)
    }

    /// Writes all but the result that the reduction has saved. Returns the files of the other failures.
    fn write_extras(&self, reduction: &Reduction, output: &Path, rules: &Rules) -> Result<Vec<PathBuf>> {
        let result = &reduction.found.result;
        if let Some(path) = &self.report {
            let (command, passes, ir) =
                (&result.command.line("input.mlir"), &pass_names(&result.command.flags), &result.ir());
            let bug = markdown::Bug {
                failure: result.failure(),
                rate: result.rate,
                build: result.build(),
                command,
                passes,
                ir,
            };
            files::write(path, markdown::report(&bug, rules).as_bytes())?;
        }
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
