//! From a failure down to the smallest tool that shows it: from a driver to one pass of its opt tool, and from there or
//! from a pipe to LLVM's `llc`.
//!
//! Any error here that is not fatal is the reason why a level cannot be had. The reduction then goes on without it.

mod back_end;
mod capture;
mod leads;
mod llvm_reduce;
mod llvm_tools;
mod phases;
mod replay;
mod sameness;

pub use back_end::{is_above_back_end, reach_back_end};
pub use capture::{Capture, Driver};
pub use leads::{LocationWatcher, leads};
pub use llvm_reduce::llvm_reduce;
pub use replay::replay;
