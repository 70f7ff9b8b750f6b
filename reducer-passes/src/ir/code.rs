//! New operations in generic form, to be inserted among those of a module.

use std::fmt::Write;

use super::literal::{self, CONSTANT};
use super::module::{Module, OpId, ValueId};
use super::step::Step;

/// Stands on both sides of the number of a value, whose name only the printer knows.
pub const VALUE_MARK: char = '\u{1}';

/// What a block argument is called once it is redefined.
pub fn given_name(argument: ValueId) -> String {
    format!("%given{argument}")
}

#[derive(Clone)]
pub struct Operand {
    pub name: String,
    pub ty: String,
}

impl Operand {
    pub fn of(module: &Module, value: ValueId) -> Self {
        Self { name: format!("{VALUE_MARK}{value}{VALUE_MARK}"), ty: module.ty(value).to_owned() }
    }
}

pub struct Code {
    /// Of the names of its values. No other code in the module may have the same.
    prefix: String,
    text: String,
}

impl Code {
    pub fn new(prefix: String) -> Self {
        Self { prefix, text: String::new() }
    }

    pub fn before(self, op: OpId) -> Step {
        Step::Insert(op, self.text)
    }

    /// An operation with this result, or with none. `attributes` is what stands between the braces.
    pub fn add(&mut self, result: Option<&Operand>, name: &str, operands: &[&Operand], attributes: &str) {
        let list = |part: fn(&Operand) -> &str| Vec::from_iter(operands.iter().map(|operand| part(operand))).join(", ");
        let (names, types) = (list(|operand| &operand.name), list(|operand| &operand.ty));
        let (head, ty) = result.map_or((String::new(), "()"), |result| (format!("{} = ", result.name), &result.ty));
        let attributes = if attributes.is_empty() { String::new() } else { format!(" {{{attributes}}}") };
        _ = writeln!(self.text, "{head}\"{name}\"({names}){attributes} : ({types}) -> {ty}");
    }

    pub fn value(&mut self, ty: &str, name: &str, operands: &[&Operand], attributes: &str) -> Operand {
        let result = Operand { name: format!("%{}_{}", self.prefix, self.text.len()), ty: ty.to_owned() };
        self.add(Some(&result), name, operands, attributes);
        result
    }

    /// `ty` is an integer, an index or a vector of those.
    pub fn constant(&mut self, ty: &str, number: i64) -> Operand {
        self.value(ty, CONSTANT, &[], &format!("value = {}", literal::of(ty, number).unwrap_or_default()))
    }

    pub fn arith(&mut self, name: &str, left: &Operand, right: &Operand) -> Operand {
        self.value(&left.ty, &format!("arith.{name}"), &[left, right], "")
    }
}
