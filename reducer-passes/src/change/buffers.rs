//! Many passes take it for granted that their input has been bufferized.

use std::ops::Range;

use super::draft::{Draft, Source};
use crate::text::lexer::Kind;
use crate::text::{Splice, Tokens};

/// An operation in destination-passing style, as tokens.
struct Writer {
    /// `%0 =`
    result: Range<usize>,
    destination: usize,
    /// The arrow with the result's type. It is empty where custom syntax leaves that out.
    result_type: Range<usize>,
}

fn writer(tokens: &Tokens, first: usize) -> Option<Writer> {
    let end = tokens.statement_end(first);
    let outer = || std::iter::successors(Some(first), |&at| Some(tokens.skip(at))).take_while(|&at| at < end);
    let outs = outer().find(|&at| tokens.get(at) == "outs" && tokens.get(at + 1) == "(")?;
    let arrow = outer().find(|&at| at > outs && tokens.get(at) == "->").unwrap_or(end);
    Some(Writer { result: first..first + 2, destination: outs + 2, result_type: arrow..end })
}

/// All tensors become memrefs, and an operation that writes into one no longer returns it.
pub fn for_tensors(source: &Source) -> Vec<Draft> {
    let tokens = &source.tokens;
    let defines = |&at: &usize| tokens.starts_line(at) && tokens.kind(at) == Kind::Value && tokens.get(at + 1) == "=";
    let writers = Vec::from_iter(tokens.indices().filter(defines).filter_map(|first| writer(tokens, first)));
    if writers.is_empty() {
        return Vec::new();
    }
    let mut edit = Vec::new();
    for at in tokens.indices() {
        let is_gone = |writer: &Writer| writer.result.contains(&at) || writer.result_type.contains(&at);
        let written = writers.iter().rfind(|it| it.result.start < at && tokens.get(it.result.start) == tokens.get(at));
        let new = match (tokens.get(at), written) {
            _ if writers.iter().any(is_gone) => "",
            (_, Some(writer)) => tokens.get(writer.destination),
            ("tensor", _) => "memref",
            ("tensor.empty", _) => "memref.alloc",
            _ => continue,
        };
        let range = if new.is_empty() { tokens.with_leading_space(&(at..at + 1)) } else { tokens.range(at) };
        edit.push(Splice::new(range, new));
    }
    vec![Draft::new("fails on tensors, not on buffers".to_owned(), edit)]
}
