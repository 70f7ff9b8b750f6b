//! `mlir-crash explain`

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::notes::{choice_of_command, why_no_failure};
use super::options::{Jobs, Running, Test};
use crate::explain::{Explainer, needs_of_reduced};
use crate::oracle::TestCaseSource;
use crate::reduce::{self, Reproduction};
use crate::report::progress::Status;
use crate::report::{self, json, terminal};
use crate::search::Observer;
use crate::support::cancel::Cancel;
use crate::triage;
use crate::verdict::{Baseline, Judgement, Relatives};

/// Show what causes a failure: the pass, the pattern, the source line, and the trigger in the input
#[derive(clap::Args)]
#[command(after_help = "Exits 0, or 1 if the input does not fail.

Examples:
  mlir-crash explain finding.reduced.mlir
  mlir-crash explain finding.reduced.mlir --also mlir-opt-19 ~/llvm-project/build
  mlir-crash explain model.mlir -- iree-compile --iree-hal-target-device=hip")]
pub struct Arguments {
    /// IR, a lit test, a report or a log; - for standard input
    input: PathBuf,
    /// Use this compiler or build folder, with the command's flags
    #[arg(long, value_name = "T")]
    tool: Option<String>,
    /// Also check whether these compilers or build folders have the failure
    #[arg(long, value_name = "T", num_args = 1..)]
    also: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    running: Running,
}

struct Phases<'a>(&'a Status);

impl Observer for Phases<'_> {
    fn phase(&self, phase: &str) {
        self.0.begin(phase);
    }
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let status = Status::new(self.quiet);
        let reproducer = self.running.read(&self.input, &self.test, &status)?;
        choice_of_command(&reproducer).iter().for_each(|note| status.note(note));
        let toolbox = self.running.toolbox(self.jobs.count(), &status)?;
        let rules = &toolbox.settings.rules;
        let cancel = Cancel::default();
        let source = TestCaseSource { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        let others = Vec::from_iter(self.also.iter().map(|tool| TestCaseSource { tool: Some(tool), ..source }));
        // A build that is not there is told of before the work, and not after it.
        others.iter().try_for_each(|other| other.first_stages()?.next().transpose().map(drop))?;

        let reproduction = reduce::reproduce(source, &Phases(&status));
        status.clear();
        let Reproduction { given, on_opt_tool, pass } = match reproduction? {
            Ok(reproduction) => reproduction,
            Err(miss) => {
                report::note(&format!(
                    "nothing to explain: {}",
                    why_no_failure(&reproducer, &miss, &toolbox.settings)?
                ));
                return self.json.then(|| json::print(&json::no_explanation(&miss.seen))).transpose().map(|_| 1);
            }
        };
        if given.case.origin.stage > 0 {
            status.note("a later stage of the pipe fails, so the changes are of that stage's input; reduce gives that as a file");
        }
        let explainer = Explainer { cx: toolbox.until(&cancel), finds_needs: true };
        let explanation = explainer.explain(&given, on_opt_tool.as_ref())?.or_in_pass(pass, &given, rules);
        let is_worth_reducing = explanation.needs.is_empty() && reproducer.record.is_none();
        let reduced = is_worth_reducing.then(|| needs_of_reduced(source, &given, &explainer)).transpose()?.flatten();
        cancel.check()?;
        let baseline = Baseline::seen(given.clone());
        // Finding the relatives reads each of them, and only a verdict needs them.
        let mut relatives = Relatives::default();
        if !others.is_empty() {
            relatives = Relatives::of(&reproducer, triage::members_of(&self.input)?);
        }
        let judge = |other: &TestCaseSource| relatives.judge(*other, &baseline);
        let builds: Vec<Judgement> = toolbox.pool.install(|| others.par_iter().map(judge).collect::<Result<_>>())?;
        let failure = &given.signature.failure;
        if self.json {
            return json::print(&json::explanation(&explanation, failure, reduced.as_ref(), &builds, rules))
                .map(|()| 0);
        }
        let mut text = terminal::explanation(&explanation, failure, &builds, rules);
        text.extend(reduced.as_ref().map(terminal::reduced_needs));
        report::print(&text).map(|()| 0)
    }
}
