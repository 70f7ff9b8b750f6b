//! `loc(...)` after operations and arguments, and aliases of locations.

use crate::pass::once;
use crate::text::lexer::Kind;
use crate::text::{Edit, Splice, Tokens};

pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let location = |at: usize| {
        let end = tokens.close_of(at + 1).filter(|_| tokens.get(at) == "loc" && tokens.get(at + 1) == "(")? + 1;
        Some(vec![match tokens.before(at, 1) {
            "=" if tokens.kind(at.wrapping_sub(2)) == Kind::Alias => Splice::delete(tokens.whole_lines(&(at - 2..end))),
            "=" => Splice::new(tokens.span(&(at..end)), "loc(unknown)"),
            _ => Splice::delete(tokens.with_leading_space(&(at..end))),
        }])
    };
    once(round, || tokens.indices().filter_map(location).collect())
}
