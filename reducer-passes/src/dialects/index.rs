//! The `index` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect {
    name: "index",
    hazard: |name| match name {
        "divs" | "rems" | "ceildivs" | "floordivs" => Some(Hazard::SignedDivision),
        "divu" | "remu" | "ceildivu" => Some(Hazard::UnsignedDivision),
        "shl" | "shrs" | "shru" => Some(Hazard::Shift),
        _ => None,
    },
    ..Dialect::UNKNOWN
};
