//! The command line: one file for each subcommand, with arguments in, one call down, and printing out.

mod bisect;
mod bisect_script;
mod bug_report;
mod check;
mod explain;
mod extract;
mod fingerprint;
mod main;
mod manual;
mod notes;
mod options;
mod reduce;
mod result_file;
mod run;
mod triage;

pub use main::main;
