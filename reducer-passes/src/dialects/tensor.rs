//! The `tensor` dialect.

use super::{Dialect, Hazard, has_static_shapes};

pub const DIALECT: Dialect = Dialect {
    name: "tensor",
    operations: &[
        (Hazard::None, "rank from_elements yield"),
        (Hazard::Unless(has_static_shapes), "cast concat collapse_shape expand_shape"),
        (Hazard::Allocation, "empty"),
        (Hazard::Load, "extract"),
        (Hazard::Store, "insert"),
        (Hazard::Slice(0), "extract_slice"),
        (Hazard::Slice(1), "insert_slice"),
        (Hazard::Dimension, "dim"),
    ],
    ..Dialect::UNKNOWN
};
