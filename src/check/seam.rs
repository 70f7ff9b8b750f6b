//! The one thing that the search knows of a failure.

use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::evidence::Evidence;
use crate::support::cancel::Cancel;

/// Tells whether a case shows one particular failure. What it takes for that failure never changes: new evidence
/// makes a new check, so answers can be cached for as long as a check is in use.
pub trait Check: Send + Sync {
    /// As fast as can be trusted.
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer>;

    /// `test` once more, with other luck. It is asked only under `Hints::may_depend_on_address_layout`.
    fn retest(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.test(case, cancel)
    }

    /// Runs the very file that the user will get, as the user will. `None` if it does not hold up.
    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>>;

    /// A check that accounts for the surprise, or `None` if there is nothing more to learn from it.
    fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Box<dyn Check>>>;

    fn hints(&self) -> Hints;

    /// For a program that is run: the case, knowing what its values were when it went wrong.
    fn observe(&self, _: &Case, _: &Cancel) -> Result<Option<Case>> {
        Ok(None)
    }

    /// The smallest case for each other failure that tests have come across.
    fn other_failures(&self, _: &Cancel) -> Result<Vec<Evidence>> {
        Ok(Vec::new())
    }
}

/// Finds out what has been taken for granted of the input, so that the search need not wait for it. Returns whether
/// that holds.
pub type Presumption = Box<dyn FnOnce(&Cancel) -> Result<bool> + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Same,
    /// The case is rejected, and so says nothing about the failure.
    Invalid,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    /// For a checkpoint: it has to fail once, and a hang need not last for the whole timeout.
    Quick,
    /// For a result: with its rate measured.
    Thorough,
}

/// What the search has seen that a sound check on a well-behaved failure would not lead to.
#[derive(Clone, Copy)]
pub enum Surprise<'a> {
    /// The tests passed this case, and `confirm` did not.
    NotConfirmed(&'a Case),
    /// This case was confirmed, but not in every run.
    Unsteady(&'a Case),
    /// No edit of this case keeps the failure, though it is still large.
    StuckAtLarge(&'a Case),
    /// The same IR shows the failure in another spelling, and not in this one.
    FormMatters(&'a Case),
    /// An edit that leaves the meaning as it is, such as dropping an unused argument, loses the failure. Or
    /// `retest` passes a case that `test` did not.
    LayoutMatters,
}

/// Which steps of a search make sense.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    /// So it may help to expand pipelines, and to run the passes before the failing one.
    pub may_fail_in_pass: bool,
    /// So the input prints only with the verifier off.
    pub fails_in_verifier: bool,
    /// Any of thousands of parts can go until none can, as with nesting that overflows a stack. Single edits are
    /// not worth their tests.
    pub needs_sheer_size: bool,
    /// Answers may be the luck of one process's addresses, so `Surprise::LayoutMatters` is worth looking for.
    pub may_depend_on_address_layout: bool,
    /// Tests look for a cause, and whether a case with it also fails is the luck of its very text. So if the result
    /// does not, a step shortly before it may.
    pub result_needs_luck: bool,
    /// Each valid candidate takes a whole compilation, however small it is.
    pub has_slow_tests: bool,
    /// About how long a quick confirmation takes, where that is known to be long.
    pub checkpoint_time: Duration,
    /// A run on a candidate that takes longer than this is of no use.
    pub cutoff: Option<Duration>,
}
