//! `mlir-crash bisect`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use serde_json::{Value, json};

use super::bisect_script;
use super::options::{Running, Test};
use crate::bisect::{Builds, Checkout, Clues, Comparison, History, Prover, Question, Ranking, Repository, Step};
use crate::oracle::TestCaseSource;
use crate::release::{Package, Version};
use crate::report::progress::Status;
use crate::report::{self, bisection};
use crate::triage;
use crate::verdict::{Baseline, Judge, Judgement, Relatives, Verdict};

const GOOD: u8 = 0;
const BAD: u8 = 1;
const SKIP: u8 = 125;

/// Find the release or the commit that introduced a failure, or fixed it
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("builds").args(["among", "releases"]),
    group = ArgGroup::new("ends").args(["among", "releases", "range"]).multiple(true),
    after_help = "A search exits 0 if it finds the change, else 1. As a step of `git bisect run`, it exits 1 if the \
failure is there, 0 if it is gone, and 125 if the commit has to be skipped; --find-fix swaps 0 and 1. Any error exits 128.

Examples:
  mlir-crash bisect bug.reduced.mlir --releases pip:iree-base-compiler --repo ~/iree
  mlir-crash bisect bug.reduced.mlir --repo ~/iree --range v3.8.0..v3.9.0 --tool build --build 'ninja -C build iree-opt'
  mlir-crash bisect bug.reduced.mlir --among mlir-opt-16 mlir-opt-19 mlir-opt-22
  git bisect run mlir-crash bisect ~/bug.reduced.mlir --tool build --build 'ninja -C build mlir-opt'
  mlir-crash bisect bug.reduced.mlir --emit-script ~/step.sh"
)]
pub struct Arguments {
    /// A reduced file, a finding or a report; keep it outside the tree being bisected
    input: PathBuf,
    /// The compiler or build folder that --build produces. Without --build, it is the build of the current commit
    #[arg(long, value_name = "T", required_unless_present_any = ["ends", "repo", "emit_script", "test", "reference"])]
    tool: Option<String>,
    /// Build each commit with this shell command; the commit is skipped if it fails
    #[arg(long, value_name = "SHELL-COMMAND")]
    build: Option<String>,
    /// Look for the change that fixed the failure, instead of the one that introduced it
    #[arg(long)]
    find_fix: bool,
    /// Search these builds. They are sorted by version; list those of one version oldest first
    #[arg(long, value_name = "T", num_args = 2.., conflicts_with = "range")]
    among: Vec<String>,
    /// Search the releases of pip:NAME or conda:NAME, and download only those that the search needs
    #[arg(long, value_name = "PACKAGE")]
    releases: Option<Package>,
    /// Rank the commits of this git repository; with --build, search them
    #[arg(long, value_name = "DIR", requires = "ends")]
    repo: Option<PathBuf>,
    /// The versions to search with --releases, or else the commits to search with --repo
    #[arg(long, value_name = "OLD..NEW", value_parser = range)]
    range: Option<[String; 2]>,
    /// Write a script for `git bisect run`, which builds llvm-project unless --build says otherwise
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ends", "repo"])]
    emit_script: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    running: Running,
}

fn range(text: &str) -> Result<[String; 2], &'static str> {
    let ends = text.split_once("..").filter(|(_, new)| !new.starts_with('.'));
    ends.map(|(old, new)| [old.to_owned(), new.to_owned()]).ok_or("give two ends with two dots between them")
}

/// Each stage of a search says what it has found as soon as it knows, except that JSON is one object.
struct Output {
    json: Option<serde_json::Map<String, Value>>,
}

impl Output {
    fn add(&mut self, text: &str, keys: Value) -> Result<()> {
        let (Some(object), Value::Object(keys)) = (&mut self.json, keys) else {
            return report::print(&report::harmless(text));
        };
        object.extend(keys);
        Ok(())
    }
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        self.ensure_options_fit()?;
        let status = Status::new(false);
        let reproducer = self.running.read(&self.input, &self.test, &status)?;
        // A mistake that every step would repeat must stop the first, before its build.
        ensure!(reproducer.has_ir(), "{} holds no IR to run", reproducer.name());
        if let Some(path) = &self.emit_script {
            let request = bisect_script::Request {
                tool: self.tool.as_deref(),
                build: self.build.as_deref(),
                finds_fix: self.find_fix,
                test: &self.test,
                running: &self.running,
            };
            return request.write(path, &reproducer).map(|()| 0);
        }
        let toolbox = self.running.toolbox(1, &status)?;
        let source = TestCaseSource { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        if self.repo.is_none() && !self.has_builds() {
            return self.step(source);
        }
        let mut output = Output { json: self.json.then(serde_json::Map::new) };
        let is_found = self.search(source, &status, &mut output)?;
        output.json.iter().try_for_each(report::json::print)?;
        Ok(u8::from(!is_found))
    }

    fn has_builds(&self) -> bool {
        !self.among.is_empty() || self.releases.is_some()
    }

    fn ensure_options_fit(&self) -> Result<()> {
        let has_repo = self.repo.is_some();
        ensure!(self.range.is_none() || has_repo || self.releases.is_some(), "--range needs --repo or --releases");
        ensure!(
            has_repo || !self.has_builds() || (self.tool.is_none() && self.build.is_none()),
            "--tool and --build are for commits; add --repo, or leave them out"
        );
        let is_judged_otherwise = self.test.script.is_some();
        ensure!(
            !has_repo || self.build.is_none() || self.tool.is_some() || is_judged_otherwise,
            "name the program or folder that --build makes with --tool"
        );
        Ok(())
    }

    fn step(&self, source: TestCaseSource) -> Result<u8> {
        let TestCaseSource { toolbox, reproducer, .. } = source;
        let here = Path::new(".");
        let repository = Repository::open(here).ok();
        let step = Step::new(repository.as_ref(), here);
        let failed_build = match &self.build {
            Some(command) => step.build(command, toolbox)?,
            None => step.ensure_submodules_were_current().map(|()| None)?,
        };
        let judgement = match failed_build {
            Some(reason) => Judgement::new(&reproducer.name(), &source.tool_name(), Verdict::Inconclusive, reason),
            None => {
                let judgement = Judge::new(source, &Baseline::of(reproducer, toolbox)?).judge()?;
                step.staleness(source)?.iter().for_each(|warning| report::note(warning));
                judgement
            }
        };
        let (status, word) = match judgement.verdict.has_bug() {
            Some(has_bug) if has_bug != self.find_fix => (BAD, "bad"),
            Some(_) => (GOOD, "good"),
            None => (SKIP, "skip"),
        };
        if self.json {
            report::json::print(&judgement)?;
        } else {
            let line = format!("mlir-crash: {}{word}: {}: {}\n", step.label(), judgement.verdict, judgement.reason);
            report::print(&report::harmless(&line))?;
        }
        Ok(status)
    }

    /// From builds to suspects to proof, as far as the options ask. Returns whether the last of them has found a change.
    fn search(&self, source: TestCaseSource, status: &Arc<Status>, output: &mut Output) -> Result<bool> {
        let repository = self.repo.as_deref().map(Repository::open).transpose()?;
        let checkout = repository.as_ref().filter(|_| self.build.is_some()).map(Checkout::borrow).transpose()?;
        let baseline = Baseline::of(source.reproducer, source.toolbox)?;
        let comparison = self.has_builds().then(|| self.compare_builds(source, &baseline, output)).transpose()?;
        let sides = comparison.as_ref().and_then(Comparison::sides);
        if comparison.is_some() && sides.is_none() {
            return Ok(false);
        }
        let Some(repository) = repository else { return Ok(true) };
        let [old, new] = match sides {
            Some(sides) => {
                sides.map(|side| repository.commit_of_build(&side.tool, side.version.as_deref().unwrap_or_default()))
            }
            None => {
                let ends =
                    self.range.as_ref().filter(|[old, _]| !old.is_empty()).context("--range needs its older end")?;
                ends.each_ref().map(|end| repository.commit_named(if end.is_empty() { "HEAD" } else { end }))
            }
        };
        let history = History::read(repository, old?, new?)?;

        // With --build, the tool is of whatever commit was last built.
        let failing = sides.map(|sides| sides[usize::from(!self.find_fix)].tool.as_str());
        let tool = failing.or(source.tool.filter(|_| self.build.is_none()));
        let clues = Clues::of(TestCaseSource { tool, ..source }, &baseline)?;
        let ranking = Ranking::of(&history, &clues)?;
        let suspects = format!("The range is {}\n{}", history.range(), bisection::suspects(&ranking.suspects));
        let keys = json!({ "range": history.range(), "suspects": ranking.suspects });
        let (Some(build), Some(checkout)) = (&self.build, &checkout) else {
            return output.add(&suspects, keys).map(|()| true);
        };
        report::note(&suspects);

        let question = Question {
            reproducer: source.reproducer,
            baseline: &baseline,
            relatives: &Relatives::of(source.reproducer, triage::members_of(&self.input)?),
            tool: source.tool,
            build,
            finds_fix: self.find_fix,
            options: &self.running.words(),
            new_session: &|| self.running.toolbox(1, status),
        };
        let prover =
            Prover { history: &history, clues: &clues, ranking: &ranking, checkout, question, notify: status.notify() };
        let conclusion = prover.prove()?;
        output.add("", keys)?;
        output.add(&bisection::proof(&conclusion, &ranking.suspects, self.find_fix), json!(conclusion))?;
        Ok(conclusion.commit.is_some())
    }

    fn versions(&self) -> Result<[Option<Version>; 2]> {
        let bound = |end: &String| match end.as_str() {
            "" => Ok(None),
            end => Version::of_tag(end)
                .map(Some)
                .with_context(|| format!("`{end}` is not a version; with --releases, write --range 3.8..3.11")),
        };
        let [old, new] = self.range.clone().unwrap_or_default();
        Ok([bound(&old)?, bound(&new)?])
    }

    fn compare_builds(&self, source: TestCaseSource, baseline: &Baseline, output: &mut Output) -> Result<Comparison> {
        let builds = Builds::new(source, baseline, self.find_fix);
        let comparison = match &self.releases {
            Some(package) => builds.of_releases(package, self.versions()?)?,
            None => builds.among(&self.among)?,
        };
        let Comparison { tools, change, judgements, .. } = &comparison;
        let conclusion = bisection::among(&comparison);
        if self.json {
            report::note(&conclusion);
        }
        let (before, after) = change.between.map(|(before, after)| (&tools[before], &tools[after])).unzip();
        let skipped = Vec::from_iter(change.skipped.iter().map(|&build| &tools[build]));
        let keys = json!({
            "before": before, "after": after, "skipped": skipped, "comes_and_goes": change.comes_and_goes,
            "conclusion": conclusion, "verdicts": judgements,
        });
        output.add(&format!("{conclusion}\n"), keys)?;
        Ok(comparison)
    }
}
