//! The part of a large input that lies round some of its operations.

use rustc_hash::FxHashSet;

use super::module::{Module, OpId, ValueId};
use super::passes::sink::return_values;
use super::step::{Edit, Step};

/// Erases all but the operations with these names, their regions, their users, and the definitions that all of those use.
pub fn by_names(module: &Module, names: &[&str]) -> Edit {
    let seeds = Vec::from_iter(module.op_ids().filter(|&op| names.contains(&module.ops[op].name.as_str())));
    let mut core = FxHashSet::default();
    for &seed in &seeds {
        core.insert(seed);
        core.extend(module.descendants(seed));
        // A constant that is used all over would join parts that have nothing in common.
        if !module.ops[seed].operands.is_empty() {
            let uses = module.ops[seed].results.clone().flat_map(|result| &module.values[result].uses);
            core.extend(uses.map(|&(user, _)| user));
        }
    }
    let operands = core.iter().flat_map(|&op| &module.ops[op].operands);
    let mut kept = FxHashSet::from_iter(operands.filter_map(|&value| module.definition(value)));
    kept.extend(core);
    let ancestors = Vec::from_iter(kept.iter().flat_map(|&op| module.ancestors(op)));
    kept.extend(ancestors);
    let is_in_kept = |op: OpId| module.parent(op).is_none_or(|parent| kept.contains(&parent));
    let goes = |&op: &OpId| {
        let is_named = module.users_of_symbol(op).iter().any(|user| kept.contains(user));
        !kept.contains(&op) && is_in_kept(op) && !module.is_terminator(op) && !is_named
    };
    module.op_ids().filter(goes).map(Step::Erase).collect()
}

/// Erases what is more than `reach` uses or definitions away from the seeds, in the first seed's function. What flows
/// into the rest becomes an argument, and what flows out is returned.
pub fn around(module: &Module, seeds: &[OpId], reach: usize) -> Option<Edit> {
    let seeds: Vec<OpId> = seeds.iter().filter_map(|&seed| in_entry_point(module, seed)).collect();
    let body = module.ops[*seeds.first()?].block;
    let all = &module.blocks[body].ops;
    let mut producers = vec![None; module.values.len()];
    all.iter().for_each(|&op| producers[module.ops[op].results.clone()].fill(Some(op)));
    // An operation also uses what its regions take from outside.
    let mut uses: Vec<(OpId, ValueId, OpId)> = Vec::new();
    for (value, producer) in producers.iter().enumerate().filter_map(|(value, op)| Some((value, (*op)?))) {
        let outer = |user| std::iter::once(user).chain(module.ancestors(user)).find(|&op| module.ops[op].block == body);
        uses.extend(module.values[value].uses.iter().filter_map(|&(user, _)| Some((producer, value, outer(user)?))));
    }
    let is_constant = |op: OpId| module.ops[op].operands.is_empty();
    let is_shaped =
        |value: ValueId| ["tensor<", "memref<"].iter().any(|kind| module.unaliased(module.ty(value)).contains(kind));

    let mut kept: FxHashSet<OpId> = seeds.into_iter().filter(|&op| module.ops[op].block == body).collect();
    for _ in 0..reach {
        // A constant that is used all over would join parts that have nothing in common.
        let links = uses.iter().filter(|&&(from, _, to)| !is_constant(from) && !module.is_terminator(to));
        let touching = links.filter(|(from, _, to)| kept.contains(from) || kept.contains(to));
        kept.extend(touching.flat_map(|&(from, _, to)| [from, to]).collect::<Vec<_>>());
    }
    // Drivers take only tensors as arguments, and need to see shapes and axes as constants.
    // Going backwards, a value's users are settled before its producer.
    for &(from, value, to) in uses.iter().rev() {
        if kept.contains(&to) && (is_constant(from) || !is_shaped(value)) {
            kept.insert(from);
        }
    }
    let flows_out = |&&(from, value, to): &&(OpId, ValueId, OpId)| {
        kept.contains(&from)
            && !kept.contains(&to)
            && !is_constant(from)
            && (is_shaped(value) || module.is_terminator(to))
    };
    let mut results: Vec<ValueId> = uses.iter().filter(flows_out).map(|&(_, value, _)| value).collect();
    results.dedup();
    let mut edit = return_values(module, module.blocks[body].parent?, results)?;
    edit.extend(all.iter().filter(|&&op| !kept.contains(&op) && !module.is_terminator(op)).map(|&op| Step::Erase(op)));
    Some(edit)
}

/// The operation that holds or calls this one, directly in a function that nothing calls.
fn in_entry_point(module: &Module, mut op: OpId) -> Option<OpId> {
    // Calls may go round in a circle.
    for _ in module.op_ids() {
        let parent = module.parent(op)?;
        op = match module.users_of_symbol(parent).first() {
            _ if !module.is_function(parent) => parent,
            Some(&call) => call,
            None => return Some(op).filter(|&op| !module.is_terminator(op)),
        };
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::Case;
    use crate::testing::function;

    const T: &str = "tensor<2xi8>";

    fn step(result: &str, name: &str, operand: &str) -> String {
        format!("{result} = \"m.{name}\"({operand}, %axis) : ({T}, i8) -> {T}\n")
    }

    fn model(argument: &str, steps: &[String], result: &str) -> Case {
        let body =
            format!("%axis = \"m.constant\"() : () -> i8\n{}\"func.return\"({result}) : ({T}) -> ()", steps.concat());
        Case::new(&function("f", argument, T, &body), Vec::new()).reprinted().unwrap()
    }

    #[test]
    fn grows_along_tensors_and_keeps_constants() {
        let steps = [step("%b", "b", "%a"), step("%c", "c", "%b"), step("%d", "d", "%c"), step("%e", "e", "%d")];
        let whole = model(&format!("%a: {T}"), &steps, "%e");
        let line = whole.text().lines().position(|line| line.contains("m.c\"")).unwrap() + 1;
        let slice = |reach| whole.slice(&[line], reach).unwrap().text().to_owned();
        assert_eq!(slice(0), model(&format!("%a: {T}, %b: {T}"), &steps[1..2], "%c").text());
        assert_eq!(slice(1), model(&format!("%a: {T}"), &steps[..3], "%d").text());
        assert_eq!(slice(9), whole.text());
        assert!(whole.slice(&[1, 999], 0).is_none());
    }
}
