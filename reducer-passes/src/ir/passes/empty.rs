//! Regions without blocks: declarations, and a missing `else`.

use crate::dialects;
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |id: OpId| {
        let (op, is_function) = (&module.ops[id], module.is_function(id));
        let blocks = op.regions.last().filter(|blocks| !blocks.is_empty() && (is_function || op.regions.len() > 1))?;
        let mut edit: Edit = blocks.iter().map(|&block| Step::EraseBlock(block)).collect();
        if is_function && !dialects::of(&op.name).has_public_declarations {
            edit.extend(module.make_private(id));
        }
        Some(edit)
    };
    once(round, || module.op_ids().filter_map(edit).collect())
}
