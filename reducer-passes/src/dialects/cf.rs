//! The `cf` dialect.

use super::Dialect;

pub const DIALECT: Dialect = Dialect { name: "cf", jump: Some("cf.br"), ..Dialect::UNKNOWN };
