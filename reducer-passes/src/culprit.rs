//! The one statement of a text on which a parser or a verifier crashes.
//!
//! No compiler can say whether such a text is otherwise valid. It can say so of a *control*, in which a harmless
//! operation with the same operands and results stands in for the culprit.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::Case;
use crate::text::lexer::Kind;
use crate::text::{Splice, Tokens, apply};

/// A type that no input has. The compiler's complaint about it names the right one.
const UNKNOWN: &str = "tuple<tuple<none>>";

/// A statement, and the types that its stand-in has as far as they have been learnt.
#[derive(Clone)]
pub struct Culprit {
    text: String,
    /// The tokens of each line.
    lines: Vec<Vec<String>>,
    /// What comes before the `=`.
    definition: String,
    results: Vec<Value>,
    operands: Vec<Value>,
    /// The symbols and aliases that it names, and that the input has elsewhere too.
    references: Vec<String>,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: String,
}

impl Value {
    fn new(name: String) -> Self {
        Self { name, ty: UNKNOWN.to_owned() }
    }
}

/// Each statement's tokens. Lines that are indented further belong to it, as do its bracket groups.
fn statements<'a>(tokens: &'a Tokens) -> impl Iterator<Item = Range<usize>> + 'a {
    let column = |at: usize| tokens.start(at) - tokens.text[..tokens.start(at)].rfind('\n').map_or(0, |end| end + 1);
    let begins = move |at: &usize| tokens.starts_line(*at) && !matches!(tokens.kind(*at), Kind::Close | Kind::Label);
    tokens.indices().filter(begins).map(move |first| {
        let mut end = tokens.statement_end(first);
        while end < tokens.indices().end && begins(&end) && column(end) > column(first) {
            end = tokens.statement_end(end);
        }
        first..end
    })
}

fn lines_of(tokens: &Tokens, statement: Range<usize>) -> Vec<Vec<String>> {
    let mut lines: Vec<Vec<String>> = Vec::new();
    for at in statement {
        if lines.is_empty() || tokens.starts_line(at) {
            lines.push(Vec::new());
        }
        let Some(line) = lines.last_mut() else { continue };
        // The number of a result is part of the value's name.
        match line.last_mut() {
            Some(value)
                if value.starts_with('%')
                    && tokens.get(at).starts_with('#')
                    && tokens.end(at - 1) == tokens.start(at) =>
            {
                *value += tokens.get(at);
            }
            _ => line.push(tokens.get(at).to_owned()),
        }
    }
    lines
}

fn first_line(tokens: &Tokens, first: usize) -> Vec<String> {
    let end = (first + 1..tokens.indices().end).find(|&at| tokens.starts_line(at)).unwrap_or(tokens.indices().end);
    lines_of(tokens, first..end).concat()
}

fn values(line: &[String]) -> impl Iterator<Item = &String> {
    line.iter().filter(|token| token.starts_with('%'))
}

impl Culprit {
    /// The statements of `input` whose first lines are left in `remains`, the shortest first.
    pub fn suspects(input: &Case, remains: &Case) -> Vec<Self> {
        let left = Tokens::new(remains.text());
        let heads = FxHashSet::from_iter(statements(&left).map(|statement| first_line(&left, statement.start)));
        let tokens = Tokens::new(input.text());
        let mut found =
            Vec::from_iter(statements(&tokens).filter(|own| heads.contains(&first_line(&tokens, own.start))));
        found.sort_by_key(Range::len);
        let mut seen = FxHashSet::default();
        found.retain(|statement| seen.insert(tokens.spelling(statement)));
        found.into_iter().map(|statement| Self::new(&tokens, statement)).collect()
    }

    fn new(tokens: &Tokens, statement: Range<usize>) -> Self {
        let lines = lines_of(tokens, statement.clone());
        let defined = if lines[0][0].starts_with('%') { lines[0].iter().position(|token| token == "=") } else { None };
        let definition = &lines[0][..defined.unwrap_or(0)];
        let mut results = Vec::new();
        for group in definition.split(|token| token == ",") {
            match group {
                [name] => results.push(Value::new(name.clone())),
                [name, _, count] => {
                    // No operation has more, and a fuzzer's number could be any.
                    let count = count.parse().unwrap_or(0usize).min(256);
                    results.extend((0..count).map(|number| Value::new(format!("{name}#{number}"))));
                }
                _ => {}
            }
        }
        let before = FxHashSet::from_iter((0..statement.start).map(|at| tokens.get(at)));
        let after = FxHashSet::from_iter((statement.end..tokens.indices().end).map(|at| tokens.get(at)));
        let mut seen = FxHashSet::default();
        let named = Vec::from_iter(lines.iter().flatten().skip(definition.len()).filter(|token| seen.insert(*token)));
        let is_operand =
            |token: &str| token.starts_with('%') && before.contains(token.split('#').next().unwrap_or(token));
        let is_reference = |token: &str| {
            let is_of_dialect = !token.starts_with('@') && token.contains('.');
            token.starts_with(['@', '#', '!']) && !is_of_dialect && (before.contains(token) || after.contains(token))
        };
        Self {
            text: tokens.spelling(&statement).to_owned(),
            definition: definition.concat(),
            results,
            operands: named.iter().filter(|token| is_operand(token)).map(|&name| Value::new(name.clone())).collect(),
            references: named.into_iter().filter(|token| is_reference(token)).cloned().collect(),
            lines,
        }
    }

    /// The case with a stand-in for the culprit. `None` if it is gone, or has changed in a way that may be an error.
    pub fn control(&self, case: &Case) -> Option<Case> {
        let tokens = Tokens::new(case.text());
        let mut splices: Vec<Splice> = Vec::new();
        let mut needed = FxHashSet::default();
        for statement in statements(&tokens).filter(|own| first_line(&tokens, own.start) == self.lines[0]) {
            let lines = lines_of(&tokens, statement.clone());
            if self.has_lost_only_dead_code(&lines) {
                splices.push(Splice::new(tokens.span(&statement), self.stand_in(&lines)));
                needed.extend(self.references.iter().filter(|name| lines.iter().flatten().any(|token| token == *name)));
            }
        }
        let control = apply(case.text(), &splices);
        let rest = Tokens::new(&control);
        let has_references = needed.iter().all(|name| rest.indices().any(|at| rest.get(at) == *name));
        (!splices.is_empty() && has_references).then(|| case.with_text(&control))
    }

    /// The compiler cannot check the culprit's regions, so only operations that nothing needs may go from them.
    fn has_lost_only_dead_code(&self, lines: &[Vec<String>]) -> bool {
        let mut rest = lines.iter().peekable();
        let is_kept = Vec::from_iter(self.lines.iter().map(|own| rest.next_if(|line| *line == own).is_some()));
        let mut is_defined = FxHashSet::from_iter(self.operands.iter().map(|operand| &operand.name));
        let mut is_lost = FxHashSet::default();
        let mut depth = 0;
        for (number, line) in self.lines.iter().enumerate() {
            let ends_block = line[0] == "}" || line[0].starts_with('^');
            // The line before the end of a block is its terminator, which goes only with the block.
            if ends_block && number > 0 && is_kept[number] != is_kept[number - 1] {
                return false;
            }
            let is_operation = depth > 0 && (ends_block || values(line).next().is_some());
            if !is_kept[number] && !is_operation {
                return false;
            }
            for value in values(line) {
                if is_kept[number] && is_lost.contains(value) {
                    return false;
                }
                if is_defined.insert(value) && !is_kept[number] {
                    is_lost.insert(value);
                }
            }
            let count = |bracket: &str| line.iter().filter(|token| *token == bracket).count() as isize;
            depth += count("{") - count("}");
        }
        rest.next().is_none()
    }

    /// A cast takes any operands, but needs a result. Each operand has a line, by which an error can be traced to it.
    fn stand_in(&self, lines: &[Vec<String>]) -> String {
        let operands =
            Vec::from_iter(self.operands.iter().filter(|own| lines.iter().flatten().any(|token| *token == own.name)));
        let names = Vec::from_iter(operands.iter().map(|operand| operand.name.as_str())).join(",\n");
        let types = Vec::from_iter(operands.iter().map(|operand| operand.ty.as_str())).join(", ");
        let cast = format!("\"builtin.unrealized_conversion_cast\"(\n{names}\n) : ({types})");
        if self.results.is_empty() {
            return format!("{cast} -> none");
        }
        let results = Vec::from_iter(self.results.iter().map(|result| result.ty.as_str())).join(", ");
        format!("{} = {cast} -> ({results})", self.definition)
    }

    /// Takes in the compiler's first error on a control, and the line that it is at. Returns whether that has told us
    /// something new of the stand-in.
    pub fn learn(&mut self, message: &str, line: &str) -> bool {
        let quoted = Vec::from_iter(message.split('\'').skip(1).step_by(2));
        let known = self.operands.len();
        if message.contains("undeclared SSA value") {
            // The culprit's own regions define it.
            self.operands.retain(|operand| operand.name != line.trim().trim_end_matches(','));
            return self.operands.len() < known;
        }
        let ([name, UNKNOWN, ty] | [name, ty, UNKNOWN]) = quoted[..] else { return false };
        let is_it = |value: &&mut Value| {
            value.ty == UNKNOWN && (value.name == name || value.name.split('#').next() == name.split('#').next())
        };
        let mut candidates = Vec::from_iter(self.operands.iter_mut().chain(&mut self.results).filter(is_it));
        // The message leaves out the number of a result, which the line has.
        candidates.sort_by_key(|value| !line.contains(&value.name));
        candidates.first_mut().map(|value| value.ty = ty.to_owned()).is_some()
    }

    /// The culprit in a function of its own, with the input's aliases. `None` if it has no operands to be given.
    pub fn alone(&self, input: &Case) -> Option<Case> {
        if self.operands.is_empty() || self.operands.iter().any(|operand| operand.name.contains('#')) {
            return None;
        }
        let tokens = Tokens::new(input.text());
        let is_alias = |statement: &Range<usize>| {
            tokens.kind(statement.start) == Kind::Alias && tokens.get(statement.start + 1) == "="
        };
        let aliases = String::from_iter(
            statements(&tokens).filter(is_alias).map(|alias| format!("{}\n", tokens.spelling(&alias))),
        );
        let arguments =
            Vec::from_iter(self.operands.iter().map(|Value { name, ty }| format!("{name}: {ty}"))).join(", ");
        let indent = self
            .text
            .lines()
            .last()
            .filter(|line| line.trim_start().starts_with('}'))
            .map_or(0, |line| line.len() - line.trim_start().len());
        let body = self.text.replace(&format!("\n{}", " ".repeat(indent)), "\n  ");
        Some(input.with_text(&format!("{aliases}func.func @f({arguments}) {{\n  {body}\n  return\n}}\n")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INPUT: &str = "#m = map\nfunc.func @g(%a: i8, %b: i1) {\n  %r = bad %a\n      with #m {\n    %dead = neg %b\n    \
                         %live = neg %a\n    yield %live\n  }\n  use %r\n  return\n}\n";

    fn case(text: &str) -> Case {
        Case::new(text, Vec::new())
    }

    fn culprit() -> Culprit {
        Culprit::suspects(&case(INPUT), &case("%r = bad %a")).remove(0)
    }

    #[test]
    fn a_stand_in_gets_its_types_from_errors() {
        let mut culprit = culprit();
        let mismatch = |name, first, second| {
            format!("use of value '{name}' expects different type than prior uses: '{first}' vs '{second}'")
        };
        assert!(
            culprit.learn(&mismatch("%a", UNKNOWN, "i8"), "%a,")
                && culprit.learn(&mismatch("%r", "f32", UNKNOWN), "use %r")
        );
        assert!(
            culprit.learn("use of undeclared SSA value name", "%b") && !culprit.learn("block with no terminator", "")
        );
        let control = culprit.control(&case(INPUT)).unwrap();
        assert!(
            control.text().contains("%r = \"builtin.unrealized_conversion_cast\"(\n%a\n) : (i8) -> (f32)\n  use %r")
        );
        assert!(
            culprit.alone(&case(INPUT)).unwrap().text().starts_with("#m = map\nfunc.func @f(%a: i8) {\n  %r = bad")
        );
    }

    #[test]
    fn only_dead_code_may_leave_the_culprit() {
        let allows_losing = |text: &str| culprit().control(&case(&INPUT.replace(text, ""))).is_some();
        assert!(allows_losing("    %dead = neg %b\n") && allows_losing("  use %r\n"));
        for needed in ["    %live = neg %a\n", "    yield %live\n", "#m = map\n", " #m ", "%r = "] {
            assert!(!allows_losing(needed), "{needed}");
        }
    }
}
