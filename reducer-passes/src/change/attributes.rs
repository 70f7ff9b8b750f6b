//! Other constants, and fewer attributes.

use indexmap::IndexMap;

use super::draft::{Draft, Source, code};
use crate::text::lexer::Kind;
use crate::text::named::opens_region;
use crate::text::{Edit, Splice};

/// A text can hold millions of numbers, in its weights.
const MOST_CONSTANTS: usize = 5000;

/// `rivals` takes a constant as it is spelled, and its value unless it is no plain number.
fn constants(source: &Source, rivals: fn(&str, Option<f64>) -> &'static [&'static str]) -> Vec<Draft> {
    let (tokens, is_in_type, mut drafts) = (&source.tokens, source.in_shaped_type(), Vec::new());
    for at in tokens.indices().filter(|&at| tokens.kind(at) == Kind::Word && !is_in_type[at]) {
        let word = tokens.get(at);
        let is_number =
            word.starts_with(|c: char| c.is_ascii_digit()) && (word.starts_with("0x") || word.parse::<f64>().is_ok());
        // `%0:2` and `%0#1` count results.
        let counts_results =
            tokens.kind(at.wrapping_sub(2)) == Kind::Value && matches!(tokens.before(at, 1), ":" | "#");
        // A later start would leave a short loop with no trip.
        let is_lower_bound = tokens.get(at + 1) == "to";
        if is_lower_bound
            || !(is_number || matches!(word, "true" | "false"))
            || counts_results
            || drafts.len() > MOST_CONSTANTS
        {
            continue;
        }
        let is_negative = tokens.before(at, 1) == "-" && tokens.end(at - 1) == tokens.start(at);
        let place = tokens.start(at - usize::from(is_negative))..tokens.end(at);
        let (old, owner) = (&tokens.text[place.clone()], source.owner(place.start));
        // With other data a wrong value may happen to equal the right one, though the code is as wrong as before.
        if source.is_program && owner.ends_with(".constant") {
            continue;
        }
        let is_float = old.contains('.') || (old.starts_with("0x") && tokens.get(at + 2).starts_with(['f', 'b']));
        for new in rivals(old, old.parse().ok()) {
            let new = format!("{new}{}", if is_float { ".0" } else { "" });
            let words = format!("fails with {} in {}, not with `{new}`", code(old), code(owner));
            drafts.push(Draft::new(words, vec![Splice::new(place.clone(), new)]));
        }
    }
    drafts
}

fn is_odd(spelling: &str, value: Option<f64>) -> bool {
    spelling.starts_with("0x") || value.is_some_and(|value| value <= 0.0 || value > 4096.0)
}

pub fn odd_constants(source: &Source) -> Vec<Draft> {
    constants(source, |spelling, value| match value {
        // Where a negative number means anything, it is mostly this one.
        Some(..-1.0) => &["1", "-1"],
        _ if is_odd(spelling, value) => &["1"],
        _ => &[],
    })
}

pub fn plain_constants(source: &Source) -> Vec<Draft> {
    constants(source, |spelling, value| match spelling {
        "true" => &["false"],
        "false" => &["true"],
        _ if is_odd(spelling, value) => &[],
        _ if value == Some(1.0) => &["2", "0"],
        _ => &["1", "0"],
    })
}

/// Each attribute goes from all operations of one name.
pub fn entries(source: &Source) -> Vec<Draft> {
    let (tokens, mut edits) = (&source.tokens, IndexMap::<(&str, &str), Edit>::new());
    let dictionaries = tokens.groups().filter(|&(open, _)| tokens.get(open) == "{" && !opens_region(tokens, open));
    for item in dictionaries.flat_map(|(open, _)| tokens.items(open)) {
        if item.len() == 1 || tokens.get(item.start + 1) == "=" {
            let key = (tokens.get(item.start), source.owner(tokens.start(item.start)));
            edits.entry(key).or_default().push(Splice::delete(tokens.item_with_comma(&item)));
        }
    }
    // Those that custom syntax spells as a word.
    for at in tokens.indices() {
        let end = match tokens.get(at) {
            "fastmath" | "overflow" if tokens.get(at + 1) == "<" && tokens.before(at, 1) != "=" => tokens.skip(at + 1),
            "private" | "nested" | "kernel" | "exact" | "inbounds" | "volatile" | "nontemporal" => at + 1,
            _ => continue,
        };
        let key = (tokens.spelling(&(at..end)), source.owner(tokens.start(at)));
        edits.entry(key).or_default().push(Splice::delete(tokens.with_leading_space(&(at..end))));
    }
    let draft =
        |((name, owner), edit)| Draft::new(format!("needs the attribute {} on {}", code(name), code(owner)), edit);
    edits.into_iter().map(draft).collect()
}
