//! The lists that an operation keeps in step with each other and with its operands: offsets, sizes, permutations.

use std::ops::Range;

use super::function::item_splices;
use super::module::{Module, OpId};
use super::step::{Edit, Step};
use crate::ir::names_segments;
use crate::text::shaped::DYNAMIC;
use crate::text::{Splice, Tokens};

/// An item that stands for an operand.
pub struct DynamicItem {
    pub entry: usize,
    pub position: usize,
    operand: usize,
    place: Range<usize>,
}

impl DynamicItem {
    pub fn make_static(&self, op: OpId, number: &str) -> [Step; 2] {
        [Step::EditEntry(op, self.entry, Splice::new(self.place.clone(), number)), Step::DropOperand(op, self.operand)]
    }
}

/// They stand for the last operands, in the order of their lists.
pub fn dynamic_items(module: &Module, op: OpId) -> Vec<DynamicItem> {
    let mut lists: Vec<_> = module.entries(op).filter(|(_, _, text)| text.starts_with("array<i64")).collect();
    // Entries are sorted by name, which is the order of their operands, but for the two sides of a padding.
    lists.sort_by_key(|(_, name, _)| name.ends_with("high"));
    let of_list = |(entry, _, text): (usize, &str, &str)| {
        let item = |(at, _)| (entry, text[..at].matches(',').count(), at..at + DYNAMIC.len());
        Vec::from_iter(text.match_indices(DYNAMIC).map(item))
    };
    let items: Vec<_> = lists.into_iter().flat_map(of_list).collect();
    let Some(first) = module.ops[op].operands.len().checked_sub(items.len()) else { return Vec::new() };
    let item = |((entry, position, place), operand)| DynamicItem { entry, position, operand, place };
    items.into_iter().zip(first..).map(item).collect()
}

/// The entries that are lists, each with the splice that drops each item.
pub fn lists(module: &Module, op: OpId) -> impl Iterator<Item = (usize, &str, Vec<Splice>)> {
    let entries = module
        .entries(op)
        .filter(|(_, name, _)| !names_segments(name) && !matches!(*name, "indexing_maps" | "reductions"));
    entries.map(|(entry, name, text)| (entry, name, item_splices(text))).filter(|(.., items)| !items.is_empty())
}

/// Drops an item from each list of this length, with the operand that it stands for. A permutation stays one.
pub fn drop_from_lists(module: &Module, op: OpId, length: usize, position: usize) -> Edit {
    let (mut edit, dynamic) = (Vec::new(), dynamic_items(module, op));
    for (entry, name, mut items) in lists(module, op).filter(|(.., items)| items.len() == length) {
        let text = module.unaliased(&module.ops[op].entries[entry].value);
        let splices = match name.contains("perm").then(|| without_axis(text, &items, position)).flatten() {
            Some(splices) => splices,
            None => vec![items.swap_remove(position)],
        };
        edit.extend(splices.into_iter().map(|splice| Step::EditEntry(op, entry, splice)));
        let operand = dynamic.iter().find(|item| item.entry == entry && item.position == position);
        edit.extend(operand.map(|item| Step::DropOperand(op, item.operand)));
    }
    edit
}

/// Drops an axis from a permutation, and counts down the later ones. `items` has the splice that drops each.
fn without_axis(permutation: &str, items: &[Splice], axis: usize) -> Option<Vec<Splice>> {
    let tokens = Tokens::new(permutation);
    let numbers = tokens.indices().filter_map(|at| Some((at, tokens.get(at).parse::<usize>().ok()?)));
    let numbers: Vec<(usize, usize)> = numbers.collect();
    let dropped = items.get(numbers.iter().position(|&(_, number)| number == axis)?)?;
    let later = numbers.iter().filter(|&&(_, number)| number > axis);
    let counted_down = later.map(|&(at, number)| Splice::new(tokens.range(at), (number - 1).to_string()));
    Some(counted_down.chain([dropped.clone()]).collect())
}
