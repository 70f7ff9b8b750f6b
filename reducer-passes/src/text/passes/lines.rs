//! Lines, with and without regard to brackets.

use crate::pass::once;
use crate::text::{Edit, Splice, Tokens};

/// Anything deeper shares the last round.
const DEEPEST: usize = 12;

/// One round for each depth of nesting, outermost first.
pub fn statements(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let (mut edits, mut depth, mut deepest) = (Vec::new(), 0, 0);
    for at in tokens.indices() {
        let closes = tokens.partner(at).is_some_and(|other| other < at);
        if tokens.starts_line(at) && !closes {
            deepest = deepest.max(depth.min(DEEPEST));
            if depth.min(DEEPEST) == round {
                edits.push(vec![Splice::delete(tokens.whole_lines(&(at..tokens.statement_end(at))))]);
            }
        }
        depth = depth + usize::from(tokens.close_of(at).is_some()) - usize::from(closes);
    }
    (round <= deepest).then_some(edits)
}

pub fn unwrap(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    /// Moving lines left is for looks, and costs a splice for each line in each group.
    const MOST_TOKENS_TO_INDENT: usize = 2000;
    once(round, || {
        let (mut edits, mut line) = (Vec::new(), 0);
        for at in tokens.indices() {
            line = if tokens.starts_line(at) { at } else { line };
            let ends_line = tokens.get(at) == "{" && tokens.starts_line(at + 1);
            let Some(close) = tokens.close_of(at).filter(|_| ends_line && tokens.get(line) != "}") else { continue };
            let (head, tail) = (line..at + 1, close..tokens.statement_end(line).max(close + 1));
            let mut edit = vec![Splice::delete(tokens.whole_lines(&head)), Splice::delete(tokens.whole_lines(&tail))];
            if tokens.indices().len() <= MOST_TOKENS_TO_INDENT {
                let starts = (at + 1..close).filter(|&inner| tokens.starts_line(inner)).map(|at| tokens.start(at));
                let indented = starts.filter(|&start| tokens.text[..start].ends_with("  "));
                edit.extend(indented.map(|start| Splice::delete(start - 2..start)));
            }
            edits.push(edit);
        }
        edits
    })
}

pub fn top_module(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let mut outermost =
        std::iter::successors(Some(0), |&at| Some(tokens.skip(at))).take_while(|&at| at < tokens.indices().end);
    let start =
        outermost.find(|&at| tokens.get(at) == "module" && tokens.get(at + 1) == "{").map(|at| tokens.start(at));
    let mut edits = if start.is_some() { unwrap(tokens, round)? } else { once(round, Vec::new)? };
    edits.retain(|edit| Some(edit[0].range.start) == start);
    Some(edits)
}

pub fn raw(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let mut at = 0;
    let line = |line: &str| {
        at += line.len();
        vec![Splice::delete(at - line.len()..at)]
    };
    once(round, || tokens.text.split_inclusive('\n').map(line).collect())
}
