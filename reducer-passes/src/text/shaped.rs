//! Tensor, memref and vector types, taken apart.

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;

use super::{Edit, Splice, Tokens};

/// How a static offset, size or stride says that an operand gives it.
pub const DYNAMIC: &str = "-9223372036854775808";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shaped<'a> {
    pub kind: &'a str,
    /// Each is a number, `?`, `*` or a scalable `[4]`.
    pub extents: Vec<&'a str>,
    pub element: &'a str,
    /// Layout, encoding and memory space.
    pub extras: Vec<&'a str>,
}

impl<'a> Shaped<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::at(&Tokens::new(text), 0)
    }

    fn at(tokens: &Tokens<'a>, index: usize) -> Option<Self> {
        let kind = tokens.get(index);
        if !matches!(kind, "tensor" | "memref" | "vector") || tokens.get(index + 1) != "<" {
            return None;
        }
        let items = tokens.items(index + 1);
        let (mut element, mut extents) = (tokens.spelling(items.first()?), Vec::new());
        let is_extent = |text: &str| !text.is_empty() && text.chars().all(|c| "0123456789?*[]".contains(c));
        while let Some((extent, rest)) = element.split_once('x').filter(|(extent, _)| is_extent(extent)) {
            extents.push(extent);
            element = rest;
        }
        Some(Self { kind, extents, element, extras: items[1..].iter().map(|item| tokens.spelling(item)).collect() })
    }

    /// Each outermost shaped type of the text, with the tokens of each place where it stands.
    pub fn all(tokens: &Tokens<'a>) -> IndexMap<Self, Vec<Range<usize>>> {
        let (mut found, mut at) = (IndexMap::<_, Vec<_>>::new(), 0);
        while at < tokens.indices().end {
            let first = at;
            at += 1;
            if let Some(shaped) = Self::at(tokens, first) {
                at = tokens.skip(at);
                found.entry(shaped).or_default().push(first..at);
            }
        }
        found
    }

    /// One edit for each shaped type that `change` changes, in all its places.
    pub fn edit_each(tokens: &Tokens<'a>, change: impl Fn(&mut Self)) -> Vec<Edit> {
        let edit = |(shaped, places): (Self, Vec<Range<usize>>)| {
            let mut changed = shaped.clone();
            change(&mut changed);
            let splice = |place| Splice::new(tokens.span(place), changed.to_string());
            (changed != shaped).then(|| places.iter().map(splice).collect())
        };
        Self::all(tokens).into_iter().filter_map(edit).collect()
    }

    /// A vector keeps one dimension: few operations take vectors of rank 0.
    pub fn can_drop(&self, dimension: usize) -> bool {
        dimension < self.extents.len() && self.extents[0] != "*" && (self.kind != "vector" || self.extents.len() > 1)
    }
}

impl fmt::Display for Shaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}<", self.kind)?;
        self.extents.iter().try_for_each(|extent| write!(f, "{extent}x"))?;
        f.write_str(self.element)?;
        self.extras.iter().try_for_each(|extra| write!(f, ", {extra}"))?;
        f.write_str(">")
    }
}
