//! Smaller buffers, with the bounds and indices that would otherwise run past them.

use indexmap::IndexSet;

use crate::text::shaped::Shaped;
use crate::text::{Edit, Splice, Tokens};

/// One edit for each extent: it becomes 2, 3, 4, or half of what it was.
pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let smaller: fn(u64) -> u64 = *[|_| 2, |_| 3, |_| 4, |extent| extent / 2].get(round)?;
    let types = Shaped::all(tokens);
    let extents: IndexSet<u64> = types.keys().flat_map(|ty| &ty.extents).flat_map(|extent| extent.parse()).collect();
    let maps = tokens.groups().filter(|&(open, _)| matches!(tokens.before(open, 1), "affine_map" | "affine_set"));
    let constants = tokens.indices().filter(|&at| tokens.get(at + 1) == ":" && tokens.get(at + 2) == "index");
    let places = maps.flat_map(|(open, close)| open..close).chain(constants);
    let numbers: Vec<(usize, u64)> = places.filter_map(|at| Some((at, tokens.get(at).parse().ok()?))).collect();

    let edit = |old: u64| {
        let (new, mut edit) = (Some(smaller(old)).filter(|new| (2..old).contains(new))?, Vec::new());
        let (from, to) = (old.to_string(), new.to_string());
        for (ty, places) in &types {
            let extents = ty.extents.iter().map(|&extent| if extent == from { &to } else { extent }).collect();
            let changed = Some(Shaped { extents, ..ty.clone() }).filter(|changed| changed != ty);
            edit.extend(
                changed.iter().flat_map(|ty| places.iter().map(|at| Splice::new(tokens.span(at), ty.to_string()))),
            );
        }
        // What reached the end still does, and what stopped short of it too.
        for &(at, number) in numbers.iter().filter(|(_, number)| (new..=old).contains(number)) {
            edit.push(Splice::new(tokens.range(at), if number == old { new } else { new - 1 }.to_string()));
        }
        Some(edit)
    };
    Some(extents.into_iter().filter_map(edit).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn bounds_and_indices_shrink_with_their_extent() {
        let before = "memref<8x8xi32> affine_map<(d0) -> (1, 7, 8, d0 + 1)> 5 : index 5 : i32";
        let after = "memref<4x4xi32> affine_map<(d0) -> (1, 3, 4, d0 + 1)> 3 : index 5 : i32";
        assert_eq!(crate::testing::together("short-loops", 2, before), after);
    }
}
