//! Small numbers in place of large and odd ones.

use crate::text::{Edit, Splice, Tokens};

/// How static sizes and offsets say "dynamic".
const DYNAMIC: &str = "9223372036854775808";

pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    (round < 3).then_some(())?;
    let (mut edits, mut at) = (Vec::new(), 0);
    while at < tokens.indices().end {
        let word = tokens.get(at);
        if word.contains("egment") && tokens.get(at + 2) == "array" {
            at = tokens.skip(at + 3);
            continue;
        }
        // A constant is plainest as 0. A step, a bound or a divisor of 0 would be a corner case of its own.
        let is_constant = (2..=3)
            .any(|distance| matches!(tokens.before(at, distance), "value" | "dense" | "arith.constant"))
            || tokens.before(at, 1) == "arith.constant";
        let small = if is_constant { ["0", "1", "2"] } else { ["1", "2", "0"] }[round];
        let is_negative = tokens.before(at, 1) == "-" && tokens.end(at - 1) == tokens.start(at);
        let is_hex = word.strip_prefix("0x").is_some_and(|digits| u128::from_str_radix(digits, 16).is_ok());
        let value = word.starts_with(|c: char| c.is_ascii_digit()).then(|| word.parse::<f64>().ok()).flatten();
        let is_plain = !is_negative && value.is_some_and(|value| value == 0.0 || value == 1.0 || word == small);
        let is_marker = word == DYNAMIC && tokens.get(at + 1) != ":";
        if (is_hex || value.is_some()) && !is_plain && !is_marker {
            let is_float = word.contains('.') || (is_hex && !tokens.get(at + 2).starts_with('i'));
            let place = tokens.start(at - usize::from(is_negative))..tokens.end(at);
            edits.push(vec![Splice::new(place, format!("{small}{}", if is_float { ".0" } else { "" }))]);
        }
        at += 1;
    }
    Some(edits)
}

#[cfg(test)]
mod tests {
    use crate::testing::together;

    #[test]
    fn keeps_floats_floats_and_leaves_shapes_and_segments() {
        let before = "value = -73, step = 4, 2.5e+01 0x7F800000 : f32 4xi8 1 operandSegmentSizes = array<i32: 3, 2>";
        let after = "value = 0, step = 1, 1.0 1.0 : f32 4xi8 1 operandSegmentSizes = array<i32: 3, 2>";
        assert_eq!(together("small-numbers", 0, before), after);
    }
}
