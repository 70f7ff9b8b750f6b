//! What a search is given besides its check.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rayon::ThreadPool;
use reducer_passes::{Case, Flag, Pipeline};

use super::catalog::Selection;
use super::tally::Progress;
use crate::compiler::Syntax;
use crate::oracle::KnownFailure;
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

/// What is known of the input before the search begins.
#[derive(Default)]
pub struct HeadStart {
    /// Its generic form, with or without its weights.
    pub generic: Option<Case>,
    /// Parts of it that are likely to fail too, to be tried in this order before anything else.
    pub leads: Vec<Lead>,
    /// For each other bug of its campaign, the names of the operations that that one needs.
    pub familiar: Vec<Vec<String>>,
}

pub struct Lead {
    /// The name under which it is counted among the passes.
    pub name: &'static str,
    pub case: Case,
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

    /// As the compiler counts them. `None` if the case does not parse.
    fn count_operations(&self, case: &Case, cancel: &Cancel) -> Result<Option<usize>> {
        if let Some(count) = case.operations() {
            return Ok(Some(count));
        }
        let generic = self.print(case, &[], Syntax::Generic, None, cancel)?;
        Ok(generic.and_then(|generic| generic.operations()))
    }

    /// The flags as one explicit pipeline.
    fn expand(&self, flags: &[Flag], cancel: &Cancel) -> Result<Option<Pipeline>>;

    /// Whether it knows the passes of the command.
    fn runs_passes(&self) -> bool;
}

/// Where a search shows its progress and keeps its result.
pub trait Observer: Sync {
    /// A reduction with several phases has begun the next.
    fn phase(&self, _: &str) {}

    fn progress(&self, _: &Progress) {}

    /// A case has won. It is not confirmed yet.
    fn improve(&self, _: &Case) {}

    /// Whether a save would be kept at once. A checkpoint takes a plain run, which is wasted if not.
    fn wants_checkpoints(&self) -> bool {
        true
    }

    fn save(&self, _: &KnownFailure) -> Result<()> {
        Ok(())
    }
}

/// For a search of which only the result is wanted.
pub struct Unsaved;

impl Observer for Unsaved {
    fn wants_checkpoints(&self) -> bool {
        false
    }
}
