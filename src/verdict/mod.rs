//! One judgement of a reproducer on a build, shared by `check` and `bisect`.

mod among;
mod baseline;
mod git_step;
mod judge;
mod judgement;
mod regression_test;
mod rejection;

pub use among::{Change, find_change};
pub use baseline::Baseline;
pub use git_step::Step;
pub use judge::Judge;
pub use judgement::{Judgement, Verdict};
pub use regression_test::regression_test;
