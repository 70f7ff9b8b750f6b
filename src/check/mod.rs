//! What counts as failing.
//!
//! A `Subject` is one input under one command, with the `Criterion` that reads each of its runs. Once it has been seen
//! to fail, `calibrate` gives a `Check`, which is all that the search sees. Each kind of failure has a file.

mod calibration;
mod cause;
mod comparison;
mod confirmation;
mod crash;
mod diagnostic;
mod evidence;
mod faults;
mod hang;
mod kinds;
mod memory;
mod others;
pub mod sampling;
mod sandbox;
mod script;
mod seam;
mod shown;
mod stray;
mod subject;
mod subjects;
mod target;
mod variables;
mod wrong_output;

pub use calibration::Patience;
pub use diagnostic::reported_diagnostic;
pub use evidence::Evidence;
pub use kinds::{Calibration, Reproduced, calibrate};
pub use seam::{Answer, Check, Effort, Hints, Presumption, Surprise};
pub use shown::Shown;
pub use subject::Subject;
pub use subjects::{Attempt, Subjects};
pub use target::ONE_THREAD;
