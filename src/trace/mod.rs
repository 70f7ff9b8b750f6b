//! From what a compiler left behind, or from a log, to an outcome and a failure that can be compared with others.

mod across_builds;
mod binary;
mod calls;
mod cause;
mod complaints;
mod failure;
mod fatal_errors;
mod fingerprint;
mod formats;
mod frame;
mod kind;
mod log;
mod messages;
mod names;
mod outcome;
mod own_report;
mod particulars;
mod rules;
mod signature;
mod stacks;
mod stage;
mod stated_failure;
mod symbols;
mod threads;
mod traceback;
pub mod wording;

pub use across_builds::{Likeness, Match};
pub use binary::{
    build_id, defines_function, dylibs, has_symbol_starting, holds_file_name, holds_text, is_binary, is_for_x86, loader,
};
pub use calls::Calls;
pub use complaints::{
    Diagnostic, current_operation, diagnostics, errors, is_about_command, is_of_verifier, verifier_complaint,
};
#[cfg(test)]
pub use failure::sample;
pub use failure::{Cause, Failure, Place};
pub use fingerprint::Fingerprint;
pub use formats::probe::{Misuse, fault_address};
pub use frame::Frame;
pub use kind::Kind;
pub use log::{read_log, reported_errors};
pub use outcome::{Ending, Outcome, RawRun};
pub use particulars::{pattern_for, without_particulars};
pub use rules::Rules;
pub use signature::{Closeness, Signature};
pub use stage::Stage;
pub use stated_failure::stated_failure;
pub use symbols::Symbols;
pub use traceback::python_exception;
