//! Looking for answers that were the luck of one process's addresses.

use std::sync::mpsc;

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::{Case, Level};

use super::state::Search;
use crate::check::Answer;
use crate::compiler::Syntax;

impl Search<'_> {
    /// Has the last misses tested again, with other luck: in another process, and spelled as a result would be, since
    /// what the parser leaves in memory is part of that luck. The process has to start first, so the search goes on.
    pub fn start_retests(&mut self) -> Result<()> {
        let misses = std::mem::take(&mut self.forms.misses);
        if misses.is_empty() || !self.hints().may_depend_on_address_layout {
            return Ok(());
        }
        let (setup, print_flags) = (self.setup, &self.forms.print_flags);
        let respell = |miss: Case| {
            Ok(setup.rewriter.print(&miss, print_flags, Syntax::Custom, None, &setup.cancel)?.unwrap_or(miss))
        };
        let misses: Vec<Case> = setup.pool.install(|| misses.into_par_iter().map(respell).collect::<Result<_>>())?;
        let (cache, cancel, (sender, receiver)) = (self.cache.clone(), self.setup.cancel.clone(), mpsc::channel());
        self.forms.retests = Some(receiver);
        self.setup.pool.spawn(move || {
            let retest = |case: &Case| _ = sender.send(cache.check.retest(case, &cancel));
            // A second job would only wait for that process.
            retest(&misses[0]);
            misses[1..].par_iter().for_each(retest);
        });
        Ok(())
    }

    /// Whether what holds the search back may be the luck of one process's addresses. A read of stray memory can
    /// fail nineteen times in twenty, and yet never in the forks of one server.
    pub fn depends_on_address_layout(&mut self) -> Result<bool> {
        let loses_it = self.hints().may_depend_on_address_layout && self.neutral_edit_loses_failure()?;
        let answers: Vec<Answer> = self.forms.retests.take().into_iter().flatten().collect::<Result<_>>()?;
        Ok(loses_it || answers.contains(&Answer::Same))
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
