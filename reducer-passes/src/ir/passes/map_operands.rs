//! The inputs of an operation's affine maps and sets are its last operands. An input that goes becomes 0.

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;
use crate::text;
use crate::text::affine_map::drop_inputs;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    once(round, || module.op_ids().flat_map(|op| of_op(module, op)).collect())
}

fn of_op(module: &Module, op: OpId) -> Vec<Edit> {
    // A permutation's inputs are dimensions of a type, not operands.
    let maps =
        module.entries(op).filter(|(_, name, text)| text.starts_with("affine_") && !name.contains("permutation"));
    let inputs: Vec<(usize, text::Edit)> =
        maps.flat_map(|(entry, _, text)| drop_inputs(text).into_iter().map(move |edit| (entry, edit))).collect();
    let Some(spare) = module.ops[op].operands.len().checked_sub(inputs.len()) else { return Vec::new() };
    // In a loop, the carried values come after the bounds.
    let first = if module.ops[op].regions.is_empty() { spare } else { 0 };
    let edit = |(position, (entry, splices)): (usize, (usize, text::Edit))| {
        let splices = splices.into_iter().map(|splice| Step::EditEntry(op, entry, splice));
        splices.chain([Step::DropOperand(op, first + position)]).collect()
    };
    inputs.into_iter().enumerate().map(edit).collect()
}
