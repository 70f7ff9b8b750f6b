//! The `func` dialect.

use super::Dialect;

pub const DIALECT: Dialect = Dialect { name: "func", function_return: Some("func.return"), ..Dialect::UNKNOWN };
