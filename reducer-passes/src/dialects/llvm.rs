//! The `llvm` dialect.

use super::{Dialect, Hazard, Sign, calls_known_function};

pub const DIALECT: Dialect = Dialect {
    name: "llvm",
    jump: Some("llvm.br"),
    function_return: Some("llvm.return"),
    constant: Some("llvm.mlir.constant"),
    // Its functions have a linkage in place of a visibility.
    has_public_declarations: true,
    accepts_argument,
    works_by_lane: true,
    operations: &[
        (Hazard::None, "func return br cond_br switch mlir.constant mlir.zero and or xor icmp select sext zext"),
        (Hazard::None, "fadd fsub fmul fdiv frem fcmp fpext fptrunc sitofp uitofp"),
        (Hazard::Unless(calls_known_function), "call"),
        (Hazard::Wraps("addi"), "add"),
        (Hazard::Wraps("subi"), "sub"),
        (Hazard::Wraps("muli"), "mul"),
        (Hazard::Truncation, "trunc"),
        (Hazard::Division(Sign::Signed), "sdiv srem"),
        (Hazard::Division(Sign::Unsigned), "udiv urem"),
        (Hazard::ShiftLeft, "shl"),
        (Hazard::ShiftRight(Sign::Signed), "ashr"),
        (Hazard::ShiftRight(Sign::Unsigned), "lshr"),
        (Hazard::FloatToInteger(Sign::Signed), "fptosi"),
        (Hazard::FloatToInteger(Sign::Unsigned), "fptoui"),
    ],
    ..Dialect::UNKNOWN
};

fn accepts_argument(ty: &str) -> bool {
    let is_foreign = ["index", "memref", "tensor", "complex"].iter().any(|kind| ty.starts_with(kind));
    let has_many_dimensions = ty.starts_with("vector") && ty.matches('x').count() > 1;
    !is_foreign && !has_many_dimensions
}
