//! The `memref` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect {
    name: "memref",
    hazard: |name| match name {
        "load" => Some(Hazard::Load),
        "store" | "atomic_rmw" => Some(Hazard::Store),
        "subview" => Some(Hazard::Slice(0)),
        _ => None,
    },
    ..Dialect::UNKNOWN
};
