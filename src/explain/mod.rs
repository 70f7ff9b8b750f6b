//! What can be observed of a failure's cause. What cannot is left out, and never guessed.

mod action_log;
mod clues;
mod data;
mod experiment;
mod fold;
mod needs;
mod observe;
mod operation;
mod pass;
mod reduced;
mod title;

pub use data::{Explanation, Need};
pub use observe::Explainer;
pub use reduced::{ReducedNeeds, needs_of_reduced};
