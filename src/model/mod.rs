//! The data that all other modules speak of: an input, the invocation that runs on it, and the record of a failure.

mod command;
mod input;
mod invocation;
mod parse;
mod paths;
mod pipelines;
mod program;
mod rate;
mod record;
mod roles;
pub mod shell;

pub use command::{Command, INPUT, TEMPORARY};
pub use input::Input;
pub use invocation::{Invocation, Side, Source};
pub use parse::{Origin, begins_command};
pub use pipelines::{Pipe, Pipelines};
pub use program::{OTHER_COMPILERS, Program, is_compiler, is_interpreter};
pub use rate::Rate;
pub use record::{Record, StoredFailure, body_lines, comment_mark, inert, is_directive, read_inert};
pub use roles::{
    Role, as_single_flags, is_positional, loads_code, pass_names, retaining_passes, role, takes_next_word,
};
