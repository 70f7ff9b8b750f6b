//! The data that all other modules speak of: an input, the invocation that runs on it, and the record of a failure.

mod command;
mod input;
mod invocation;
mod parse;
mod program;
mod rate;
mod record;
mod roles;
pub mod shell;

pub use command::{Command, INPUT};
pub use input::Input;
pub use invocation::Invocation;
pub use parse::{Origin, begins_command};
pub use program::{Program, family};
pub use rate::Rate;
pub use record::{Record, StoredFailure, body_lines};
pub use roles::{Role, is_positional, pass_names, role, takes_next_word};
