//! Checks that a program makes as it runs, for what MLIR leaves undefined and a processor lets pass.
//!
//! `dialects` says of each operation and flag whether it is total, or which hazard it has. An operation for which that
//! gives no guard is *unchecked*.
//!
//! MLIR's own `--generate-runtime-verification` crashes on some programs, knows no `affine` or `arith` operation, and
//! is missing from older builds.

mod arithmetic;
mod bounds;
mod floats;
mod guard;
mod loops;
mod poison;
mod stack;

use self::guard::Guard;
use super::layout::Repair;
use super::module::{Module, OpId};
use super::step::Edit;
use crate::dialects::{self, FlagRow, Hazard};

/// Which guards a run has had.
#[derive(Clone, Copy)]
pub struct Guards {
    /// The checks of this module.
    pub has_checks: bool,
    /// New memory has been filled in several ways, and no load has found the fill.
    pub has_fills: bool,
}

/// `None` if the operation is unchecked.
fn guard(module: &Module, op: OpId) -> Option<Guard<'_>> {
    let hazard = dialects::hazard(&module.ops[op].name)?;
    let mut guard = Guard::new(module, op);
    bounds::affine_divisors(&mut guard)?;
    match hazard {
        Hazard::None | Hazard::Heap | Hazard::Wraps(_) | Hazard::Truncation => {}
        Hazard::Unless(is_total) => is_total(module, op).then_some(())?,
        Hazard::Allocation if stack::may_escape(module, op) => return None,
        Hazard::Allocation => bounds::sizes(&mut guard),
        Hazard::BitsOfFloat => floats::bits(&mut guard)?,
        Hazard::EitherZero => floats::either_zero(&mut guard)?,
        Hazard::Load => bounds::load(&mut guard)?,
        Hazard::Store => bounds::store(&mut guard)?,
        Hazard::Slice(sliced) => bounds::slice(&mut guard, sliced)?,
        Hazard::Lane(vector) => bounds::lane(&mut guard, vector)?,
        Hazard::Dimension => bounds::dimension(&mut guard)?,
        Hazard::Division(sign) => arithmetic::division(&mut guard, sign)?,
        Hazard::ShiftLeft | Hazard::ShiftRight(_) => arithmetic::shift(&mut guard)?,
        Hazard::FloatToInteger(sign) => arithmetic::float_to_integer(&mut guard, sign)?,
        Hazard::Step => loops::step(&mut guard)?,
        Hazard::TripOrder => loops::backwards(&mut guard)?,
    }
    for (_, name, value) in module.entries(op) {
        match dialects::flag(&module.ops[op].name, name, value) {
            FlagRow::Total => {}
            FlagRow::Guarded(promise) => arithmetic::promise(&mut guard, hazard, promise)?,
            FlagRow::Unchecked => return None,
        }
    }
    // Outside a function there is no place for a check.
    (guard.finds.is_empty() || module.function_around(op).is_some()).then_some(guard)
}

fn all(module: &Module) -> impl Iterator<Item = Guard<'_>> {
    module.op_ids().filter_map(|op| guard(module, op)).filter(|guard| !guard.finds.is_empty())
}

/// What each check would find, in words.
pub fn list(module: &Module) -> Vec<String> {
    let words = |guard: Guard| {
        let function = module.function_around(guard.op).and_then(|function| module.entry(function, "sym_name"));
        let function = function.map_or("", |(_, name)| name.trim_matches('"'));
        format!("`{}` in @{function} {}", module.ops[guard.op].name, guard.finds.join(", or "))
    };
    all(module).map(words).collect()
}

/// Whether these guards would miss undefined behaviour of the operation.
pub fn is_unchecked(module: &Module, op: OpId, guards: Guards) -> bool {
    let Some(guard) = guard(module, op) else { return true };
    let reads_memory = matches!(dialects::hazard(&module.ops[op].name), Some(Hazard::Load | Hazard::Heap));
    (!guard.finds.is_empty() && !guards.has_checks) || (reads_memory && !guards.has_fills)
}

/// As `Case::with_run_time_checks`.
pub fn apply(module: &Module, count: usize, unwritten: Option<u8>) -> Option<String> {
    let mut steps: Edit = poison::follow(module, all(module).take(count).collect());
    steps.extend(module.op_ids().filter_map(|op| bounds::written(module, op, unwritten?)));
    steps.extend(stack::frees(module));
    let text = super::apply(module, &steps, Repair::Constants)?;
    // There they get whatever the heap is filled with.
    Some(text.replace("\"memref.alloca\"(", "\"memref.alloc\"("))
}
