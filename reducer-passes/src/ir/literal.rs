//! Constants, as attributes and as operations.

use super::module::{BlockId, Module, OpId, ValueId};
use crate::text::shaped::Shaped;
use crate::{dialects, zero};

pub const CONSTANT: &str = "arith.constant";

/// The operation that makes a constant in this block.
pub fn operation(module: &Module, block: BlockId) -> &'static str {
    let mut around = std::iter::successors(module.blocks[block].parent, |&op| module.parent(op));
    around.find_map(|op| dialects::of(&module.ops[op].name).constant).unwrap_or(CONSTANT)
}

pub fn is_constant(module: &Module, op: OpId) -> bool {
    module.ops[op].name.ends_with(".constant")
}

/// A constant that is still used stays what it is. So it can go with its users, and costs no test without them.
pub fn own_or_plain(module: &Module, value: ValueId) -> Option<String> {
    let own = module.definition(value).filter(|&op| is_constant(module, op)).and_then(|op| module.entry(op, "value"));
    own.map(|(_, attribute)| attribute.to_owned()).or_else(|| plain(module, value))
}

/// The attribute to stand in for a value: 0 where all its uses take that well, and else 1.
pub fn plain(module: &Module, value: ValueId) -> Option<String> {
    let mut uses = module.values[value].uses.iter();
    let is_zero_odd = !uses.all(|&(user, position)| zero::is_natural_as_operand(&module.ops[user].name, position));
    of(module.ty(value), is_zero_odd.into())
}

/// The number as an attribute of this type, if there is such a thing.
pub fn of(ty: &str, number: i64) -> Option<String> {
    let literal = |element: &str| match element.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "i" | "index" => Some(format!("{number}")),
        "f" | "bf" => Some(format!("{number}.0")),
        _ => None,
    };
    match Shaped::parse(ty) {
        Some(shaped) if shaped.kind == "memref" || ty.contains(['?', '*']) => None,
        Some(shaped) => Some(format!("dense<{}> : {ty}", literal(shaped.element)?)),
        None => Some(format!("{} : {ty}", literal(ty)?)),
    }
}

/// The bits of an integer or an index.
pub fn width(ty: &str) -> Option<u32> {
    if ty == "index" { Some(64) } else { ty.strip_prefix('i')?.parse().ok().filter(|bits| (1..=64).contains(bits)) }
}
