//! Attributes that a printer spells out although the parser would put them back.

use crate::pass::once;
use crate::text::named::opens_region;
use crate::text::{Edit, Splice, Tokens};

pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for (open, close) in tokens.groups().filter(|&(open, _)| tokens.get(open) == "{" && !opens_region(tokens, open)) {
        let items = tokens.items(open);
        // The operation passes have seen to generic syntax.
        if tokens.before(open, 1) == "<" || items.iter().any(|item| tokens.get(item.start + 1) != "=") {
            continue;
        }
        let start = open - usize::from(tokens.before(open, 1) == "attributes");
        match &items[..] {
            [_] => edits.push(vec![Splice::delete(tokens.with_leading_space(&(start..close + 1)))]),
            _ => edits.extend(items.iter().map(|item| vec![Splice::delete(tokens.item_with_comma(item))])),
        }
    }
    once(round, || edits)
}
