//! Items of comma-separated lists.

use crate::pass::once;
use crate::text::lexer::Kind;
use crate::text::{Edit, Splice, Tokens};

pub fn items(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    once(round, || drop_items(tokens, |open| tokens.get(open) != "{" || !tokens.starts_line(open + 1)))
}

/// Only lists inside the value of an attribute: in generic form, other lists have passes that keep the IR valid.
pub fn attribute_items(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let is_attribute = |open: usize| match (tokens.get(open), tokens.before(open, 1)) {
        // These have one item for each operand or loop.
        _ if matches!(tokens.before(open, 2), "indexing_maps" | "iterator_types" | "arg_attrs" | "res_attrs") => false,
        ("[" | "{", "=" | "[" | ",") => !tokens.starts_line(open + 1),
        ("<", _) => tokens.kind(open.wrapping_sub(1)) == Kind::Alias && tokens.items(open).len() > 1,
        ("(", ":" | "->") => {
            let is_last = tokens.close_of(open).and_then(|close| tokens.partner(close + 1));
            is_last.is_some_and(|body| tokens.before(body, 1).starts_with("affine_")) && tokens.items(open).len() > 1
        }
        _ => false,
    };
    once(round, || drop_items(tokens, is_attribute))
}

fn drop_items(tokens: &Tokens, is_list: impl Fn(usize) -> bool) -> Vec<Edit> {
    let items = tokens.groups().filter(|&(open, _)| is_list(open)).flat_map(|(open, _)| tokens.items(open));
    items.map(|item| vec![Splice::delete(tokens.item_with_comma(&item))]).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::each;

    #[test]
    fn drops_an_item_with_one_comma() {
        assert_eq!(each("list-items", "f(a, b c)"), ["f(b c)", "f(a)"]);
    }

    #[test]
    fn attribute_items_leave_operands_alone() {
        assert_eq!(each("attribute-items", "f(%a, %b) {x = [1, 2]}"), ["f(%a, %b) {x = [2]}", "f(%a, %b) {x = [1]}"]);
    }
}
