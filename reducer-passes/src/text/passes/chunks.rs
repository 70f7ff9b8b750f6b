//! The chunks of a file for `--split-input-file`.

use crate::pass::once;
use crate::text::{Edit, Splice};

const SEPARATOR: &str = "\n// -----";

pub fn list(text: &str, round: usize) -> Option<Vec<Edit>> {
    once(round, || {
        let separators = memchr::memmem::find_iter(text.as_bytes(), SEPARATOR).map(|at| at + 1);
        let bounds: Vec<usize> = [0].into_iter().chain(separators).chain([text.len()]).collect();
        let chunks = bounds.windows(2).filter(|_| bounds.len() > 2);
        chunks.map(|chunk| vec![Splice::delete(chunk[0]..chunk[1])]).collect()
    })
}
