//! The `arith` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect {
    name: "arith",
    hazard: |name| match name {
        "divsi" | "remsi" | "ceildivsi" | "floordivsi" => Some(Hazard::SignedDivision),
        "divui" | "remui" | "ceildivui" => Some(Hazard::UnsignedDivision),
        "shli" | "shrsi" | "shrui" => Some(Hazard::Shift),
        "addi" | "subi" | "muli" => Some(Hazard::Overflow),
        _ => None,
    },
    ..Dialect::UNKNOWN
};
