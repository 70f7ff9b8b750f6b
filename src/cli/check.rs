//! `mlir-crash check`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::options::{Jobs, Running, Test};
use crate::compiler::Toolbox;
use crate::oracle::TestCaseSource;
use crate::report::progress::Status;
use crate::report::{self, json, junit, terminal};
use crate::support::cancel::Cancel;
use crate::support::outputs::Outputs;
use crate::support::resources::{self, is_fatal};
use crate::support::{encoding, files};
use crate::triage;
use crate::verdict::{Baseline, Judgement, Relatives, Verdict, regression_test};

/// Say for each reproducer whether a build has fixed it
#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 if all are fixed or diagnosed, 1 if one still fails or its fix is incomplete, else 3 if one is inconclusive.

Examples:
  mlir-crash check bug.reduced.mlir --tool ~/llvm-project/build
  mlir-crash check known-crashes/ --tool mlir-opt-19 --tool mlir-opt-22 --junit results.xml
  mlir-crash check bug.reduced.mlir --tool build/ --write-test regression.mlir"
)]
pub struct Arguments {
    /// Reduced files, findings, reports, folders of them, or the output of triage
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// A compiler, a build or install folder, pip:NAME==VERSION or conda:NAME=VERSION (repeatable)
    #[arg(long = "tool", value_name = "T", required_unless_present_any = ["test", "reference"])]
    tools: Vec<String>,
    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a lit regression test for a fixed or diagnosed bug; a folder if there are several inputs
    #[arg(long, value_name = "PATH", conflicts_with = "test")]
    write_test: Option<PathBuf>,
    /// Print one JSON object for each verdict
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    running: Running,
}

/// One reproducer on every build.
struct Row {
    judgements: Vec<Judgement>,
    baseline: Baseline,
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let status = Status::new(false);
        let inputs = self.files()?;
        let paths: Vec<&Path> = inputs.iter().map(|(path, _)| path.as_path()).collect();
        let mut outputs = Outputs::new(paths.iter().map(Into::into).collect(), Vec::new());
        let junit_file = self.junit.as_ref().map(|path| outputs.claim(path, "--junit")).transpose()?;
        let toolbox = self.running.toolbox(self.jobs.count(), &status)?;
        self.tools.iter().try_for_each(|tool| toolbox.ensure_tool_exists(tool))?;
        let done = AtomicUsize::new(0);
        let row = |(path, is_named): &(PathBuf, bool)| {
            let row = self.row(path, &toolbox, &status).or_else(|error| self.row_of_stray_file(path, *is_named, error));
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            if inputs.len() > 1 {
                status.show(|| format!("checked {done} of {}", inputs.len()));
            }
            row
        };
        let rows: Vec<Row> = toolbox.pool.install(|| inputs.par_iter().map(row).collect::<Result<_>>())?;
        status.clear();

        let table: Vec<Vec<Judgement>> = rows.iter().map(|row| row.judgements.clone()).collect();
        if self.json {
            table.iter().flatten().try_for_each(json::print)?;
        } else {
            report::print(&terminal::verdicts(&table, &self.columns()))?;
        }
        junit_file.iter().try_for_each(|file| file.write(junit::report(&table, &self.columns())?.as_bytes()))?;
        self.write_test.iter().try_for_each(|place| write_tests(place, &rows, &paths, &mut outputs, &toolbox))?;
        Ok(match table.iter().flatten().map(|judgement| judgement.verdict).max() {
            Some(Verdict::Same | Verdict::Different | Verdict::Incomplete) => 1,
            Some(Verdict::Inconclusive) => 3,
            _ => 0,
        })
    }

    /// The builds; or what runs as it was given.
    fn columns(&self) -> Vec<String> {
        let as_given = self.test.script.clone().unwrap_or_else(|| "as given".to_owned());
        if self.tools.is_empty() { vec![as_given] } else { self.tools.clone() }
    }

    /// Each file, and whether the user named it.
    fn files(&self) -> Result<Vec<(PathBuf, bool)>> {
        let mut found = Vec::new();
        for input in &self.inputs {
            if !input.is_dir() {
                found.push((input.clone(), true));
            } else if let Some(bugs) = triage::bug_files(input)? {
                found.extend(bugs.into_iter().map(|path| (path, true)));
            } else {
                let is_wanted =
                    |path: &PathBuf| !path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("README"));
                let before = found.len();
                found.extend(triage::files_under(input, |_| true).filter(is_wanted).map(|path| (path, false)));
                ensure!(found.len() > before, "{} holds no files to check", input.display());
            }
        }
        resources::check()?;
        Ok(found)
    }

    fn row(&self, path: &Path, toolbox: &Toolbox, status: &Status) -> Result<Row> {
        let reproducer = self.running.read(path, &self.test, status)?;
        ensure!(reproducer.has_ir(), "{} holds no IR to run", reproducer.name());
        let baseline = Baseline::of(&reproducer, toolbox)?;
        let relatives = Relatives::of(&reproducer, triage::members_of(path)?);
        let judge = |tool: &Option<&str>| {
            let source = TestCaseSource { toolbox, reproducer: &reproducer, tool: *tool };
            relatives.judge(source, &baseline)
        };
        let mut tools = Vec::from_iter(self.tools.iter().map(|tool| Some(tool.as_str())));
        tools.extend(self.tools.is_empty().then_some(None));
        let mut judgements: Vec<Judgement> = tools.par_iter().map(judge).collect::<Result<_>>()?;
        // A build that fails under a new spelling of a flag has proved that for the others.
        for (judgement, tool) in judgements.iter_mut().zip(&tools) {
            if judgement.verdict == Verdict::Inconclusive && baseline.has_any_proof() {
                *judgement = judge(tool)?;
            }
        }
        Ok(Row { judgements, baseline })
    }

    /// One bad file in a folder must not hide the verdicts on the rest, nor pass for fixed.
    fn row_of_stray_file(&self, path: &Path, is_named: bool, error: anyhow::Error) -> Result<Row> {
        if is_named || is_fatal(&error) {
            return Err(error);
        }
        let judgement =
            |tool: &String| Judgement::new(&path.to_string_lossy(), tool, Verdict::Inconclusive, format!("{error:#}"));
        Ok(Row { judgements: self.columns().iter().map(judgement).collect(), baseline: Baseline::default() })
    }
}

fn write_tests(place: &Path, rows: &[Row], inputs: &[&Path], outputs: &mut Outputs, toolbox: &Toolbox) -> Result<()> {
    let is_folder = rows.len() > 1 || place.is_dir();
    let mut names = HashSet::new();
    for (row, input) in rows.iter().zip(inputs) {
        let is_cured = |judgement: &&Judgement| judgement.verdict.has_bug() == Some(false);
        let Some((verdict, Some(case))) =
            row.judgements.iter().rfind(is_cured).map(|cured| (cured.verdict, &cured.case))
        else {
            report::note(&format!(
                "no test for {}: it is not fixed or diagnosed on any of the builds",
                input.display()
            ));
            continue;
        };
        let stem = input.file_stem().unwrap_or_default().to_string_lossy().replace(".reduced", "");
        let mut name = stem.clone();
        for number in 2.. {
            if names.insert(name.to_lowercase()) {
                break;
            }
            name = format!("{stem}-{number}");
        }
        let path = if is_folder { place.join(format!("{name}.mlir")) } else { place.to_owned() };
        is_folder.then(|| files::create_folder(place)).transpose()?;
        let file = outputs.claim(&path, "--write-test")?;
        let test = regression_test(case, verdict, &row.baseline, toolbox.until(&Cancel::default()))
            .with_context(|| format!("cannot write a test for {}", input.display()))?;
        file.write(&encoding::to_bytes(&test.text))?;
        report::note(&match test.fails_on {
            Some(old) => format!("wrote {}, which fails on {old}", path.display()),
            None => format!("wrote {}; it was not seen to fail, as no build with the bug is installed", path.display()),
        });
    }
    Ok(())
}
