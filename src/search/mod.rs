//! The search for the smallest input and command that pass a `Check`. It knows no crash and no process.

mod audit;
mod cache;
mod catalog;
mod checkpoints;
mod cursor;
mod custom;
mod driver;
mod forms;
mod keep;
mod plan;
#[cfg(test)]
mod properties;
mod rewrites;
mod scheduler;
mod setup;
mod slices;
mod state;
mod tally;

pub use catalog::{Entry, LLVM_REDUCE, Selection, catalog};
pub use driver::{Found, search};
pub use forms::early_generic_form;
pub use keep::Keep;
pub use setup::{HeadStart, Lead, Observer, Rewriter, Setup, Unsaved};
pub use tally::{PassTally, Progress};
