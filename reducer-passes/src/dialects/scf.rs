//! The `scf` dialect.

use super::{Bound, Dialect, Hazard, Trips};
use crate::ir::{Module, OpId};

pub const DIALECT: Dialect = Dialect {
    name: "scf",
    terminators: &["scf.reduce"],
    trips,
    operations: &[
        (Hazard::None, "if while condition execute_region index_switch yield reduce reduce.return forall.in_parallel"),
        (Hazard::Step, "for"),
        (Hazard::TripOrder, "parallel forall"),
    ],
    ..Dialect::UNKNOWN
};

/// The operands begin with the lower bounds, the upper bounds and the steps.
fn trips(module: &Module, op: OpId) -> Option<Vec<Trips>> {
    let count = match module.ops[op].name.as_str() {
        "scf.for" => 1,
        "scf.parallel" => module.blocks[module.single_block(op, 0)?].arguments.len(),
        _ => return None,
    };
    let of_index = |index: usize| {
        let bound = |list: usize| Some(Bound::of_value(module, *module.ops[op].operands.get(list * count + index)?));
        Some(Trips { lower: vec![bound(0)?], upper: vec![bound(1)?], step: bound(2)? })
    };
    (0..count).map(of_index).collect()
}
