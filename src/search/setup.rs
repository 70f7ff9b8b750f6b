//! What a search is given besides its check.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rayon::ThreadPool;
use reducer_passes::{Case, Flag, Pipeline};

use super::catalog::Selection;
use super::tally::Progress;
use crate::check::Evidence;
use crate::compiler::Syntax;
use crate::support::cancel::Cancel;

pub struct Setup<'a> {
    pub passes: &'a Selection,
    pub rewriter: &'a dyn Rewriter,
    pub observer: &'a dyn Observer,
    pub pool: &'a Arc<ThreadPool>,
    /// Ends the search early, with its best confirmed result.
    pub cancel: Cancel,
    /// The reading of `clock` from which progress is timed.
    pub started: Duration,
}

/// What only a tool that knows the IR can do to a case. Each method gives `None` if the tool cannot.
pub trait Rewriter: Sync {
    /// The case after the `extra` flags, under its own flags still.
    fn print(
        &self,
        case: &Case,
        extra: &[Flag],
        syntax: Syntax,
        cutoff: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Option<Case>>;

    /// The flags as one explicit pipeline.
    fn expand(&self, flags: &[Flag], cancel: &Cancel) -> Result<Option<Pipeline>>;

    /// Whether it knows the passes of the command.
    fn runs_passes(&self) -> bool;
}

/// Where a search shows its progress and keeps its result.
pub trait Observer: Sync {
    fn progress(&self, _: &Progress) {}

    fn save(&self, _: &Evidence) -> Result<()> {
        Ok(())
    }
}
