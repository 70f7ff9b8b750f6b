//! The failure that a build is judged against.

use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::check::sampling::{self, STEADY_RUNS, Stakes};
use crate::check::{Attempt, Shown, Subject, Subjects, reported_diagnostic};
use crate::compiler::Toolbox;
use crate::exec::ExecMode;
use crate::model::Rate;
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::support::resources::is_fatal;
use crate::trace::{Failure, Kind, Signature, Stage, read_log};

#[derive(Default)]
pub struct Baseline {
    pub signature: Option<Signature>,
    /// The input on the compiler of its own command, where that is installed.
    pub original: Option<Subject>,
    /// The stage of its pipe that was seen to fail.
    pub failing_stage: Option<usize>,
    is_from_report: bool,
    /// Measured when it is first needed: a build that still fails is judged without it.
    rate: OnceLock<Rate>,
}

/// The input's own compiler need not be here.
fn if_possible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if is_fatal(&error) => Err(error),
        result => Ok(result.ok()),
    }
}

impl Baseline {
    /// From the header; else from the input's own compiler, if that fails on it; else from what a report quotes.
    pub fn of(reproducer: &Reproducer, toolbox: &Toolbox) -> Result<Self> {
        let (subjects, cancel) = (Subjects { toolbox, reproducer, tool: None }, Cancel::default());
        if let Some(record) = &reproducer.record {
            let first = subjects.first_stages().and_then(|mut stages| stages.next().transpose());
            return Ok(Self {
                signature: Some(Signature::load(&record.failure).context(reproducer.name())?),
                original: if_possible(first)?.flatten(),
                failing_stage: None,
                is_from_report: false,
                rate: record.rate.into(),
            });
        }
        // A script has no compiler of its own to have failed on.
        if reproducer.is_for_script {
            return Ok(Self::default());
        }
        let is_from_report = reproducer.report.is_some() || reproducer.quoted_error.is_some();
        let attempts = Stakes::Reproduction.runs_to_rule_out(Rate::default());
        let run = |subject: &Subject| {
            subject.with_cause(
                subject.provoke(attempts, &cancel)?,
                ExecMode::SpawnWithProbe,
                &toolbox.settings.rules,
                &cancel,
            )
        };
        if let Some(Attempt { subject, run }) = if_possible(subjects.reproduce(&cancel, run))?
            && let Some(failure) = run.failure()
        {
            let (signature, failing_stage) = (Some(Signature::of(failure)), Some(subject.stage));
            return Ok(Self {
                signature,
                original: Some(subject),
                failing_stage,
                is_from_report,
                rate: OnceLock::new(),
            });
        }
        let diagnostic = || Some(Failure::new(Kind::Diagnostic, reported_diagnostic(reproducer)?));
        let reported = reproducer.report.as_deref().and_then(read_log).or_else(diagnostic);
        Ok(Self { signature: reported.as_ref().map(Signature::of), is_from_report, ..Self::default() })
    }

    pub fn of_shown(shown: &Shown) -> Self {
        Self {
            signature: Some(shown.signature.clone()),
            original: Some(shown.subject.clone()),
            failing_stage: Some(shown.subject.stage),
            is_from_report: false,
            rate: shown.rate.into(),
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.signature.as_ref().map(|signature| &signature.failure)
    }

    pub fn kind(&self) -> Option<Kind> {
        Some(self.failure()?.kind)
    }

    /// The failure is an error message that a report quotes.
    pub fn is_quoted_diagnostic(&self) -> bool {
        self.is_from_report && self.kind() == Some(Kind::Diagnostic)
    }

    pub fn stage(&self) -> Option<Stage> {
        self.failure()?.stage
    }

    /// With no runs in it, if it is not known.
    pub fn rate(&self, toolbox: &Toolbox) -> Result<Rate> {
        if let Some(&rate) = self.rate.get() {
            return Ok(rate);
        }
        // Each run of a hang would cost the whole timeout.
        let Some(original) = self.original.as_ref().filter(|_| !self.failure().is_some_and(Failure::was_stopped))
        else {
            return Ok(Rate::default());
        };
        // The run that found the failure is not counted: it was repeated until it failed.
        let runs =
            sampling::survey(&toolbox.pool, STEADY_RUNS, |number| original.run_in_turn(number, &Cancel::default()))?;
        let failures = runs.iter().filter(|run| run.failure().is_some()).count();
        Ok(*self.rate.get_or_init(|| Rate { failures, runs: runs.len() }))
    }

    /// How often a build may fail in another way before that counts. A flaky bug can show in several.
    pub fn other_failures_allowed(&self, toolbox: &Toolbox) -> Result<usize> {
        let top_moves = self.signature.as_ref().is_some_and(|signature| signature.top_moves);
        if !top_moves && self.rate(toolbox)?.is_steady() {
            return Ok(1);
        }
        Ok(Stakes::Candidate.runs_to_rule_out(Rate::default()))
    }

    /// What a reader of `fixed` should know about what it rests on.
    pub fn caveat(&self) -> String {
        match (&self.signature, self.rate.get()) {
            (None, _) => "; there is no baseline, so it may never have failed".to_owned(),
            (_, Some(rate)) if rate.runs > 0 => format!(", after failing in {} of {}", rate.failures, rate.runs),
            _ => String::new(),
        }
    }
}
