//! A crash: a signal, an assertion, a fatal error or a sanitizer's report.

use anyhow::Result;
use reducer_passes::Case;

use super::evidence::Evidence;
use super::seam::{Answer, Check, Effort, Hints, Surprise};
use super::subject::Criterion;
use super::target::Target;
use crate::compiler::Compiler;
use crate::exec::{ExecMode, Job, Run};
use crate::support::cancel::Cancel;
use crate::trace::Kind;

const MAX_VARIANT_ROUNDS: usize = 6;
/// New fork servers for a search to go on with, and for one to start over with.
const MAX_LAYOUT_CHANGES: usize = 2;
const MAX_FRESH_STARTS: usize = 1;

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
    variant_rounds: usize,
    layout_changes: usize,
    fresh_starts: usize,
}

impl CrashCheck {
    pub fn new(target: Target) -> Self {
        Self { target, variant_rounds: 0, layout_changes: 0, fresh_starts: 0 }
    }

    /// A read of stray memory crashes or not by what happens to lie there, which all forks of a server share.
    fn may_depend_on_address_layout(&self) -> bool {
        self.target.failure().kind.is_memory_fault() && self.target.mode == ExecMode::Forked
    }

    fn on_new_server(self) -> Self {
        self.target.subject.compiler.runner.restart_servers();
        self
    }

    fn with_target(&self, target: Target) -> Self {
        Self { target, ..self.clone() }
    }

    /// `spellings` are of one IR, and the first shows the failure.
    fn with_variants_of(&self, spellings: &[&Case], cancel: &Cancel) -> Result<Option<Self>> {
        if self.variant_rounds == MAX_VARIANT_ROUNDS {
            return Ok(None);
        }
        let (target, texts) = (&self.target, Vec::from_iter(spellings.iter().map(|case| case.text())));
        let learnt = target.learn_variants(&target.flags(spellings[0]), &texts, target.limits(), cancel)?;
        Ok(learnt.map(|signature| Self {
            variant_rounds: self.variant_rounds + 1,
            ..self.with_target(Target { signature, ..target.clone() })
        }))
    }

    fn remedy(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Self>> {
        Ok(match why {
            Surprise::LayoutMatters if self.layout_changes < MAX_LAYOUT_CHANGES => {
                Some(Self { layout_changes: self.layout_changes + 1, ..self.clone() }.on_new_server())
            }
            // Bad luck with one candidate can send a search down a path from which no new layout brings it back.
            Surprise::OnlyInGenericForm if self.layout_changes > 0 && self.fresh_starts < MAX_FRESH_STARTS => {
                Some(Self { fresh_starts: self.fresh_starts + 1, layout_changes: 0, ..self.clone() }.on_new_server())
            }
            Surprise::FormMatters { shown, missed } if self.target.failure().kind.is_memory_fault() => {
                if let Some(target) = self.target.recalibrate(why, cancel)? {
                    Some(self.with_target(target))
                } else if let Some(check) = self.with_variants_of(&[shown, missed], cancel)? {
                    Some(check)
                } else {
                    self.target.measure_input(cancel)?.map(|target| self.with_target(target))
                }
            }
            Surprise::NotConfirmed(case) | Surprise::Unsteady(case) | Surprise::StuckAtLarge(case) => {
                match self.with_variants_of(&[case], cancel)? {
                    Some(check) => Some(check),
                    None => self.target.recalibrate(why, cancel)?.map(|target| self.with_target(target)),
                }
            }
            _ => self.target.recalibrate(why, cancel)?.map(|target| self.with_target(target)),
        })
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
        self.target.confirm(case, effort, self.target.limits(), cancel)
    }

    fn recalibrate(&self, why: Surprise, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        Ok(self.remedy(why, cancel)?.map(|check| Box::new(check) as _))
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
