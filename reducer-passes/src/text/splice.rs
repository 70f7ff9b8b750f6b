//! Edits of text as data.

use std::cmp::Reverse;
use std::ops::Range;

/// Replaces a range of bytes.
#[derive(Clone, Debug)]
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
