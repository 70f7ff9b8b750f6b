//! The last resort: a few tokens at a time.

use crate::text::{Edit, Splice, Tokens};

/// Drops the rest of a line from each place, then runs of three, two and one. A bracket group counts as one.
pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    const LONGEST_REST: usize = 32;
    let length = *[LONGEST_REST, 3, 2, 1].get(round)?;
    let closes = |at: usize| tokens.partner(at).is_some_and(|other| other < at);
    let stops = |at: usize| at >= tokens.indices().end || closes(at) || tokens.starts_line(at);
    let run = |first: usize| {
        let mut end = tokens.skip(first);
        for _ in 1..length {
            if stops(end) {
                return (length == LONGEST_REST).then_some(first..end);
            }
            end = tokens.skip(end);
        }
        Some(first..end)
    };
    let runs = tokens.indices().filter(|&first| !closes(first)).filter_map(run);
    // At the start of a line, the space to drop is the one after the run.
    let bytes = runs.map(|run| match tokens.starts_line(run.start) {
        true if !stops(run.end) => tokens.start(run.start)..tokens.start(run.end),
        _ => tokens.with_leading_space(&run),
    });
    Some(bytes.map(|range| vec![Splice::delete(range)]).collect())
}
