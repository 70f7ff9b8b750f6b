//! Finds out how a reduction can keep its input valid, where the failure does not see to that by itself.

use std::sync::Arc;

use anyhow::Result;
use reducer_passes::{Case, Culprit};

use crate::check::{Check, Tester, Validity};
use crate::compiler::Printer;
use crate::oracle::Answer;
use crate::search::{self, HeadStart, Lead, Selection, Setup, Unsaved};
use crate::support::encoding;
use crate::trace::{Kind, Stage, is_of_verifier};

/// Has the tester reject invalid candidates, unless the input is invalid itself.
pub fn keep_valid(tester: &mut Tester, printer: &Printer, head_start: &mut HeadStart, setup: &Setup) -> Result<()> {
    let failure = tester.known.failure();
    let case = &tester.known.case;
    // The compiler verifies its input before it runs a pass. Deep nesting overflows a stack in no one statement.
    if failure.stage == Some(Stage::Pass)
        || failure.kind == Kind::StackOverflow
        || !case.command.input_name.language.is_mlir()
    {
        return Ok(());
    }
    let input = case.candidate();
    let is_crash = failure.kind.is_of_process();
    let verifies = match head_start.generic {
        Some(_) => Some(true),
        None if failure.was_stopped() => return Ok(()),
        None => printer.verifies(input.flags(), &encoding::to_bytes(input.text()), &setup.cancel)?,
    };
    let culprit = match verifies {
        // It is read and printed without a crash, so that is in a pass, although no frame says so.
        Some(true) if is_crash && failure.stage.is_none() => return Ok(()),
        Some(true) => None,
        // The parser may be wrong to reject it. An input that a verifier rejects is invalid as far as anyone can tell.
        Some(false) if is_crash || is_of_verifier(&failure.message) => return Ok(()),
        None if !is_crash => return Ok(()),
        Some(false) | None => match find_culprit(tester, printer, &input, head_start, setup)? {
            Some(culprit) => Some(culprit),
            None => return Ok(()),
        },
    };
    tracing::info!(has_culprit = culprit.is_some(), "candidates have to stay valid");
    tester.validity = Some(Arc::new(Validity { printer: printer.clone(), culprit }));
    Ok(())
}

/// The statement on which the parser or the verifier fails. If it also does that in a function of its own, the search
/// gets that as a lead.
fn find_culprit(
    tester: &Tester,
    printer: &Printer,
    input: &Case,
    head_start: &mut HeadStart,
    setup: &Setup,
) -> Result<Option<Culprit>> {
    // Dropping whole lines changes none, so what is left can be found in the input.
    let lines = Selection::new(&["lines".to_owned(), "unwrap-lines".to_owned()], &[])?;
    let rewriter: Option<Printer> = None;
    let quiet =
        Setup { passes: &lines, rewriter: &rewriter, observer: &Unsaved, cancel: setup.cancel.clone(), ..*setup };
    let remains = search::search(&quiet, Box::new(tester.clone()), tester.known.clone(), HeadStart::default())?;
    let cancel = &setup.cancel;
    for mut culprit in Culprit::suspects(input, &remains.result.case.candidate()) {
        while let Some(control) = culprit.control(input)
            && let Some((message, line)) = printer.first_error(&control, cancel)?
            && culprit.learn(&message, &line)
        {}
        let validity = Validity { printer: printer.clone(), culprit: Some(culprit.clone()) };
        if let Some(alone) = culprit.alone(input)
            && setup.passes.has("lines-to-arguments")
            && setup.passes.keep.allows(input, &alone)
            && validity.holds(&alone, cancel)?
            && tester.test(&alone, cancel)? == Answer::Interesting
        {
            head_start
                .leads
                .extend((alone.size() < input.size()).then_some(Lead { name: "lines-to-arguments", case: alone }));
            return Ok(Some(culprit));
        }
        if validity.holds(input, cancel)? {
            return Ok(Some(culprit));
        }
    }
    Ok(None)
}
