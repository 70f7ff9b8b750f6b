//! One dimension of a shaped type, with all that operations keep for it: an index, a size, a map result, a list item.

use indexmap::IndexMap;

use crate::ir::lists::{drop_from_lists, dynamic_items};
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::text::affine_map::{drop_inputs, drop_results};
use crate::text::shaped::Shaped;
use crate::text::{self, Splice, Tokens};

const HIGHEST_RANK: usize = 6;

/// A shaped type, with the operations that take or give a value of it.
pub struct Use<'a> {
    pub text: &'a str,
    pub ty: Shaped<'a>,
    pub ops: Vec<OpId>,
}

/// Rounds drop each dimension, last to first so that positions stay: from each type, and then from all types of one
/// rank, which operations tie to each other. The final round makes types static.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let uses = uses(module);
    let Some(dimension) = (HIGHEST_RANK - 1).checked_sub(round / 2) else {
        return (round == 2 * HIGHEST_RANK).then(|| uses.iter().filter_map(|used| make_static(module, used)).collect());
    };
    let droppable = uses.iter().filter(|used| used.ty.can_drop(dimension));
    if round.is_multiple_of(2) {
        return Some(droppable.map(|used| drop_everywhere(module, used, dimension)).collect());
    }
    let mut by_rank = IndexMap::<usize, Vec<Edit>>::new();
    droppable.for_each(|used| {
        by_rank.entry(used.ty.extents.len()).or_default().push(drop_everywhere(module, used, dimension))
    });
    Some(by_rank.into_values().filter(|edits| edits.len() > 1).map(|edits| edits.concat()).collect())
}

pub fn uses(module: &Module) -> Vec<Use<'_>> {
    let mut touching = IndexMap::<&str, Vec<OpId>>::new();
    for value in 0..module.values.len() {
        touching.entry(module.ty(value)).or_default();
    }
    for (id, op) in module.ops.iter().enumerate() {
        for value in op.operands.iter().copied().chain(op.results.clone()) {
            touching[module.ty(value)].push(id);
        }
    }
    touching.into_iter().filter_map(|(text, ops)| Some(Use { text, ty: Shaped::parse(text)?, ops })).collect()
}

pub fn drop_everywhere(module: &Module, used: &Use, dimension: usize) -> Edit {
    let steps = used.ops.iter().flat_map(|&op| drop_dimension(module, op, used.text, &used.ty, dimension));
    steps.chain([Step::Retype(used.text.to_owned(), without_dimension(&used.ty, dimension))]).collect()
}

/// A layout has a stride or an input for each dimension.
fn without_dimension(ty: &Shaped, dimension: usize) -> String {
    let extra = |extra: &&str| {
        let tokens = Tokens::new(extra);
        let edit = match tokens.get(0) {
            "strided" => tokens.items(2).get(dimension).map(|item| vec![Splice::delete(tokens.item_with_comma(item))]),
            "affine_map" => drop_inputs(extra).into_iter().nth(dimension),
            _ => None,
        };
        text::apply(extra, &edit.unwrap_or_default())
    };
    let extras: Vec<String> = ty.extras.iter().map(extra).collect();
    let mut smaller = Shaped { extras: extras.iter().map(String::as_str).collect(), ..ty.clone() };
    smaller.extents.remove(dimension);
    smaller.to_string()
}

fn make_static(module: &Module, used: &Use) -> Option<Edit> {
    let (ty, mut smaller, mut edit) = (&used.ty, used.ty.clone(), Vec::new());
    smaller.extents.iter_mut().filter(|extent| **extent == "?").for_each(|extent| *extent = "1");
    for &op in &used.ops {
        edit.extend((0..ty.extents.len()).filter_map(|at| drop_size(module, op, used.text, ty, at)));
        let is_size = |name: &str| name.contains("sizes") || name.contains("shape");
        let sizes =
            dynamic_items(module, op).into_iter().filter(|item| is_size(&module.ops[op].entries[item.entry].name));
        edit.extend(sizes.flat_map(|item| item.make_static(op, "1")));
    }
    edit.push(Step::Retype(used.text.to_owned(), smaller.to_string()));
    (smaller != *ty).then_some(edit)
}

/// An operation that makes a value of the type from nothing but indices takes one for each `?`.
fn drop_size(module: &Module, id: OpId, text: &str, ty: &Shaped, dimension: usize) -> Option<Step> {
    let op = &module.ops[id];
    let dynamic = |extents: &[&str]| extents.iter().filter(|&&extent| extent == "?").count();
    let is_allocation = op.results.clone().any(|result| module.ty(result) == text)
        && op.operands.len() == dynamic(&ty.extents)
        && op.operands.iter().all(|&operand| module.ty(operand) == "index");
    (is_allocation && ty.extents[dimension] == "?").then(|| Step::DropOperand(id, dynamic(&ty.extents[..dimension])))
}

fn drop_dimension(module: &Module, op: OpId, text: &str, ty: &Shaped, dimension: usize) -> Edit {
    let (rank, operands) = (ty.extents.len(), &module.ops[op].operands);
    let mut edit = Edit::from_iter(drop_size(module, op, text, ty, dimension));
    if module.is_call(op) || module.is_known_terminator(op) {
        return edit;
    }
    edit.extend(drop_from_lists(module, op, rank, dimension));
    let drop_result = |(entry, map): (usize, &str)| {
        drop_results(map).into_iter().nth(dimension).map(|(splice, _)| Step::EditEntry(op, entry, splice))
    };
    // It leads from the dimensions of the memory to those of the vector.
    if let Some((entry, map)) = module.entry(op, "permutation_map") {
        let input = drop_inputs(map).into_iter().nth(dimension).filter(|_| ty.kind != "vector");
        edit.extend(input.into_iter().flatten().map(|splice| Step::EditEntry(op, entry, splice)));
        edit.extend(drop_result((entry, map)).filter(|_| ty.kind == "vector"));
    }
    let Some(position) = operands.iter().position(|&operand| module.ty(operand) == text) else { return edit };
    if let Some(map) = module.entry(op, "map") {
        edit.extend(drop_result(map));
    } else if dynamic_items(module, op).is_empty()
        && operands[position + 1..].iter().take_while(|&&operand| module.ty(operand) == "index").count() == rank
    {
        edit.push(Step::DropOperand(op, position + 1 + dimension));
    }
    edit
}
