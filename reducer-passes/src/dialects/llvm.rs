//! The `llvm` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect {
    name: "llvm",
    jump: Some("llvm.br"),
    function_return: Some("llvm.return"),
    constant: Some("llvm.mlir.constant"),
    // Its functions have a linkage in place of a visibility.
    has_public_declarations: true,
    accepts_argument,
    hazard: |name| match name {
        "sdiv" | "srem" => Some(Hazard::SignedDivision),
        "udiv" | "urem" => Some(Hazard::UnsignedDivision),
        "shl" | "lshr" | "ashr" => Some(Hazard::Shift),
        _ => None,
    },
    ..Dialect::UNKNOWN
};

fn accepts_argument(ty: &str) -> bool {
    let is_foreign = ["index", "memref", "tensor", "complex"].iter().any(|kind| ty.starts_with(kind));
    let has_many_dimensions = ty.starts_with("vector") && ty.matches('x').count() > 1;
    !is_foreign && !has_many_dimensions
}
