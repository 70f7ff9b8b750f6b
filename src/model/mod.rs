//! The data that all other modules speak of: an input, the invocation that runs on it, and the record of a failure.

mod command;
mod input;
mod invocation;
mod language;
mod parse;
mod paths;
mod pipelines;
pub mod printout;
mod profile;
mod program;
mod provenance;
mod rate;
mod record;
mod roles;
mod section;
mod shapes;
pub mod shell;
mod size;

pub use command::{Command, INPUT, OUTPUT_FOLDER, TEMPORARY, pipe_line};
pub use input::Input;
pub use invocation::{Invocation, Side, Source};
pub use language::{InputName, LLVM_IR, Language};
pub use parse::{Origin, begins_command};
pub use paths::anchored_word;
pub use pipelines::{Pipe, Pipelines};
pub use profile::{Profile, Purpose, Spelling};
pub use program::{Confine, Program, is_compiler, is_interpreter};
pub use provenance::Provenance;
pub use rate::Rate;
pub use record::{Record, StoredFailure, body_lines, comment, inert, is_directive, read_inert, with_checksum};
pub use roles::{
    FOLDING_PASSES, ONE_THREAD, Role, as_single_flags, is_main_output, is_positional, loads_code, one_thread,
    pass_names, retaining_passes, role, takes_next_word, with_only_pass,
};
pub use section::{Details, Section, Style};
pub use shapes::Shape;
pub use size::{LARGE_BYTES, MANY_OPERATIONS};
