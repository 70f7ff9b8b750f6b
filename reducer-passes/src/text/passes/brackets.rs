//! Bracket groups.

use crate::text::{Edit, Splice, Tokens};

/// Empties each group, then drops it, then drops only its brackets, then also the word that leads them.
pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let delete = |range| Splice::delete(range);
    let edit = |(open, close): (usize, usize)| match round {
        0 => (close > open + 1).then(|| vec![delete(tokens.end(open)..tokens.start(close))]),
        1 => Some(vec![delete(tokens.with_leading_space(&(open..close + 1)))]),
        // Without brackets, `f(x)` would run together into a new word.
        2 => (open == 0 || !tokens.text[..tokens.start(open)].ends_with(char::is_alphanumeric))
            .then(|| vec![delete(tokens.range(open)), delete(tokens.range(close))]),
        _ => tokens
            .before(open, 1)
            .starts_with(char::is_alphabetic)
            .then(|| vec![delete(tokens.span(&(open - 1..open + 1))), delete(tokens.range(close))]),
    };
    (round < 4).then(|| tokens.groups().filter_map(edit).collect())
}
