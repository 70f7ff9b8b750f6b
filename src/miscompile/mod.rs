//! One program under two pipelines: whether its outputs differ, whether its behaviour is defined, and which of their
//! passes that takes.

mod difference;
mod guard;
mod instrumented;
mod linked;
mod narrow;
mod obstacle;
mod programs;
mod trial;
mod valgrind;

pub use difference::{Difference, Manner, Miscompile};
pub use guard::Guard;
pub use obstacle::{Obstacle, unless_obstructed};
pub use programs::Programs;
pub use trial::Trial;
