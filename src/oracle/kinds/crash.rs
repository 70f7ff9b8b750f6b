//! The process itself fails: it crashes, or we have to stop it for a hang, a deadlock or its use of memory.

use std::sync::Arc;

use anyhow::Result;

use crate::compiler::Context;
use crate::exec::{Rigor, Run, Stdout};
use crate::oracle::case::{Observation, Oracle, TestCase};

/// Why an oracle that judges the output cannot tell.
pub const PRINTS_NOTHING: &str = "the command prints nothing, so there is no output to compare";

pub struct Crash;

impl Oracle for Crash {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        Ok(read(case.run(Stdout::Discarded, rigor, cx)?, case))
    }
}

/// What one run of the case shows by itself. Other oracles begin with this.
pub fn read(run: Run, case: &TestCase) -> Observation {
    Observation {
        outcome: run.outcome.clone(),
        rigor: run.rigor,
        elapsed: run.elapsed,
        focus: run.failure().map(|_| case.under(Arc::new(Crash))),
        run: Some(run),
    }
}
