//! Edits of text as data.

use std::cmp::Reverse;
use std::ops::Range;

use super::lexer::{Kind, Lexer};
use crate::pass::hash;

/// Replaces a range of bytes.
#[derive(Clone, Debug, Hash)]
pub struct Splice {
    pub range: Range<usize>,
    pub with: String,
}

impl Splice {
    pub fn new(range: Range<usize>, with: impl Into<String>) -> Self {
        Self { range, with: with.into() }
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::new(range, "")
    }
}

/// Splices that only make sense together.
pub type Edit = Vec<Splice>;

/// Where splices overlap the outer one wins, or else a deletion; and deletions add up.
pub fn apply<'a>(text: &str, splices: impl IntoIterator<Item = &'a Splice>) -> String {
    let mut splices: Vec<&Splice> = splices.into_iter().collect();
    splices.sort_by_key(|splice| {
        (splice.range.start, !splice.range.is_empty(), Reverse(splice.range.end), !splice.with.is_empty())
    });
    let (mut out, mut at) = (String::new(), 0);
    for splice in splices {
        if splice.range.start >= at {
            out.push_str(&text[at..splice.range.start]);
            out.push_str(&splice.with);
        } else if !splice.with.is_empty() || splice.range.end <= at {
            continue;
        }
        at = splice.range.end;
        // List items are deleted with the comma after them, so the last one leaves a comma behind.
        if text[at..].starts_with([')', ']', '}', '>'])
            && let Some(kept) = out.trim_end().strip_suffix(',')
        {
            out.truncate(kept.len());
        }
    }
    out.push_str(&text[at..]);
    out
}

/// A hash of the lines that an edit touches, as it leaves them, without the names of values.
pub fn identity(text: &str, edit: &Edit) -> Option<u64> {
    const LONGEST_LINE: usize = 2000;
    let mut state = 0;
    for Splice { range, with } in edit {
        let line_start = text.as_bytes()[..range.start].iter().rev().take(LONGEST_LINE).position(|&b| b == b'\n')?;
        let line_end = text.as_bytes()[range.end..].iter().take(LONGEST_LINE).position(|&b| b == b'\n')?;
        for part in [&text[range.start - line_start..range.start], with, &text[range.end..range.end + line_end]] {
            let tokens = Lexer::new(part).filter(|token| !token.is_trivia() && token.kind != Kind::Value);
            state = tokens.fold(state, |state, token| hash((state, &part[token.range()])));
        }
    }
    Some(state)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_splices_merge() {
        let splices = [Splice::delete(1..4), Splice::new(2..3, "X"), Splice::delete(3..5), Splice::new(1..1, "+")];
        assert_eq!(apply("abcdef", &splices), "a+f");
    }

    #[test]
    fn deleting_the_last_items_leaves_no_comma() {
        assert_eq!(apply("[a, b, c]", &[Splice::delete(4..7), Splice::delete(7..8)]), "[a]");
    }
}
