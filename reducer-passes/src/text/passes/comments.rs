//! Comments and blank lines.

use crate::pass::once;
use crate::text::lexer::{Kind, Lexer};
use crate::text::{Edit, Splice, Tokens};

pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let text = tokens.text;
    let droppable = |token: crate::text::lexer::Token| {
        let spelling = &text[token.range()];
        match token.kind {
            Kind::Comment => {
                let before = text[..token.start].trim_end_matches([' ', '\t']);
                let alone = before.is_empty() || before.ends_with('\n');
                Some(before.len()..text.len().min(token.end + usize::from(alone)))
            }
            Kind::Space => {
                let first = if token.start == 0 { 0 } else { spelling.find('\n')? + 1 };
                Some(token.start + first..token.start + spelling.rfind('\n')? + 1).filter(|blank| !blank.is_empty())
            }
            _ => None,
        }
    };
    once(round, || Lexer::new(text).filter_map(droppable).map(|range| vec![Splice::delete(range)]).collect())
}
