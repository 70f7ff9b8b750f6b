//! A compiler as a service: find it, run it, have it print, and tell which build it is.

mod checks;
pub mod locate;
mod locate_pipelines;
mod printer;
pub mod python;
mod tool;
mod toolbox;
mod version;

pub use locate_pipelines::pipelines_on;
pub use printer::{Printer, Syntax};
pub use tool::Compiler;
pub use toolbox::{Context, Session, Settings, Toolbox};
pub use version::Build;
