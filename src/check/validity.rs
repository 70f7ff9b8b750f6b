//! Valid input stays valid. A result with other errors in it would end in those on a build with the fix, and so could
//! never show that the bug is gone.

use anyhow::Result;
use reducer_passes::{Case, Culprit};

use crate::compiler::Printer;
use crate::support::cancel::Cancel;

/// For a failure that could show on invalid input too.
#[derive(Clone)]
pub struct Validity {
    pub printer: Printer,
    /// Where the compiler crashes before it can say whether a case is valid, it is asked of this statement's control.
    pub culprit: Option<Culprit>,
}

impl Validity {
    pub fn holds(&self, case: &Case, cancel: &Cancel) -> Result<bool> {
        let Some(culprit) = &self.culprit else { return self.printer.is_valid(case, cancel) };
        culprit.control(case).map_or(Ok(false), |control| self.printer.is_valid(&control, cancel))
    }
}
