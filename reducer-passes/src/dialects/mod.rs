//! What passes know of single dialects, with one file for each.
//!
//! Passes go by the shape of an operation and by MLIR's habits in names wherever they can, so that they work on dialects
//! that we have never seen. What no shape tells is here.

mod affine;
mod arith;
mod builtin;
mod cf;
mod func;
mod index;
mod llvm;
mod math;
mod memref;
mod safety;
mod scf;
mod spirv;
mod tensor;
mod vector;

pub use self::safety::{FlagRow, Hazard, Promise, Sign, flag};
use self::safety::{calls_known_function, has_static_shapes, takes_no_floats};
use crate::ir::{Module, OpId, ValueId};

const DIALECTS: &[Dialect] = &[
    affine::DIALECT,
    arith::DIALECT,
    builtin::DIALECT,
    cf::DIALECT,
    func::DIALECT,
    index::DIALECT,
    llvm::DIALECT,
    math::DIALECT,
    memref::DIALECT,
    scf::DIALECT,
    spirv::DIALECT,
    tensor::DIALECT,
    vector::DIALECT,
];

pub struct Dialect {
    name: &'static str,
    /// Its unconditional branch.
    pub jump: Option<&'static str>,
    /// The terminators whose names do not give them away.
    pub terminators: &'static [&'static str],
    pub prints: &'static [&'static str],
    /// The operation that ends its function.
    pub function_return: Option<&'static str>,
    /// The operation that makes a constant in its function, if `arith.constant` will not do.
    pub constant: Option<&'static str>,
    pub has_public_declarations: bool,
    pub accepts_argument: fn(ty: &str) -> bool,
    /// For a loop, one item for each of its indices.
    trips: fn(&Module, OpId) -> Option<Vec<Trips>>,
    /// Each hazard with the operations that have it, without the dialect's name. Any other operation is unchecked.
    operations: &'static [(Hazard, &'static str)],
    /// Each lane of a result follows from the same lane of the operands.
    pub works_by_lane: bool,
}

impl Dialect {
    const UNKNOWN: Self = Self {
        name: "",
        jump: None,
        terminators: &[],
        prints: &[],
        function_return: None,
        constant: None,
        has_public_declarations: false,
        accepts_argument: |_| true,
        trips: |_, _| None,
        operations: &[],
        works_by_lane: false,
    };
}

/// The dialect of the operation with this name.
pub fn of(operation: &str) -> &'static Dialect {
    let name = operation.split('.').next();
    DIALECTS.iter().find(|dialect| Some(dialect.name) == name).unwrap_or(&Dialect::UNKNOWN)
}

/// `None` if the operation has no row.
pub fn hazard(operation: &str) -> Option<Hazard> {
    let (_, name) = operation.split_once('.')?;
    let has_it = |(_, names): &&(Hazard, &str)| names.split(' ').any(|other| other == name);
    of(operation).operations.iter().find(has_it).map(|(hazard, _)| *hazard)
}

/// Each operation that is not always unchecked, with whether it is total whatever its operands and flags are.
pub fn table() -> Vec<(String, bool)> {
    let mut rows = Vec::new();
    for dialect in DIALECTS {
        for (hazard, names) in dialect.operations {
            rows.extend(
                names.split(' ').map(|name| (format!("{}.{name}", dialect.name), matches!(hazard, Hazard::None))),
            );
        }
    }
    rows
}

/// The range of each index of a loop. Empty if the operation is no loop that we know.
pub fn trips(module: &Module, op: OpId) -> Vec<Trips> {
    if module.ops[op].regions.is_empty() {
        return Vec::new();
    }
    (of(&module.ops[op].name).trips)(module, op).unwrap_or_default()
}

/// An index runs from the greatest of `lower` to below the least of `upper`.
pub struct Trips {
    pub lower: Vec<Bound>,
    pub upper: Vec<Bound>,
    pub step: Bound,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Number(i64),
    Value(ValueId),
    Unknown,
}

impl Bound {
    fn of_value(module: &Module, value: ValueId) -> Self {
        let attribute = module.definition(value).and_then(|op| module.entry(op, "value"));
        attribute.and_then(|(_, attribute)| Self::of_attribute(attribute)).unwrap_or(Self::Value(value))
    }

    /// For `4 : index`.
    fn of_attribute(attribute: &str) -> Option<Self> {
        attribute.split(' ').next()?.parse().ok().map(Self::Number)
    }

    pub fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_operation_has_two_rows() {
        let mut names = Vec::from_iter(table().into_iter().map(|(name, _)| name));
        let count = names.len();
        names.sort();
        names.dedup();
        assert_eq!(names.len(), count);
    }
}
