//! IR in generic form. A module never changes: edits are steps, and applying them prints a new text.

pub mod checks;
mod code;
mod control_flow;
mod function;
mod layout;
mod lists;
mod literal;
mod module;
pub mod observed;
pub mod oddities;
mod parser;
pub mod passes;
mod printer;
pub mod slice;
mod step;
pub mod unchecked;

pub use layout::Repair;
pub use module::{Module, OpId, ValueId, names_segments};
pub use parser::parse;
pub use step::Edit;

/// Stands in for a deleted definition. It is the one operation that every MLIR compiler knows.
pub const PLACEHOLDER: &str = "builtin.unrealized_conversion_cast";

/// The text of the module after the steps, with every use repaired. `None` if the steps cannot give valid IR.
pub fn apply<'a>(module: &Module, steps: impl IntoIterator<Item = &'a step::Step>, repair: Repair) -> Option<String> {
    let changes = step::Changes::new(module, steps);
    let layout = layout::Layout::new(module, &changes, repair)?;
    Some(printer::print(module, &changes, &layout))
}
