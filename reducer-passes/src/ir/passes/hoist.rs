//! An operation gives way to what it holds.

use crate::ir::module::{BlockId, OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

/// One round for each region.
pub fn regions(module: &Module, region: usize) -> Option<Vec<Edit>> {
    let holders: Vec<OpId> = module.op_ids().filter(|&op| module.ops[op].regions.len() > region).collect();
    let edit = |op| Some(splice(module, module.single_block(op, region)?, op));
    (!holders.is_empty()).then(|| holders.into_iter().filter(|&op| is_plain(module, op)).filter_map(edit).collect())
}

fn is_plain(module: &Module, op: OpId) -> bool {
    !module.is_function(op) && !module.is_module(op) && !module.is_known_terminator(op)
}

/// An operation together with the only one in it that has a region. Their verifiers may each ask for the other.
pub fn pairs(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |outer: OpId| {
        let block = module.single_block(outer, 0).filter(|_| is_plain(module, outer))?;
        let holders = module.blocks[block].ops.iter().copied().filter(|&op| !module.ops[op].regions.is_empty());
        let [inner] = Vec::from_iter(holders)[..] else { return None };
        let inner_block = module.single_block(inner, 0).filter(|_| is_plain(module, inner))?;
        let mut edit = splice(module, block, outer);
        edit.extend(splice(module, inner_block, inner));
        Some(edit)
    };
    once(round, || module.op_ids().filter_map(edit).collect())
}

/// Nested modules, then functions that need neither a caller nor an argument.
pub fn wrappers(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |op: OpId| {
        let block = module.single_block(op, 0)?;
        let is_wrapper = match round {
            0 => module.is_module(op) && module.root() != Some(op),
            _ => module.is_function(op) && module.blocks[block].arguments.is_empty(),
        };
        (is_wrapper && module.users_of_symbol(op).is_empty()).then(|| splice(module, block, op))
    };
    (round < 2).then(|| module.op_ids().filter_map(edit).collect())
}

/// Puts a block in place of an operation: its operands feed the arguments, and the terminator feeds its results.
pub fn splice(module: &Module, block: BlockId, id: OpId) -> Edit {
    let op = &module.ops[id];
    // Some blocks have no terminator, and a loop at the end of one must not be taken for that.
    let is_terminator = |&last: &OpId| module.is_known_terminator(last) || module.ops[last].regions.is_empty();
    let terminator = module.terminator(block).filter(is_terminator);
    let mut edit = vec![Step::Move(block, id), Step::Erase(id)];
    edit.extend(terminator.map(Step::Erase));
    edit.extend(bind(module, module.blocks[block].arguments.clone(), &op.operands));
    edit.extend(bind(module, op.results.clone(), terminator.map_or(&[], |last| &module.ops[last].operands)));
    edit
}

/// Carried values come last in their lists. Any other, such as a loop's index, takes a value of its type.
fn bind(module: &Module, wanted: std::ops::Range<ValueId>, given: &[ValueId]) -> impl Iterator<Item = Step> {
    wanted.rev().enumerate().filter_map(move |(from_end, old)| {
        let mut choices = given.iter().rev().nth(from_end).into_iter().chain(given);
        choices.find(|&&new| module.ty(new) == module.ty(old)).map(|&new| Step::Replace(old, new))
    })
}
