//! Other scalar types, in all their places at once.

use indexmap::IndexMap;

use super::draft::{Draft, Source, code, with_not_with};
use crate::text::Splice;
use crate::text::passes::types::{dialect_types, element_at, plainer};

/// For each type, the splice that would take it out at each of its places, and whether that is in a shaped type.
fn scalars<'a>(source: &Source<'a>) -> IndexMap<&'a str, Vec<(Splice, bool)>> {
    let (tokens, is_inside) = (&source.tokens, source.in_shaped_type());
    let mut found = IndexMap::<_, Vec<_>>::new();
    for at in tokens.indices() {
        let Some((name, place)) = element_at(tokens, at) else { continue };
        if plainer(name).is_some() || matches!(name, "i1" | "i32" | "f32" | "index") {
            found.entry(&tokens.text[place.clone()]).or_default().push((Splice::delete(place), is_inside[at]));
        }
    }
    found
}

/// `rivals` gives what to try in place of a type.
fn replacements(source: &Source, rivals: fn(&str) -> Vec<&'static str>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for (old, places) in scalars(source) {
        for new in rivals(old) {
            let replace = |(splice, _): &(Splice, bool)| Splice::new(splice.range.clone(), new);
            let elements = Vec::from_iter(places.iter().filter(|(_, is_element)| *is_element).map(replace));
            if !elements.is_empty() && elements.len() < places.len() {
                drafts.push(Draft::new(format!("fails with elements of {}, not of `{new}`", code(old)), elements));
            }
            drafts.push(Draft::new(with_not_with(old, new), places.iter().map(replace).collect()));
        }
    }
    drafts.sort_by_key(|draft| !draft.words.contains("not with"));
    drafts
}

pub fn odd(source: &Source) -> Vec<Draft> {
    let mut drafts = replacements(source, |old| match old {
        "i1" | "index" => vec!["i32"],
        _ if old.starts_with("complex") => vec!["f32", "complex<f32>"],
        _ => Vec::from_iter(plainer(old)),
    });
    drafts.extend(dialect_types(&source.tokens).into_iter().map(|edit| {
        let old = &source.tokens.text[edit[0].range.clone()];
        Draft::new(with_not_with(old, "i32"), edit)
    }));
    drafts
}

/// A pass may take it for granted that all numbers are floats, or are of one width.
pub fn ordinary(source: &Source) -> Vec<Draft> {
    replacements(source, |old| match old {
        "i32" => vec!["f32", "i64", "index"],
        "f32" => vec!["i32", "f16", "f64"],
        _ => Vec::new(),
    })
}
