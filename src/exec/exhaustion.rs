//! Tells a machine that has run out of something from a compiler that fails.
//!
//! Words on stderr only raise the suspicion. The proof is that we cannot get that thing either.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use nix::libc::SIGXFSZ;
use nix::sys::resource::{Resource, getrlimit};

use super::protocol::CANNOT_REPORT;
use crate::support::resources::Exhausted;
use crate::support::{regex, shorten};
use crate::trace::{Ending, RawRun};

const SIGNS: [(Exhausted, &str); 7] = [
    (Exhausted::Descriptors, "Too many open files"),
    // The loader has no text for this error.
    (Exhausted::Descriptors, "Error 24"),
    (Exhausted::Processes, "Resource temporarily unavailable"),
    (Exhausted::Processes, "Cannot fork"),
    (Exhausted::Disk, "No space left on device"),
    (Exhausted::Disk, "Disk quota exceeded"),
    (Exhausted::Disk, "File too large"),
];

/// What the machine has run out of, and how the program said so. `folder` is where it writes.
pub fn of_machine(run: &RawRun, input: &[u8], folder: &Path) -> Option<(Exhausted, &'static str)> {
    if run.ending == Ending::Signalled(SIGXFSZ) {
        return Some((Exhausted::Disk, "SIGXFSZ"));
    }
    // These words are our own library's.
    if run.says(CANNOT_REPORT.trim_ascii_end(), input).is_some() {
        return Some((Exhausted::Disk, CANNOT_REPORT.trim_ascii_end()));
    }
    SIGNS.into_iter().find(|&(what, words)| run.says(words, input).is_some() && is_short(what, folder))
}

/// Why a run proves nothing, if the program ended because a call to the system failed for want of something. That may
/// have been for a moment, or under a limit of its own.
pub fn of_program(run: &RawRun, input: &[u8]) -> Option<String> {
    let gives_up = regex!(r"^LLVM ERROR: |^ *what\(\): |: error while loading shared libraries: |^\S*sh: ");
    SIGNS.into_iter().filter(|_| run.ending != Ending::Exited(0)).find_map(|(what, words)| {
        let line = run.says(words, input)?.trim_end();
        let is_last_words = gives_up.is_match(line) && line.ends_with(&format!(": {words}"));
        is_last_words.then(|| format!("the compiler gave up ({}), so it may be {what}", shorten(line.trim(), 200)))
    })
}

/// A compiler's run takes far less than what is asked for here.
fn is_short(what: Exhausted, folder: &Path) -> bool {
    match what {
        Exhausted::Descriptors => (0..64).map(|_| File::open("/dev/null")).collect::<Result<Vec<_>, _>>().is_err(),
        Exhausted::Processes => !can_start_threads(16 + std::thread::available_parallelism().map_or(0, usize::from)),
        Exhausted::Disk => {
            let has_size_limit = getrlimit(Resource::RLIMIT_FSIZE).is_ok_and(|(limit, _)| limit < 64 << 20);
            has_size_limit
                || tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&vec![1; 4 << 20])).is_err()
        }
    }
}

fn can_start_threads(count: usize) -> bool {
    let gate = std::sync::RwLock::new(());
    std::thread::scope(|scope| {
        // Each thread lives until all have been started.
        let _closed = gate.write();
        (0..count).all(|_| std::thread::Builder::new().spawn_scoped(scope, || drop(gate.read())).is_ok())
    })
}
