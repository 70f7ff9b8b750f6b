//! The last level of a descent: the LLVM IR of the smallest result so far, under `llc`.

use anyhow::Result;

use super::data::{Level, LevelKind, Reduction};
use super::reducer::Reducer;
use crate::descent;
use crate::search::{HeadStart, Observer};
use crate::support::cancel::{Stopped, unless_stopped};
use crate::support::resources::is_fatal;

impl Reducer<'_> {
    /// `None` if the failure is not in LLVM's back end, or `llc` does not show it. A line then says why not.
    pub(super) fn reduce_in_back_end(&self, reduction: &Reduction, observer: &dyn Observer) -> Result<Option<Level>> {
        let cx = self.context();
        let Some(above) = reduction.results().into_iter().rfind(|known| descent::is_above_back_end(known)) else {
            return Ok(None);
        };
        observer.phase("reducing under llc");
        let tester = match descent::reach_back_end(above, self.source, cx) {
            Ok(tester) => tester,
            Err(error) if is_fatal(&error) && !error.is::<Stopped>() => return Err(error),
            Err(reason) => {
                cx.notify(&format!("no reproducer for llc: {reason:#}"));
                return Ok(None);
            }
        };
        let found = unless_stopped(self.search(tester, &None, HeadStart::default(), observer, &self.cancel))?;
        Ok(found.map(|found| Level {
            kind: LevelKind::BackEnd,
            result: found.result,
            ops_after: None,
            pass: None,
            is_result: false,
        }))
    }
}
