//! Readers of what a user hands us: lit tests, reduced files, saved issues, logs and MLIR's own reproducers.

mod data;
mod directives;
mod dumps;
mod finding;
mod guesses;
mod ir_text;
mod issue;
mod lit;
mod mentions;
mod plain;
mod read;
mod resource;

pub use data::{Choices, Reproducer};
pub use issue::EXPLANATION_HEADING;
pub use mentions::first_command_line;
pub use resource::split_reproducer;
