//! The inputs and results of `affine_map<(d0)[s0] -> (d0 + s0)>`, and of a set.

use std::ops::Range;

use super::{Edit, Splice, Tokens};

/// For each dimension and symbol, the edit that drops it. Its uses become 0.
pub fn drop_inputs(map: &str) -> Vec<Edit> {
    let tokens = Tokens::new(map);
    let symbols = Some(tokens.skip(2)).filter(|&at| tokens.get(at) == "[");
    let body = tokens.skip(symbols.unwrap_or(2))..tokens.indices().end;
    let edit = |input: Range<usize>| {
        let uses = body.clone().filter(|&at| tokens.get(at) == tokens.get(input.start));
        uses.map(|at| Splice::new(tokens.range(at), "0"))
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
