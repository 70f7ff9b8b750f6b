//! The readers of reports, RUN lines, headers and traces. The program is a binary only, so its modules are included.
#![no_main]
#![allow(dead_code, unused_imports, reason = "only the readers of each module are used")]

#[path = "../../src/model/mod.rs"]
mod model;
#[path = "../../src/reproducer/mod.rs"]
mod reproducer;
#[path = "../../src/support/mod.rs"]
mod support;
#[path = "../../src/trace/mod.rs"]
mod trace;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = reproducer::Reproducer::from_bytes("report".as_ref(), bytes, &reproducer::Choices::default());
    if let Some(failure) = trace::read_log(&support::page::plain_text(&support::encoding::tidy(bytes))) {
        let rules = trace::Rules::default();
        let signature = trace::Signature::of(&failure);
        _ = (failure.fingerprint(&rules), signature.compare(&signature, &rules), signature.store(&rules));
    }
});
