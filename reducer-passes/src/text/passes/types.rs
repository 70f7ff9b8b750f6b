//! Simpler types, changed in all their places at once.

use std::ops::Range;

use indexmap::IndexMap;

use crate::pass::once;
use crate::text::lexer::Kind;
use crate::text::shaped::Shaped;
use crate::text::{Edit, Splice, Tokens};

/// Drops all extras of a type, then the first of two, then the second.
pub fn plain(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let change = |ty: &mut Shaped| match (round, ty.extras.len()) {
        (0, _) => ty.extras.clear(),
        (_, 2) => drop(ty.extras.remove(round - 1)),
        _ => {}
    };
    (round < 3).then(|| Shaped::edit_each(tokens, change))
}

pub fn scalar(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    match round {
        0 => Some(Shaped::all(tokens).iter().map(|(ty, places)| to_element(tokens, ty, places)).collect()),
        1 => Some(dialect_types(tokens)),
        _ => None,
    }
}

fn to_element(tokens: &Tokens, ty: &Shaped, places: &[Range<usize>]) -> Edit {
    let mut edit = Vec::new();
    for place in places {
        edit.push(Splice::new(tokens.span(place), ty.element));
        // `dense<1> : tensor<i8>` becomes `1 : i8`.
        let close = place.start.wrapping_sub(2);
        if let Some(open) = tokens.partner(close).filter(|&open| tokens.before(open, 1) == "dense") {
            edit.push(Splice::new(tokens.start(open - 1)..tokens.end(close), tokens.spelling(&(open + 1..close))));
        }
    }
    edit
}

pub fn dialect_types(tokens: &Tokens) -> Vec<Edit> {
    let (mut edits, mut at) = (IndexMap::<&str, Edit>::new(), 0);
    while at < tokens.indices().end {
        let (first, name) = (at, tokens.get(at));
        at += 1;
        if name.starts_with('!') && name != "!llvm.func" && tokens.get(at) == "<" {
            at = tokens.skip(at);
            let place = first..at;
            edits.entry(tokens.spelling(&place)).or_default().push(Splice::new(tokens.span(&place), "i32"));
        }
    }
    edits.into_values().collect()
}

pub fn elements(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    once(round, || {
        let mut edits = IndexMap::<&str, Edit>::new();
        for (name, place) in tokens.indices().filter_map(|at| element_at(tokens, at)) {
            let Some(plainer) = plainer(name) else { continue };
            edits.entry(&tokens.text[place.clone()]).or_default().push(Splice::new(place, plainer));
        }
        edits.into_values().collect()
    })
}

/// What may be the name of a scalar type in this token, as in `4xf32`; and the bytes of that type.
pub fn element_at<'a>(tokens: &Tokens<'a>, at: usize) -> Option<(&'a str, Range<usize>)> {
    if tokens.kind(at) != Kind::Word || is_fixed(tokens, at) {
        return None;
    }
    let name = tokens.get(at).trim_start_matches(|c: char| c.is_ascii_digit() || c == 'x');
    let last = if name == "complex" { tokens.close_of(at + 1).unwrap_or(at) } else { at };
    Some((name, tokens.end(at) - name.len()..tokens.end(last)))
}

/// An operation fixes the type of `array<i64: 1>` and of `predicate = 2 : i64`, whatever its values have.
fn is_fixed(tokens: &Tokens, at: usize) -> bool {
    tokens.before(at, 2) == "array"
        || (tokens.before(at, 1) == ":"
            && tokens.before(at, 3) == "="
            && tokens.before(at, 2).starts_with(|c: char| c.is_ascii_digit())
            && tokens.before(at, 4) != "value")
}

pub fn plainer(name: &str) -> Option<&'static str> {
    let (letters, width) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    match letters {
        _ if matches!(name, "i1" | "i32" | "f32") => None,
        "complex" => Some("f32"),
        "f" | "bf" | "tf" if !width.is_empty() => Some("f32"),
        "i" | "si" | "ui" if width.parse::<u32>().is_ok() => Some("i32"),
        _ => None,
    }
}
