//! The `vector` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect {
    name: "vector",
    prints: &["vector.print"],
    hazard: |name| match name {
        "load" => Some(Hazard::Load),
        "store" => Some(Hazard::Store),
        _ => None,
    },
    ..Dialect::UNKNOWN
};
