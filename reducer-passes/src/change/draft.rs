//! What all sorts of change are made from, and made of.

use std::ops::Range;

use indexmap::IndexMap;

use crate::text::lexer::Kind;
use crate::text::named::names_operation;
use crate::text::shaped::Shaped;
use crate::text::{Edit, Tokens};
use crate::{Case, Flag};

pub struct Draft {
    pub words: String,
    pub edit: Edit,
    /// In place of an edit of the text.
    pub flags: Option<Vec<Flag>>,
}

impl Draft {
    pub fn new(words: String, edit: Edit) -> Self {
        Self { words, edit, flags: None }
    }
}

pub struct Source<'a> {
    pub tokens: Tokens<'a>,
    /// It is run for its output.
    pub is_program: bool,
    pub shaped: IndexMap<Shaped<'a>, Vec<Range<usize>>>,
    /// The name of each operation and of each alias that is defined, with the byte at which it stands.
    owners: Vec<(usize, &'a str)>,
}

impl<'a> Source<'a> {
    /// The types of the `operation` with this name come first.
    pub fn new(case: &'a Case, operation: Option<&str>) -> Self {
        let tokens = Tokens::new(case.text());
        let is_owner = |&at: &usize| {
            let begins_bare = tokens.kind(at) == Kind::Alias || matches!(tokens.get(at), "module" | "return");
            let is_key = tokens.kind(at) != Kind::Alias && tokens.get(at + 1) == "=";
            let is_number = tokens.get(at).starts_with(|c: char| c.is_ascii_digit());
            (names_operation(&tokens, at) || (begins_bare && tokens.starts_line(at))) && !is_key && !is_number
        };
        let owners = tokens.indices().filter(is_owner).map(|at| (tokens.start(at), tokens.get(at).trim_matches('"')));
        let mut source =
            Self { owners: owners.collect(), shaped: IndexMap::new(), is_program: case.is_program(), tokens };
        let mut shaped = Shaped::all(&source.tokens);
        let is_of_operation = |place: &Range<usize>| Some(source.owner(source.tokens.start(place.start))) == operation;
        shaped.sort_by_cached_key(|_, places| !places.iter().any(is_of_operation));
        source.shaped = shaped;
        source
    }

    /// The last operation or alias that is named before this byte.
    pub fn owner(&self, byte: usize) -> &'a str {
        self.owners[..self.owner_position(byte)].last().map_or("", |&(_, name)| name)
    }

    /// Equal for two bytes with one and the same owner.
    pub fn owner_position(&self, byte: usize) -> usize {
        self.owners.partition_point(|&(start, _)| start <= byte)
    }

    pub fn touches(&self, edit: &Edit, operation: &str) -> bool {
        edit.iter().any(|splice| self.owner(splice.range.start) == operation)
    }

    /// For each token, whether it is part of a shaped type.
    pub fn in_shaped_type(&self) -> Vec<bool> {
        let mut is_inside = vec![false; self.tokens.indices().len()];
        self.shaped.values().flatten().for_each(|place| is_inside[place.clone()].fill(true));
        is_inside
    }
}

/// A piece of the user's text within our words.
pub fn code(text: &str) -> String {
    const LONGEST: usize = 60;
    let line = Vec::from_iter(text.replace('`', "'").split_whitespace().map(str::to_owned)).join(" ");
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}...`", &line[..end]),
        None => format!("`{line}`"),
    }
}

pub fn with_not_with(old: &str, new: &str) -> String {
    format!("fails with {}, not with {}", code(old), code(new))
}
