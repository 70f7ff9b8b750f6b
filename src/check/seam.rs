//! The one thing that the search knows of a failure.

use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use super::audit;
use super::confirmation::{self, Effort};
use super::tester::Tester;
use crate::model::Rate;
use crate::oracle::{Answer, KnownFailure};
use crate::support::cancel::Cancel;
use crate::support::lock;
use crate::trace::{Kind, Stage};

/// Tells whether a case shows one particular failure. A check never changes its mind: new evidence makes a new check,
/// so answers can be cached for as long as one is in use.
pub trait Check: Send + Sync {
    /// As fast as can be trusted.
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer>;

    /// Runs the very file that the user will get, as the user will. `None` if it does not hold up.
    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<KnownFailure>>;

    /// Tests cases that `test` has rejected at the next level of rigor. If one passes, returns the check under
    /// which it does.
    fn audit_rejections(&self, rejected: &[Case], cancel: &Cancel) -> Result<Option<Box<dyn Check>>>;

    /// The same for another spelling of IR that has passed `test`.
    fn audit_spelling(&self, respelled: &Case, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        self.audit_rejections(std::slice::from_ref(respelled), cancel)
    }

    /// Looks into a result that is suspiciously large, that fails only at this rate, or that has no rate as `confirm`
    /// has refuted it. Returns a better check if there is one.
    fn audit_result(&self, result: &Case, rate: Option<Rate>, cancel: &Cancel) -> Result<Option<Box<dyn Check>>>;

    fn hints(&self) -> Hints;

    /// How often the input fails, as far as that has been measured.
    fn input_rate(&self) -> Rate;

    /// For a program that is run: the case, knowing what its values were when it went wrong.
    fn observe_values(&self, _: &Case, _: &Cancel) -> Result<Option<Case>> {
        Ok(None)
    }

    /// The smallest case for each other failure that tests have come across.
    fn other_failures(&self, _: &Cancel) -> Result<Vec<KnownFailure>> {
        Ok(Vec::new())
    }
}

/// Which steps of a search make sense.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    /// It may help to expand pipelines, and to run the passes before the failing one.
    pub may_fail_in_pass: bool,
    /// Any of thousands of parts can go until none can, as with nesting that overflows a stack. Single edits are
    /// not worth their tests.
    pub needs_sheer_size: bool,
    /// Answers may depend on one process's addresses, so the last rejections are worth an audit.
    pub may_depend_on_addresses: bool,
    /// Each valid candidate takes a whole compilation, however small it is.
    pub has_slow_tests: bool,
    /// It is a crash whose frames tell it from other crashes, even under another pass.
    pub is_distinctive: bool,
    /// About how long a quick confirmation takes, where that is known to be long.
    pub checkpoint_time: Duration,
    /// A run on a candidate that takes longer than this is of no use.
    pub cutoff: Option<Duration>,
}

impl Check for Tester {
    fn test(&self, case: &Case, cancel: &Cancel) -> Result<Answer> {
        let answer = self.answer(case, cancel)?;
        self.keep_candidate(case, answer)?;
        Ok(answer)
    }

    fn confirm(&self, case: &Case, effort: Effort, cancel: &Cancel) -> Result<Option<KnownFailure>> {
        confirmation::confirm(self, case, effort, self.toolbox.until(cancel))
    }

    fn audit_rejections(&self, rejected: &[Case], cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        Ok(audit::rejections(self, rejected, cancel)?.map(|tester| Box::new(tester) as _))
    }

    fn audit_spelling(&self, respelled: &Case, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        Ok(audit::spelling(self, respelled, cancel)?.map(|tester| Box::new(tester) as _))
    }

    fn audit_result(&self, result: &Case, rate: Option<Rate>, cancel: &Cancel) -> Result<Option<Box<dyn Check>>> {
        Ok(audit::result(self, result, rate, self.toolbox.until(cancel))?.map(|tester| Box::new(tester) as _))
    }

    fn hints(&self) -> Hints {
        let failure = self.known.failure();
        // A read of stray memory crashes or not by what happens to lie there, which all forks of a server share.
        let is_null_pointer = self.shared.faults.show_null_pointer() && failure.depends_on_heap != Some(true);
        let reads_stray_memory = failure.kind.is_memory_fault() && failure.cause.is_none() && !is_null_pointer;
        Hints {
            may_fail_in_pass: matches!(failure.stage, Some(Stage::Pass) | None)
                && self.known.case.traits().runs_compiler,
            needs_sheer_size: failure.kind == Kind::StackOverflow,
            may_depend_on_addresses: reads_stray_memory && self.rigor.is_fork(),
            has_slow_tests: self.has_slow_tests(),
            is_distinctive: failure.is_crash() && !failure.is_weak() && !self.has_slow_tests(),
            checkpoint_time: *lock(&self.shared.audit_time),
            cutoff: self.limits().cutoff,
        }
    }

    fn input_rate(&self) -> Rate {
        self.known.rate
    }

    fn observe_values(&self, case: &Case, cancel: &Cancel) -> Result<Option<Case>> {
        let case = self.case_for(case);
        case.oracle.observe_values(&case, self.toolbox.until(cancel))
    }

    fn other_failures(&self, cancel: &Cancel) -> Result<Vec<KnownFailure>> {
        confirmation::other_failures(self, self.toolbox.until(cancel))
    }
}
