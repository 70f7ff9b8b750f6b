//! A lossless lexer: the tokens of any text cover it exactly.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Comment,
    String,
    /// An identifier, a number or a shape such as `4x4xf32`.
    Word,
    /// `%name`, without a `#1` that follows.
    Value,
    /// `^name`
    Label,
    /// `@name` or `@"name"`
    Symbol,
    /// `#name` or `!name`: an alias, or a dialect's attribute or type.
    Alias,
    Open,
    Close,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn is_trivia(self) -> bool {
        matches!(self.kind, Kind::Space | Kind::Comment)
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    /// The open `<` of the dialect attribute or type that this is in. There, `//` can be part of the text.
    body_depth: usize,
    follows_alias: bool,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') || !byte.is_ascii()
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, body_depth: 0, follows_alias: false }
    }

    fn run(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        from + self.bytes[from..].iter().take_while(|&&byte| belongs(byte)).count()
    }

    /// An unterminated string ends with its line.
    fn string_end(&self, quote: usize) -> usize {
        let mut at = quote + 1;
        while let Some(found) = memchr::memchr3(b'"', b'\\', b'\n', &self.bytes[at..]) {
            at += found;
            match self.bytes[at..] {
                [b'"', ..] => return at + 1,
                [b'\\', b'"' | b'\\', ..] => at += 2,
                [b'\\', ..] => at += 1,
                _ => return at,
            }
        }
        self.bytes.len()
    }

    fn word_end(&self, start: usize) -> usize {
        let end = self.run(start, in_word);
        let is_exponent = self.bytes[start].is_ascii_digit()
            && matches!(self.bytes[end - 1], b'e' | b'E')
            && matches!(self.bytes[end..], [b'+' | b'-', b'0'..=b'9', ..]);
        if is_exponent { self.run(end + 1, in_word) } else { end }
    }

    /// MLIR takes the body of a dialect's attribute as it stands, up to its closing bracket. People do write comments in
    /// a long one, but these follow a space and leave that bracket to a later line.
    fn begins_comment_in_body(&self, start: usize) -> bool {
        let rest = &self.bytes[start..];
        if !self.bytes[start - 1].is_ascii_whitespace() || !rest.starts_with(b"//") {
            return false;
        }
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        let count = |part: &[u8]| memchr::memmem::find_iter(line, part).count();
        count(b">") - count(b"->") <= count(b"<")
    }

    /// Names may hold `-`, as `%c-1` does.
    fn name_end(&self, from: usize) -> usize {
        let end = self.run(from, |byte| in_word(byte) || byte == b'-');
        if end > from && self.bytes[end - 1..].starts_with(b"->") { end - 1 } else { end }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let start = self.at;
        let rest = &self.bytes[start..];
        let after_space = start > 0 && self.bytes[start - 1] == b' ';
        let (kind, end) = match *rest {
            [] => return None,
            [first, ..] if first.is_ascii_whitespace() => (Kind::Space, self.run(start, |b| b.is_ascii_whitespace())),
            [first, ..] if in_word(first) => (Kind::Word, self.word_end(start)),
            [b'/', ..] if self.body_depth > 0 && !self.begins_comment_in_body(start) => {
                (Kind::Other, self.run(start, |byte| byte == b'/'))
            }
            [b'/', b'/', ..] => (Kind::Comment, start + memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
            [b'"', ..] => (Kind::String, self.string_end(start)),
            [b'{', b'-', b'#', ..] => (Kind::Open, start + 3),
            [b'#', b'-', b'}', ..] => (Kind::Close, start + 3),
            [b'-', b'>', ..] => (Kind::Other, start + 2),
            // The comparisons of an affine set are no brackets.
            [b'<' | b'>', b'=', ..] if after_space => (Kind::Other, start + 2),
            [b'@', b'"', ..] => (Kind::Symbol, self.string_end(start + 1)),
            [b'@', ..] => (Kind::Symbol, self.run(start + 1, in_word)),
            [b'%', ..] => (Kind::Value, self.name_end(start + 1)),
            [b'^', ..] => (Kind::Label, self.name_end(start + 1)),
            [b'#' | b'!', ..] => (Kind::Alias, self.name_end(start + 1)),
            [b'(' | b'[' | b'{' | b'<', ..] => (Kind::Open, start + 1),
            [b')' | b']' | b'}' | b'>', ..] => (Kind::Close, start + 1),
            _ => (Kind::Other, start + 1),
        };
        match (kind, rest[0]) {
            (Kind::Open, b'<') if self.follows_alias || self.body_depth > 0 => self.body_depth += 1,
            (Kind::Close, b'>') => self.body_depth = self.body_depth.saturating_sub(1),
            _ => {}
        }
        (self.at, self.follows_alias) = (end, kind == Kind::Alias);
        Some(Token { kind, start, end })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn slashes_in_a_dialects_body_are_a_comment_only_if_the_body_goes_on() {
        let has_comment = |text| super::Lexer::new(text).any(|token| token.kind == super::Kind::Comment);
        assert!(!has_comment("!a.b<1 // 2> {"));
        assert!(has_comment("#a.b<{ // from i -> j\n}>"));
    }

    use proptest::prelude::*;

    use super::*;

    fn spellings(text: &str) -> Vec<&str> {
        Lexer::new(text).map(|token| &text[token.range()]).collect()
    }

    #[test]
    fn slashes_in_a_dialects_attribute_are_no_comment() {
        let text = "#a.b<http://c<d>//e // one\n> tensor<f32>// two";
        let comments = Lexer::new(text).filter(|token| token.kind == Kind::Comment).map(|token| &text[token.range()]);
        assert_eq!(Vec::from_iter(comments), ["// one", "// two"]);
    }

    #[test]
    fn keeps_names_numbers_and_strings_whole() {
        let text = r#"%c-1#0,1.5e-03,"a\"//",@"x y"->4x?xf32"#;
        let expected = ["%c-1", "#0", ",", "1.5e-03", ",", r#""a\"//""#, ",", "@\"x y\"", "->", "4x", "?", "xf32"];
        assert_eq!(spellings(text), expected);
    }

    #[test]
    #[ignore = "needs outside material"]
    fn is_lossless_on_other_projects_ir() {
        let folder = std::env::var("MLIR_CRASH_MATERIAL").expect("run this with ci/outside-checks") + "/syntax";
        let projects =
            std::fs::read_dir(folder).unwrap().flatten().filter_map(|project| project.path().read_dir().ok());
        let texts: Vec<String> =
            projects.flatten().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        assert!(!texts.is_empty() && texts.iter().all(|text| spellings(text).concat() == *text));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn is_lossless(text in r#"([-"\\/{}#<>=%@^! \ne1é]|\PC){0,60}"#) {
            prop_assert_eq!(spellings(&text).concat(), text.clone());
        }
    }
}
