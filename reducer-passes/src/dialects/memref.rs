//! The `memref` dialect.

use super::{Dialect, Hazard, has_static_shapes};
use crate::ir::{Module, OpId};

pub const DIALECT: Dialect = Dialect {
    name: "memref",
    operations: &[
        (Hazard::None, "rank alloca_scope alloca_scope.return global"),
        (Hazard::Unless(is_safe_global), "get_global"),
        (Hazard::Unless(has_static_shapes), "cast"),
        (Hazard::Unless(copies_whole_buffers), "copy"),
        (Hazard::Allocation, "alloc alloca"),
        (Hazard::Heap, "dealloc"),
        (Hazard::Load, "load"),
        (Hazard::Store, "store atomic_rmw"),
        (Hazard::Slice(0), "subview"),
        (Hazard::Dimension, "dim"),
    ],
    ..Dialect::UNKNOWN
};

/// No fill reaches a global, so a read of one that was never written would pass. So might a write to a constant one.
fn is_safe_global(module: &Module, op: OpId) -> bool {
    let name = module.entry(op, "name").map(|(_, name)| name.trim_start_matches('@').trim_matches('"'));
    let is_named = |other: &OpId| module.entry(*other, "sym_name").map(|(_, own)| own.trim_matches('"')) == name;
    let Some(global) = module.op_ids().find(is_named) else { return false };
    let has_initial_value = module.entry(global, "initial_value").is_some_and(|(_, value)| !value.is_empty());
    let mut uses = module.ops[op].results.clone().flat_map(|buffer| &module.values[buffer].uses);
    let is_only_loaded = uses.all(|&(user, _)| matches!(super::hazard(&module.ops[user].name), Some(Hazard::Load)));
    has_initial_value && (module.entry(global, "constant").is_none() || is_only_loaded)
}

/// Views may overlap, and dynamic sizes may differ.
fn copies_whole_buffers(module: &Module, op: OpId) -> bool {
    let is_plain = |ty: &str| !ty.contains(['?', '*', ',']);
    module.ops[op].operands.iter().all(|&value| is_plain(module.unaliased(module.ty(value))))
}
