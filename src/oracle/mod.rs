//! What counts as failing.
//!
//! A `TestCase` is one input under one command. Its `Oracle` runs it and says whether it fails; `kinds` has one for
//! each kind of failure. A case that has been seen to fail is a `KnownFailure`.

mod case;
pub mod heaps;
pub mod kinds;
mod known;
pub mod repeat;
pub mod sampling;
mod sandbox;
mod source;
#[cfg(test)]
pub mod testing;

pub use case::{Audit, Observation, TestCase};
pub use known::KnownFailure;
pub use sampling::Answer;
pub use source::{Attempt, TestCaseSource};
