//! The readers of reports, RUN lines, headers and traces.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mlir_crash::fuzz_readers(bytes));
