//! Passes over operations. Each lists steps; uses that lose their value are repaired when the steps are applied.

pub mod attributes;
pub mod blocks;
pub mod branches;
pub mod carried;
pub mod cases;
pub mod constants;
pub mod containers;
pub mod delete;
pub mod dimensions;
pub mod empty;
pub mod flatten_cfg;
pub mod fold_shapes;
pub mod forward;
pub mod hoist;
pub mod inline;
pub mod loops;
pub mod map_operands;
pub mod one_trip;
pub mod operands;
pub mod prints;
pub mod signature;
pub mod sink;
pub mod unnest;
