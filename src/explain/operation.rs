//! The operation that a failure is about, by experiment. That is for a pass that walks the IR, and leaves no other sign.

use anyhow::Result;
use rayon::ThreadPool;
use rayon::prelude::*;
use reducer_passes::{Case, Flag};

use super::experiment::Experiment;
use crate::compiler::{Printer, Syntax};
use crate::model::{Input, LARGE_BYTES};
use crate::support::cancel::Cancel;

/// The name of the operations that it cannot do without, if it can do without those of each other name, and
/// if the `earlier` passes leave one for the failing pass to see.
pub fn only_needed(
    experiment: &Experiment,
    printer: &Printer,
    earlier: &[Flag],
    pool: &ThreadPool,
    cancel: &Cancel,
) -> Result<Option<String>> {
    let flags = &experiment.known.case.command.flags;
    let input = experiment.known.case.input.bytes();
    // Each sort of operation takes a run on nearly all of the input.
    if input.len() > LARGE_BYTES {
        return Ok(None);
    }
    let Some(Input::Text(generic)) = printer.print(flags, &[], &input, Syntax::Generic, cancel)? else {
        return Ok(None);
    };
    let generic = generic.with_flags(flags.clone());
    if !experiment.fails_on(&generic)? {
        return Ok(None);
    }
    let if_needed = |(name, without): (String, Case)| {
        let is_needed = !experiment.fails_on(&without)? && printer.is_valid(&without, cancel)?;
        Ok(is_needed.then_some(name))
    };
    let mut variants = generic.without_each_operation_name();
    // A constant is needed for the sake of the operation that takes it.
    if variants.iter().any(|(name, _)| !name.ends_with(".constant")) {
        variants.retain(|(name, _)| !name.ends_with(".constant"));
    }
    let needed = variants.into_par_iter().map(if_needed).filter_map(Result::transpose);
    let mut needed: Vec<String> = pool.install(|| needed.take_any(2).collect::<Result<_>>())?;
    let Some(name) = needed.pop().filter(|_| needed.is_empty()) else { return Ok(None) };
    let seen = printer.print(flags, earlier, &input, Syntax::Generic, cancel)?;
    let is_seen = seen.as_ref().and_then(Input::text).is_some_and(|ir| ir.contains(&format!("\"{name}\"(")));
    Ok(is_seen.then_some(name))
}
