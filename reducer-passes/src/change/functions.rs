//! What passes take for granted: that a value has a defining operation, operands differ, a function has a body, and an
//! operation is in a function.

use std::ops::Range;

use super::draft::{Draft, Source, code};
use crate::text::lexer::Kind;
use crate::text::shaped::Shaped;
use crate::text::{Splice, Tokens};

/// In custom syntax, as tokens.
struct Function {
    name: usize,
    end: usize,
    /// Its opening brace.
    body: Option<usize>,
}

fn functions<'a>(tokens: &'a Tokens) -> impl Iterator<Item = Function> + 'a {
    tokens.indices().filter(|&at| tokens.get(at).ends_with(".func") && tokens.starts_line(at)).filter_map(|first| {
        let end = tokens.statement_end(first);
        let name = (first..end).find(|&at| tokens.kind(at) == Kind::Symbol && tokens.get(at + 1) == "(")?;
        let last_group = tokens.partner(end - 1).filter(|&open| tokens.get(open) == "{");
        Some(Function { name, end, body: last_group.filter(|&open| tokens.before(open, 1) != "attributes") })
    })
}

/// The name and the text of an operation that makes a value of this type from nothing.
fn definition(ty: &str) -> Option<(&'static str, String)> {
    let one = |ty: &str| if ty.starts_with(['f', 'b', 't']) { "1.0" } else { "1" };
    Some(match Shaped::parse(ty) {
        Some(shaped) if shaped.extents.iter().any(|extent| ["?", "*"].contains(extent)) => return None,
        Some(Shaped { kind: "tensor", .. }) => ("tensor.empty", format!("() : {ty}")),
        Some(Shaped { kind: "memref", .. }) => ("memref.alloc", format!("() : {ty}")),
        Some(vector) => ("arith.constant", format!(" dense<{}> : {ty}", one(vector.element))),
        None if ty.contains(['!', '<']) => return None,
        None => ("arith.constant", format!(" {} : {ty}", one(ty))),
    })
}

pub fn arguments(source: &Source) -> Vec<Draft> {
    let tokens = &source.tokens;
    let of_argument = |function: &Function, item: Range<usize>| {
        let (body, name) = (function.body?, tokens.get(item.start));
        let type_end = item.clone().find(|&at| tokens.get(at) == "{").unwrap_or(item.end);
        let (operation, rest) = definition(tokens.spelling(&(item.start + 2..type_end)))?;
        let uses = (body..function.end).filter(|&at| tokens.get(at) == name);
        let mut edit = Vec::from_iter(uses.map(|at| Splice::new(tokens.range(at), "%defined")));
        edit.first()?;
        let (first, indent) = (tokens.start(body + 1), tokens.text[..tokens.start(body + 1)].rsplit('\n').next()?);
        let indent = if tokens.starts_line(body + 1) { indent } else { "" };
        edit.push(Splice::new(first..first, format!("%defined = {operation}{rest}\n{indent}")));
        Some(Draft::new(format!("fails with the argument {}, not with the result of `{operation}`", code(name)), edit))
    };
    let of_function = |function: Function| {
        Vec::from_iter(tokens.items(function.name + 1).into_iter().filter_map(|item| of_argument(&function, item)))
    };
    functions(tokens).flat_map(of_function).collect()
}

/// An operation gets one argument twice. The second use gets an argument of its own.
pub fn repeated_operands(source: &Source) -> Vec<Draft> {
    let tokens = &source.tokens;
    let mut drafts = Vec::new();
    for function in functions(tokens) {
        let Some(body) = function.body else { continue };
        for item in tokens.items(function.name + 1) {
            let name = tokens.get(item.start);
            let mut last_use = None;
            for at in (body..function.end).filter(|&at| tokens.get(at) == name) {
                let operation = source.owner_position(tokens.start(at));
                if last_use.replace(operation) != Some(operation) {
                    continue;
                }
                let end = tokens.end(item.end - 1);
                let argument = format!(", %other{}", &tokens.text[tokens.end(item.start)..end]);
                let words = format!("needs {} twice in {}", code(name), code(source.owner(tokens.start(at))));
                drafts.push(Draft::new(
                    words,
                    vec![Splice::new(end..end, argument), Splice::new(tokens.range(at), "%other")],
                ));
            }
        }
    }
    drafts
}

pub fn declarations(source: &Source) -> Vec<Draft> {
    // A program's declarations are of its runner's library. With an empty body for one that prints, any two runs agree.
    if source.is_program {
        return Vec::new();
    }
    let tokens = &source.tokens;
    let draft = |function: Function| {
        let items = tokens.items(function.name + 1).into_iter().filter(|item| tokens.kind(item.start) != Kind::Value);
        let name = |(index, item): (usize, Range<usize>)| {
            Splice::new(tokens.start(item.start)..tokens.start(item.start), format!("%arg{index}: "))
        };
        let end = tokens.end(function.end - 1);
        let edit = items.enumerate().map(name).chain([Splice::new(end..end, " {\n  return\n}")]).collect();
        Draft::new(format!("fails while {} has no body", code(tokens.get(function.name))), edit)
    };
    let mut drafts = Vec::from_iter(functions(tokens).filter(|function| function.body.is_none()).map(draft));
    if drafts.len() > 1 {
        let edit = drafts.iter().flat_map(|draft| draft.edit.clone()).collect();
        drafts.push(Draft::new("fails while any function has no body".to_owned(), edit));
    }
    drafts
}

pub fn top_level(source: &Source) -> Vec<Draft> {
    let tokens = &source.tokens;
    let statements = std::iter::successors(Some(0), |&at| Some(tokens.statement_end(at)));
    let first = statements.take_while(|at| tokens.indices().contains(at)).find(|&at| tokens.kind(at) != Kind::Alias);
    let Some(first) = first.filter(|_| functions(tokens).next().is_none()) else { return Vec::new() };
    let (start, end) = (tokens.start(first), tokens.end(tokens.indices().end - 1));
    let edit = vec![Splice::new(start..start, "func.func @f() {\n"), Splice::new(end..end, "\nreturn\n}")];
    vec![Draft::new("fails outside a function, not inside one".to_owned(), edit)]
}
