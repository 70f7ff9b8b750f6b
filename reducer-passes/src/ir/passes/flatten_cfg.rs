//! Most failures need no control flow, and one test can show that.

use rustc_hash::FxHashSet;

use crate::ir::module::BlockId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    once(round, || module.regions_with_branches().filter_map(|blocks| flatten(module, blocks)).collect())
}

fn flatten(module: &Module, blocks: &[BlockId]) -> Option<Edit> {
    let mut order = module.reachable(blocks[0]);
    let exit = order.iter().rposition(|&block| module.successors(block).is_empty()).filter(|&at| at > 0)?;
    // An exit dominates nothing, so it can go last, where its terminator stays.
    order[exit..].rotate_left(1);
    let first_branch = module.terminator(blocks[0])?;
    let mut edit: Edit = order[1..].iter().map(|&block| Step::Move(block, first_branch)).collect();
    let mut bound = FxHashSet::default();
    for &block in &order[..order.len() - 1] {
        let branch = module.terminator(block)?;
        edit.push(Step::Erase(branch));
        bound.insert(block);
        for (position, &successor) in module.ops[branch].successors.iter().enumerate() {
            if bound.insert(successor) {
                edit.extend(module.bindings(branch, position).map(|(argument, value)| Step::Replace(argument, value)));
            }
        }
    }
    edit.extend(blocks[1..].iter().map(|&block| Step::EraseBlock(block)));
    Some(edit)
}
