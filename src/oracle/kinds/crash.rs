//! The process itself fails: it crashes, or we have to stop it for a hang, a deadlock or its use of memory.

use std::sync::Arc;

use anyhow::Result;

use crate::compiler::Context;
use crate::exec::{Rigor, Run, Stdout};
use crate::oracle::case::{Observation, Oracle, TestCase};
use crate::reproducer::Reproducer;
use crate::trace::{Failure, Signature, read_log};

/// Why an oracle that judges the output cannot tell.
pub const PRINTS_NOTHING: &str = "the command prints nothing, so there is no output to compare";

/// The crash or the hang that a report shows, or that the report of an extracted file did.
pub fn reported_failure(reproducer: &Reproducer) -> Result<Option<Failure>> {
    match &reproducer.quoted_failure {
        Some(stored) => Ok(Some(Signature::load(stored)?.failure)),
        None => Ok(reproducer.report.as_deref().and_then(read_log)),
    }
}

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
