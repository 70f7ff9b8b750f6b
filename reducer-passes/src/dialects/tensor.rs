//! The `tensor` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect {
    name: "tensor",
    hazard: |name| match name {
        "extract" => Some(Hazard::Load),
        "insert" => Some(Hazard::Store),
        "extract_slice" => Some(Hazard::Slice(0)),
        "insert_slice" => Some(Hazard::Slice(1)),
        _ => None,
    },
    ..Dialect::UNKNOWN
};
