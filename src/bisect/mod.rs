//! From "it used to work" to the commit: among builds, then by suspects, and then with proof.

mod among;
mod build_command;
mod builder;
mod builds;
mod checkout;
mod clues;
mod conclusion;
mod git;
mod graph;
mod history;
mod journal;
mod leads;
mod proof;
mod renames;
mod search;
mod step;
mod submodules;
mod suspects;

pub use builder::Question;
pub use builds::{Builds, Comparison};
pub use checkout::Checkout;
pub use clues::Clues;
pub use conclusion::Conclusion;
pub use git::Repository;
pub use history::History;
pub use proof::Prover;
pub use step::Step;
pub use suspects::{Ranking, Suspect};
