//! Using a value that is there anyway in place of one that costs an operation or an argument.

use super::signature::drop_argument;
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

const CHOICES: usize = 3;
const FARTHEST: usize = 64;

/// The `choice`-th value of the same type as `old`, among the operands and then the values before `op`.
fn stand_in(module: &Module, old: ValueId, op: OpId, choice: usize) -> Option<ValueId> {
    let near = module.ops[op].operands.iter().copied().chain(module.values_before(op).take(FARTHEST));
    let fitting: indexmap::IndexSet<ValueId> =
        near.filter(|&new| new != old && module.ty(new) == module.ty(old)).collect();
    fitting.get_index(choice).copied()
}

pub fn results(module: &Module, choice: usize) -> Option<Vec<Edit>> {
    let edit = |op: OpId| {
        let used = module.ops[op].results.clone().filter(|&result| module.is_used(result));
        let replace = |old| Some(Step::Replace(old, stand_in(module, old, op, choice)?));
        let edit: Edit = used.map(replace).chain([Some(Step::Erase(op))]).collect::<Option<_>>()?;
        (edit.len() > 1 && !module.is_terminator(op)).then_some(edit)
    };
    (choice < CHOICES).then(|| module.op_ids().filter_map(edit).collect())
}

pub fn operands(module: &Module, choice: usize) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for (function, entry, signature) in module.functions() {
        let arguments = module.entry_block(function).map(|block| module.blocks[block].arguments.clone());
        for (position, old) in arguments.into_iter().flatten().enumerate() {
            if let [(user, _)] = module.values[old].uses[..]
                && let Some(new) = stand_in(module, old, user, choice)
                && let Some(edit) = drop_argument(module, function, entry, &signature, position)
            {
                edits.push([edit, vec![Step::Replace(old, new)]].concat());
            }
        }
    }
    (choice < CHOICES).then_some(edits)
}
