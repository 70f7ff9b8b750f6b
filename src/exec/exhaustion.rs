//! Tells a machine that has run out of something from a compiler that fails.

use nix::libc::SIGXFSZ;

use super::protocol::CANNOT_REPORT;
use crate::support::resources::Exhausted;
use crate::trace::{Ending, RawRun};

/// What the program has run out of, and how it said so.
pub fn exhaustion(run: &RawRun, input: &[u8]) -> Option<(Exhausted, &'static str)> {
    const SIGNS: [(Exhausted, &str); 8] = [
        (Exhausted::Descriptors, "Too many open files"),
        // The loader has no text for this error.
        (Exhausted::Descriptors, ": Error 24"),
        (Exhausted::Processes, "Resource temporarily unavailable"),
        (Exhausted::Processes, "Cannot fork"),
        (Exhausted::Disk, "No space left on device"),
        (Exhausted::Disk, "Disk quota exceeded"),
        (Exhausted::Disk, "File too large"),
        (Exhausted::Disk, CANNOT_REPORT.trim_ascii_end()),
    ];
    if run.ending == Ending::Signalled(SIGXFSZ) {
        return Some((Exhausted::Disk, "SIGXFSZ"));
    }
    SIGNS.into_iter().find(|(_, words)| run.says(words, input).is_some())
}
