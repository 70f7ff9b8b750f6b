//! What passes know of single dialects, with one file for each.
//!
//! Passes go by the shape of an operation and by MLIR's habits in names wherever they can, so that they work on dialects
//! that we have never seen. What no shape tells is here.

mod affine;
mod arith;
mod cf;
mod func;
mod index;
mod llvm;
mod memref;
mod scf;
mod spirv;
mod tensor;
mod vector;

use crate::ir::{Module, OpId, ValueId};

const DIALECTS: &[Dialect] = &[
    affine::DIALECT,
    arith::DIALECT,
    cf::DIALECT,
    func::DIALECT,
    index::DIALECT,
    llvm::DIALECT,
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
    /// It takes the operation's name without the dialect's.
    pub hazard: fn(name: &str) -> Option<Hazard>,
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
        hazard: |_| None,
    };
}

/// The dialect of the operation with this name.
pub fn of(operation: &str) -> &'static Dialect {
    let name = operation.split('.').next();
    DIALECTS.iter().find(|dialect| Some(dialect.name) == name).unwrap_or(&Dialect::UNKNOWN)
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

/// What can make an operation's behaviour undefined at run time.
#[derive(Clone, Copy, PartialEq)]
pub enum Hazard {
    /// Its operands are a shaped value and the indices into that.
    Load,
    /// The same, after the value that it stores.
    Store,
    /// The operand at this position is sliced, by the operands that follow it.
    Slice(usize),
    SignedDivision,
    UnsignedDivision,
    Shift,
    /// Its flags may rule out that it overflows.
    Overflow,
    Step,
    TripOrder,
}
