//! A crash: a signal, an assertion, a fatal error or a sanitizer's report.

use anyhow::Result;
use reducer_passes::Case;

use super::evidence::Evidence;
use super::memory::MemoryCheck;
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::subject::Criterion;
use super::target::Target;
use crate::compiler::Compiler;
use crate::exec::{ExecMode, Job, Run};
use crate::support::cancel::Cancel;
use crate::trace::Kind;

/// New fork servers for a search to go on with.
const MAX_LAYOUT_CHANGES: usize = 4;

/// Any crash or hang counts.
pub struct Crashes;

impl Criterion for Crashes {
    fn observe(&self, compiler: &Compiler, job: &Job, mode: ExecMode) -> Result<Run> {
        compiler.runner.run(job, mode)
    }
}

#[derive(Clone)]
pub struct CrashCheck {
    target: Target,
    layout_changes: usize,
}

impl CrashCheck {
    pub fn new(target: Target) -> Self {
        Self { target, layout_changes: 0 }
    }

    /// A read of stray memory crashes or not by what happens to lie there, which all forks of a server share.
    fn may_depend_on_address_layout(&self) -> bool {
        let Target { mode, shared, .. } = &self.target;
        let failure = self.target.failure();
        let is_null_pointer = shared.faults.show_null_pointer() && failure.depends_on_heap != Some(true);
        failure.kind.is_memory_fault() && *mode == ExecMode::Forked && !is_null_pointer
    }
}

impl Check for CrashCheck {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.target.test(case, self.target.limits(), cancel)
    }

    fn retest(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        self.target.test_once(case, ExecMode::ForkedFromSpare, self.target.limits(), cancel)
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<Evidence>> {
        let (mut target, shared) = (self.target.clone(), &self.target.shared);
        // The search has not needed the cause, but the user will want to know it. It goes into the header, and so has
        // to be known before the file is run.
        if effort == Effort::Thorough && target.failure().depends_on_heap.is_none() && !self.hints().has_slow_tests {
            let examine = || target.subject_for(case).examine(target.failure(), target.mode, &shared.rules, cancel);
            target.signature.failure.cause = shared.pool.install(examine)?.cause;
        }
        target.confirm(case, effort, target.limits(), cancel)
    }

    fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        match why {
            Surprise::LayoutMatters if self.layout_changes < MAX_LAYOUT_CHANGES => {
                self.target.subject.compiler.runner.restart_servers();
                return Ok(Some(Box::new(Self { layout_changes: self.layout_changes + 1, ..self.clone() })));
            }
            Surprise::FormMatters(case) => {
                if let Some(target) = self.target.steadied(case, cancel)? {
                    return Ok(Some(Box::new(Self { target, ..*self })));
                }
            }
            // The input may have been too large for the guarded heap, or too slow to compile.
            Surprise::NotConfirmed(case) | Surprise::Unsteady(case) | Surprise::StuckAtLarge(case) => {
                if let Some(check) = MemoryCheck::if_heap_is_misused(&self.target, case, cancel)? {
                    return Ok(Some(Box::new(check)));
                }
                if let Some(target) = self.target.with_moving_top(case, cancel)? {
                    return Ok(Some(Box::new(Self { target, ..*self })));
                }
            }
            _ => {}
        }
        Ok(self.target.recalibrate(why, cancel)?.map(|target| Box::new(Self { target, ..*self }) as _))
    }

    fn hints(&self) -> Hints {
        Hints {
            needs_sheer_size: self.target.failure().kind == Kind::StackOverflow,
            may_depend_on_address_layout: self.may_depend_on_address_layout(),
            ..self.target.hints()
        }
    }

    fn other_failures(&self, cancel: &Cancel) -> Result<Vec<Evidence>> {
        self.target.other_failures(self.target.limits(), cancel)
    }
}
