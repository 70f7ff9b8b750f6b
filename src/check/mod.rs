//! Testing candidates for one known failure, as fast as can be trusted.
//!
//! `calibrate` learns how an input fails, and gives a `Tester`. The search sees that as a `Check`. Whatever the kind of
//! failure, the tester has one answer to chance: it audits at a higher `Rigor`, and moves up if the answers differ.

mod amplify;
mod audit;
mod calibration;
mod confirmation;
mod faults;
mod others;
mod preparation;
mod seam;
mod tester;
#[cfg(test)]
mod tests;
mod validity;

pub use calibration::{Calibration, Patience, calibrate};
pub use confirmation::Effort;
pub use preparation::{BackgroundCheck, background_check, explained, prepare};
pub use seam::{Check, Hints};
pub use tester::Tester;
pub use validity::Validity;
