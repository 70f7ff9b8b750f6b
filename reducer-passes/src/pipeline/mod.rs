//! The compiler's flags, and the pass pipeline inside them.

mod flag;
pub mod passes;
mod tree;

pub use flag::Flag;
pub use passes::{Edit, apply};
pub use tree::Pipeline;
pub(crate) use tree::split;
