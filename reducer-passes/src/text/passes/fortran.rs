//! The statements of free-form Fortran. A block reaches to its `end` line, and a directive holds the block after it.

use std::ops::Range;

use crate::pass::once;
use crate::text::{Edit, Splice};

/// The words that may follow `end`. Those that hold statements, and not procedures or declarations, can be unwrapped.
const CONSTRUCTS: [&str; 8] = ["do", "if", "block", "associate", "critical", "where", "forall", "select"];
const UNITS: [&str; 8] = ["program", "module", "submodule", "subroutine", "function", "interface", "type", "enum"];

/// A line with its continuation lines.
struct Statement {
    bytes: Range<usize>,
    /// Its names in lower case, without those in parentheses, in strings and in its comment.
    words: Vec<String>,
    is_directive: bool,
    has_assignment: bool,
}

/// A statement, or a block from its first statement to its last.
struct Part {
    statements: Range<usize>,
    /// `None` for a statement on its own.
    keyword: Option<String>,
}

impl Statement {
    fn new(text: &str, bytes: Range<usize>) -> Self {
        let source = text[bytes.clone()].trim_start().to_lowercase();
        let is_directive = source.starts_with("!$");
        let code = String::from_iter(source.lines().map(|line| code_of(line.trim_start().trim_start_matches("!$"))));
        let mut depth = 0usize;
        let mut outside = String::new();
        for character in code.chars() {
            depth += usize::from(character == '(');
            outside.push(if depth == 0 { character } else { ' ' });
            depth = depth.saturating_sub(usize::from(character == ')'));
        }
        // A label or a construct's name may stand before its keyword.
        let unnamed = outside.split_once(':').filter(|_| !outside.contains("::")).map_or(&*outside, |(_, rest)| rest);
        let words = unnamed.split(|character: char| !character.is_alphanumeric() && character != '_');
        let words = words.filter(|word| word.starts_with(char::is_alphabetic)).map(str::to_owned);
        Self {
            bytes,
            words: words.skip(usize::from(is_directive)).collect(),
            is_directive,
            has_assignment: outside.contains('='),
        }
    }

    /// The keyword of the block that it ends. It is empty for a bare `end`.
    fn ends(&self) -> Option<&str> {
        let joined = self.words.first()?.strip_prefix("end").filter(|_| !self.has_assignment)?;
        let keyword = if joined.is_empty() { self.words.get(1).map_or("", String::as_str) } else { joined };
        (self.is_directive || keyword.is_empty() || CONSTRUCTS.contains(&keyword) || UNITS.contains(&keyword))
            .then_some(keyword)
    }

    fn begins(&self, keyword: &str) -> bool {
        let has = |word: &str| self.words.iter().any(|own| own == word);
        let first = self.words.first().map_or("", String::as_str);
        match keyword {
            _ if self.is_directive => first == keyword,
            "" => ["program", "module", "subroutine", "function"].iter().any(|unit| self.begins(unit)),
            "do" => first == "do",
            _ if self.has_assignment => false,
            "if" => first == "if" && has("then"),
            "select" => first.starts_with("select"),
            "subroutine" | "function" | "interface" => has(keyword),
            "module" => first == "module" && self.words.len() == 2,
            _ => first == keyword,
        }
    }
}

/// The line without its strings and its comment.
fn code_of(line: &str) -> String {
    let mut code = String::new();
    let mut open_quote = None;
    for character in line.chars() {
        match (open_quote, character) {
            (None, '!') => break,
            (None, '"' | '\'') => open_quote = Some(character),
            (None, _) => code.push(character),
            (Some(open), _) if open == character => open_quote = None,
            (Some(_), _) => {}
        }
    }
    code
}

fn statements(text: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut bytes = 0..0;
    for line in text.split_inclusive('\n') {
        bytes.end += line.len();
        let is_continued = code_of(line.trim_start().trim_start_matches("!$")).trim_end().ends_with('&');
        if !is_continued || bytes.end == text.len() {
            statements.push(Statement::new(text, bytes.clone()));
            bytes.start = bytes.end;
        }
    }
    statements
}

/// Each `end` is matched with the nearest statement before it that begins such a block and is in no other.
fn parts(statements: &[Statement]) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut unenclosed: Vec<usize> = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        let is_beginning = |&other: &usize| {
            let other = &statements[other];
            other.is_directive == statement.is_directive
                && statement.ends().is_some_and(|keyword| other.begins(keyword))
        };
        match statement.ends().and_then(|_| unenclosed.iter().rposition(is_beginning)) {
            Some(position) => {
                let first = unenclosed[position];
                parts.extend(unenclosed.drain(position..).skip(1).map(Part::alone));
                parts.push(Part { statements: first..index + 1, keyword: statement.ends().map(str::to_owned) });
            }
            None => unenclosed.push(index),
        }
    }
    parts.extend(unenclosed.into_iter().map(Part::alone));
    parts.sort_by_key(|part| part.statements.start);
    parts
}

impl Part {
    fn alone(statement: usize) -> Self {
        Self { statements: statement..statement + 1, keyword: None }
    }
}

/// `None` for a text with no block, which is hardly Fortran.
fn parse(text: &str) -> Option<(Vec<Statement>, Vec<Part>)> {
    let may_end_block = |line: &str| line.trim_start().get(..3).is_some_and(|start| start.eq_ignore_ascii_case("end"));
    let statements = text.lines().any(may_end_block).then(|| statements(text))?;
    let parts = parts(&statements);
    parts.iter().any(|part| part.keyword.is_some()).then_some((statements, parts))
}

/// One round for each depth of nesting, outermost first.
pub fn blocks(text: &str, round: usize) -> Option<Vec<Edit>> {
    let (statements, parts) = parse(text)?;
    let mut edits = Vec::new();
    let mut enclosing_ends: Vec<usize> = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let Range { start: first, end } = part.statements;
        enclosing_ends.retain(|&enclosing_end| enclosing_end > first);
        if enclosing_ends.len() == round {
            let mut start = statements[first].bytes.start;
            // A directive such as `!$omp do` cannot stay without its loop.
            let before = index.checked_sub(1).map(|before| &parts[before]).filter(|before| before.keyword.is_none());
            if let Some(directive) = before.map(|before| &statements[before.statements.start])
                && directive.is_directive
                && directive.bytes.end == start
                && part.keyword.as_deref() == Some("do")
            {
                start = directive.bytes.start;
            }
            edits.push(vec![Splice::delete(start..statements[end - 1].bytes.end)]);
        }
        enclosing_ends.push(end);
    }
    (!edits.is_empty()).then_some(edits)
}

pub fn unwrap(text: &str, round: usize) -> Option<Vec<Edit>> {
    let (statements, parts) = parse(text)?;
    let edit = |part: &Part| {
        let first = &statements[part.statements.start];
        let last = &statements[part.statements.end - 1];
        let keyword = part.keyword.as_deref()?;
        (first.is_directive || CONSTRUCTS.contains(&keyword))
            .then(|| vec![Splice::delete(first.bytes.clone()), Splice::delete(last.bytes.clone())])
    };
    once(round, || parts.iter().filter_map(edit).collect())
}
