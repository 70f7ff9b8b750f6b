//! The lexer, the parsers of generic form and pipelines, and every pass.
#![no_main]

use reducer_passes::{Case, Flag, Pass};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let case = Case::new(text, vec![Flag::new(format!("-p={}", text.lines().next().unwrap_or("")))]);
    _ = (case.size(), case.reprinted(), Case::undefined_aliases(text));
    for pass in Pass::all() {
        for edits in (0..7).map_while(|round| pass.propose(&case, round)).filter(|edits| !edits.is_empty()) {
            _ = edits.apply(&Vec::from_iter(0..edits.len()));
        }
    }
});
