//! Operands and results of variadic operations, and the items of their lists.

use indexmap::IndexSet;

use crate::ir::lists::{DynamicItem, drop_from_lists, dynamic_items, lists};
use crate::ir::module::{OpId, ValueId, segment_sizes};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::text::Splice;
use crate::text::affine_map::drop_results;
use crate::text::shaped::Shaped;
use crate::zero;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let of_op: fn(&Module, OpId) -> Vec<Edit> = *[dynamic_operands, operands, results, loop_dimensions].get(round)?;
    // The lists of these follow a function's type or a block's arguments, and have passes of their own.
    let is_free = |&op: &OpId| !module.is_call(op) && !module.is_known_terminator(op);
    Some(module.op_ids().filter(is_free).flat_map(|op| of_op(module, op)).collect())
}

/// Drops the last item, and then the first, from all lists of one length. Those that follow a rank have their own pass.
pub fn list_items(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let of_op = |op: OpId| {
        let values = module.ops[op].operands.iter().copied().chain(module.ops[op].results.clone());
        let ranks: Vec<usize> =
            values.filter_map(|value| Some(Shaped::parse(module.ty(value))?.extents.len())).collect();
        let is_free = |&length: &usize| length > 1 && !ranks.contains(&length);
        let lists =
            lists(module, op).filter(|(_, name, _)| !matches!(*name, "iterator_types" | "arg_attrs" | "res_attrs"));
        let lengths: IndexSet<usize> = lists.map(|(.., items)| items.len()).filter(is_free).collect();
        lengths
            .into_iter()
            .map(move |length| drop_from_lists(module, op, length, if round == 0 { length - 1 } else { 0 }))
    };
    (round < 2).then(|| module.op_ids().flat_map(of_op).collect())
}

/// An operand that gives an offset or a stride becomes a number in its list.
fn dynamic_operands(module: &Module, op: OpId) -> Vec<Edit> {
    let edit = |item: DynamicItem| {
        let is_place = zero::is_natural_in_attribute(&module.ops[op].entries[item.entry].name);
        Edit::from(item.make_static(op, if is_place { "0" } else { "1" }))
    };
    dynamic_items(module, op).into_iter().map(edit).collect()
}

/// Where a region has one argument for each operand, that goes too, and so does its indexing map.
fn operands(module: &Module, op: OpId) -> Vec<Edit> {
    let count = module.ops[op].operands.len();
    let arguments = module.single_block(op, 0).map(|block| module.blocks[block].arguments.clone());
    let edit = |position: usize| {
        let mut edit = vec![Step::DropOperand(op, position)];
        if let Some(arguments) = arguments.as_ref().filter(|arguments| arguments.len() == count) {
            edit.push(Step::DropValue(arguments.start + position));
            edit.extend(module.drop_item(op, "indexing_maps", position));
        }
        edit
    };
    let positions = usize::from(has_main_operand(module, op))..count - dynamic_items(module, op).len();
    positions.filter(|&position| !is_bound_or_step(module, op, position)).map(edit).collect()
}

/// These go only with their dimension or their map's input. Some verifiers let a loop pass that lacks one, but no
/// parser reads it in custom syntax.
fn is_bound_or_step(module: &Module, op: OpId, position: usize) -> bool {
    !loop_indices(module, op).is_empty() && module.ty(module.ops[op].operands[position]) == "index"
}

fn loop_indices(module: &Module, op: OpId) -> Vec<ValueId> {
    let Some(block) = module.single_block(op, 0).filter(|_| !module.is_function(op)) else { return Vec::new() };
    module.blocks[block].arguments.clone().take_while(|&argument| module.ty(argument) == "index").collect()
}

/// A first segment with one operand is, but for an offset or a token, what the operation works on. A verifier takes
/// that for granted, so an operation without it can pass, and yet be garbage.
fn has_main_operand(module: &Module, id: OpId) -> bool {
    let (op, sizes) = (&module.ops[id], module.entries(id).find_map(|(_, name, value)| segment_sizes(name, value)));
    op.regions.is_empty()
        && sizes.is_some_and(|sizes| sizes.first() == Some(&1))
        && op.operands.first().is_some_and(|&first| module.ty(first) != "index" && !module.ty(first).contains("token"))
}

fn results(module: &Module, op: OpId) -> Vec<Edit> {
    let unused = module.ops[op].results.clone().filter(|&result| !module.is_used(result));
    unused.map(|result| vec![Step::DropValue(result)]).collect()
}

/// A parallel loop has an index argument, and a bound and a step in operands or lists, for each dimension.
fn loop_dimensions(module: &Module, op: OpId) -> Vec<Edit> {
    let indices = loop_indices(module, op);
    let sizes = module.entries(op).find_map(|(_, name, value)| segment_sizes(name, value)).unwrap_or_default();
    let edit = |dimension: usize| {
        let mut edit = vec![Step::DropValue(indices[dimension])];
        edit.push(Step::Replace(indices[dimension], indices[usize::from(dimension == 0)]));
        let mut start = 0;
        for &size in &sizes {
            edit.extend((size == indices.len()).then_some(Step::DropOperand(op, start + dimension)));
            start += size;
        }
        edit.extend(drop_from_lists(module, op, indices.len(), dimension));
        edit.extend(drop_from_affine_bounds(module, op, indices.len(), dimension));
        edit
    };
    (0..indices.len()).filter(|_| indices.len() > 1).map(edit).filter(|edit| edit.len() > 2).collect()
}

/// For an `affine.parallel`. Where a bound is a `min` or `max` of several results, the verifier rejects this edit.
fn drop_from_affine_bounds(module: &Module, op: OpId, rank: usize, dimension: usize) -> Edit {
    let groups = |rank| format!("dense<1> : tensor<{rank}xi32>");
    let step = |(entry, name, text): (usize, &str, &str)| {
        let splice = match name {
            "lowerBoundsMap" | "upperBoundsMap" => drop_results(text).into_iter().nth(dimension)?.0,
            _ if text == groups(rank) => Splice::new(0..text.len(), groups(rank - 1)),
            _ => return None,
        };
        Some(Step::EditEntry(op, entry, splice))
    };
    module.entries(op).filter_map(step).collect()
}
