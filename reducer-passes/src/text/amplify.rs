//! Texts in which a misuse of memory goes further or happens more often, and so is more likely to crash.

use super::lexer::Kind;
use super::{Splice, Tokens, apply};

/// A reduced input has few numbers, and each variant costs runs.
const MOST_NUMBERS: usize = 6;

/// Each has one integer larger: first by so much that an index leaves the heap, and then by a little.
pub fn larger_numbers(text: &str) -> Vec<String> {
    let tokens = Tokens::new(text);
    let words = tokens.indices().filter(|&at| tokens.kind(at) == Kind::Word);
    let mut numbers = Vec::from_iter(words.filter_map(|at| Some((tokens.get(at).parse::<u32>().ok()?, at))));
    // A reduction has made each number 0 or 1 that the misuse does not need.
    numbers.retain(|(number, _)| *number > 1);
    numbers.truncate(MOST_NUMBERS);
    let larger = |more: u64| {
        let tokens = &tokens;
        let splice =
            move |&(number, at): &(u32, usize)| Splice::new(tokens.range(at), (u64::from(number) + more).to_string());
        numbers.iter().map(splice).map(|splice| apply(text, &[splice]))
    };
    [100_000_000, 1, 2, 4, 8].into_iter().flat_map(larger).collect()
}

/// The text so many times over, with other names for its symbols and values each time.
pub fn repeated(text: &str, times: usize) -> String {
    let tokens = Tokens::new(text);
    let is_name = |at: &usize| tokens.get(*at).starts_with(['@', '%']) && !tokens.get(*at).contains('"');
    let copy = |number: usize| {
        let renamed = |at: usize| {
            let (sigil, name) = tokens.get(at).split_at(1);
            Splice::new(tokens.range(at), format!("{sigil}copy{number}_{name}"))
        };
        apply(text, &Vec::from_iter(tokens.indices().filter(is_name).map(renamed)))
    };
    text.to_owned() + &String::from_iter((1..times).map(copy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_telling_numbers_grow_and_copies_share_no_name() {
        assert_eq!(
            larger_numbers("a.b 1, 7 : vector<4xi32>")[..2],
            ["a.b 1, 100000007 : vector<4xi32>", "a.b 1, 8 : vector<4xi32>"]
        );
        assert_eq!(repeated("@f(%0)\n", 2), "@f(%0)\n@copy1_f(%copy1_0)\n");
    }
}
