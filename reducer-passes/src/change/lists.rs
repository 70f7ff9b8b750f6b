//! Fewer loop variables, indices or sizes.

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
