//! The objects of `--json`. Scripts depend on their keys: add, but never remove or rename.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::explain::{Explanation, ReducedNeeds};
use crate::model::{INPUT, Section};
use crate::oracle::{Attempt, KnownFailure, Observation};
use crate::reduce::{Level, Reduction};
use crate::trace::{Failure, Fingerprint, Match, Outcome, Rules};
use crate::verdict::Judgement;

pub fn print(value: &impl serde::Serialize) -> Result<()> {
    super::output::print_bytes((serde_json::to_string(value)? + "\n").as_bytes())
}

pub fn run(
    attempt: &Attempt,
    details: &[Section],
    comparison: Option<&Match>,
    notes: &[String],
    rules: &Rules,
) -> Value {
    let Attempt { case, seen } = attempt;
    json!({
        "outcome": seen.outcome.name(),
        "signal": seen.failure().and_then(|failure| failure.signal.as_ref()),
        "fingerprint": seen.failure().map(|failure| Fingerprint::of(failure, rules)),
        "stage": seen.failure().and_then(|failure| failure.stage),
        "diagnostic": matches!(seen.outcome, Outcome::Error).then(|| seen.complaint()),
        "command": case.line(INPUT),
        "details": details,
        "match": comparison,
        "notes": notes,
        "seconds": seen.elapsed.as_secs_f64(),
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
    let found = &reduction.found;
    let result = &found.result;
    let other = |(other, path): (&KnownFailure, &PathBuf)| json!({"fingerprint": Fingerprint::of(other.failure(), rules), "output": path.to_string_lossy()});
    let mut object = json!({
        "fingerprint": Fingerprint::of(result.failure(), rules),
        "tests": tests,
        "output": output.to_string_lossy(),
        "ops_before": found.ops_before,
        "ops_after": found.ops_after,
        "bytes_before": reduction.original.text().len(),
        "bytes_after": result.ir().len(),
        "command": result.case.line(INPUT),
        "wrong_output": null,
        "details": result.details.sections,
        "rate_before": found.input_rate,
        "rate_after": result.rate,
        "seconds": elapsed.as_secs_f64(),
        "stopped_by": reduction.stopped_by(),
        "confirmed": !found.is_unconfirmed,
        "passes": found.passes,
        "history": found.history.iter().map(|(time, operations)| (time.as_secs_f64(), operations)).collect::<Vec<_>>(),
        "other_failures": found.other_failures.iter().zip(others).map(other).collect::<Vec<_>>(),
    });
    for (key, value) in &result.details.json {
        object[key] = value.clone();
    }
    object
}

pub fn level(level: &Level, output: Option<&Path>) -> Value {
    let output = output.map(Path::to_string_lossy);
    let command = level.result.case.line(INPUT);
    json!({"level": level.kind.to_string(), "output": output, "command": command, "ops_after": level.ops_after})
}

/// For an input that does not fail.
pub fn no_reduction(seen: &Observation, tests: usize) -> Value {
    let diagnostic = matches!(seen.outcome, Outcome::Error).then(|| seen.complaint());
    json!({"fingerprint": null, "tests": tests, "output": null, "ops_before": null, "ops_after": null, "single_pass": null, "levels": [], "outcome": seen.outcome.name(), "diagnostic": diagnostic})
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
    object["fingerprint"] = json!(Fingerprint::of(failure, rules));
    object["builds"] = json!(builds);
    object
}

/// For an input that does not fail.
pub fn no_explanation(seen: &Observation) -> Value {
    let mut object = json!(Explanation::default());
    for key in ["title", "fingerprint", "reduced"] {
        object[key] = Value::Null;
    }
    object["builds"] = json!([]);
    object["outcome"] = json!(seen.outcome.name());
    object
}
