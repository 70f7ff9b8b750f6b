//! The `func` dialect.

use super::{Dialect, Hazard, calls_known_function};

pub const DIALECT: Dialect = Dialect {
    name: "func",
    function_return: Some("func.return"),
    operations: &[(Hazard::None, "func return"), (Hazard::Unless(calls_known_function), "call")],
    ..Dialect::UNKNOWN
};
