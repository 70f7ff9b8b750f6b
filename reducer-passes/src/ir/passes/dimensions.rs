//! One dimension of a shaped type, with all that operations keep for it: an index, a size, a map result, a list item.

use indexmap::IndexMap;

use super::operands::drop_from_lists;
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::text::shaped::Shaped;
use crate::text::{Splice, Tokens};

const HIGHEST_RANK: usize = 6;

/// Rounds drop each dimension, last to first so that positions stay; the final round makes types static.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let mut touching = IndexMap::<&str, Vec<OpId>>::new();
    for value in 0..module.values.len() {
        touching.entry(module.ty(value)).or_default();
    }
    for (id, op) in module.ops.iter().enumerate() {
        for value in op.operands.iter().copied().chain(op.results.clone()) {
            touching[module.ty(value)].push(id);
        }
    }
    let edit = |(&text, ops): (&&str, &Vec<OpId>)| {
        let (ty, mut edit) = (Shaped::parse(text)?, Vec::new());
        let mut smaller = ty.clone();
        if let Some(dimension) = (HIGHEST_RANK - 1).checked_sub(round) {
            ty.can_drop(dimension).then(|| smaller.extents.remove(dimension))?;
            edit.extend(ops.iter().flat_map(|&op| drop_dimension(module, op, text, &ty, dimension)));
        } else {
            smaller.extents.iter_mut().filter(|extent| **extent == "?").for_each(|extent| *extent = "1");
            let sizes = |&op: &OpId| {
                (0..ty.extents.len()).filter_map(|at| drop_size(module, op, text, &ty, at)).collect::<Edit>()
            };
            edit.extend(ops.iter().flat_map(sizes));
        }
        edit.push(Step::Retype(text.to_owned(), smaller.to_string()));
        (smaller != ty).then_some(edit)
    };
    (round <= HIGHEST_RANK).then(|| touching.iter().filter_map(edit).collect())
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
    let Some(position) = operands.iter().position(|&operand| module.ty(operand) == text) else { return edit };
    if let Some((entry, map)) = module.entry(op, "map") {
        let tokens = Tokens::new(map);
        let results = tokens.close_of(1).and_then(|close| tokens.partner(close - 1)).map(|open| tokens.items(open));
        let result = results.unwrap_or_default().into_iter().nth(dimension);
        edit.extend(result.map(|item| Step::EditEntry(op, entry, Splice::delete(tokens.item_with_comma(&item)))));
    } else if operands[position + 1..].iter().take_while(|&&operand| module.ty(operand) == "index").count() == rank {
        edit.push(Step::DropOperand(op, position + 1 + dimension));
    }
    edit
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, procedure};

    fn alloc_and_load(sizes: usize, ty: &str, indices: usize) -> String {
        let (sizes, indices) = (vec!["%i"; sizes].join(", "), ", %i".repeat(indices));
        procedure("%i: index", &format!("%m = \"d.alloc\"({sizes}) : () -> {ty} \"d.load\"(%m{indices}) : () -> ()"))
    }

    #[test]
    fn a_dimension_goes_with_its_size_and_index() {
        let before = alloc_and_load(1, "memref<4x?xi8>", 2);
        assert_offers("drop-dimensions", &before, &alloc_and_load(0, "memref<4xi8>", 1));
        assert_offers("drop-dimensions", &before, &alloc_and_load(1, "memref<?xi8>", 1));
        assert_offers("drop-dimensions", &before, &alloc_and_load(0, "memref<4x1xi8>", 2));
    }
}
