//! Values that an operation carries through its regions, as loops and conditionals do.
//!
//! They come last in each list that they pass through, so the lists are matched from their ends.

use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

/// First those that end as results, then those that only enter the first region, as in a `while`.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let of_op = |op: OpId| {
        let first_block = module.ops[op].regions.first().and_then(|blocks| blocks.first());
        let carried: Vec<ValueId> = match first_block {
            Some(_) if round == 0 => module.ops[op].results.clone().collect(),
            Some(&block) if module.ops[op].regions.len() > 1 => module.blocks[block].arguments.clone().collect(),
            _ => Vec::new(),
        };
        (0..carried.len()).map(move |from_end| drop_carried(module, op, &carried, from_end))
    };
    (round < 2).then(|| module.op_ids().flat_map(of_op).collect())
}

fn drop_carried(module: &Module, id: OpId, carried: &[ValueId], from_end: usize) -> Edit {
    let op = &module.ops[id];
    let position_in = |list: &[ValueId]| {
        let tail = &list[list.len().checked_sub(carried.len())?..];
        let fits = tail.iter().zip(carried).all(|(&a, &b)| module.ty(a) == module.ty(b));
        fits.then(|| list.len() - 1 - from_end)
    };
    let value_in = |values: std::ops::Range<ValueId>| Some(values.start + position_in(&Vec::from_iter(values))?);

    let mut dropped: Vec<ValueId> = op
        .regions
        .iter()
        .flat_map(|blocks| blocks.first())
        .filter_map(|&block| value_in(module.blocks[block].arguments.clone()))
        .collect();
    let terminators = op.regions.iter().flatten().filter_map(|&block| module.terminator(block));
    let is_reduced = terminators.clone().any(|exit| !module.ops[exit].regions.is_empty());
    // Without a block argument or a reduction to take it, an operand of that type is something else, such as a condition.
    let initial = position_in(&op.operands).filter(|_| is_reduced || !dropped.is_empty());
    dropped.extend(value_in(op.results.clone()));

    let mut edit: Edit = dropped.iter().map(|&value| Step::DropValue(value)).collect();
    if let Some(position) = initial {
        edit.push(Step::DropOperand(id, position));
        edit.extend(module.drop_item(id, "indexing_maps", position));
        edit.extend(dropped.iter().map(|&value| Step::Replace(value, op.operands[position])));
    }
    for exit in terminators.filter(|&last| module.ops[last].successors.is_empty()) {
        let Some(position) = position_in(&module.ops[exit].operands) else { continue };
        edit.push(Step::DropOperand(exit, position));
        // A parallel loop says how each result is reduced, in a list or in a region of its terminator.
        edit.extend(module.drop_item(id, "reductions", position));
        edit.extend((position < module.ops[exit].regions.len()).then_some(Step::DropRegion(exit, position)));
    }
    edit
}
