//! One program under two pipelines: whether its outputs differ, whether its behaviour is defined, and which of their
//! passes that takes.

mod difference;
mod instrumented;
mod leeway;
mod linked;
mod narrow;
mod obstacle;
mod programs;
mod self_test;
mod trial;
mod ub_checks;
mod valgrind;

pub use difference::{Difference, Manner};
pub use leeway::without_leeway;
pub use obstacle::{Obstacle, unless_obstructed};
pub use programs::Programs;
pub use trial::Trial;
pub use ub_checks::Guard;
