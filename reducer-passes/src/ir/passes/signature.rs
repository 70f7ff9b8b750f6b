//! Fewer function arguments and results. Calls and returns change with them.

use rustc_hash::FxHashMap;

use crate::ir::function::Signature;
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn drop_argument(module: &Module, function: OpId, entry: usize, ty: &Signature, position: usize) -> Option<Edit> {
    let mut edit = vec![Step::EditEntry(function, entry, ty.inputs.get(position)?.clone())];
    if let Some(block) = module.entry_block(function) {
        edit.push(Step::DropValue(module.blocks[block].arguments.clone().nth(position)?));
    }
    edit.extend(module.drop_item(function, "arg_attrs", position));
    for &call in module.calls(function)? {
        edit.push(Step::DropOperand(call, position));
        edit.extend(module.drop_item(call, "arg_attrs", position));
    }
    Some(edit)
}

pub fn arguments(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let of_function = |(function, entry, signature): (OpId, usize, Signature)| {
        let arguments = module.entry_block(function).map(|block| module.blocks[block].arguments.clone());
        let is_unused =
            move |&at: &usize| arguments.clone().and_then(|mut all| all.nth(at)).is_none_or(|v| !module.is_used(v));
        let unused = (0..signature.inputs.len()).filter(is_unused);
        unused.filter_map(move |position| drop_argument(module, function, entry, &signature, position))
    };
    once(round, || module.functions().flat_map(of_function).collect())
}

/// Into the first argument of the type, then into the one before: a failure may need two that differ.
pub fn merge(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for (function, entry, signature) in module.functions() {
        let mut earlier = FxHashMap::default();
        let arguments = module.entry_block(function).map(|block| module.blocks[block].arguments.clone());
        for (position, old) in arguments.into_iter().flatten().enumerate() {
            let new = *earlier.entry(module.ty(old)).or_insert(old);
            if round == 1 {
                earlier.insert(module.ty(old), old);
            }
            if let Some(edit) = drop_argument(module, function, entry, &signature, position).filter(|_| new != old) {
                edits.push([edit, vec![Step::Replace(old, new)]].concat());
            }
        }
    }
    (round < 2).then_some(edits)
}

pub fn results(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |function: OpId, step: Step, position: usize| {
        let mut edit = vec![step];
        edit.extend(module.returns(function).map(|op| Step::DropOperand(op, position)));
        edit.extend(module.drop_item(function, "res_attrs", position));
        for &call in module.calls(function)? {
            edit.push(Step::DropValue(module.ops[call].results.clone().nth(position)?));
            edit.extend(module.drop_item(call, "res_attrs", position));
        }
        Some(edit)
    };
    let of_function = |(function, entry, signature): (OpId, usize, Signature)| {
        let splices = signature.results.into_iter().enumerate();
        splices.filter_map(move |(position, splice)| edit(function, Step::EditEntry(function, entry, splice), position))
    };
    once(round, || module.functions().flat_map(of_function).collect())
}
