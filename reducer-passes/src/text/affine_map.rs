//! The inputs and results of `affine_map<(d0)[s0] -> (d0 + s0)>`, and of a set.

use std::ops::Range;

use super::{Edit, Splice, Tokens};

/// The results of the map, or the constraints of the set, whose `<` is this token.
pub fn results(tokens: &Tokens, open: usize) -> Vec<Range<usize>> {
    let list = tokens.close_of(open).and_then(|close| tokens.partner(close - 1));
    list.map(|list| tokens.items(list)).unwrap_or_default()
}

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
    let dimension = |result: &Range<usize>| {
        tokens.items(2).iter().position(|input| tokens.spelling(input) == tokens.spelling(result))
    };
    let result = |result| (Splice::delete(tokens.item_with_comma(&result)), dimension(&result));
    results(&tokens, 1).into_iter().map(result).collect()
}
