//! The inputs and results of `affine_map<(d0)[s0] -> (d0 + s0)>`, and of a set.

use std::ops::Range;

use super::{Edit, Splice, Tokens};

/// The results of the map, or the constraints of the set, whose `<` is this token.
pub fn results(tokens: &Tokens, open: usize) -> Vec<Range<usize>> {
    let list = tokens.close_of(open).and_then(|close| tokens.partner(close - 1));
    list.map(|list| tokens.items(list)).unwrap_or_default()
}

/// The dimensions and then the symbols, of a map that is the whole text.
pub fn inputs(tokens: &Tokens) -> Vec<Range<usize>> {
    let symbols = Some(tokens.skip(2)).filter(|&at| tokens.get(at) == "[");
    [2].into_iter().chain(symbols).flat_map(|open| tokens.items(open)).collect()
}

/// For each dimension and symbol, the edit that drops it. Its uses become 0.
pub fn drop_inputs(map: &str) -> Vec<Edit> {
    let tokens = Tokens::new(map);
    let inputs = inputs(&tokens);
    let body = inputs.last().map_or(0, |last| last.end)..tokens.indices().end;
    let edit = |input: Range<usize>| {
        let uses = body.clone().filter(|&at| tokens.get(at) == tokens.get(input.start));
        uses.map(|at| Splice::new(tokens.range(at), "0"))
            .chain([Splice::delete(tokens.item_with_comma(&input))])
            .collect()
    };
    inputs.into_iter().map(edit).collect()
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

/// The value of an expression, if it has one whatever its inputs are. MLIR folds such an expression when it prints it.
pub fn constant(tokens: &Tokens, expression: &Range<usize>) -> Option<i64> {
    let outer = std::iter::successors(Some(expression.start), |&at| Some(tokens.skip(at)));
    let outer = Vec::from_iter(outer.take_while(|&at| at < expression.end).skip(1));
    let is_sign = |at: usize| matches!(tokens.before(at, 1), "+" | "-" | "*" | "mod" | "floordiv" | "ceildiv");
    let last_of =
        |operators: &[&str]| outer.iter().copied().rfind(|&at| operators.contains(&tokens.get(at)) && !is_sign(at));
    let Some(operator) = last_of(&["+", "-"]).or_else(|| last_of(&["*", "mod", "floordiv", "ceildiv"])) else {
        return match tokens.get(expression.start) {
            "(" => constant(tokens, &(expression.start + 1..tokens.close_of(expression.start)?)),
            "-" if expression.len() > 1 => constant(tokens, &(expression.start + 1..expression.end))?.checked_neg(),
            _ => tokens.spelling(expression).parse().ok(),
        };
    };
    let left = constant(tokens, &(expression.start..operator));
    let right = constant(tokens, &(operator + 1..expression.end));
    match (tokens.get(operator), left, right) {
        ("*", Some(0), _) | ("*", _, Some(0)) | ("mod", _, Some(1)) => Some(0),
        ("+", ..) => left?.checked_add(right?),
        ("-", ..) => left?.checked_sub(right?),
        ("*", ..) => left?.checked_mul(right?),
        ("mod", ..) => left?.checked_rem_euclid(right?),
        ("floordiv", ..) => left?.checked_div_euclid(right?),
        _ => left?.checked_neg()?.checked_div_euclid(right?)?.checked_neg(),
    }
}

/// How many of the divisors in a text are 0.
pub fn zero_divisors(text: &str) -> usize {
    if !["mod", "floordiv", "ceildiv"].iter().any(|operator| text.contains(operator)) {
        return 0;
    }
    let tokens = Tokens::new(text);
    let operators = tokens.indices().filter(|&at| matches!(tokens.get(at), "mod" | "floordiv" | "ceildiv"));
    operators.filter(|&at| constant(&tokens, &(at + 1..tokens.skip(at + 1))) == Some(0)).count()
}

/// The divisors in a text that are no positive constants.
pub fn doubtful_divisors(text: &str) -> Vec<&str> {
    let tokens = Tokens::new(text);
    let operators = tokens.indices().filter(|&at| matches!(tokens.get(at), "mod" | "floordiv" | "ceildiv"));
    let divisors = operators.map(|at| at + 1..tokens.skip(at + 1 + usize::from(tokens.get(at + 1) == "-")));
    let doubtful = divisors.filter(|divisor| constant(&tokens, divisor).is_none_or(|number| number <= 0));
    doubtful.map(|divisor| &text[tokens.span(&divisor)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_folds_as_in_mlir() {
        for (text, value) in [
            ("1 + 2 * 3", Some(7)),
            ("(1 + 2) * -3", Some(-9)),
            ("7 - 2 - 1", Some(4)),
            ("-7 floordiv 2", Some(-4)),
            ("7 ceildiv 2", Some(4)),
            ("(d0 + 1) * 0 + d1 mod 1", Some(0)),
            ("d0 + 1", None),
            ("1 mod 0", None),
            ("1 +", None),
        ] {
            let tokens = Tokens::new(text);
            assert_eq!(constant(&tokens, &tokens.indices()), value, "{text}");
        }
    }
}
