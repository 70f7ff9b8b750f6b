//! A textual pass pipeline, such as `builtin.module(func.func(cse,canonicalize{top-down=false}))`.

use std::fmt;
use std::ops::Range;

use super::Flag;

const DEEPEST: usize = 64;

/// A tree of passes under the operations that they run on. It displays as MLIR reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    name: String,
    pub(crate) options: Vec<String>,
    /// `None` for a pass.
    nested: Option<Vec<Pipeline>>,
}

impl Pipeline {
    /// `None` unless the text is one operation name with its passes in parentheses.
    pub fn parse(text: &str) -> Option<Self> {
        Self::node(text.trim(), 0).filter(|root| root.nested.is_some())
    }

    /// Passes with commas between them and no operation round them, as xDSL takes them.
    pub(crate) fn parse_list(text: &str) -> Option<Self> {
        let passes = split(text, ',')?.into_iter().map(|pass| Self::node(pass, 1)).collect::<Option<Vec<_>>>()?;
        (!passes.is_empty()).then(|| Self { name: String::new(), options: Vec::new(), nested: Some(passes) })
    }

    fn node(text: &str, depth: usize) -> Option<Self> {
        let (name, rest) = text.split_at(text.find(['(', '{']).unwrap_or(text.len()));
        let mut node = Self { name: name.trim().to_owned(), options: Vec::new(), nested: None };
        if let Some(options) = rest.strip_prefix('{') {
            node.options = split(options.strip_suffix('}')?, ' ')?.into_iter().map(str::to_owned).collect();
        } else if let Some(nested) = rest.strip_prefix('(') {
            let children = split(nested.strip_suffix(')').filter(|_| depth < DEEPEST)?, ',')?;
            node.nested = Some(children.into_iter().map(|child| Self::node(child, depth + 1)).collect::<Option<_>>()?);
        }
        Some(node).filter(|node| !node.name.is_empty())
    }

    /// The names of the passes, in the order in which they run.
    pub fn passes(&self) -> Vec<&str> {
        match &self.nested {
            Some(children) => children.iter().flat_map(Self::passes).collect(),
            None => vec![&self.name],
        }
    }

    /// The pipeline with only the passes whose position `keep` accepts.
    pub fn retaining(&self, keep: impl Fn(usize) -> bool) -> Self {
        let mut kept = self.clone();
        kept.edit(|position, _| keep(position));
        kept
    }

    /// Each pass as a flag of its own. The compiler then chooses the nesting, which may be another.
    pub fn as_flags(&self) -> Vec<Flag> {
        match &self.nested {
            Some(children) => children.iter().flat_map(Self::as_flags).collect(),
            None => vec![Flag::new(format!("--{}", self.name)).with_value(&self.options.join(" "))],
        }
    }

    /// The names of the operations that all passes are nested in, outermost first.
    pub(crate) fn anchors(&self) -> Vec<&str> {
        std::iter::successors(Some(self), |node| node.only_nest()).map(|node| node.name.as_str()).collect()
    }

    /// Without these of its `anchors`. The first stays.
    pub(crate) fn without_anchors(&self, levels: Range<usize>) -> Self {
        let chain: Vec<&Self> = std::iter::successors(Some(self), |node| node.only_nest()).collect();
        let innermost = Self { nested: chain[levels.end - 1].nested.clone(), ..chain[levels.start - 1].clone() };
        let wrap = |inner: Self, outer: &&Self| Self { nested: Some(vec![inner]), ..(*outer).clone() };
        chain[..levels.start - 1].iter().rev().fold(innermost, wrap)
    }

    fn only_nest(&self) -> Option<&Self> {
        let [only] = self.nested.as_deref()? else { return None };
        Some(only).filter(|only| only.nested.is_some())
    }

    /// Visits each pass with its position, drops it on `false`, and drops the nests that end up empty.
    pub(crate) fn edit(&mut self, mut visit: impl FnMut(usize, &mut Self) -> bool) {
        fn walk(node: &mut Pipeline, next: &mut usize, visit: &mut impl FnMut(usize, &mut Pipeline) -> bool) -> bool {
            let Some(children) = &mut node.nested else {
                *next += 1;
                return visit(*next - 1, node);
            };
            children.retain_mut(|child| walk(child, next, visit));
            !children.is_empty()
        }
        walk(self, &mut 0, &mut visit);
    }
}

/// The non-empty parts between separators outside brackets and quotes. `None` if those do not balance.
pub(crate) fn split(text: &str, separator: char) -> Option<Vec<&str>> {
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0usize, None);
    for (at, character) in text.char_indices() {
        match (quote, character) {
            (Some(open), _) => quote = (open != character).then_some(open),
            (_, '"' | '\'') => quote = Some(character),
            (_, '(' | '{') => depth += 1,
            (_, ')' | '}') => depth = depth.checked_sub(1)?,
            _ if depth == 0 && character == separator => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    (depth == 0 && quote.is_none()).then_some(parts)
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        match &self.nested {
            Some(children) => {
                let list = Vec::from_iter(children.iter().map(Self::to_string)).join(",");
                if self.name.is_empty() { f.write_str(&list) } else { write!(f, "({list})") }
            }
            None if self.options.is_empty() => Ok(()),
            None => write!(f, "{{{}}}", self.options.join(" ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_dumped_pipeline() {
        let pipeline = Pipeline::parse("m(\n  a{  x={1,2} y='p q'},\n  f(\n b\n )\n)\n").unwrap();
        assert_eq!(pipeline.to_string(), "m(a{x={1,2} y='p q'},f(b))");
        assert_eq!(pipeline.retaining(|position| position == 0).as_flags(), [Flag::new("--a=x={1,2} y='p q'")]);
    }

    #[test]
    fn refuses_what_does_not_balance() {
        assert!(["m(a", "m(a))", "a", "m(a),n(b)", "m(a{)"].iter().all(|text| Pipeline::parse(text).is_none()));
    }
}
