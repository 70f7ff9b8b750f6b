//! New operations in generic form, to be inserted among those of a module.

use std::fmt::Write;

use super::literal::{self, CONSTANT};
use super::module::{Module, OpId, ValueId};
use super::step::Step;
use crate::text::shaped::Shaped;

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

/// The predicates of `arith.cmpi`.
#[derive(Clone, Copy)]
pub enum Is {
    Equal = 0,
    Unequal = 1,
    Greater = 4,
    /// Without sign, so that a negative number is not.
    Below = 6,
}

/// The type with this element in each of its lanes.
pub fn lanes_of(ty: &str, element: &str) -> String {
    Shaped::parse(ty).map_or(element.to_owned(), |ty| Shaped { element, ..ty }.to_string())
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

    pub fn compare(&mut self, left: &Operand, is: Is, right: &Operand) -> Operand {
        self.value(&lanes_of(&left.ty, "i1"), "arith.cmpi", &[left, right], &format!("predicate = {} : i64", is as u8))
    }

    pub fn compare_with(&mut self, left: &Operand, is: Is, number: i64) -> Operand {
        let right = self.constant(&left.ty, number);
        self.compare(left, is, &right)
    }

    /// Both hold, if there is a first. Where that is false the second may be poison, which an `and` would pass on.
    pub fn both(&mut self, first: Option<&Operand>, second: Operand) -> Operand {
        let Some(first) = first else { return second };
        self.value(&second.ty, "arith.select", &[first, &second, first], "")
    }

    pub fn all_lanes(&mut self, holds: Operand) -> Operand {
        let Some(ty) = Shaped::parse(&holds.ty) else { return holds };
        let lanes: u64 = ty.extents.iter().flat_map(|extent| extent.parse::<u64>()).product();
        let flat = self.value(&format!("vector<{lanes}xi1>"), "vector.shape_cast", &[&holds], "");
        self.value("i1", "vector.reduction", &[&flat], "kind = #vector.kind<and>")
    }

    pub fn assert(&mut self, holds: Operand) {
        let holds = self.all_lanes(holds);
        self.add(None, "cf.assert", &[&holds], "msg = \"\"");
    }
}
