//! Smaller extents and ranks.

use indexmap::IndexMap;

use crate::text::shaped::Shaped;
use crate::text::{Edit, Splice, Tokens};

const HIGHEST_RANK: usize = 8;

/// Equal extents tend to be tied to each other, so they change together before types change one by one.
pub fn extents(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    match round {
        0 => Some(equal_extents(tokens, "1", false)),
        1 => Some(equal_extents(tokens, "1", true)),
        2 => Some(Shaped::edit_each(tokens, |ty| ty.extents.fill("1"))),
        3 => Some(equal_extents(tokens, "2", true)),
        _ => None,
    }
}

/// Sizes also stand in attributes, as in `static_sizes = array<i64: 4>`.
fn equal_extents(tokens: &Tokens, smaller: &str, in_attributes_too: bool) -> Vec<Edit> {
    let mut edits = IndexMap::<&str, Edit>::new();
    for (ty, places) in Shaped::all(tokens) {
        for place in places {
            let mut at = tokens.start(place.start + 2);
            for &extent in &ty.extents {
                if !["0", "1", "*", smaller].contains(&extent) {
                    edits.entry(extent).or_default().push(Splice::new(at..at + extent.len(), smaller));
                }
                at += extent.len() + 1;
            }
        }
    }
    for at in tokens.indices().filter(|_| in_attributes_too) {
        if let Some(edit) = edits.get_mut(tokens.get(at)).filter(|_| matches!(tokens.get(at + 1), "," | "]" | ">")) {
            edit.push(Splice::new(tokens.range(at), smaller));
        }
    }
    edits.into_values().collect()
}

pub fn ranks(tokens: &Tokens, dimension: usize) -> Option<Vec<Edit>> {
    let change = |ty: &mut Shaped| {
        if ty.can_drop(dimension) {
            ty.extents.remove(dimension);
        }
    };
    (dimension < HIGHEST_RANK).then(|| Shaped::edit_each(tokens, change))
}
