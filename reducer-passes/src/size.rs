//! The order on cases. Each accepted step lowers it, which is why a reduction ends.

use crate::Flag;
use crate::ir::PLACEHOLDER;
use crate::text::lexer::{Kind, Lexer};

/// A reader prefers a short real operation to a placeholder, so a placeholder weighs this many tokens more.
const PLACEHOLDER_TOKENS: usize = 16;
/// Likewise `func.func` to a dialect's own function.
const SPECIAL_FUNCTION_TOKENS: usize = 4;

/// Compares cases by their flags, then oddities such as loops that never run, generic operations, tokens,
/// how plain numbers and types are, and bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    flag_bytes: usize,
    oddities: usize,
    operations: usize,
    tokens: usize,
    intricacy: usize,
    bytes: usize,
}

impl Size {
    /// The operations in generic syntax, the top module included.
    pub fn generic_operations(self) -> usize {
        self.operations
    }

    pub(crate) fn of(text: &str, flags: &[Flag], oddities: usize) -> Self {
        let flag_bytes = flags.iter().flat_map(Flag::words).map(|word| word.len() + 1).sum();
        let mut size = Self { flag_bytes, oddities, operations: 0, tokens: 0, intricacy: 0, bytes: text.len() };
        for token in Lexer::new(text).filter(|token| !token.is_trivia()) {
            let spelling = &text[token.range()];
            size.tokens += 1;
            match token.kind {
                Kind::String if text[token.end..].starts_with('(') => {
                    size.operations += 1;
                    if spelling.ends_with("func\"") && spelling != "\"func.func\"" {
                        size.tokens += SPECIAL_FUNCTION_TOKENS;
                    }
                    if spelling.trim_matches('"') == PLACEHOLDER {
                        size.tokens += PLACEHOLDER_TOKENS;
                    }
                }
                Kind::Word => size.intricacy += intricacy(spelling),
                // An empty list of results must not outweigh the one type that it replaces.
                _ if spelling == ")" && text[..token.end].ends_with("-> ()") => size.tokens -= 1,
                _ => {}
            }
        }
        size
    }
}

/// How far a number, a shape such as `4x8xf16` or an element type is from the plainest of its kind.
fn intricacy(word: &str) -> usize {
    if !word.bytes().any(|byte| byte.is_ascii_digit()) {
        return 0;
    }
    if word.starts_with("0x") {
        return word.len() * 4;
    }
    let part = |part: &str| match part.parse::<u64>() {
        Ok(number) => (u64::BITS - number.leading_zeros()) as usize,
        Err(_) if matches!(part, "f32" | "i32" | "i1") => 0,
        Err(_) => match part.trim_end_matches(['e', 'E']).parse::<f64>() {
            Ok(0.0) => 0,
            Ok(1.0) => 1,
            _ => 3,
        },
    };
    word.split('x').map(|piece| 1 + part(piece)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plainer_is_smaller() {
        let ordered = ["f32", "f64", "tensor<1xf32>", "tensor<2xf32>", "tensor<4x4xf32>", "tensor<?xf32>", "\"a.b\"()"];
        assert!(ordered.map(|text| Size::of(text, &[], 0)).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn no_result_is_smaller_than_any() {
        for result in ["i1", "i32", "index", "!d.t"] {
            assert!(Size::of("() -> ()", &[], 0) < Size::of(&format!("() -> {result}"), &[], 0), "{result}");
        }
    }
}
