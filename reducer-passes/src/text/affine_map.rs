//! The inputs and results of `affine_map<(d0)[s0] -> (d0 + s0)>`, and of a set.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Edit, Splice, Tokens};
use crate::zero::Bound;

/// The tokens of all maps that are this bound of a loop, in place or through an alias.
pub fn tokens_of_bounds(tokens: &Tokens, bound: Bound) -> FxHashSet<usize> {
    let is_bound = |at: usize| tokens.before(at, 1) == "=" && Bound::of_attribute(tokens.before(at, 2)) == Some(bound);
    let aliases: FxHashSet<&str> = tokens.indices().filter(|&at| is_bound(at)).map(|at| tokens.get(at)).collect();
    let maps = tokens.indices().filter(|&at| tokens.get(at) == "affine_map");
    maps.filter(|&at| is_bound(at) || aliases.contains(tokens.before(at, 2)))
        .flat_map(|at| at..tokens.skip(at + 1))
        .collect()
}

/// For each dimension and symbol, the edit that drops it. Its uses become `number`, or 1 as a divisor.
pub fn drop_inputs(map: &str, number: &str) -> Vec<Edit> {
    let tokens = Tokens::new(map);
    let symbols = Some(tokens.skip(2)).filter(|&at| tokens.get(at) == "[");
    let body = tokens.skip(symbols.unwrap_or(2))..tokens.indices().end;
    let edit = |input: Range<usize>| {
        let uses = body.clone().filter(|&at| tokens.get(at) == tokens.get(input.start));
        let is_divisor = |at| matches!(tokens.before(at, 1), "mod" | "floordiv" | "ceildiv");
        uses.map(|at| Splice::new(tokens.range(at), if is_divisor(at) { "1" } else { number }))
            .chain([Splice::delete(tokens.item_with_comma(&input))])
            .collect()
    };
    [2].into_iter().chain(symbols).flat_map(|open| tokens.items(open)).map(edit).collect()
}

/// For each result, the splice that drops it, and the number of the dimension if it is just that.
pub fn drop_results(map: &str) -> Vec<(Splice, Option<usize>)> {
    let tokens = Tokens::new(map);
    let results = tokens.close_of(1).and_then(|close| tokens.partner(close - 1)).map(|open| tokens.items(open));
    let dimension = |result: &Range<usize>| {
        tokens.items(2).iter().position(|input| tokens.spelling(input) == tokens.spelling(result))
    };
    let result = |result| (Splice::delete(tokens.item_with_comma(&result)), dimension(&result));
    results.unwrap_or_default().into_iter().map(result).collect()
}
