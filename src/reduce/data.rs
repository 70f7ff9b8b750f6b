//! What a reduction is asked for, and what it comes to.

use std::time::Duration;

use reducer_passes::Case;

use crate::model::body_lines;
use crate::oracle::{Attempt, KnownFailure, TestCase};
use crate::search::{Found, Observer, Selection};
use crate::support::cancel::was_interrupted;

#[derive(Clone, Default)]
pub struct Options {
    pub max_time: Option<Duration>,
    pub passes: Selection,
    /// As `HeadStart::familiar`.
    pub familiar: Vec<Vec<String>>,
}

/// Asks for a reproducer on the opt tool, where the command is a driver's.
#[derive(Clone, Copy)]
pub struct SinglePassRequest<'a> {
    /// Saves it.
    pub observer: &'a dyn Observer,
    /// The driver's own input is then not reduced.
    pub skips_driver: bool,
}

/// The reproducer on the opt tool.
pub struct SinglePass {
    pub result: KnownFailure,
    pub ops_after: Option<usize>,
    /// So it is also the reduction's result.
    pub skips_driver: bool,
}

pub struct Reduction {
    /// What was found to fail.
    pub case: TestCase,
    /// The input as text, and the flags that it came with.
    pub original: Case,
    pub found: Found,
    pub single_pass: Option<SinglePass>,
}

impl Reduction {
    /// The opt tool's reproducer, if the driver has one of its own.
    pub fn first_of_two(&self) -> Option<&SinglePass> {
        self.single_pass.as_ref().filter(|single| !single.skips_driver)
    }

    /// Why the search ended before its fixed point.
    pub fn stopped_by(&self) -> Option<&'static str> {
        self.found.was_stopped.then(|| if was_interrupted() { "an interrupt" } else { "--max-time" })
    }

    /// From the input to the result. On a large input it settles for a coarse diff, rather than find the shortest.
    pub fn diff(&self) -> String {
        let before = String::from_iter(body_lines(self.original.text()));
        let after = self.found.result.ir();
        let diff = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&before, &after);
        diff.unified_diff().header("input", "reduced").to_string()
    }
}

pub enum Ending {
    Reduced(Box<Reduction>),
    DoesNotFail(Box<Attempt>),
    /// `--max-time` ran out before the failure had been seen.
    OutOfTime,
}
