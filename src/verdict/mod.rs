//! One judgement of a reproducer on a build, shared by `check` and `bisect`.
//!
//! `Judge` runs the build and gathers `Findings`. `decision` turns those into a verdict, and runs nothing. A cure takes
//! all four pieces of `Evidence`; without one of them the verdict is `inconclusive`.

mod among;
mod baseline;
pub mod controls;
mod decision;
mod evidence;
mod file_check;
mod git_step;
mod judge;
mod judgement;
mod ports;
mod reach;
mod regression_test;
mod rejection;
mod relatives;
#[cfg(test)]
mod tests;

pub use among::{Change, find_change};
pub use baseline::Baseline;
pub use git_step::Step;
pub use judge::Judge;
pub use judgement::{Judgement, Verdict};
pub use regression_test::regression_test;
pub use relatives::Relatives;
