//! `mlir-crash bisect`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::options::{Running, Test};
use crate::oracle::TestCaseSource;
use crate::report::progress::Status;
use crate::report::{self, script};
use crate::reproducer::Reproducer;
use crate::support::files;
use crate::verdict::{Baseline, Change, Judge, Judgement, Step, Verdict, find_change};

const GOOD: u8 = 0;
const BAD: u8 = 1;
const SKIP: u8 = 125;

/// Find the commit or build that brought a failure in, or fixed it
#[derive(clap::Args)]
#[command(
    after_help = "As a step of `git bisect run`, exits 1 if the failure is there, 0 if it is gone, and 125 if the \
commit cannot tell; --find-fix swaps 0 and 1. With --among, exits 0 if it finds the change, else 1. Any error exits 128.

Examples:
  git bisect run mlir-crash bisect ~/bug.reduced.mlir --tool build --build 'ninja -C build mlir-opt'
  mlir-crash bisect bug.reduced.mlir --among mlir-opt-16 mlir-opt-19 mlir-opt-22
  mlir-crash bisect bug.reduced.mlir --emit-script ~/step.sh"
)]
pub struct Arguments {
    /// A reduced file, a finding or a report; keep it outside the tree being bisected
    input: PathBuf,
    /// The compiler or build folder of the current commit
    #[arg(long, value_name = "T", required_unless_present_any = ["among", "emit_script", "test", "reference"])]
    tool: Option<String>,
    /// Run this in a shell first; the commit is skipped if it fails
    #[arg(long, value_name = "SHELL-COMMAND")]
    build: Option<String>,
    /// Look for where the failure went, not where it came
    #[arg(long)]
    find_fix: bool,
    /// Search these builds, oldest first, in place of commits
    #[arg(long, value_name = "T", num_args = 2.., conflicts_with_all = ["tool", "build", "emit_script"])]
    among: Vec<String>,
    /// Write a script for `git bisect run`, which builds llvm-project unless --build says otherwise
    #[arg(long, value_name = "FILE")]
    emit_script: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    running: Running,
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let status = Status::new(false);
        let reproducer = self.running.read(&self.input, &self.test, &status)?;
        // A mistake that every step would repeat must stop the first, before its build.
        anyhow::ensure!(reproducer.has_ir(), "{} holds no IR to run", reproducer.name());
        if let Some(path) = &self.emit_script {
            return self.emit_script(path, &reproducer).map(|()| 0);
        }
        let toolbox = self.running.toolbox(1, &status)?;
        let source = TestCaseSource { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        if self.among.is_empty() { self.step(source) } else { self.among(source) }
    }

    /// Whether a build is past the change, if it can tell.
    fn is_new(&self, verdict: Verdict) -> Option<bool> {
        verdict.has_bug().map(|has_bug| has_bug != self.find_fix)
    }

    fn step(&self, source: TestCaseSource) -> Result<u8> {
        let (step, TestCaseSource { toolbox, reproducer, .. }) = (Step::here()?, source);
        let failed_build = self.build.as_deref().map(|command| step.build(command, toolbox)).transpose()?.flatten();
        let judgement = match failed_build {
            Some(reason) => Judgement::new(&reproducer.name(), &source.tool_name(), Verdict::Inconclusive, reason),
            None => {
                let judgement = Judge::new(source, &Baseline::of(reproducer, toolbox)?).judge()?;
                if !reproducer.is_for_script
                    && let Some(case) = source.first_stages()?.next().transpose()?
                {
                    step.staleness(&case, toolbox)?.iter().for_each(|warning| report::note(warning));
                }
                judgement
            }
        };
        let (status, word) = self
            .is_new(judgement.verdict)
            .map_or((SKIP, "skip"), |is_new| if is_new { (BAD, "bad") } else { (GOOD, "good") });
        if self.json {
            report::json::print(&judgement)?;
        } else {
            report::print(&report::harmless(&format!(
                "mlir-crash: {}{word}: {}: {}\n",
                step.label(),
                judgement.verdict,
                judgement.reason
            )))?;
        }
        Ok(status)
    }

    fn among(&self, source: TestCaseSource) -> Result<u8> {
        let on = |index: usize| TestCaseSource { tool: Some(&self.among[index]), ..source };
        // A mistyped build is an error even if the search would never come to it.
        for index in (0..self.among.len()).filter(|_| source.refusal().is_none()) {
            on(index).first_stages()?.next().transpose()?;
        }
        let (baseline, mut judgements) = (Baseline::of(source.reproducer, source.toolbox)?, Vec::new());
        let change = find_change(self.among.len(), |index| {
            let judgement = Judge::new(on(index), &baseline).judge()?;
            report::note(&format!("{}: {}: {}", judgement.tool, judgement.verdict, judgement.reason));
            judgements.push(judgement);
            Ok(judgements.last().and_then(|judgement| self.is_new(judgement.verdict)))
        })?;
        let conclusion = self.conclusion(&change);
        if self.json {
            let (before, after) =
                change.between.map(|(before, after)| (&self.among[before], &self.among[after])).unzip();
            let skipped: Vec<&String> = change.skipped.iter().map(|&index| &self.among[index]).collect();
            report::note(&conclusion);
            report::json::print(&json!({
                "before": before, "after": after, "skipped": skipped, "comes_and_goes": change.comes_and_goes,
                "conclusion": conclusion, "verdicts": judgements,
            }))?;
        } else {
            report::print(&report::harmless(&format!("{conclusion}\n")))?;
        }
        Ok(u8::from(change.between.is_none()))
    }

    fn conclusion(&self, change: &Change) -> String {
        let Some((before, after)) = change.between else {
            return match change.ends {
                None => "no change found: none of the builds can judge".to_owned(),
                Some((true, false)) if self.find_fix => {
                    "no fix found: the failure comes in between the ends; leave out --find-fix to find where".to_owned()
                }
                Some((true, false)) => {
                    "no regression found: the failure goes away between the ends; use --find-fix to find where"
                        .to_owned()
                }
                Some((is_new, _)) => format!(
                    "no change found: {}{} build that can judge has the failure",
                    if change.skipped.is_empty() {
                        "the ends do not differ, and "
                    } else {
                        "some builds cannot judge, and "
                    },
                    if is_new != self.find_fix { "every" } else { "no" }
                ),
            };
        };
        let (tools, verb) = (&self.among, if self.find_fix { "went away" } else { "came in" });
        let mut text = format!("the failure {verb} between {} and {}", tools[before], tools[after]);
        if after > before + 1 {
            text += &format!(
                "\nthat is a range, as the builds between them cannot judge and were skipped: {}",
                tools[before + 1..after].join(", ")
            );
        }
        if change.comes_and_goes {
            text += "\nthe ends do not differ: the failure comes and goes among these builds, so this is only one of its changes";
        }
        text
    }

    fn emit_script(&self, path: &Path, reproducer: &Reproducer) -> Result<()> {
        anyhow::ensure!(
            self.input.is_file(),
            "the script needs an input that stays; save {} as a file",
            reproducer.name()
        );
        let file = reproducer.outputs().claim(path, "--emit-script")?.executable();
        let own = reproducer.invocations.first().map(|invocation| invocation.stages[0].program.plain_name());
        let target = own.filter(|_| !reproducer.is_for_script).unwrap_or("mlir-opt");
        // The step runs in the checkout, where a relative path would lead elsewhere.
        let script =
            self.test.script.as_ref().map(|name| Path::new(name).canonicalize().unwrap_or_else(|_| name.into()));
        let input = self
            .input
            .canonicalize()?
            .into_os_string()
            .into_string()
            .ok()
            .context("the input's path is not UTF-8; rename it")?;
        // The script names the input by its absolute path, so a command that has its old name gets the marker.
        let marked =
            |word: String| if files::is_same_file(Path::new(&word), &self.input) { "%s".to_owned() } else { word };
        let bisection = script::Bisection {
            own_program: std::env::current_exe()?.to_string_lossy().into_owned(),
            input,
            tool: self.tool.clone().unwrap_or_else(|| format!("build/bin/{target}")),
            build: self.build.clone().unwrap_or_else(|| script::default_build(target)),
            options: self
                .find_fix
                .then(|| "--find-fix".to_owned())
                .into_iter()
                .chain(script.map(|path| format!("--test={}", path.display())))
                .chain(self.test.pipeline_words())
                .chain(self.running.words())
                .map(marked)
                .collect(),
            finds_fix: self.find_fix,
        };
        file.write(script::script(&bisection).as_bytes())?;
        report::note(&format!("wrote {}; its first lines say how to use it", path.display()));
        Ok(())
    }
}
