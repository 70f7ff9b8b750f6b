//! Loops without a trip and divisions by zero in affine maps, as a compiler prints them in custom syntax.
//!
//! Edits that are each harmless bring these in together, and only the print, with its expressions folded, shows it.
//! A maintainer would take them for the cause of the failure.

use std::iter::successors;
use std::ops::Range;

use super::lexer::Kind;
use super::passes::functions::functions;
use super::{Edit, Splice, Tokens, affine_map};

/// The function argument that a loop gets for its upper bound.
const END: &str = "%end";

/// The edit that mends each.
pub fn list(tokens: &Tokens) -> Vec<Edit> {
    let is_zero_divisor =
        |&at: &usize| tokens.get(at) == "0" && matches!(tokens.before(at, 1), "mod" | "floordiv" | "ceildiv");
    let divisors = tokens.indices().filter(is_zero_divisor).map(|at| vec![Splice::new(tokens.range(at), "1")]);
    let loops = tokens.indices().filter(|&at| tokens.get(at) == "=").filter_map(|at| give_a_trip(tokens, at));
    divisors.chain(loops).filter(|edit| !edit.is_empty()).collect()
}

/// For `= LOWER to UPPER`, where each is one bound or a list of them.
fn give_a_trip(tokens: &Tokens, equals: usize) -> Option<Edit> {
    let to = end_of_bound(tokens, equals + 1).filter(|&at| tokens.get(at) == "to")?;
    let bounds = |all: Range<usize>| if tokens.get(all.start) == "(" { tokens.items(all.start) } else { vec![all] };
    let (mut edit, mut needs_end) = (Edit::new(), false);
    for (lower, upper) in bounds(equals + 1..to).into_iter().zip(bounds(to + 1..end_of_bound(tokens, to + 1)?)) {
        let (starts, ends) = (numbers(tokens, &lower), numbers(tokens, &upper));
        if starts.iter().any(|(_, start)| ends.iter().any(|(_, end)| start >= end)) {
            edit.extend(starts.into_iter().map(|(place, _)| Splice::new(place, "0")));
            edit.extend(ends.into_iter().filter(|(_, end)| *end < 1).map(|(place, _)| Splice::new(place, "1")));
        } else if tokens.kind(upper.start) == Kind::Value && tokens.spelling(&lower) == tokens.spelling(&upper) {
            edit.push(Splice::new(tokens.span(&upper), END));
            needs_end = true;
        }
    }
    if needs_end {
        edit.extend(provide_end(tokens, equals));
    }
    Some(edit)
}

fn end_of_bound(tokens: &Tokens, first: usize) -> Option<usize> {
    let on_line = successors(Some(first), |&at| Some(tokens.skip(at)));
    on_line
        .take_while(|&at| at < tokens.indices().end && !tokens.starts_line(at))
        .find(|&at| matches!(tokens.get(at), "to" | "step" | "iter_args" | "reduce" | "{" | ":"))
}

/// The bound if it is a number, or the numbers of which it is the `min` or `max`, each with its bytes.
fn numbers(tokens: &Tokens, bound: &Range<usize>) -> Vec<(Range<usize>, i64)> {
    let terms = match (tokens.get(bound.start), tokens.get(bound.start + 1)) {
        ("min" | "max", "(") => tokens.items(bound.start + 1),
        ("min" | "max", alias) => results_of_map(tokens, alias).unwrap_or_default(),
        _ => vec![bound.clone()],
    };
    terms.iter().filter_map(|term| Some((tokens.span(term), tokens.spelling(term).parse().ok()?))).collect()
}

fn results_of_map(tokens: &Tokens, alias: &str) -> Option<Vec<Range<usize>>> {
    let map = tokens.indices().find(|&at| tokens.get(at) == "affine_map" && tokens.before(at, 2) == alias)?;
    Some(affine_map::results(tokens, map + 1))
}

/// Gives the argument to the function around this token, and to its callers in turn, unless they have it.
fn provide_end(tokens: &Tokens, user: usize) -> Edit {
    let (mut edit, mut users, mut given) = (Edit::new(), vec![user], Vec::new());
    while let Some(user) = users.pop() {
        let Some((arguments, _)) = functions(tokens).filter(|(_, body)| body.contains(&user)).last() else { continue };
        if given.contains(&arguments) || tokens.items(arguments).iter().any(|item| tokens.get(item.start) == END) {
            continue;
        }
        given.push(arguments);
        edit.extend(append(tokens, arguments, &format!("{END}: index")));
        let name = tokens.before(arguments, 1);
        let is_call = |&open: &usize| tokens.before(open, 1) == name && tokens.before(open, 2).ends_with("call");
        for operands in tokens.indices().filter(is_call) {
            let types = (tokens.skip(operands)..tokens.indices().end).find(|&at| tokens.get(at) == "(");
            edit.extend(append(tokens, operands, END));
            edit.extend(types.and_then(|types| append(tokens, types, "index")));
            users.push(operands);
        }
    }
    edit
}

/// Adds an item to the list that opens at this token.
fn append(tokens: &Tokens, open: usize, item: &str) -> Option<Splice> {
    let close = tokens.close_of(open)?;
    let comma = if close == open + 1 { "" } else { ", " };
    Some(Splice::new(tokens.start(close)..tokens.start(close), format!("{comma}{item}")))
}

#[cfg(test)]
mod tests {
    use crate::Case;

    fn mended(text: &str) -> Vec<String> {
        Case::new(text, Vec::new()).without_each_oddity().map(|case| case.text().to_owned()).collect()
    }

    #[test]
    fn a_loop_gets_a_trip_and_a_divisor_becomes_one() {
        for (before, after) in [
            ("affine.for %i = 1 to 1 step 2 {}", "affine.for %i = 0 to 1 step 2 {}"),
            ("affine.for %i = 0 to -1 {}", "affine.for %i = 0 to 1 {}"),
            ("par (%i, %j) = (1, 0) to (1, min(0, %n)) {}", "par (%i, %j) = (0, 0) to (1, min(1, %n)) {}"),
            (
                "#m = affine_map<() -> (0, 2)>\naffine.for %i = 0 to min #m() {}",
                "#m = affine_map<() -> (1, 2)>\naffine.for %i = 0 to min #m() {}",
            ),
            (
                "func.func @f(%a: index) {\npar (%i, %j) = (%a, %a) to (%a, %a) step (%a, %a) {}\n}",
                "func.func @f(%a: index, %end: index) {\npar (%i, %j) = (%a, %a) to (%end, %end) step (%a, %a) {}\n}",
            ),
            ("load %m[0 floordiv 0]", "load %m[0 floordiv 1]"),
        ] {
            assert_eq!(mended(before), [after]);
        }
    }

    #[test]
    fn callers_hand_a_new_bound_on() {
        let program = |end: &str, argument: &str, operand: &str, ty: &str| {
            let call = |callee| format!("call @{callee}(%a{operand}) : (index{ty}) -> ()");
            let function = |name, body| format!("func.func @{name}(%a: index{argument}) {{\n{body}\n}} loc(#l)\n");
            let recursive = function("f", format!("for %i = %a to {end} {{}}\n{}", call("f")));
            recursive + &function("g", call("f")) + &function("h", call("g"))
        };
        assert_eq!(mended(&program("%a", "", "", "")), [program("%end", ", %end: index", ", %end", ", index")]);
    }

    #[test]
    fn other_loops_and_casts_stay() {
        for text in ["for %i = -4 to 0 {}", "for %i = %a to %b {}", "%b = ext %a : i8 to i8", "%i = 1 to", "= to {"] {
            assert_eq!(mended(text), [""; 0], "{text}");
        }
    }
}
