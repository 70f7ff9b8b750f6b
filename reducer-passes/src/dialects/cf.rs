//! The `cf` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect {
    name: "cf",
    jump: Some("cf.br"),
    operations: &[(Hazard::None, "br cond_br switch assert")],
    ..Dialect::UNKNOWN
};
