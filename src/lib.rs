//! mlir-crash: reproduce, fingerprint, reduce, bisect and triage failures of MLIR compilers.
//!
//! This library is the body of the program. It has no interface of its own that later releases keep.
//!
//! Each module uses only those below it in this list. docs/architecture.md has the map.
#![deny(unsafe_code)]

mod cli;

mod report;

mod triage;

mod bisect;

mod explain;

mod reduce;

mod descent;

mod verdict;

mod search;

mod check;

mod oracle;

mod miscompile;

mod compiler;

mod release;

mod exec;

mod trace;

mod reproducer;

mod model;

mod support;

/// Runs the command line.
pub fn main() -> std::process::ExitCode {
    if exec::run_if_janitor() { std::process::ExitCode::SUCCESS } else { cli::main().into() }
}

/// Gives the bytes to every reader of reports, RUN lines, headers and traces. None may panic.
#[doc(hidden)]
pub fn fuzz_readers(bytes: &[u8]) {
    _ = reproducer::Reproducer::from_bytes("report".as_ref(), bytes, &reproducer::Choices::default());
    let text = support::page::plain_text(&support::encoding::tidy(bytes));
    if let Some(failure) = trace::read_log(&text) {
        let rules = trace::Rules::default();
        let signature = trace::Signature::of(&failure);
        trace::Fingerprint::of(&failure, &rules);
        signature.compare(&signature, &rules);
        signature.store(&rules);
    }
}
