//! Makes the one reproducer that stands for a group.

use anyhow::{Context, Result};

use super::sorter::group_of;
use super::store::{Finding, Specimen};
use crate::compiler::Toolbox;
use crate::exec::Rigor;
use crate::explain::Explainer;
use crate::model::{Input, Rate, pass_names};
use crate::oracle::{KnownFailure, TestCaseSource};
use crate::reduce::{self, Ending, Options, Reduction};
use crate::search::Unsaved;
use crate::support::cancel::{Cancel, Stopped, was_interrupted};
use crate::support::resources::is_fatal;
use crate::trace::{Outcome, Signature};

pub enum Made {
    Specimen(Box<Specimen>),
    /// The finding has failed in another way, as a memory bug may. This is it in the group of that failure.
    Moved(Box<Finding>),
}

/// The reduced form of a group's smallest member; the member itself if that is not wanted or cannot be had.
pub fn of(finding: &Finding, source: TestCaseSource, options: Option<&Options>, may_move: bool) -> Result<Made> {
    let rules = &source.toolbox.settings.rules;
    let signature = finding.signature()?;
    let is_its_failure = |other: &Signature| {
        // One run may find the cause of a crash, and the next not.
        let [ours, theirs] =
            [&signature, other].map(|it| it.failure.cause.as_ref().map_or(&it.failure, |cause| &cause.misuse));
        signature.is_same_bug(other, rules)
            || signature.failure.has_callers_of(&other.failure, rules)
            || ours.has_callers_of(theirs, rules)
    };
    let (note, was_tried) = match options.map(|options| reduce::reduce(source, options, &Unsaved, None)) {
        Some(Ok(Ending::Reduced(reduction))) if reduction.found.was_stopped && was_interrupted() => {
            return Err(Stopped.into());
        }
        Some(Ok(Ending::Reduced(reduction))) if is_its_failure(&reduction.found.result.signature) => {
            return Ok(Made::Specimen(reduced(finding, &reduction, source)?.into()));
        }
        Some(Ok(Ending::Reduced(reduction))) if may_move => {
            let seen = &reduction.found.result.signature;
            let group = group_of(&reduction.case, &seen.failure, rules);
            let outcome = Outcome::Failed(seen.failure.clone().into()).name().to_owned();
            return Ok(Made::Moved(
                Finding { group, outcome, failure: Some(seen.store(rules)), ..finding.clone() }.into(),
            ));
        }
        Some(Ok(Ending::Reduced(_))) => {
            ("not reduced: it failed in another way when it was run again".to_owned(), true)
        }
        Some(Ok(Ending::DoesNotFail(_))) => ("not reduced: it did not fail again".to_owned(), true),
        Some(Ok(Ending::OutOfTime)) => ("not reduced: --max-time ran out first".to_owned(), false),
        Some(Err(error)) if is_fatal(&error) => return Err(error),
        Some(Err(error)) => (format!("not reduced: {error:#}"), true),
        None => ("not reduced".to_owned(), false),
    };
    let known = unreduced(finding, signature, source)?;
    Ok(Made::Specimen(Specimen { was_tried, note, ..explained(finding, &known, false, source.toolbox)? }.into()))
}

/// A reduction that was cut short or not asked for does not displace a smaller reproducer of the same setup. That one
/// stands in for `finding` until a later run has reduced it.
pub fn or_earlier(new: Specimen, earlier: Option<Specimen>, finding: &Finding) -> Specimen {
    let is_better =
        |old: &Specimen| old.is_reduced && old.source.ends_with(&finding.setup) && old.ir.len() < new.ir.len();
    match earlier.filter(|old| !new.was_tried && is_better(old)) {
        Some(old) => Specimen { source: new.source, was_tried: false, ..old },
        None => new,
    }
}

fn reduced(finding: &Finding, reduction: &Reduction, source: TestCaseSource) -> Result<Specimen> {
    let result = &reduction.found.result;
    let is_finished = !reduction.found.was_stopped;
    Ok(Specimen {
        was_tried: is_finished,
        is_reduced: true,
        note: reduction.stopped_by().map(|cause| format!("stopped by {cause}")).unwrap_or_default(),
        diff: reduction.diff(),
        ops_before: reduction.found.ops_before,
        ops_after: reduction.found.ops_after,
        ..explained(finding, result, is_finished, source.toolbox)?
    })
}

fn unreduced(finding: &Finding, signature: Signature, source: TestCaseSource) -> Result<KnownFailure> {
    let cancel = Cancel::default();
    let cx = source.toolbox.until(&cancel);
    let case = source.all(&cancel)?.nth(finding.case_number);
    let case = case.with_context(|| format!("{} changed; run triage again", finding.path))??;
    let printer = if case.input.text().is_some() { None } else { case.printer(cx)? };
    let mut case = match reduce::with_text_input(&case, printer.as_ref(), cx) {
        Ok(case) => case,
        Err(error) if is_fatal(&error) => return Err(error),
        Err(_) => {
            let text = format!("// The input is bytecode that cannot be printed: {}\n", finding.path);
            case.with_input(Input::from_text(&text))
        }
    };
    // Only an observation tells which of the case's oracles has found the failure, and what there is to show of it.
    if !signature.failure.kind.is_of_process() {
        case = case.observe(Rigor::Fork, cx)?.focus.unwrap_or(case);
    }
    KnownFailure::new(case, signature, Rate::ONCE).with_header(cx)?.with_details(cx)
}

fn explained(finding: &Finding, known: &KnownFailure, finds_needs: bool, toolbox: &Toolbox) -> Result<Specimen> {
    let cancel = Cancel::default();
    let explanation = Explainer { cx: toolbox.until(&cancel), finds_needs }.explain(&known.as_saved(), None)?;
    let name = &known.case.command.input_name;
    // Half an explanation must not be stored as a whole one.
    cancel.check()?;
    Ok(Specimen {
        explanation: Some(explanation),
        source: finding.source(),
        file: known.file(),
        ir: known.ir(),
        command: known.case.line(&name.with_stem("input")),
        extension: name.if_it_matters().map(|_| name.extension().to_owned()),
        passes: pass_names(&known.case.command.flags),
        build: known.build.clone(),
        failure: known.signature.store(&toolbox.settings.rules),
        rate: known.rate,
        ..Specimen::default()
    })
}
