//! What we know of a failure that a commit may have to do with.

use anyhow::Result;

use crate::explain::{Explainer, Explanation};
use crate::model::pass_names;
use crate::oracle::TestCaseSource;
use crate::reduce;
use crate::search::Unsaved;
use crate::support::cancel::Cancel;
use crate::support::regex;
use crate::support::resources::is_fatal;
use crate::trace::{Failure, Fingerprint, Frame, Rules};
use crate::verdict::Baseline;

/// Frames further down are shared by too many bugs, and an input with more kinds of operation is not reduced.
const MOST_OF_A_KIND: usize = 12;

#[derive(Default)]
pub struct Clues {
    /// The names of functions, innermost first. Those of a memory bug's cause come before those of its crash.
    pub(super) frames: Vec<String>,
    /// Those among them that make the fingerprint.
    pub(super) top_frames: Vec<String>,
    /// The name of an assertion's file.
    pub(super) file: Option<String>,
    /// The words of an assertion or a fatal error, as they stand in the source.
    pub(super) message: Option<String>,
    pub(super) passes: Vec<String>,
    /// The name of its class.
    pub(super) pattern: Option<String>,
    /// The one that it fails on; if that is not known, those of the input.
    pub(super) operations: Vec<String>,
}

fn has_name(frame: &str) -> bool {
    Frame::parse(frame).name().is_some()
}

fn frames(failure: &Failure, rules: &Rules) -> Vec<String> {
    let of_cause = failure.cause.iter().flat_map(|cause| cause.traces(rules)).flat_map(|(_, frames)| frames);
    let of_crash = failure.trace(rules).into_iter().map(|(frame, _)| frame);
    first_few(of_cause.chain(of_crash).filter(|frame| has_name(frame)))
}

fn first_few(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut few = Vec::new();
    for name in names {
        if few.len() < MOST_OF_A_KIND && !few.contains(&name) {
            few.push(name);
        }
    }
    few
}

/// `None` if no build that fails is at hand. The header or the report still tells much.
fn explained(source: TestCaseSource) -> Result<Option<(Failure, Explanation)>> {
    let reproduction = match reduce::reproduce(source, &Unsaved) {
        Ok(Ok(reproduction)) => reproduction,
        Err(error) if is_fatal(&error) => return Err(error),
        _ => return Ok(None),
    };
    let cancel = Cancel::default();
    let explainer = Explainer { cx: source.toolbox.until(&cancel), finds_needs: false };
    let explanation = explainer.explain(&reproduction.given, reproduction.on_opt_tool.as_ref())?;
    Ok(Some((reproduction.given.signature.failure, explanation)))
}

impl Clues {
    pub fn of(source: TestCaseSource, baseline: &Baseline) -> Result<Self> {
        let rules = &source.toolbox.settings.rules;
        // The program may have been rebuilt since, and fail in another way.
        let seen =
            explained(source)?.filter(|(failure, _)| baseline.failure().is_none() || baseline.may_be(failure, rules));
        let (failure, explanation) = seen.unzip();
        let failure = failure.as_ref().or(baseline.failure());
        let explanation = explanation.or(failure.map(|it| Explanation::of_failure(it, rules))).unwrap_or_default();

        let stages = source.reproducer.invocations.iter().flat_map(|invocation| &invocation.stages);
        let given_passes = stages.flat_map(|stage| pass_names(&stage.flags));
        let ir = source.reproducer.input.as_ref().and_then(|input| input.text()).unwrap_or_default();
        let statements = regex!(r#"(?m)^ *(?:%.*? = )?"?([a-z]\w*\.[\w.]+)"#).captures_iter(ir);
        let given_operations = statements.map(|found| found[1].to_owned()).filter(|name| !name.starts_with("func."));
        let class = |pattern: String| Some(regex!(r"^(?:[^<]*::)?(\w+)").captures(&pattern)?[1].to_owned());
        let mut clues = Self {
            passes: explanation.pass.map_or_else(|| first_few(given_passes), |pass| vec![pass]),
            pattern: explanation.pattern.and_then(class),
            operations: explanation.operation.map_or_else(|| first_few(given_operations), |name| vec![name]),
            ..Self::default()
        };
        if let Some(failure) = failure {
            clues.frames = frames(failure, rules);
            clues.top_frames =
                Fingerprint::of(failure, rules).frames.into_iter().filter(|frame| has_name(frame)).collect();
            clues.file = Some(failure.file.clone()).filter(|file| !file.is_empty());
            // Only a run of plain words is sure to stand in the source as it is printed.
            let phrases = regex!(r"[A-Za-z]+( [A-Za-z]+){2,}").find_iter(&failure.message);
            clues.message = phrases.max_by_key(|phrase| phrase.len()).map(|phrase| phrase.as_str().to_owned());
        }
        Ok(clues)
    }
}
