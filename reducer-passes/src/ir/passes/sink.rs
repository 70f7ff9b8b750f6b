//! A value often has to be used, or a pass would drop it unseen. Returning it is the shortest use there is.

use super::branches::{as_returns, give_results};
use super::hoist::splice;
use crate::ir::function::Signature;
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;
use crate::text::Splice;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let of_function = |function: OpId| {
        let mut edits = from_exit_block(module, function).unwrap_or_default();
        edits.extend(from_branches(module, function));
        edits
    };
    once(round, || module.functions().flat_map(|(function, ..)| of_function(function)).collect())
}

fn from_exit_block(module: &Module, function: OpId) -> Option<Vec<Edit>> {
    let exit = only_exit(module, function)?;
    let edit = |value: ValueId| {
        let users = module.values[value].uses.iter().map(|&(user, _)| user).filter(|&user| !module.is_terminator(user));
        let mut edit: Edit = users.map(Step::Erase).collect();
        if edit.is_empty() {
            return None;
        }
        edit.extend(replace_results(module, function, exit, vec![value])?);
        Some(edit)
    };
    let ops = &module.blocks[module.ops[exit].block].ops;
    let returned = ops.iter().flat_map(|&op| module.ops[op].results.clone()).filter_map(edit);
    let regions = ops.iter().flat_map(|&op| (0..module.ops[op].regions.len()).map(move |region| (op, region)));
    Some(
        returned.chain(regions.filter_map(|(op, region)| return_yielded(module, function, exit, op, region))).collect(),
    )
}

/// Where a loop's results are unused, its yield is all that keeps their values alive. Its body takes its place, and
/// the function returns them.
fn return_yielded(module: &Module, function: OpId, exit: OpId, op: OpId, region: usize) -> Option<Edit> {
    let block = module.single_block(op, region)?;
    let yielded = module.ops[module.terminator(block)?].operands.clone();
    if yielded.is_empty() || module.ops[op].results.clone().any(|result| module.is_used(result)) {
        return None;
    }
    Some([splice(module, block, op), replace_results(module, function, exit, yielded)?].concat())
}

/// A branch keeps its operands alive as well, and becomes their return. Each other return goes if only this branch led
/// to it, and else gives any values of their types.
fn from_branches(module: &Module, function: OpId) -> impl Iterator<Item = Edit> {
    let edit = move |(branch, become_return): (OpId, Step)| {
        let operands = module.ops[branch].operands.clone();
        if operands.is_empty() || !module.users_of_symbol(function).is_empty() {
            return None;
        }
        let types = Vec::from_iter(operands.iter().map(|&value| module.ty(value).to_owned()));
        let mut edit = Edit::new();
        for exit in module.returns(function) {
            let block = module.ops[exit].block;
            let ways = &module.blocks[block].predecessors;
            if !ways.is_empty() && ways.iter().all(|&(way, _)| way == branch) {
                edit.push(Step::EraseBlock(block));
            } else {
                edit.extend(give_results(module, function, &types, exit)?);
            }
        }
        edit.extend(replace_results(module, function, branch, operands)?);
        edit.push(become_return);
        Some(edit)
    };
    as_returns(module, function).into_iter().filter_map(edit)
}

/// Has a function that nothing calls return these values, in place of its own.
pub fn return_values(module: &Module, function: OpId, values: Vec<ValueId>) -> Option<Edit> {
    let mut edit = replace_results(module, function, only_exit(module, function)?, values)?;
    edit.extend(module.entry(function, "res_attrs").map(|(entry, _)| Step::DropEntry(function, entry)));
    Some(edit)
}

fn only_exit(module: &Module, function: OpId) -> Option<OpId> {
    let &[exit] = module.returns(function).collect::<Vec<_>>().as_slice() else { return None };
    module.users_of_symbol(function).is_empty().then_some(exit)
}

fn replace_results(module: &Module, function: OpId, exit: OpId, values: Vec<ValueId>) -> Option<Edit> {
    let (entry, ty) = module.entry(function, "function_type")?;
    let inputs_end = Signature::parse(ty)?.inputs_end;
    let types = values.iter().map(|&value| module.ty(value)).collect::<Vec<_>>().join(", ");
    let result = match ty.strip_prefix("!llvm.func<") {
        Some(_) => Splice::new("!llvm.func<".len()..ty[..inputs_end].rfind(" (")?, types),
        None if values.len() == 1 => Splice::new(inputs_end + 1..ty.len(), format!(" -> {types}")),
        None => Splice::new(inputs_end + 1..ty.len(), format!(" -> ({types})")),
    };
    let dropped = module.drop_operands(exit);
    Some(dropped.chain([Step::EditEntry(function, entry, result), Step::AddOperands(exit, values)]).collect())
}
