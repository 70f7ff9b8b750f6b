//! The vocabulary of the table that says of each operation and flag whether it is total, guarded or unchecked.
//!
//! The rows of operations are in their dialects' files. Flags are shared between dialects, and are here. Whatever has no
//! row is unchecked.

use crate::ir::{Module, OpId};

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// What can make an operation's behaviour undefined at run time.
#[derive(Clone, Copy)]
pub enum Hazard {
    /// The operation is total.
    None,
    /// It is total if this holds of it, and otherwise unchecked.
    Unless(fn(&Module, OpId) -> bool),
    /// It is total without flags, which may rule out that it overflows. This is the same operation in `arith`.
    Wraps(&'static str),
    /// The same, for the bits that it drops.
    Truncation,
    Division(Sign),
    ShiftLeft,
    ShiftRight(Sign),
    FloatToInteger(Sign),
    /// It reads the sign of its last operand, which is unspecified for a NaN.
    BitsOfFloat,
    /// Of two zeros it may return either.
    EitherZero,
    /// Its operands are sizes.
    Allocation,
    /// A misuse shows when the heap is filled in different ways.
    Heap,
    /// Its operands are a shaped value and the indices into that.
    Load,
    /// The same, after the value that it stores.
    Store,
    /// The operand at this position is sliced, by the operands that follow it.
    Slice(usize),
    /// The operand at this position is a vector, and those that follow it choose a lane.
    Lane(usize),
    Dimension,
    Step,
    TripOrder,
}

/// What a flag says of an operation. The result is poison if that is untrue.
#[derive(Clone, Copy)]
pub enum Promise {
    NoWrap { signed: bool, unsigned: bool },
    Exact,
    Disjoint,
    NonNegative,
    Finite { no_nan: bool, no_infinity: bool },
}

pub enum FlagRow {
    Total,
    Guarded(Promise),
    Unchecked,
}

/// The attributes that say what an operation does, and promise nothing.
const PLAIN_ATTRIBUTES: &str = "value predicate pred kind callee name type constant initial_value msg \
    sym_name sym_visibility function_type no_inline CConv linkage visibility_ unnamed_addr TailCallKind \
    op_bundle_sizes var_callee_type cases case_values branch_weights roundingmode nontemporal \
    map condition step steps reductions mapping lower_bound upper_bound lowerBoundMap upperBoundMap \
    lowerBoundsMap upperBoundsMap lowerBoundsGroups upperBoundsGroups staticLowerBound staticUpperBound staticStep \
    static_offsets static_sizes static_strides static_position position offsets sizes strides \
    reassociation static_output_shape dim mask mask_dim_sizes permutation punctuation stringLiteral \
    indexing_maps iterator_types reduction_dim reduction_dims inclusive";

/// The row of an attribute or a property of an operation that has one itself.
pub fn flag(operation: &str, name: &str, value: &str) -> FlagRow {
    let words = || value.split(|c: char| !c.is_ascii_alphanumeric());
    let has = |flag: &str| words().any(|word| word == flag);
    let promise = match name {
        "isExact" => Promise::Exact,
        "isDisjoint" => Promise::Disjoint,
        "nonNeg" => Promise::NonNegative,
        // The `llvm` dialect has the two as the bits of a number.
        "overflowFlags" => {
            Promise::NoWrap { signed: has("nsw") || has("1") || has("3"), unsigned: has("nuw") || has("2") || has("3") }
        }
        "fastmath" | "fastmathFlags" => {
            Promise::Finite { no_nan: has("nnan") || has("fast"), no_infinity: has("ninf") || has("fast") }
        }
        // On an access it is a promise, and on an allocation a demand.
        "alignment" if operation.contains("alloc") || operation.ends_with("global") => return FlagRow::Total,
        "arg_attrs" | "res_attrs" if !value.contains("llvm.") => return FlagRow::Total,
        _ if name.starts_with("llvm.") && name != "llvm.emit_c_interface" => return FlagRow::Unchecked,
        // Any other name with a dialect's prefix is a note for some pass.
        _ if name.contains('.') || crate::ir::names_segments(name) => return FlagRow::Total,
        _ if PLAIN_ATTRIBUTES.split_whitespace().any(|plain| plain == name) => return FlagRow::Total,
        _ => return FlagRow::Unchecked,
    };
    match promise {
        Promise::NoWrap { signed: false, unsigned: false } | Promise::Finite { no_nan: false, no_infinity: false } => {
            FlagRow::Total
        }
        promise => FlagRow::Guarded(promise),
    }
}

/// The verifier has then checked that the shapes fit. A cast to an unknown rank always does.
pub fn has_static_shapes(module: &Module, op: OpId) -> bool {
    let own = &module.ops[op];
    let is_static = |value| !module.unaliased(module.ty(value)).contains(['?', '*']);
    own.operands.iter().copied().all(is_static) || own.results.clone().all(|result| module.ty(result).contains("<*x"))
}

/// The bits of a NaN are unspecified.
pub fn takes_no_floats(module: &Module, op: OpId) -> bool {
    module.ops[op].operands.iter().all(|&value| !module.unaliased(module.ty(value)).contains('f'))
}

/// Of a function without a body we know nothing, unless it prints.
pub fn calls_known_function(module: &Module, op: OpId) -> bool {
    let callee = module.entry(op, "callee").map(|(_, name)| name.trim_start_matches('@').trim_matches('"'));
    let is_callee =
        |function: &OpId| module.entry(*function, "sym_name").map(|(_, own)| own.trim_matches('"')) == callee;
    let has_body = |function: OpId| module.is_function(function) && module.entry_block(function).is_some();
    module.is_print(op)
        || module.op_ids().filter(|&other| module.is_function(other)).find(is_callee).is_some_and(has_body)
}
