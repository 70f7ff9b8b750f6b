//! The operations and attributes of a text that have certain names, in generic form or in custom syntax.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Tokens;
use super::lexer::Kind;

/// Aliases may be defined in terms of each other, and in damaged text without end.
const DEEPEST_ALIAS: usize = 8;

/// Each as its tokens, sorted. That leaves out what edits elsewhere change: names of values and blocks, the content
/// of regions, and locations.
pub fn parts(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let tokens = Tokens::new(text);
    let is_definition =
        |&at: &usize| tokens.kind(at) == Kind::Alias && tokens.starts_line(at) && tokens.get(at + 1) == "=";
    let aliases = tokens.indices().filter(is_definition).map(|at| (tokens.get(at), at + 2..tokens.statement_end(at)));
    let speller = Speller { tokens: &tokens, aliases: aliases.collect() };

    let operations = tokens.indices().filter(|&at| names_operation(&tokens, at)).map(|at| at..tokens.statement_end(at));
    let dictionaries = tokens.groups().filter(|&(open, _)| tokens.get(open) == "{" && !opens_region(&tokens, open));
    let attributes = dictionaries.flat_map(|(open, _)| tokens.items(open));
    let wanted = operations.chain(attributes).filter(|part| is_wanted(tokens.get(part.start).trim_matches('"')));
    let mut parts: Vec<String> = wanted.map(|part| speller.spell(part, 0)).collect();
    parts.sort_unstable();
    parts
}

pub fn names_operation(tokens: &Tokens, at: usize) -> bool {
    let follows_results = tokens.before(at, 1) == "=" && !matches!(tokens.kind(at.wrapping_sub(2)), Kind::Alias);
    match tokens.kind(at) {
        Kind::String => tokens.get(at + 1) == "(",
        Kind::Word => tokens.get(at).contains('.') && (tokens.starts_line(at) || follows_results),
        _ => false,
    }
}

pub fn opens_region(tokens: &Tokens, at: usize) -> bool {
    tokens.get(at) == "{" && tokens.starts_line(at + 1)
}

struct Speller<'a> {
    tokens: &'a Tokens<'a>,
    aliases: FxHashMap<&'a str, Range<usize>>,
}

impl Speller<'_> {
    fn spell(&self, part: Range<usize>, depth: usize) -> String {
        let (tokens, mut spelling, mut at) = (self.tokens, String::new(), part.start);
        while at < part.end {
            let word = tokens.get(at);
            if opens_region(tokens, at) {
                at = tokens.skip(at);
                continue;
            }
            if word == "loc" && tokens.get(at + 1) == "(" {
                at = tokens.skip(at + 1);
                continue;
            }
            match (tokens.kind(at), self.aliases.get(word)) {
                (Kind::Value | Kind::Label, _) => spelling.push_str(&word[..1]),
                (_, Some(value)) if depth < DEEPEST_ALIAS => spelling += &self.spell(value.clone(), depth + 1),
                _ => spelling.push_str(word),
            }
            at += 1;
        }
        spelling
    }
}

#[cfg(test)]
mod tests {
    use super::parts;

    #[test]
    fn finds_operations_and_attributes_in_both_forms() {
        let generic = "#m = 4\n%0 = \"d.loop\"(%7) <{step = #m}> ({\n\"d.end\"() {tag} : () -> ()\n}) : (i8) -> i8 loc(unknown)\n";
        assert_eq!(parts(generic, |name| name == "d.loop"), ["\"d.loop\"(%)<{step=4}>():(i8)->i8"]);
        assert_eq!(parts(generic, |name| !name.contains('.')), ["step=4", "tag"]);
        let custom = "%x = d.loop %y {step = 4} {\nd.end\n}\n";
        assert_eq!(parts(custom, |_| true), ["d.end", "d.loop%{step=4}", "step=4"]);
    }
}
