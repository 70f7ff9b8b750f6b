//! A loop gives way to one of its trips.

use super::hoist::splice;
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

fn bounds(module: &Module, op: OpId) -> Option<[i64; 3]> {
    let number = |attribute: &str| attribute.split(' ').next()?.parse().ok();
    let of_map = |names: [&str; 2]| {
        let (_, map) = names.into_iter().find_map(|name| module.entry(op, name))?;
        map.strip_prefix("affine_map<() -> (")?.strip_suffix(")>")?.parse().ok()
    };
    let of_operand = |position: usize| {
        let definition = module.definition(*module.ops[op].operands.get(position)?)?;
        number(module.entry(definition, "value")?.1)
    };
    match module.ops[op].name.as_str() {
        "affine.for" => Some([
            of_map(["lowerBoundMap", "lower_bound"])?,
            of_map(["upperBoundMap", "upper_bound"])?,
            number(module.entry(op, "step")?.1)?,
        ]),
        "scf.for" => Some([of_operand(0)?, of_operand(1)?, of_operand(2)?]),
        _ => None,
    }
}
