//! Makes the one reproducer that stands for a group.

use anyhow::{Context, Result};

use super::store::{Finding, Specimen};
use crate::check::{Evidence, Shown, Subject, Subjects};
use crate::compiler::Toolbox;
use crate::explain::Explainer;
use crate::model::{Rate, pass_names};
use crate::reduce::{self, Ending, Options, Reduction};
use crate::search::Observer;
use crate::support::cancel::{Cancel, Stopped, was_interrupted};
use crate::support::resources::is_fatal;
use crate::trace::Signature;

struct Quiet;

impl Observer for Quiet {}

/// The reduced form of a group's smallest member; the member itself if that is not wanted or cannot be had.
pub fn of(finding: &Finding, subjects: Subjects, options: Option<&Options>) -> Result<Specimen> {
    let (rules, signature) = (&subjects.toolbox.settings.rules, finding.signature()?);
    let is_its_failure = |other: &Signature| {
        signature.is_same_bug(other, rules) || signature.failure.has_callers_of(&other.failure, rules)
    };
    let (note, was_tried) = match options.map(|options| reduce::reduce(subjects, options, &Quiet, None)) {
        Some(Ok(Ending::Reduced(reduction))) if reduction.found.was_stopped && was_interrupted() => {
            return Err(Stopped.into());
        }
        Some(Ok(Ending::Reduced(reduction))) if is_its_failure(&reduction.found.result.signature) => {
            return reduced(finding, &reduction, subjects);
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
    let (subject, evidence) = unreduced(finding, signature, subjects)?;
    Ok(Specimen { was_tried, note, ..explained(finding, &subject, &evidence, false, subjects.toolbox)? })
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

fn reduced(finding: &Finding, reduction: &Reduction, subjects: Subjects) -> Result<Specimen> {
    let (result, is_finished) = (&reduction.found.result, !reduction.found.was_stopped);
    Ok(Specimen {
        was_tried: is_finished,
        is_reduced: true,
        note: reduction.stopped_by().map(|cause| format!("stopped by {cause}")).unwrap_or_default(),
        diff: reduction.diff(),
        ops_before: reduction.found.ops_before,
        ops_after: reduction.found.ops_after,
        ..explained(finding, &reduction.subject, result, is_finished, subjects.toolbox)?
    })
}

fn unreduced(finding: &Finding, signature: Signature, subjects: Subjects) -> Result<(Subject, Evidence)> {
    let (toolbox, cancel) = (subjects.toolbox, Cancel::default());
    let subject = subjects.all(&cancel)?.nth(finding.subject);
    let subject = subject.with_context(|| format!("{} changed; run triage again", finding.path))??;
    let printer = if subject.input.text().is_some() { None } else { subject.printer(toolbox, &cancel)? };
    let case = match reduce::as_text(&subject, printer.as_ref(), &cancel) {
        Ok(case) => case,
        Err(error) if is_fatal(&error) => return Err(error),
        Err(_) => {
            let text = format!("// The input is bytecode that cannot be printed: {}\n", finding.path);
            reducer_passes::Case::new(&text, subject.command.flags.clone())
        }
    };
    let record = subject.record(&signature, Rate::ONCE, &toolbox.settings.rules, &cancel)?;
    let evidence = Evidence {
        build: record.build.clone(),
        miscompile: None,
        case,
        command: subject.command.anchored(),
        signature,
        rate: Rate::ONCE,
        input_rate: Rate::ONCE,
        header: Some(record),
    };
    Ok((subject, evidence))
}

fn explained(
    finding: &Finding,
    subject: &Subject,
    evidence: &Evidence,
    finds_needs: bool,
    toolbox: &Toolbox,
) -> Result<Specimen> {
    let (shown, cancel) = (Shown::of_result(subject, evidence, toolbox)?, &Cancel::default());
    let explanation = Explainer { toolbox, finds_needs, cancel }.explain(&shown, None)?;
    // Half an explanation must not be stored as a whole one.
    cancel.check()?;
    Ok(Specimen {
        explanation: Some(explanation),
        source: finding.source(),
        file: evidence.file(),
        ir: evidence.ir(),
        command: evidence.command.line(&evidence.command.input_name.with_stem("input")),
        extension: evidence
            .command
            .input_name
            .if_it_matters()
            .map(|_| evidence.command.input_name.extension().to_owned()),
        passes: pass_names(&evidence.command.flags),
        build: evidence.build.clone(),
        failure: evidence.signature.store(&toolbox.settings.rules),
        rate: evidence.rate,
        ..Specimen::default()
    })
}
