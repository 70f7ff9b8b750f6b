//! Deleting operations.

use indexmap::IndexMap;

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

/// Anything deeper shares the last round.
const DEEPEST: usize = 12;

/// One round for each depth, outermost first: what goes with its parent needs no test of its own.
pub fn by_depth(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let depth = round + usize::from(module.root().is_some());
    let level: Vec<OpId> = module.op_ids().filter(|&op| module.ops[op].depth.min(DEEPEST) == depth).collect();
    let with_users = |&op: &OpId| {
        let users = module.users_of_symbol(op).iter().filter(|&&user| !module.is_known_terminator(user));
        users.chain([&op]).map(|&op| Step::Erase(op)).collect()
    };
    let must_stay = |op: OpId| {
        // Some regions end in an ordinary operation. That is worth a test only when little else is left.
        let is_alone = module.blocks[module.ops[op].block].ops.len() <= 2;
        module.is_terminator(op) && (module.is_known_terminator(op) || !is_alone)
    };
    (!level.is_empty()).then(|| level.iter().filter(|&&op| !must_stay(op)).map(with_users).collect())
}

pub fn by_name(module: &Module) -> IndexMap<&str, Edit> {
    let mut edits = IndexMap::<_, Edit>::new();
    let is_frame = |op| module.is_module(op) || module.is_function(op) || module.is_known_terminator(op);
    for op in module.op_ids().filter(|&op| !is_frame(op)) {
        edits.entry(&*module.ops[op].name).or_default().push(Step::Erase(op));
    }
    edits
}

fn used_producers(module: &Module) -> impl Iterator<Item = OpId> {
    let is_used = |&op: &OpId| module.ops[op].results.clone().any(|result| module.is_used(result));
    module.op_ids().filter(is_used).filter(|&op| !module.is_terminator(op))
}

pub fn producers(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let in_function = |&op: &OpId| module.function_around(op).is_some();
    once(round, || used_producers(module).filter(in_function).map(|op| vec![Step::Erase(op)]).collect())
}
