//! From "it used to work" to the commit: among builds, then by suspects, and then with proof.

mod among;
mod build;
mod builds;
mod checkout;
mod clues;
mod git;
mod graph;
mod history;
mod journal;
mod leads;
mod proof;
mod renames;
mod search;
mod step;
mod suspects;

pub use builds::{Builds, Comparison};
pub use clues::Clues;
pub use git::Repository;
pub use history::History;
pub use proof::{Conclusion, Prover};
pub use step::Step;
pub use suspects::{Ranking, Suspect};
