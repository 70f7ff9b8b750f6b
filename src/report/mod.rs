//! Views of results: for a terminal, and as JSON, Markdown, JUnit XML, HTML and a shell script.

pub mod bisection;
pub mod html;
pub mod json;
pub mod junit;
pub mod llvm_build;
pub mod markdown;
mod output;
pub mod progress;
mod public;
pub mod script;
pub mod terminal;

pub use output::{harmless, note, print, print_bytes};
