//! The `spirv` dialect.

use super::Dialect;

pub const DIALECT: Dialect = Dialect { name: "spirv", jump: Some("spirv.Branch"), ..Dialect::UNKNOWN };
