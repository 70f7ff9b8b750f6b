//! `mlir-crash triage`

use std::path::PathBuf;

use anyhow::Result;

use super::options::{Jobs, Reducing, Running};
use crate::report::progress::Status;
use crate::report::{self, html, json, markdown, terminal};
use crate::reproducer::Choices;
use crate::support::cancel::if_stopped_say;
use crate::triage::{self, Campaign, Criteria, Shard};

/// Deduplicate a fuzzing campaign's findings, and reduce one for each bug
#[derive(clap::Args)]
#[command(after_help = "Exits 0. A second run tests only what is new or changed, and an interrupted one resumes.

Examples:
  mlir-crash triage findings/ -o bugs/
  mlir-crash triage afl-out/ -o bugs/ -- mlir-opt --canonicalize @@
  mlir-crash triage findings/ -o bugs/ --also ~/llvm-project/build --known filed/
  mlir-crash triage findings/ -o shard-1/ --shard 1/4
  mlir-crash triage --merge shard-*/ -o bugs/")]
pub struct Arguments {
    /// Folders of findings, such as the output of AFL++ or libFuzzer
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for the bugs and the index
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Use this compiler or build folder, with each command's flags
    #[arg(long, value_name = "T")]
    tool: Option<String>,
    /// Also check each bug on these compilers or build folders, the newest last
    #[arg(long, value_name = "T", num_args = 1..)]
    also: Vec<String>,
    /// A folder of saved issues or reduced files, to match each bug with
    #[arg(long, value_name = "DIR")]
    known: Option<PathBuf>,
    /// Group the findings, and do not reduce them
    #[arg(long)]
    no_reduce: bool,
    /// Take only part K of N of the files, counting from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Merge the given folders, which are the outputs of --shard
    #[arg(long, conflicts_with_all = ["shard", "tool", "no_reduce"])]
    merge: bool,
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
    running: Running,
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let status = Status::new(self.quiet);
        let toolbox = self.running.toolbox(self.jobs.count(), &status)?;
        let rules = &toolbox.settings.rules;
        // A build that is not there is told of before the work, and not after it.
        self.tool.iter().chain(&self.also).try_for_each(|tool| toolbox.ensure_tool_exists(tool))?;
        let criteria = &Criteria::new(&toolbox, &self.also, self.known.as_deref(), &self.output)?;
        let campaign = Campaign {
            criteria,
            toolbox: &toolbox,
            folders: &self.folders,
            output: &self.output,
            tool: self.tool.as_deref(),
            choices: Choices { is_finding: true, ..self.running.choices() },
            shard: self.shard,
            reduction: Some(self.reducing.options()?).filter(|_| !self.no_reduce),
            on_progress: &|done, total| status.show(|| format!("tested {done} of {total}")),
        };
        let index =
            if self.merge { triage::merge(&self.folders, &self.output, criteria, &toolbox) } else { campaign.run() };
        status.clear();
        let index = if_stopped_say(index, "run the same command again to resume")?;

        for bucket in &index.buckets {
            let specimen = &bucket.specimen;
            let bug = markdown::Bug {
                failure: &bucket.failure,
                rate: specimen.rate,
                build: &specimen.build,
                commands: &[("run", specimen.command.clone())],
                name: &specimen.file_name("input"),
                explanation: &bucket.explanation,
                file: &specimen.file,
                ir: &specimen.ir,
                reached_by: &[],
                side_files: &[],
            };
            index.folder.write(&bucket.report, markdown::report(&bug, rules).as_bytes())?;
            for edited in [&bucket.output, &bucket.report].into_iter().filter(|name| index.folder.is_edited(name)) {
                status.note(&format!("{} has been edited, so it stays as it is", self.output.join(edited).display()));
            }
        }
        index.folder.write_state("index.html", html::page(&index, rules)?.as_bytes())?;
        if self.json { json::print(&index) } else { report::print(&terminal::triage(&index, &self.output)) }.map(|()| 0)
    }
}
