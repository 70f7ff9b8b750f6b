//! The `builtin` dialect.

use super::{Dialect, Hazard};

pub const DIALECT: Dialect = Dialect { name: "builtin", operations: &[(Hazard::None, "module")], ..Dialect::UNKNOWN };
