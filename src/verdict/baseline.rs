//! The failure that a build is judged against.

use anyhow::{Context, Result};

use crate::compiler::{Subject, Toolbox};
use crate::exec::{ExecMode, Stopped};
use crate::model::Rate;
use crate::reproducer::Reproducer;
use crate::trace::{Failure, Stage, read_log};

/// The chance that we accept of calling a bug fixed because it happened not to show.
const DOUBT: f64 = 0.005;
const MOST_RUNS: usize = 400;
/// With no rate on record, this catches a bug that shows in one run of seven.
const RUNS_WITHOUT_RATE: usize = 36;
const RUNS_TO_MEASURE: usize = 4;

#[derive(Default)]
pub struct Baseline {
    pub failure: Option<Failure>,
    rate: Rate,
    /// The input on the compiler of its own command, where that is installed.
    pub original: Option<Subject>,
}

impl Baseline {
    /// From the header; else from the input's own compiler, if that fails on it; else from a report's trace.
    pub fn of(reproducer: &Reproducer, toolbox: &Toolbox) -> Result<Self> {
        if let Some(record) = &reproducer.record {
            let original = toolbox.subjects(reproducer, None).ok().and_then(|mut subjects| subjects.next()?.ok());
            return Ok(Self {
                failure: Some(Failure::load(&record.failure).context(reproducer.name())?),
                rate: record.rate,
                original,
            });
        }
        let reported = Self { failure: reproducer.report.as_deref().and_then(read_log), ..Self::default() };
        let (original, run) = match toolbox.reproduce(reproducer, None, |subject| subject.provoke(RUNS_TO_MEASURE)) {
            Ok(found) => found,
            Err(error) if error.is::<Stopped>() => return Err(error),
            Err(_) => return Ok(reported),
        };
        let Some(failure) = run.failure() else { return Ok(reported) };
        // The first run is not counted: it was repeated until it failed. Each run of a hang costs the whole timeout.
        let mut rate = Rate::default();
        while rate.runs < RUNS_TO_MEASURE && !failure.was_stopped() {
            rate.failures += usize::from(original.run(ExecMode::SpawnWithProbe)?.failure().is_some());
            rate.runs += 1;
        }
        Ok(Self { failure: Some(failure.clone()), rate, original: Some(original) })
    }

    pub fn stage(&self) -> Option<Stage> {
        self.failure.as_ref()?.stage
    }

    pub fn is_steady(&self) -> bool {
        self.rate.is_steady() && self.failure.as_ref().is_none_or(|failure| !failure.top_moves)
    }

    pub fn clean_runs_needed(&self) -> usize {
        clean_runs_needed(self.rate)
    }

    /// What a reader of `fixed` should know about what it rests on.
    pub fn caveat(&self) -> String {
        match self.failure {
            None => "; there is no baseline, so it may never have failed".to_owned(),
            Some(_) if self.rate.runs == 0 => String::new(),
            Some(_) => format!(", after failing in {} of {}", self.rate.failures, self.rate.runs),
        }
    }
}

/// A few runs leave the true rate uncertain, so this takes the chance of each further clean run by Laplace's rule
/// of succession, and goes on until their product is below `DOUBT`.
fn clean_runs_needed(rate: Rate) -> usize {
    if rate.runs == 0 {
        return RUNS_WITHOUT_RATE;
    }
    let (clean, all) = ((rate.runs - rate.failures + 1) as f64, rate.runs as f64 + 2.0);
    let mut chance = 1.0;
    let is_enough = |earlier: &usize| {
        chance *= (clean + *earlier as f64) / (all + *earlier as f64);
        chance <= DOUBT
    };
    (0..MOST_RUNS).find(is_enough).map_or(MOST_RUNS, |earlier| earlier + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rarer_and_less_measured_failures_need_more_runs() {
        let needed = |failures, runs| clean_runs_needed(Rate { failures, runs });
        assert_eq!([needed(20, 20), needed(2, 2), needed(10, 20), needed(2, 20)], [2, 9, 10, 97]);
    }
}
