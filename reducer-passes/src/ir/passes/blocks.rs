//! Fewer blocks and block arguments.

use rustc_hash::FxHashSet;

use crate::ir::module::BlockId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

fn later_blocks(module: &Module) -> impl Iterator<Item = BlockId> {
    module.regions_with_branches().flat_map(|blocks| blocks[1..].iter().copied())
}

/// All of a region at once, as they may branch to each other; then one by one.
pub fn unreachable(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let of_region = |blocks: &[BlockId]| -> Edit {
        let reachable = FxHashSet::from_iter(module.reachable(blocks[0]));
        blocks.iter().filter(|block| !reachable.contains(block)).map(|&block| Step::EraseBlock(block)).collect()
    };
    let edits = module.regions_with_branches().map(of_region).filter(|edit| !edit.is_empty());
    match round {
        0 => Some(edits.collect()),
        1 => Some(edits.flatten().map(|step| vec![step]).collect()),
        _ => None,
    }
}

pub fn arguments(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |block: BlockId, position: usize| -> Option<Edit> {
        let block = &module.blocks[block];
        let operand = |&(branch, successor)| {
            Some(Step::DropOperand(branch, module.successor_operands(branch, successor)?.start + position))
        };
        let argument = Step::DropValue(block.arguments.start + position);
        block.predecessors.iter().map(operand).chain([Some(argument)]).collect()
    };
    let of_block = |block: BlockId| (0..module.blocks[block].arguments.len()).filter_map(move |at| edit(block, at));
    once(round, || later_blocks(module).flat_map(of_block).collect())
}

/// Merges a block into its only predecessor; then lets branches go around a block to where it leads, or from an exit to
/// another; then makes a block that nothing branches to the end of the one before it.
pub fn merge(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let merge = |block: BlockId| {
        let &[(branch, _)] = module.blocks[block].predecessors.as_slice() else { return None };
        (module.ops[branch].successors.len() == 1 && module.ops[branch].block != block).then(|| {
            let arguments = module.bindings(branch, 0).map(|(argument, value)| Step::Replace(argument, value));
            arguments.chain([Step::Move(block, branch), Step::Erase(branch)]).collect()
        })
    };
    let redirect = |block: BlockId, targets: &[BlockId]| {
        let types = |block: BlockId| module.blocks[block].arguments.clone().map(|value| module.ty(value));
        let target = targets.iter().find(|&&other| other != block && types(other).eq(types(block)))?;
        Some(vec![Step::Redirect(block, *target), Step::EraseBlock(block)])
    };
    let bypass = |blocks: &[BlockId]| {
        let exits = Vec::from_iter(blocks[1..].iter().copied().filter(|&block| module.successors(block).is_empty()));
        let around = blocks[1..].iter().filter_map(|&block| redirect(block, module.successors(block)));
        Vec::from_iter(around.chain(exits.iter().filter_map(|&exit| redirect(exit, &exits))))
    };
    let revive = |pair: &[BlockId]| {
        let end = module.terminator(pair[0]).filter(|_| module.blocks[pair[1]].predecessors.is_empty())?;
        Some(vec![Step::Move(pair[1], end), Step::Erase(end)])
    };
    match round {
        0 => Some(later_blocks(module).filter_map(merge).collect()),
        1 => Some(module.regions_with_branches().flat_map(bypass).collect()),
        2 => Some(module.regions_with_branches().flat_map(|blocks| blocks.windows(2)).filter_map(revive).collect()),
        _ => None,
    }
}
