//! The `vector` dialect.

use super::{Dialect, Hazard};
use crate::ir::{Module, OpId};

pub const DIALECT: Dialect = Dialect {
    name: "vector",
    prints: &["vector.print"],
    operations: &[
        (Hazard::None, "print broadcast splat from_elements to_elements shape_cast transpose interleave deinterleave"),
        (Hazard::None, "extract_strided_slice insert_strided_slice constant_mask create_mask step reduction fma"),
        (Hazard::Unless(has_no_floats), "contract outerproduct multi_reduction scan"),
        (Hazard::Unless(has_no_poison_lane), "shuffle"),
        (Hazard::Unless(super::takes_no_floats), "bitcast"),
        (Hazard::Load, "load"),
        (Hazard::Store, "store"),
        (Hazard::Lane(0), "extract"),
        (Hazard::Lane(1), "insert"),
    ],
    ..Dialect::UNKNOWN
};

/// The order in which these add up floats is not specified.
fn has_no_floats(module: &Module, op: OpId) -> bool {
    module.ops[op].results.clone().all(|result| !module.ty(result).contains('f'))
}

fn has_no_poison_lane(module: &Module, op: OpId) -> bool {
    module.entry(op, "mask").is_some_and(|(_, mask)| !mask.contains('-'))
}
