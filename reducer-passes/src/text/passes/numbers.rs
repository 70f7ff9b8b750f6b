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

#[cfg(test)]
mod tests {
    use crate::testing::{each, together};

    #[test]
    fn keeps_floats_floats_and_leaves_shapes_and_segments() {
        let before = "value = -73, step = 4, 2.5e+01 0x7F800000 : f32 4xi8 1 operandSegmentSizes = array<i32: 3, 2>";
        let after = "value = 0, step = 1, 1.0 1.0 : f32 4xi8 1 operandSegmentSizes = array<i32: 3, 2>";
        assert_eq!(together("small-numbers", 0, before), after);
    }

    #[test]
    fn a_long_table_keeps_its_numbers() {
        let table = |count| format!("dense<[{}]>", vec!["7"; count].join(", "));
        assert_eq!([4, 40].map(|count| together("small-numbers", 0, &table(count)).contains('7')), [false, true]);
    }

    #[test]
    fn no_size_step_or_divisor_becomes_zero() {
        let constant = |name| format!("{name} = \"arith.constant\"() {{value = 7 : i8}}\n");
        let uses = "\"d.load\"(%a) \"arith.divsi\"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<9 x i8>";
        let before = constant("%a") + &constant("%b") + uses;
        let zeroed: Vec<String> =
            each("small-numbers", &before).into_iter().filter(|text| text.contains('0')).collect();
        assert_eq!(zeroed, [before.replacen('7', "0", 1), before.replace('5', "0")]);
    }
}
