//! Dense constants and resource blobs. These passes hold no list of tokens, as their input can be huge.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::pass::once;
use crate::text::lexer::{Kind, Lexer, Token};
use crate::text::shaped::Shaped;
use crate::text::{Edit, Splice};

const LARGE_BYTES: usize = 256;

/// Worth a test on the input as it arrived only if data is much of it. Small constants stay: they are shapes and axes.
///
/// Each candidate is a copy of a huge text, so the first round has one edit for all data of about one size. Only what
/// that leaves is tried piece by piece.
pub fn shed(text: &str, round: usize) -> Option<Vec<Edit>> {
    if round > 1 {
        return None;
    }
    let large = large(text, LARGE_BYTES);
    if large.iter().map(|splice| splice.range.len()).sum::<usize>() <= text.len() / 4 {
        return None;
    }
    let mut edits = BTreeMap::<usize, Edit>::new();
    for (index, splice) in large.into_iter().enumerate() {
        let group = if round == 0 { splice.range.len().ilog(16) as usize } else { index };
        edits.entry(group).or_default().push(splice);
    }
    Some(edits.into_values().collect())
}

/// The splices that take out each constant and each blob of this many bytes or more.
pub fn large(text: &str, bytes: usize) -> Vec<Splice> {
    let is_large = |splice: &Splice| splice.range.len() >= bytes && !text[splice.range.start..].starts_with("{-#");
    data(text).into_iter().filter(is_large).collect()
}

pub fn splat(text: &str, round: usize) -> Option<Vec<Edit>> {
    once(round, || data(text).into_iter().map(|splice| vec![splice]).collect())
}

/// A `{-# #-}` section without the blobs that `ir` does not name. `None` if that leaves nothing in it.
pub fn with_used_blobs(section: &str, ir: &str) -> Option<String> {
    if section.contains("external_resources") {
        return Some(section.to_owned());
    }
    let names: FxHashSet<&str> =
        ir.split("resource<").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0)).collect();
    let key = |blob: &Splice| Lexer::new(&section[blob.range.clone()]).next().map_or(0, |token| token.end);
    let is_used = |blob: &Splice| names.contains(&section[blob.range.start..][..key(blob)]);
    let (used, unused): (Vec<Splice>, Vec<Splice>) =
        data(section).into_iter().filter(|splice| splice.range.start > 0).partition(is_used);
    (!used.is_empty() || unused.is_empty()).then(|| crate::text::apply(section, &unused))
}

fn data(text: &str) -> Vec<Splice> {
    let mut tokens = Lexer::new(text).filter(|token| !token.is_trivia());
    let mut splices = Vec::new();
    while let Some(token) = tokens.next() {
        match &text[token.range()] {
            "dense" | "dense_resource" | "sparse" if text[token.end..].starts_with('<') => {
                splices.extend(constant(text, token, &mut tokens));
            }
            "{-#" => splices.extend(resources(text, token, &mut tokens)),
            _ => {}
        }
    }
    splices
}

fn constant(text: &str, keyword: Token, tokens: &mut impl Iterator<Item = Token>) -> Option<Splice> {
    let is_splat = &text[keyword.range()] == "dense" && !text[keyword.end + 1..].starts_with(['[', '"']);
    let close = tokens.find(|token| &text[token.range()] == ">").filter(|_| !is_splat)?;
    // In custom syntax, a global has its type before its value.
    let before = &text[text.floor_char_boundary(keyword.start.saturating_sub(LARGE_BYTES))..keyword.start];
    let type_before = before.rfind(" : ").map(|at| &before[at + 3..]);
    let ty = text[close.end..].trim_start_matches(' ').strip_prefix(':').or(type_before).unwrap_or("");
    let element = Shaped::parse(&ty[..ty.floor_char_boundary(LARGE_BYTES)]).map_or("i", |ty| ty.element);
    let zero = |ty: &str| if ty.starts_with(['f', 'b', 't']) { "0.0" } else { "0" };
    // A list of sizes or divisors must not turn into zeros.
    let list = Some(&text[keyword.start..close.start]).and_then(|value| value.strip_prefix("dense<[")).unwrap_or("");
    let mut items = list.split([',', '[', ']']).map(str::trim);
    let nonzero = items.find(|item| item.parse::<f64>().is_ok_and(|number| number != 0.0));
    let value = match element.strip_prefix("complex<") {
        Some(part) => format!("dense<({0}, {0})>", zero(part)),
        None => format!("dense<{}>", nonzero.unwrap_or(zero(element))),
    };
    Some(Splice::new(keyword.start..close.end, value))
}

/// Each blob, and the whole section unless it says how to run the file. A reference to a missing blob still parses.
fn resources(text: &str, open: Token, tokens: &mut impl Iterator<Item = Token>) -> Vec<Splice> {
    let (mut splices, mut key, mut colon, mut has_reproducer) = (Vec::new(), open, open, false);
    for token in tokens {
        let spelling = &text[token.range()];
        has_reproducer |= spelling == "mlir_reproducer";
        if spelling == "#-}" {
            splices.extend((!has_reproducer).then(|| Splice::delete(open.start..token.end)));
            break;
        }
        if token.kind == Kind::String && spelling.starts_with("\"0x") {
            let rest = text[token.end..].trim_start().trim_start_matches(',').trim_start();
            splices.push(Splice::delete(key.start..text.len() - rest.len()));
        }
        (key, colon) = (colon, token);
    }
    splices
}

#[cfg(test)]
mod tests {
    use crate::testing::{each, together};

    #[test]
    fn sheds_many_blobs_in_few_edits_and_keeps_the_small_ones() {
        let blobs: String = (1..100).map(|size| format!("w{size}: \"0x{}\", ", "AB".repeat(size * 200))).collect();
        let before = format!("{{-# r: {{{blobs}shape: \"0x01\"}} #-}}");
        assert_eq!(together("shed-data", 0, &before), r#"{-# r: {shape: "0x01"} #-}"#);
        assert_eq!(each("shed-data", &before).len(), 2 + 99);
    }

    #[test]
    fn a_blob_goes_with_its_last_use() {
        let section = r#"{-# dialect_resources: {builtin: {a: "0x01", "b c": "0x02"}} #-}"#;
        let kept = |ir| super::with_used_blobs(section, ir);
        assert_eq!(kept(r#"dense_resource<"b c">"#).unwrap(), section.replace(r#"a: "0x01", "#, ""));
        assert_eq!(kept("dense_resource<c>"), None);
    }
}
