//! Items of comma-separated lists.

use crate::pass::once;
use crate::text::lexer::Kind;
use crate::text::{Edit, Splice, Tokens, affine_map};

pub fn items(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    once(round, || drop_items(tokens, |open| tokens.get(open) != "{" || !tokens.starts_line(open + 1)))
}

/// Only lists inside the value of an attribute: in generic form, other lists have passes that keep the IR valid.
pub fn attribute_items(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let dense = Vec::from_iter(tokens.groups().filter(|&(open, _)| tokens.before(open, 1) == "dense"));
    let is_in_dense =
        |at: usize| dense[..dense.partition_point(|&(open, _)| open < at)].last().is_some_and(|&(_, close)| at < close);
    let is_attribute = |open: usize| match (tokens.get(open), tokens.before(open, 1)) {
        // Its type says how many there are.
        _ if is_in_dense(open) => false,
        // These have one item for each operand or loop.
        _ if matches!(tokens.before(open, 2), "indexing_maps" | "iterator_types" | "arg_attrs" | "res_attrs") => false,
        ("[" | "{", "=" | "[" | ",") => !tokens.starts_line(open + 1),
        ("<", _) => tokens.kind(open.wrapping_sub(1)) == Kind::Alias && tokens.items(open).len() > 1,
        _ => false,
    };
    // An affine map without results verifies, and then crashes much that has nothing to do with the bug at hand.
    let bodies = tokens.groups().filter(|&(open, _)| tokens.before(open, 1).starts_with("affine_"));
    let results = bodies.map(|(open, _)| affine_map::results(tokens, open));
    let edit = |item: &std::ops::Range<usize>| vec![Splice::delete(tokens.item_with_comma(item))];
    let results = results.filter(|items| items.len() > 1);
    match round {
        0 => Some(drop_items(tokens, is_attribute)),
        1 => Some(results.flat_map(|items| items[1..].iter().map(edit).collect::<Vec<_>>()).collect()),
        2 => Some(results.map(|items| edit(&items[0])).collect()),
        _ => None,
    }
}

fn drop_items(tokens: &Tokens, is_list: impl Fn(usize) -> bool) -> Vec<Edit> {
    let items = tokens.groups().filter(|&(open, _)| is_list(open)).flat_map(|(open, _)| tokens.items(open));
    items.map(|item| vec![Splice::delete(tokens.item_with_comma(&item))]).collect()
}
