//! mlir-crash: reproduce, fingerprint, reduce, bisect and triage failures of MLIR compilers.
//!
//! Each module uses only those below it in this list. docs/architecture.md has the map.
#![deny(unsafe_code)]

mod cli;

mod report;

mod triage;

mod explain;

mod reduce;

mod descent;

mod verdict;

mod search;

mod check;

mod miscompile;

mod compiler;

mod exec;

mod trace;

mod reproducer;

mod model;

mod support;

fn main() -> std::process::ExitCode {
    if exec::run_if_janitor() { std::process::ExitCode::SUCCESS } else { cli::main().into() }
}
