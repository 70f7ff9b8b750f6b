//! A loop gives way to one of its trips.

use super::hoist::splice;
use crate::dialects::{self, Trips};
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module, literal};

/// A longer loop is shortened first.
const MOST_TRIPS: usize = 8;

/// One round for each trip of the loops with constant bounds.
pub fn list(module: &Module, trip: usize) -> Option<Vec<Edit>> {
    let edit = |op: OpId| {
        let [low, high, step] = bounds(module, op)?;
        let index = step.checked_mul(trip as i64)?.checked_add(low).filter(|&index| index < high)?;
        with_indices(module, op, |value| literal::of(module.ty(value), index))
    };
    (trip < MOST_TRIPS).then(|| module.op_ids().filter_map(edit).collect())
}

/// The trip in which each index is the constant that `index` gives. `None` if the operation is no loop.
pub fn with_indices(module: &Module, op: OpId, index: impl Fn(ValueId) -> Option<String>) -> Option<Edit> {
    let (body, name) = (module.single_block(op, 0)?, &module.ops[op].name);
    let arguments = module.blocks[body].arguments.clone();
    let count = match name.rsplit('.').next()? {
        "for" => 1,
        "parallel" if module.ops[op].results.is_empty() => arguments.len(),
        _ => return None,
    };
    let indices = arguments.start..arguments.end.min(arguments.start + count);
    let mut edit = splice(module, body, op);
    edit.retain(|step| !matches!(step, Step::Replace(old, _) if indices.contains(old)));
    for value in indices {
        edit.push(Step::Constant(value, index(value)?));
    }
    Some(edit)
}

/// The lower bound, the upper bound and the step of a loop with one index, if all are numbers.
fn bounds(module: &Module, op: OpId) -> Option<[i64; 3]> {
    let [Trips { lower, upper, step }] = &dialects::trips(module, op)[..] else { return None };
    let ([lower], [upper]) = (&lower[..], &upper[..]) else { return None };
    Some([lower.number()?, upper.number()?, step.number()?])
}
