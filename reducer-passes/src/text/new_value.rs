//! A definition for a value that an edit of custom syntax brings in.

use super::passes::functions::functions;
use super::{Edit, Splice, Tokens};
use crate::ir::{CONSTANT, PLACEHOLDER};

/// It is the upper bound of a loop.
pub const END: &str = "%end";

/// For a use of `END` in place of the value at this token. If that is a constant, the failure needs one, and `END`
/// is the next number. If not, it is an argument of the function, or else a placeholder.
pub fn define(tokens: &Tokens, user: usize, ty: &str) -> Edit {
    let function = function_around(tokens, user);
    let mut earlier = function.unwrap_or(0)..user;
    if earlier.clone().any(|at| tokens.get(at) == END) {
        return Edit::new();
    }
    let first = earlier.find(|&at| tokens.get(at) == tokens.get(user)).unwrap_or(user);
    let operation = match tokens.get(first + 3).parse::<i32>() {
        Ok(number) if tokens.get(first + 2) == CONSTANT => format!("{CONSTANT} {} : {ty}", i64::from(number) + 1),
        _ if function.is_some() => return add_argument(tokens, user, ty),
        _ => format!("{PLACEHOLDER} to {ty}"),
    };
    // It goes where the other value is defined, so that all its uses see it.
    let line = tokens.start((0..=first).rfind(|&at| tokens.starts_line(at)).unwrap_or(0));
    let indent = &tokens.text[tokens.text[..line].trim_end_matches(' ').len()..line];
    vec![Splice::new(line..line, format!("{END} = {operation}\n{indent}"))]
}

/// The `(` of its arguments.
fn function_around(tokens: &Tokens, at: usize) -> Option<usize> {
    functions(tokens).filter(|(_, body)| body.contains(&at)).last().map(|(arguments, _)| arguments)
}

/// To the function around this token, and to its callers in turn, unless they have it.
fn add_argument(tokens: &Tokens, user: usize, ty: &str) -> Edit {
    let (mut edit, mut users, mut given) = (Edit::new(), vec![user], Vec::new());
    while let Some(user) = users.pop() {
        let Some(arguments) = function_around(tokens, user) else { continue };
        if given.contains(&arguments) || tokens.items(arguments).iter().any(|item| tokens.get(item.start) == END) {
            continue;
        }
        given.push(arguments);
        edit.extend(append(tokens, arguments, &format!("{END}: {ty}")));
        for operands in calls(tokens, arguments - 1) {
            let types = (tokens.skip(operands)..tokens.indices().end).find(|&at| tokens.get(at) == "(");
            edit.extend(append(tokens, operands, END));
            edit.extend(types.and_then(|types| append(tokens, types, ty)));
            users.push(operands);
        }
    }
    edit
}

/// The `(` of each call of the function whose name is this token.
fn calls(tokens: &Tokens, name: usize) -> impl Iterator<Item = usize> {
    let module = tokens.groups().map(|(open, close)| open..close).filter(|group| group.contains(&name)).last();
    let is_callee = move |&at: &usize| tokens.get(at) == tokens.get(name) && tokens.before(at, 1).ends_with("call");
    module.unwrap_or(tokens.indices()).filter(is_callee).map(|at| at + 1)
}

/// Adds an item to the list that opens at this token.
fn append(tokens: &Tokens, open: usize, item: &str) -> Option<Splice> {
    let close = tokens.close_of(open)?;
    let comma = if close == open + 1 { "" } else { ", " };
    Some(Splice::new(tokens.start(close)..tokens.start(close), format!("{comma}{item}")))
}
