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

/// Asks for the levels below the user's command.
#[derive(Clone, Copy)]
pub struct Descent<'a> {
    /// These save the result of each level.
    pub single_pass: &'a dyn Observer,
    pub back_end: &'a dyn Observer,
    /// Only the one pass, or the failing stage of a pipe, is reduced.
    pub skips_driver: bool,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum LevelKind {
    /// The IR before the failing pass, for the opt tool.
    SinglePass,
    /// LLVM IR, for `llc`.
    BackEnd,
}

/// The same failure under a smaller tool.
pub struct Level {
    pub kind: LevelKind,
    pub result: KnownFailure,
    pub ops_after: Option<usize>,
    /// The name of the pass, where the command does not show it.
    pub pass: Option<String>,
    /// The user's own command has been skipped, so this is the reduction's result too.
    pub is_result: bool,
}

pub struct Reduction {
    /// What was found to fail.
    pub case: TestCase,
    /// The input as text, and the flags that it came with.
    pub original: Case,
    pub found: Found,
    /// From the user's command downward.
    pub levels: Vec<Level>,
}

impl Reduction {
    pub fn level(&self, kind: LevelKind) -> Option<&Level> {
        self.levels.iter().find(|level| level.kind == kind)
    }

    /// Each result once, from the user's command downward.
    pub fn results(&self) -> Vec<&KnownFailure> {
        let lower = self.levels.iter().filter(|level| !level.is_result).map(|level| &level.result);
        std::iter::once(&self.found.result).chain(lower).collect()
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
