//! Loops that never run, divisions by zero in affine maps, and cases of a switch with one value, as a compiler prints
//! them in custom syntax.
//!
//! Edits that are each harmless bring these in together, and only the print, with its expressions folded, shows it.
//! A maintainer would take them for the cause of the failure.

use std::iter::successors;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::lexer::Kind;
use super::new_value::{self, END};
use super::{Edit, Splice, Tokens, affine_map};

/// The edit that mends each.
pub fn list(tokens: &Tokens) -> Vec<Edit> {
    let mend = |at: usize| match tokens.get(at) {
        "mod" | "floordiv" | "ceildiv" if tokens.get(at + 1) == "0" => {
            Some(vec![Splice::new(tokens.range(at + 1), "1")])
        }
        "=" => give_a_trip(tokens, at),
        "[" => renumber_cases(tokens, at),
        _ => None,
    };
    tokens.indices().filter_map(mend).filter(|edit| !edit.is_empty()).collect()
}

/// For `[default: ^a, 0: ^b, 0: ^c]`.
fn renumber_cases(tokens: &Tokens, open: usize) -> Option<Edit> {
    let is_case = |&at: &usize| tokens.get(at) != "default" && tokens.kind(at + 2) == Kind::Label;
    let cases = Vec::from_iter(tokens.items(open).iter().map(|item| item.start).filter(is_case));
    let values = FxHashSet::from_iter(cases.iter().map(|&at| tokens.get(at)));
    let renumber = |(number, &at): (usize, &usize)| Splice::new(tokens.range(at), number.to_string());
    (values.len() < cases.len()).then(|| cases.iter().enumerate().map(renumber).collect())
}

/// For `= LOWER to UPPER`, where each is one bound or a list of them.
fn give_a_trip(tokens: &Tokens, equals: usize) -> Option<Edit> {
    let to = end_of_bound(tokens, equals + 1).filter(|&at| tokens.get(at) == "to")?;
    let bounds = |all: Range<usize>| if tokens.get(all.start) == "(" { tokens.items(all.start) } else { vec![all] };
    let (mut edit, mut replaced) = (Edit::new(), None);
    for (lower, upper) in bounds(equals + 1..to).into_iter().zip(bounds(to + 1..end_of_bound(tokens, to + 1)?)) {
        let (starts, ends) = (numbers(tokens, &lower), numbers(tokens, &upper));
        // A reader takes a lower bound that is no number to be 0 or more.
        let start = starts.iter().map(|&(_, start)| start).max().unwrap_or(0);
        if ends.iter().any(|&(_, end)| start >= end) {
            edit.extend(starts.into_iter().map(|(place, _)| Splice::new(place, "0")));
            edit.extend(ends.into_iter().filter(|(_, end)| *end < 1).map(|(place, _)| Splice::new(place, "1")));
        } else if tokens.spelling(&lower) == tokens.spelling(&upper)
            && let Some(value) = upper.into_iter().find(|&at| tokens.kind(at) == Kind::Value)
        {
            edit.push(Splice::new(tokens.range(value), END));
            replaced = Some(value);
        }
    }
    if let Some(value) = replaced {
        edit.extend(new_value::define(tokens, value, counter_type(tokens, to)));
    }
    Some(edit)
}

/// It stands before the body, unless it is `index`.
fn counter_type<'a>(tokens: &Tokens<'a>, to: usize) -> &'a str {
    let body = rest_of_line(tokens, to).find(|&at| tokens.get(at) == "{");
    body.filter(|&at| tokens.before(at, 2) == ":").map_or("index", |at| tokens.before(at, 1))
}

/// Without what is in brackets.
fn rest_of_line(tokens: &Tokens, first: usize) -> impl Iterator<Item = usize> {
    successors(Some(first), |&at| Some(tokens.skip(at)))
        .take_while(|&at| at < tokens.indices().end && !tokens.starts_line(at))
}

fn end_of_bound(tokens: &Tokens, first: usize) -> Option<usize> {
    rest_of_line(tokens, first).find(|&at| matches!(tokens.get(at), "to" | "step" | "iter_args" | "reduce" | "{" | ":"))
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
            ("affine.for %i = %a to 0 {}", "affine.for %i = %a to 1 {}"),
            (
                "gpu.func @f(%a: i8) kernel {\nfor %i = %a to %a step %a : i8 {}\n}",
                "gpu.func @f(%a: i8, %end: i8) kernel {\nfor %i = %a to %end step %a : i8 {}\n}",
            ),
            (
                "func.func @f(%a: index) {\npar (%i) = (symbol(%a)) to (symbol(%a)) {}\n}",
                "func.func @f(%a: index, %end: index) {\npar (%i) = (symbol(%a)) to (symbol(%end)) {}\n}",
            ),
            (
                "%a = make\nfor %i = %a to %a {}",
                "%end = builtin.unrealized_conversion_cast to index\n%a = make\nfor %i = %a to %end {}",
            ),
            (
                "func.func @f() {\n  %a = arith.constant 1 : i8\n  for %i = %a to %a : i8 {}\n}",
                "func.func @f() {\n  %end = arith.constant 2 : i8\n  %a = arith.constant 1 : i8\n  for %i = %a to %end : i8 {}\n}",
            ),
            ("switch [default: ^a, 1: ^b(%x : i8), 1: ^a]", "switch [default: ^a, 0: ^b(%x : i8), 1: ^a]"),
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
        let (before, after) = (program("%a", "", "", ""), program("%end", ", %end: index", ", %end", ", index"));
        let beside_namesakes = |text| format!("module {{\n{text}}}\nmodule {{\n{}}}", program("%b", "", "", ""));
        assert_eq!(mended(&beside_namesakes(before)), [beside_namesakes(after)]);
    }

    #[test]
    fn other_loops_and_casts_stay() {
        let shared_map = "#m = affine_map<() -> (2, 3)>\nfor %i = max #m() to min #m() {}";
        for text in [
            shared_map,
            "switch [default: ^a, 3: ^a, 5: ^a]",
            "for %i = -4 to 0 {}",
            "for %i = %a to %b {}",
            "%b = ext %a : i8 to i8",
            "%i = 1 to",
            "= to {",
        ] {
            assert_eq!(mended(text), [""; 0], "{text}");
        }
    }
}
