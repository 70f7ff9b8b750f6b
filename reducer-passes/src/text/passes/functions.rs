//! Functions in custom syntax, for inputs that crash the verifier and so have no generic form.

use std::ops::Range;

use crate::pass::once;
use crate::text::lexer::Kind;
use crate::text::{Edit, Splice, Tokens};

/// For each function, the `(` of its arguments and the tokens of its body.
pub fn functions(tokens: &Tokens) -> impl Iterator<Item = (usize, Range<usize>)> {
    let is_function = |&at: &usize| tokens.kind(at) == Kind::Word && tokens.get(at).ends_with(".func");
    tokens.indices().filter(is_function).filter_map(|at| {
        let end = tokens.statement_end(at);
        let end = tokens.partner(end - 1).filter(|&open| tokens.before(open, 1) == "loc").map_or(end, |open| open - 1);
        let body = tokens.partner(end - 1).filter(|_| tokens.get(end - 1) == "}")?;
        Some(((at..body).find(|&open| tokens.get(open) == "(")?, body + 1..end - 1))
    })
}

pub fn results(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let edit = |(arguments, body): (usize, Range<usize>)| {
        let arrow = Some(tokens.skip(arguments)).filter(|&at| tokens.get(at) == "->")?;
        let end = (arrow..body.start).find(|&at| tokens.get(at) == "attributes").unwrap_or(body.start - 1);
        let is_return = |name: &str| name.split_once('.').map_or(name, |(_, own)| own) == "return";
        let returns = body.filter(move |&at| is_return(tokens.get(at)));
        let operands = returns.map(|at| at + 1..tokens.statement_end(at)).filter(|operands| !operands.is_empty());
        Some(operands.chain(std::iter::once(arrow..end)).map(|run| Splice::delete(tokens.with_leading_space(&run))))
    };
    once(round, || functions(tokens).filter_map(edit).map(Iterator::collect).collect())
}

/// Most operations end with the type of their result. Where the guess is wrong, the compiler says so.
pub fn arguments(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let edit = |arguments: usize, at: usize| {
        let defines = tokens.kind(at) == Kind::Value && tokens.get(at + 1) == "=" && tokens.starts_line(at);
        let end = defines.then(|| tokens.statement_end(at))?;
        let outer = std::iter::successors(Some(at), |&at| Some(tokens.skip(at))).take_while(|&at| at < end);
        let before_type = outer.filter(|&at| matches!(tokens.get(at), ":" | "->" | "to" | "into" | ",")).last()?;
        let ty = tokens.spelling(&(before_type + 1..end));
        let argument = Splice::new(tokens.end(arguments)..tokens.end(arguments), format!("{}: {ty}, ", tokens.get(at)));
        Some(vec![argument, Splice::delete(tokens.whole_lines(&(at..end)))])
    };
    let of_function = |(arguments, body): (usize, Range<usize>)| body.filter_map(move |at| edit(arguments, at));
    once(round, || functions(tokens).flat_map(of_function).collect())
}
