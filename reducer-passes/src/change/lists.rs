//! Fewer loop variables, indices, sizes or block arguments.

use indexmap::IndexMap;

use super::draft::{Draft, Source, code};
use crate::text::{Edit, Splice};

/// Drops the last item from all lists of one length on a line, as those go together.
pub fn shorter(source: &Source) -> Vec<Draft> {
    let (tokens, mut line, mut edits) = (&source.tokens, 0, IndexMap::<(usize, usize), Edit>::new());
    for at in tokens.indices() {
        line += usize::from(tokens.starts_line(at));
        let items = if matches!(tokens.get(at), "(" | "[") { tokens.items(at) } else { Vec::new() };
        if let [_, .., last] = &items[..] {
            edits.entry((line, items.len())).or_default().push(Splice::delete(tokens.item_with_comma(last)));
        }
    }
    let draft = |((_, length), edit): ((usize, usize), Edit)| {
        let owner = code(source.owner(edit[0].range.start));
        Draft::new(format!("fails with {length} entries in the lists of {owner}, not with {}", length - 1), edit)
    };
    edits.into_iter().filter(|(_, edit)| edit.len() > 1).map(draft).collect()
}

/// A block's arguments have to fit its operation, and no list on its own line shows how many that wants.
pub fn block_arguments(source: &Source) -> Vec<Draft> {
    let tokens = &source.tokens;
    let is_label = |&at: &usize| tokens.starts_line(at) && tokens.get(at).starts_with('^') && tokens.get(at + 1) == "(";
    let mut drafts = Vec::new();
    for label in tokens.indices().filter(is_label) {
        let arguments = tokens.items(label + 1);
        let Some(last) = arguments.last() else { continue };
        for kept in (0..arguments.len()).rev() {
            let start = arguments[..kept].last().map_or(tokens.end(label + 1), |before| tokens.end(before.end - 1));
            let name = code(tokens.get(label));
            let words = format!("fails with {} arguments of {name}, not with {kept}", arguments.len());
            drafts.push(Draft::new(words, vec![Splice::delete(start..tokens.end(last.end - 1))]));
        }
    }
    drafts
}
