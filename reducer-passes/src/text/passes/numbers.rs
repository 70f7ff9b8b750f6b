//! Small numbers in place of large and odd ones.

use rustc_hash::FxHashSet;

use crate::ir::names_segments;
use crate::text::lexer::Kind;
use crate::text::shaped::DYNAMIC;
use crate::text::{Edit, Splice, Tokens};
use crate::zero;

/// In tokens. If a longer constant cannot be a splat, it reads no better with other numbers, and each costs tests.
const LONGEST_TABLE: usize = 64;

pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    if round > 2 {
        return None;
    }
    let odd_as_zero = values_that_are_odd_as_zero(tokens);
    // The first token of the line, and the name of the attribute, that the next number is in.
    let (mut edits, mut at, mut result, mut attribute) = (Vec::new(), 0, "", "");
    while at < tokens.indices().end {
        let word = tokens.get(at);
        if names_segments(word) && tokens.get(at + 2) == "array" {
            at = tokens.skip(at + 3);
            continue;
        }
        if word == "dense" && tokens.skip(at + 1) - at > LONGEST_TABLE {
            at = tokens.skip(at + 1);
            continue;
        }
        if tokens.starts_line(at) {
            (result, attribute) = (word, "");
        }
        if matches!(tokens.get(at + 1), "=" | ":")
            && word.starts_with(char::is_alphabetic)
            && tokens.before(at, 1) != "<"
        {
            attribute = word;
        }
        let is_constant = (2..=3)
            .any(|distance| matches!(tokens.before(at, distance), "value" | "dense" | "arith.constant"))
            || tokens.before(at, 1) == "arith.constant";
        let is_zero_natural =
            if is_constant { !odd_as_zero.contains(result) } else { zero::is_natural_in_attribute(attribute) };
        let Some(&small) = ["0", "1", "2"].get(round + usize::from(!is_zero_natural)) else {
            at += 1;
            continue;
        };
        let is_negative = tokens.before(at, 1) == "-" && tokens.end(at - 1) == tokens.start(at);
        let is_hex = word.strip_prefix("0x").is_some_and(|digits| u128::from_str_radix(digits, 16).is_ok());
        let value = word.starts_with(|c: char| c.is_ascii_digit()).then(|| word.parse::<f64>().ok()).flatten();
        let is_plain = !is_negative && value.is_some_and(|value| value == 0.0 || value == 1.0 || word == small);
        let is_marker = word == &DYNAMIC[1..] && tokens.get(at + 1) != ":";
        if (is_hex || value.is_some()) && !is_plain && !is_marker {
            let is_float = word.contains('.') || (is_hex && !tokens.get(at + 2).starts_with('i'));
            let place = tokens.start(at - usize::from(is_negative))..tokens.end(at);
            edits.push(vec![Splice::new(place, format!("{small}{}", if is_float { ".0" } else { "" }))]);
        }
        at += 1;
    }
    Some(edits)
}

/// Those with a use that is not known to take 0 well. In custom syntax, that is any use.
fn values_that_are_odd_as_zero<'a>(tokens: &Tokens<'a>) -> FxHashSet<&'a str> {
    let operations = tokens.groups().filter(|&(open, _)| tokens.kind(open.wrapping_sub(1)) == Kind::String);
    let natural_operands = |(open, _): (usize, usize)| {
        let (name, operands) = (tokens.before(open, 1).trim_matches('"'), tokens.items(open).into_iter().enumerate());
        operands.filter(move |(position, _)| zero::is_natural_as_operand(name, *position)).map(|(_, value)| value.start)
    };
    let natural: FxHashSet<usize> = operations.flat_map(natural_operands).collect();
    let is_odd_use = |&at: &usize| tokens.kind(at) == Kind::Value && !tokens.starts_line(at) && !natural.contains(&at);
    tokens.indices().filter(is_odd_use).map(|at| tokens.get(at)).collect()
}
