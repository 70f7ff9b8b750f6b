//! Other extents, ranks, layouts and kinds of shaped types.

use std::ops::Range;

use indexmap::IndexSet;

use super::draft::{Draft, Source, code, with_not_with};
use crate::text::lexer::Kind;
use crate::text::shaped::Shaped;
use crate::text::{Edit, Splice};

/// The change of each type on its own, in all its places; then, as types are often tied to each other, of all at once.
/// `words` takes a type before and after. `more` gives what else has to change with a type at one of its places.
fn each_then_all<'a>(
    source: &Source<'a>,
    change: impl Fn(&mut Shaped<'a>),
    words: impl Fn(&Shaped, &Shaped) -> String,
    more: impl Fn(&Shaped, &Range<usize>) -> Edit,
) -> Vec<Draft> {
    /// Among more types than this, a change of one is rarely valid.
    const FEW: usize = 6;
    let mut drafts = Vec::new();
    for (old, places) in &source.shaped {
        let mut new = old.clone();
        change(&mut new);
        let at = |place| [Splice::new(source.tokens.span(place), new.to_string())].into_iter().chain(more(old, place));
        drafts.extend((new != *old).then(|| Draft::new(words(old, &new), places.iter().flat_map(at).collect())));
    }
    if let [first, others @ ..] = &drafts[..]
        && !others.is_empty()
    {
        let likewise = if others.len() == 1 { "another type".into() } else { format!("{} other types", others.len()) };
        let edit = drafts.iter().flat_map(|draft| draft.edit.clone()).collect();
        let all = Draft::new(format!("{} (changed with {likewise})", first.words), edit);
        drafts.insert(if drafts.len() > FEW { 0 } else { drafts.len() }, all);
    }
    drafts
}

fn spelled(ty: &Shaped) -> String {
    code(&ty.to_string())
}

fn nothing_more(_: &Shaped, _: &Range<usize>) -> Edit {
    Edit::new()
}

/// The first few of these. Each costs a walk over all types, and a model has thousands.
fn first_distinct<'a>(parts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    const MOST_DISTINCT: usize = 32;
    IndexSet::<&str>::from_iter(parts).into_iter().take(MOST_DISTINCT).collect()
}

fn some_extents<'a>(source: &Source<'a>, are_odd: bool) -> Vec<&'a str> {
    let all = source.shaped.keys().flat_map(|ty| ty.extents.iter().copied());
    first_distinct(all.filter(|extent| oddity(extent).is_some() == are_odd))
}

fn with_extent<'a>(source: &Source<'a>, old: &str, new: &'a str, words: impl Fn(&Shaped) -> String) -> Vec<Draft> {
    let change = |ty: &mut Shaped<'a>| ty.extents.iter_mut().filter(|extent| **extent == old).for_each(|at| *at = new);
    each_then_all(source, change, |ty, _| words(ty), nothing_more)
}

fn oddity(extent: &str) -> Option<&'static str> {
    match extent {
        "?" => Some("dynamic extent"),
        "*" => Some("unknown rank"),
        "0" => Some("zero extent"),
        _ => extent.starts_with('[').then_some("scalable extent"),
    }
}

pub fn odd_extents(source: &Source) -> Vec<Draft> {
    let of_extent = |extent: &'_ str| {
        let what = oddity(extent)?;
        Some(with_extent(source, extent, "4", |ty| format!("needs the {what} in {}", spelled(ty))))
    };
    some_extents(source, true).into_iter().filter_map(of_extent).flatten().collect()
}

pub fn extents(source: &Source) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for new in ["4", "16", "1"] {
        for old in some_extents(source, false) {
            let words = |ty: &Shaped| format!("fails with the extent {old} in {}, not with {new}", spelled(ty));
            drafts.extend(with_extent(source, old, new, words));
        }
    }
    drafts
}

/// A type gets the shape of another, as many operations want theirs to agree.
pub fn mismatches(source: &Source) -> Vec<Draft> {
    const MOST_SHAPES: usize = 4;
    let shapes = IndexSet::<&Vec<&str>>::from_iter(source.shaped.keys().map(|ty| &ty.extents));
    let words = |old: &Shaped, new: &Shaped| with_not_with(&old.to_string(), &new.to_string());
    let with_shape = |shape| each_then_all(source, |ty| ty.extents.clone_from(shape), words, nothing_more);
    shapes.into_iter().take(MOST_SHAPES).flat_map(with_shape).collect()
}

/// Layouts, encodings and memory spaces.
pub fn extras(source: &Source) -> Vec<Draft> {
    let all = first_distinct(source.shaped.keys().flat_map(|ty| ty.extras.iter().copied()));
    let without = |extra: &str| {
        let words = |ty: &Shaped, _: &Shaped| format!("needs the {} in {}", code(extra), spelled(ty));
        each_then_all(source, |ty| ty.extras.retain(|other| *other != extra), words, nothing_more)
    };
    all.into_iter().flat_map(without).collect()
}

pub fn ranks(source: &Source) -> Vec<Draft> {
    let words = |old: &Shaped, new: &Shaped| {
        format!("fails with rank {} ({}), not with rank {}", old.extents.len(), spelled(old), new.extents.len())
    };
    let (tokens, mut drafts) = (&source.tokens, Vec::new());
    let ranked = source.shaped.keys().filter(|ty| ty.extents != ["*"]);
    for rank in IndexSet::<usize>::from_iter(ranked.map(|ty| ty.extents.len())) {
        let has_rank = |ty: &Shaped| ty.extents.len() == rank && ty.extents != ["*"];
        if rank > 1 {
            let lower = |ty: &mut Shaped| _ = ty.extents.drain(..usize::from(has_rank(ty)));
            let drop_index = |item: Range<usize>| Splice::delete(tokens.item_with_comma(&item));
            let more = |ty: &Shaped, place: &_| first_indices(source, ty, place).map(drop_index).collect();
            drafts.extend(each_then_all(source, lower, words, more));
        }
        if rank < 3 {
            let raise = |ty: &mut Shaped| _ = ty.extents.splice(..0, has_rank(ty).then_some("4"));
            let repeat = |item: Range<usize>| Splice::new(tokens.span(&item), [tokens.spelling(&item); 2].join(", "));
            let more = |ty: &Shaped, place: &_| first_indices(source, ty, place).map(repeat).collect();
            drafts.extend(each_then_all(source, raise, words, more));
        }
    }
    drafts
}

/// The first index of each `%value[...]` that has one for each dimension, where the type is the first after it.
fn first_indices(source: &Source, ty: &Shaped, place: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (tokens, rank) = (&source.tokens, ty.extents.len());
    let is_before_type =
        |&at: &usize| !tokens.starts_line(at) && !matches!(tokens.get(at), "tensor" | "memref" | "vector");
    let line = (0..place.start).rev().take_while(is_before_type);
    let lists =
        line.filter(|&at| tokens.get(at) == "[" && tokens.kind(at - 1) == Kind::Value).map(|at| tokens.items(at));
    lists.filter(move |items| items.len() == rank).filter_map(|items| items.into_iter().next())
}

pub fn kinds(source: &Source) -> Vec<Draft> {
    let words = |old: &Shaped, new: &Shaped| with_not_with(&old.to_string(), &new.to_string());
    let mut drafts = Vec::new();
    for (old, new) in [("tensor", "memref"), ("tensor", "vector"), ("memref", "tensor"), ("vector", "tensor")] {
        let change = |ty: &mut Shaped| ty.kind = if ty.kind == old { new } else { ty.kind };
        drafts.extend(each_then_all(source, change, words, nothing_more));
    }
    for (ty, places) in &source.shaped {
        let edit = places.iter().map(|place| Splice::new(source.tokens.span(place), ty.element)).collect();
        drafts.push(Draft::new(with_not_with(&ty.to_string(), ty.element), edit));
    }
    drafts
}
