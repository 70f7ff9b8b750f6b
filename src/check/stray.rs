//! Reads of stray memory that the guarded heap cannot see: of what was never written, or of a neighbour in one block.
//! What they find changes with every edit.

use anyhow::Result;
use reducer_passes::Case;

use super::sampling::{self, STEADY_RUNS};
use super::target::Target;
use crate::exec::{ExecMode, Heap, Run};
use crate::support::cancel::Cancel;
use crate::trace::Closeness;

impl Target {
    /// A target that also passes `missed`, which is another spelling of IR that shows the failure.
    pub fn steadied(&self, missed: &Case, cancel: &Cancel) -> Result<Option<Self>> {
        let run = |target: &Self| target.run(&self.flags(missed), missed.text(), self.mode, self.limits(), cancel);
        let own = run(self)?;
        if own.failure().is_none() || self.shows(&own, Closeness::Exact) {
            return Ok(None);
        }
        if let Some(target) = self.moving_as_in(&[own]) {
            return Ok(Some(target));
        }
        // Another bug strikes first, on what earlier blocks have left in the heap. The forgiving heap reuses none.
        let forgiving = Self { subject: self.subject.on_heap(Heap::Forgiving), ..self.clone() };
        let is_new = self.subject.tuning.heap == Heap::Own;
        Ok((is_new && self.shows(&run(&forgiving)?, Closeness::Exact)).then_some(forgiving))
    }

    /// For a case that shows the failure: a target with a moving top, if new processes crash on it at different ones.
    pub fn with_moving_top(&self, case: &Case, cancel: &Cancel) -> Result<Option<Self>> {
        if self.signature.top_moves || !self.failure().kind.is_memory_fault() {
            return Ok(None);
        }
        let run = |_| self.run(&self.flags(case), case.text(), ExecMode::SpawnWithProbe, self.limits(), cancel);
        Ok(self.moving_as_in(&sampling::survey(&self.shared.pool, STEADY_RUNS, run)?))
    }

    /// The same, from runs on IR that shows the failure. It takes one that differs in its innermost frames only.
    pub fn moving_as_in(&self, runs: &[Run]) -> Option<Self> {
        let has_moved = |run: &Run| {
            !self.shows(run, Closeness::Exact)
                && run.failure().is_some_and(|seen| self.failure().has_callers_of(seen, &self.shared.rules))
        };
        let mut target = runs.iter().any(has_moved).then(|| self.clone())?;
        target.signature.top_moves = true;
        Some(target)
    }
}
