//! The objects of `--json`. Scripts depend on their keys: add, but never remove or rename.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::check::{Evidence, Subject};
use crate::exec::Run;
use crate::explain::{Explanation, ReducedNeeds};
use crate::miscompile::Miscompile;
use crate::model::{INPUT, pass_names};
use crate::reduce::{Reduction, SinglePass};
use crate::trace::{Failure, Match, Outcome, Rules};
use crate::verdict::Judgement;

pub fn print(value: &impl serde::Serialize) -> Result<()> {
    super::output::print_bytes((serde_json::to_string(value)? + "\n").as_bytes())
}

pub fn run(subject: &Subject, run: &Run, comparison: Option<&Match>, notes: &[String], rules: &Rules) -> Value {
    json!({
        "outcome": run.outcome.name(),
        "signal": run.failure().and_then(|failure| failure.signal.as_ref()),
        "fingerprint": run.failure().map(|failure| failure.fingerprint(rules)),
        "stage": run.failure().and_then(|failure| failure.stage),
        "diagnostic": matches!(run.outcome, Outcome::Error).then(|| run.complaint()),
        "command": subject.line(INPUT),
        "match": comparison,
        "notes": notes,
        "seconds": run.elapsed.as_secs_f64(),
    })
}

pub fn reduction(
    reduction: &Reduction,
    output: &Path,
    others: &[PathBuf],
    tests: usize,
    elapsed: Duration,
    rules: &Rules,
) -> Value {
    let (found, result) = (&reduction.found, &reduction.found.result);
    let other = |(other, path): (&Evidence, &PathBuf)| json!({"fingerprint": other.failure().fingerprint(rules), "output": path.to_string_lossy()});
    json!({
        "fingerprint": result.failure().fingerprint(rules),
        "tests": tests,
        "output": output.to_string_lossy(),
        "ops_before": found.ops_before,
        "ops_after": found.ops_after,
        "bytes_before": reduction.original.text().len(),
        "bytes_after": result.ir().len(),
        "command": result.line(INPUT),
        "wrong_output": result.miscompile.as_deref().map(wrong_output),
        "rate_before": result.input_rate,
        "rate_after": result.rate,
        "seconds": elapsed.as_secs_f64(),
        "stopped_by": reduction.stopped_by(),
        "confirmed": !found.is_unconfirmed,
        "passes": found.passes,
        "history": found.history.iter().map(|(time, operations)| (time.as_secs_f64(), operations)).collect::<Vec<_>>(),
        "other_failures": found.other_failures.iter().zip(others).map(other).collect::<Vec<_>>(),
    })
}

fn wrong_output(miscompile: &Miscompile) -> Value {
    let (pipelines, [expected, actual]) = (&miscompile.pipelines, miscompile.difference.excerpts());
    json!({
        "reference": pipelines.reference.line(INPUT),
        "suspect": pipelines.suspect.line(INPUT),
        "passes": pass_names(&pipelines.extra_passes()),
        "expected": expected,
        "actual": actual,
        "ir_after": miscompile.ir_after,
        "guards": miscompile.guards,
    })
}

pub fn single_pass(single: &SinglePass, output: Option<&Path>) -> Value {
    let (output, command) = (output.map(Path::to_string_lossy), single.result.command.line(INPUT));
    json!({"output": output, "command": command, "ops_after": single.ops_after})
}

/// For an input that does not fail.
pub fn no_reduction(run: &Run, tests: usize) -> Value {
    let diagnostic = matches!(run.outcome, Outcome::Error).then(|| run.complaint());
    json!({"fingerprint": null, "tests": tests, "output": null, "ops_before": null, "ops_after": null, "single_pass": null, "outcome": run.outcome.name(), "diagnostic": diagnostic})
}

pub fn explanation(
    explanation: &Explanation,
    failure: &Failure,
    reduced: Option<&ReducedNeeds>,
    builds: &[Judgement],
    rules: &Rules,
) -> Value {
    let mut object = json!(explanation);
    object["reduced"] = json!(reduced);
    (object["fingerprint"], object["builds"]) = (json!(failure.fingerprint(rules)), json!(builds));
    object
}

/// For an input that does not fail.
pub fn no_explanation(run: &Run) -> Value {
    let mut object = json!(Explanation::default());
    for key in ["title", "fingerprint", "reduced"] {
        object[key] = Value::Null;
    }
    (object["builds"], object["outcome"]) = (json!([]), json!(run.outcome.name()));
    object
}
