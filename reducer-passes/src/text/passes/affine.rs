//! Simpler expressions in affine maps and sets.

use std::ops::Range;

use crate::text::lexer::Kind;
use crate::text::{Edit, Splice, Tokens, affine_map};

/// Replaces each expression by 0, by its first input, by its last, and by either side of its last operator.
pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let is_input = |&at: &usize| tokens.kind(at) == Kind::Word && tokens.get(at).starts_with(['d', 's']);
    let simpler = |expression: &Range<usize>| match round {
        0 => Some("0"),
        1 => expression.clone().find(is_input).map(|at| tokens.get(at)),
        2 => expression.clone().rfind(is_input).map(|at| tokens.get(at)),
        3 => last_operator(tokens, expression).map(|at| tokens.spelling(&(expression.start..at))),
        _ => last_operator(tokens, expression).map(|at| tokens.spelling(&(at + 1..expression.end))),
    };
    // A lone input is as simple as 0, and permutations must stay whole.
    let compound = expressions(tokens).filter(|expression| expression.len() > 1);
    let edit = |expression| Some(vec![Splice::new(tokens.span(&expression), simpler(&expression)?)]);
    (round < 5).then(|| compound.filter_map(edit).collect())
}

fn expressions(tokens: &Tokens) -> impl Iterator<Item = Range<usize>> {
    let bodies = tokens.groups().filter(|&(open, _)| matches!(tokens.before(open, 1), "affine_map" | "affine_set"));
    let items = bodies.flat_map(|(open, _)| affine_map::results(tokens, open));
    items.map(|item| item.start..item.clone().find(|&at| tokens.get(at).ends_with('=')).unwrap_or(item.end))
}

fn last_operator(tokens: &Tokens, expression: &Range<usize>) -> Option<usize> {
    let outer = std::iter::successors(Some(expression.start), |&at| Some(tokens.skip(at)));
    let is_operator = |&at: &usize| matches!(tokens.get(at), "+" | "-" | "*" | "mod" | "floordiv" | "ceildiv");
    outer.take_while(|&at| at < expression.end).skip(1).filter(is_operator).last()
}
