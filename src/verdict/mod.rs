//! One judgement of a reproducer on a build, shared by `check` and `bisect`.
//!
//! `Judge` runs the build and gathers `Findings`. `decision` turns those into a verdict, and runs nothing. A cure takes
//! all four pieces of `Evidence`; without one of them the verdict is `inconclusive`.

mod baseline;
pub mod controls;
mod decision;
mod evidence;
mod file_check;
mod judge;
mod judgement;
mod ports;
mod reach;
mod regression_test;
mod rejection;
mod relatives;
#[cfg(test)]
mod tests;

pub use baseline::Baseline;
pub use judge::Judge;
pub use judgement::{Guess, Judgement, Verdict, words_of};
pub use regression_test::regression_test;
pub use relatives::Relatives;
