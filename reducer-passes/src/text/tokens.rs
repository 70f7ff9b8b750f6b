//! The tokens of a text without spaces and comments, with brackets paired as far as they can be.

use std::ops::Range;

use super::lexer::{Kind, Lexer, Token};

pub struct Tokens<'a> {
    pub text: &'a str,
    tokens: Vec<Token>,
    partners: Vec<Option<u32>>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let tokens: Vec<Token> = Lexer::new(text).filter(|token| !token.is_trivia()).collect();
        let mut partners = vec![None; tokens.len()];
        let mut open: Vec<(usize, &str)> = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let spelling = &text[token.range()];
            if token.kind == Kind::Open {
                open.push((index, closer(spelling)));
            } else if token.kind == Kind::Close {
                // A `<` that is still open at another closer was a comparison.
                while spelling != ">" && open.pop_if(|(_, wanted)| *wanted == ">").is_some() {}
                if let Some((opener, _)) = open.pop_if(|(_, wanted)| *wanted == spelling) {
                    partners[opener] = Some(index as u32);
                    partners[index] = Some(opener as u32);
                }
            }
        }
        Self { text, tokens, partners }
    }

    pub fn indices(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// Empty past either end, so that passes can look around freely.
    pub fn get(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &self.text[token.range()])
    }

    pub fn before(&self, index: usize, distance: usize) -> &'a str {
        self.get(index.wrapping_sub(distance))
    }

    pub fn kind(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::Space, |token| token.kind)
    }

    pub fn start(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.text.len(), |token| token.start)
    }

    pub fn end(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.text.len(), |token| token.end)
    }

    pub fn range(&self, index: usize) -> Range<usize> {
        self.start(index)..self.end(index)
    }

    /// The bytes from the first of these tokens to the last.
    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        let start = self.start(tokens.start);
        start..if tokens.is_empty() { start } else { self.end(tokens.end - 1) }
    }

    pub fn spelling(&self, tokens: &Range<usize>) -> &'a str {
        &self.text[self.span(tokens)]
    }

    pub fn partner(&self, index: usize) -> Option<usize> {
        self.partners.get(index).copied().flatten().map(|partner| partner as usize)
    }

    /// The closer of the group that opens here.
    pub fn close_of(&self, open: usize) -> Option<usize> {
        self.partner(open).filter(|&close| close > open)
    }

    /// The token after this one, or after the group that it opens.
    pub fn skip(&self, index: usize) -> usize {
        self.close_of(index).unwrap_or(index) + 1
    }

    pub fn groups(&self) -> impl Iterator<Item = (usize, usize)> {
        self.indices().filter_map(|open| Some((open, self.close_of(open)?)))
    }

    /// The comma-separated items of the group that opens here, as ranges of tokens.
    pub fn items(&self, open: usize) -> Vec<Range<usize>> {
        let Some(close) = self.close_of(open) else { return Vec::new() };
        let (mut items, mut first, mut at) = (Vec::new(), open + 1, open + 1);
        while at <= close {
            if at == close || self.get(at) == "," {
                if at > first {
                    items.push(first..at);
                }
                first = at + 1;
            }
            at = self.skip(at);
        }
        items
    }

    /// The bytes to delete to take an item out of its list.
    pub fn item_with_comma(&self, item: &Range<usize>) -> Range<usize> {
        self.start(item.start)..self.start(item.end + usize::from(self.get(item.end) == ","))
    }

    pub fn starts_line(&self, index: usize) -> bool {
        index == 0 || self.text[self.end(index - 1)..self.start(index)].contains('\n')
    }

    /// The token after the line that starts here, counting the groups that it opens as part of it.
    pub fn statement_end(&self, first: usize) -> usize {
        let mut at = self.skip(first);
        while at < self.tokens.len() && !self.starts_line(at) && self.partner(at).is_none_or(|other| other > at) {
            at = self.skip(at);
        }
        at
    }

    /// The bytes of these tokens, with the indentation and line end if they have their lines to themselves.
    pub fn whole_lines(&self, tokens: &Range<usize>) -> Range<usize> {
        let span = self.span(tokens);
        let before = self.text[..span.start].trim_end_matches([' ', '\t']);
        let after = self.text[span.end..].trim_start_matches([' ', '\t', '\r']);
        if (before.is_empty() || before.ends_with('\n')) && after.starts_with('\n') {
            before.len()..self.text.len() - after.len() + 1
        } else {
            span
        }
    }

    /// The bytes of these tokens with the spaces before them, unless those are indentation or part two words.
    pub fn with_leading_space(&self, tokens: &Range<usize>) -> Range<usize> {
        let span = self.span(tokens);
        let joins_words = self.kind(tokens.end) == Kind::Word && self.start(tokens.end) == span.end;
        if self.starts_line(tokens.start) || joins_words { span } else { self.end(tokens.start - 1)..span.end }
    }
}

fn closer(opener: &str) -> &'static str {
    match opener {
        "(" => ")",
        "[" => "]",
        "{" => "}",
        "<" => ">",
        _ => "#-}",
    }
}
