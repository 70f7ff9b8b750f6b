//! Looking for answers that were the luck of one process's addresses.

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::{Case, Level};

use super::state::Search;
use crate::check::Answer;

impl Search<'_> {
    /// Whether what holds the search back may be the luck of one process's addresses. A read of stray memory can
    /// fail nineteen times in twenty, and yet never in the forks of one server.
    pub fn depends_on_address_layout(&mut self) -> Result<bool> {
        if !self.hints().may_depend_on_address_layout {
            return Ok(false);
        }
        let (misses, cache, setup) = (std::mem::take(&mut self.forms.misses), self.cache.clone(), self.setup);
        let retest =
            || misses.par_iter().map(|case| cache.check.retest(case, &setup.cancel)).collect::<Result<Vec<_>>>();
        let (loses_it, answers) = setup.pool.join(|| self.neutral_edit_loses_failure(), retest);
        Ok(loses_it? || answers?.contains(&Answer::Same))
    }

    /// An edit that keeps the meaning, or another spelling, should not matter.
    fn neutral_edit_loses_failure(&mut self) -> Result<bool> {
        let passes = self.setup.passes.of_levels(&[Level::Structure]).into_iter().filter(|pass| pass.keeps_meaning());
        let edited = passes.filter_map(|pass| pass.propose(&self.best, 0)?.apply(&[0]));
        let mut neutral: Vec<Case> = edited.filter(|case| case.size() < self.best.size()).collect();
        neutral.extend(self.in_custom_syntax(&self.setup.cancel)?);
        for case in &neutral {
            if self.test(case)? == Answer::Other {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
