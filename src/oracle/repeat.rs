//! Looking more than once for a failure that may not show every time.

use anyhow::Result;

use super::case::{Observation, TestCase};
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::trace::Outcome;

/// Observes the case in new processes for as long as it succeeds, `attempts` times at most.
pub fn provoke(case: &TestCase, attempts: usize, cx: Context) -> Result<Observation> {
    let mut last = case.observe(Rigor::in_turn(0), cx)?;
    for number in 1..attempts {
        if !matches!(last.outcome, Outcome::Ok) {
            break;
        }
        last = case.observe(Rigor::in_turn(number), cx)?;
    }
    Ok(last)
}

/// A driver may crash in LLVM's back end, and only LLVM's own handler tells which pass was running there.
pub fn with_context(case: &TestCase, mut seen: Observation, cx: Context) -> Result<Observation> {
    let may_tell_more = seen.rigor != Rigor::Plain && case.command.program.compiles_whole_programs();
    if let Outcome::Failed(failure) = &mut seen.outcome
        && may_tell_more
        && failure.signal.is_some()
        && let Some(plain) = case.observe(Rigor::Plain, cx)?.failure()
        && plain.kind == failure.kind
    {
        failure.context = plain.context.clone();
    }
    Ok(seen)
}
