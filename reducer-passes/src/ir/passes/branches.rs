//! Conditional branches become jumps, and branches returns. This needs the dialect's names for those.

use crate::dialects;
use crate::ir::literal::is_constant;
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

/// Any branch of a function can be its end.
pub fn returns(module: &Module, round: usize) -> Option<Vec<Edit>> {
    if round > 0 {
        return None;
    }
    let mut edits = Vec::new();
    for (function, _, signature) in module.functions() {
        for (branch, become_return) in as_returns(module, function) {
            let Some(mut edit) = give_results(module, function, &signature.result_types, branch) else { continue };
            edit.push(become_return);
            edits.push(edit);
        }
    }
    Some(edits)
}

/// Each branch between the function's own blocks, with the step that makes it a return.
pub fn as_returns(module: &Module, function: OpId) -> Vec<(OpId, Step)> {
    let Some(name) = dialects::of(&module.ops[function].name).function_return else {
        return Vec::new();
    };
    let blocks = module.ops[function].regions[0].iter().filter(|&&block| !module.successors(block).is_empty());
    let branches = blocks.filter_map(|&block| module.terminator(block));
    branches.map(|branch| (branch, Step::Become(branch, name.to_string(), None))).collect()
}

/// Replaces a terminator's operands by one of each type: an earlier value, or else a constant from further down.
pub fn give_results(module: &Module, function: OpId, types: &[String], end: OpId) -> Option<Edit> {
    let (mut edit, mut values) = (Edit::from_iter(module.drop_operands(end)), Vec::new());
    for ty in types {
        let fits = |&value: &ValueId| module.ty(value) == ty;
        if let Some(earlier) = module.values_before(end).find(fits) {
            values.push(earlier);
            continue;
        }
        let is_own_constant = |&op: &OpId| is_constant(module, op) && module.function_around(op) == Some(function);
        let constant = module
            .descendants(function)
            .filter(is_own_constant)
            .flat_map(|op| module.ops[op].results.clone())
            .find(fits)?;
        edit.push(Step::MoveOp(module.definition(constant)?, module.terminator(module.entry_block(function)?)?));
        values.push(constant);
    }
    edit.push(Step::AddOperands(end, values));
    Some(edit)
}

/// One round for each successor.
pub fn list(module: &Module, taken: usize) -> Option<Vec<Edit>> {
    let edit = |branch: OpId| {
        let op = &module.ops[branch];
        let jump = dialects::of(&op.name).jump?;
        let kept = module.successor_operands(branch, taken)?;
        let others = (0..op.operands.len()).filter(|position| !kept.contains(position));
        Some(
            others
                .map(|position| Step::DropOperand(branch, position))
                .chain([Step::Become(branch, jump.to_string(), Some(taken))])
                .collect(),
        )
    };
    let forks: Vec<OpId> = module.op_ids().filter(|&op| module.ops[op].successors.len() > taken.max(1)).collect();
    (!forks.is_empty()).then(|| forks.into_iter().filter_map(edit).collect())
}
