//! What the opt tool's reduction tells of the driver's input: the locations of what is left lead back to its source.

use std::sync::Mutex;

use anyhow::Result;
use reducer_passes::Case;

use crate::oracle::KnownFailure;
use crate::search::{Lead, Observer, Progress};
use crate::support::{lock, regex};

/// Watches a search, and keeps its smallest case that still has locations.
pub struct LocationWatcher<'a> {
    inner: &'a dyn Observer,
    last: Mutex<Case>,
}

impl<'a> LocationWatcher<'a> {
    pub fn new(inner: &'a dyn Observer, start: &Case) -> Self {
        Self { inner, last: start.clone().into() }
    }

    /// The lines of the source that those locations name.
    pub fn lines(&self) -> Vec<usize> {
        let last = lock(&self.last);
        let places = regex!(r#""input\.mlir":([0-9]+)"#).captures_iter(last.text());
        places.filter_map(|place| place[1].parse().ok()).collect()
    }
}

impl Observer for LocationWatcher<'_> {
    fn progress(&self, progress: &Progress) {
        self.inner.progress(progress);
    }

    fn improve(&self, case: &Case) {
        if case.text().contains("\"input.mlir\":") {
            *lock(&self.last) = case.clone();
        }
    }

    fn save(&self, known: &KnownFailure) -> Result<()> {
        self.inner.save(known)
    }
}

/// Ever larger parts of the source round these lines. A small part compiles at once, so a miss costs little.
pub fn leads(source: &Case, lines: &[usize]) -> Vec<Lead> {
    let is_part = |slice: &Case| slice.size().generic_operations() * 2 <= source.size().generic_operations();
    let slices = [0, 1, 2, 3, 5, 8, 13, 21, 34].into_iter().map_while(|reach| source.slice(lines, reach));
    slices.take_while(is_part).map(|case| Lead { name: "follow-locations", case }).collect()
}
