//! The list of the kinds of failure: which criterion a reproducer asks for, and which check a failure gets.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use reducer_passes::{Case, Flag};
use regex::Regex;

use super::calibration::{FirstRuns, Patience, find_target};
use super::comparison::as_run;
use super::crash::{CrashCheck, Crashes};
use super::diagnostic::{DiagnosticCheck, Diagnostics, reported_diagnostic};
use super::evidence::Evidence;
use super::hang::{self, HangCheck};
use super::memory::MemoryCheck;
use super::script::{Script, ScriptCheck};
use super::seam::{Check, Presumption};
use super::shown::Shown;
use super::subject::{Criterion, Subject};
use super::target::Target;
use super::wrong_output::WrongOutputCheck;
use crate::compiler::{Settings, Toolbox};
use crate::exec::Run;
use crate::reproducer::Reproducer;
use crate::support::cancel::{Cancel, unless_stopped};
use crate::trace::{Kind, Outcome, Rules};

pub(super) fn criterion(reproducer: &Reproducer, settings: &Settings) -> Result<Arc<dyn Criterion>> {
    if reproducer.is_for_script {
        return Ok(Arc::new(Script::new(reproducer)));
    }
    if let Some(pattern) = &settings.error {
        return Ok(Arc::new(Diagnostics(pattern.clone())));
    }
    // A header may have both a pattern and a hang, and then the hang is the failure.
    match &reproducer.record {
        Some(record) if !record.error.is_empty() && record.failure.kind != Kind::Hang.to_string() => {
            let pattern = Regex::new(&record.error).context("the header's `error` is no regular expression")?;
            Ok(Arc::new(Diagnostics(pattern)))
        }
        Some(_) => Ok(Arc::new(Crashes)),
        None => Ok(match reported_diagnostic(reproducer) {
            Some(message) => Arc::new(Diagnostics::like(&message)?),
            None => Arc::new(Crashes),
        }),
    }
}

pub enum Calibration {
    Fails(Box<Reproduced>),
    /// With a run that shows so.
    DoesNotFail(Run),
}

pub struct Reproduced {
    /// For the input as it came.
    pub input: Evidence,
    /// As that its hang lasts for the whole timeout.
    pub presumption: Option<Presumption>,
    basis: Basis,
}

enum Basis {
    OneCommand(Box<Target>),
    TwoPipelines(Box<WrongOutputCheck>),
}

/// Finds out how the subject fails, and how that is best tested for. `input` is its input and flags as a case.
/// `meanwhile` is called after the forked run fails, while the plain run finishes.
pub fn calibrate(
    subject: &Subject,
    input: &Case,
    toolbox: &Toolbox,
    patience: Patience,
    meanwhile: impl FnOnce() + Send,
    cancel: &Cancel,
) -> Result<Calibration> {
    if let Some(compared) = subject.criterion.compared() {
        let Some(check) = WrongOutputCheck::new(subject, compared, input, toolbox, cancel)? else {
            return Ok(Calibration::DoesNotFail(as_run(Outcome::Ok, Duration::ZERO)));
        };
        meanwhile();
        let (presumption, input) = (Some(check.presumption(input)), check.evidence_of_input(input, cancel)?);
        (toolbox.notify)(&format!("reproduced: {}", input.failure().headline(&toolbox.settings.rules)));
        let basis = Basis::TwoPipelines(Box::new(check));
        return Ok(Calibration::Fails(Box::new(Reproduced { input, presumption, basis })));
    }
    let (target, presumption) = match find_target(subject, toolbox, patience, meanwhile, cancel)? {
        FirstRuns::Fail(target) => (*target, None),
        FirstRuns::SeemToHang(target) => (*target.clone(), Some(hang::presumption(*target))),
        FirstRuns::DoNotFail(run) => return Ok(Calibration::DoesNotFail(run)),
    };
    // From here on there is a result, which running out of time must not lose.
    let input = target.without_pinned_flags(input);
    if presumption.is_none() {
        target.announce();
    }
    let input = target.claim(&input, target.rate, cancel)?;
    Ok(Calibration::Fails(Box::new(Reproduced { input, presumption, basis: Basis::OneCommand(Box::new(target)) })))
}

impl Reproduced {
    /// Takes a flag under which the compiler does all that it takes to fail, and less after that.
    pub fn stop_tests_early(&mut self, flag: Option<Flag>) {
        if let Basis::OneCommand(target) = &mut self.basis {
            target.early_stop = flag;
        }
    }

    /// With all that a reduction would learn of it: the cause of a memory bug, or the pass that miscompiles.
    pub fn into_shown(self, subject: Subject, rules: &Rules, cancel: &Cancel) -> Result<Shown> {
        let mut shown = Shown::as_given(subject, &self.input);
        let (Shown { subject, .. }, failure) = (&shown, self.input.failure());
        match self.basis {
            Basis::TwoPipelines(check) => {
                let (_, narrowed) = check.narrowed(&self.input.case, &|_| true, cancel)?;
                shown.pass = Shown::as_given(subject.clone(), &narrowed).pass;
            }
            Basis::OneCommand(target) if failure.depends_on_heap.is_none() && !target.hints().has_slow_tests => {
                shown.signature.failure = subject.examine(failure, target.mode, rules, cancel)?;
            }
            Basis::OneCommand(_) => {}
        }
        Ok(shown)
    }

    /// With the case to begin from. `is_chosen` tells by a pass's name whether the user wants it.
    pub fn into_check(
        self,
        is_chosen: &dyn Fn(&str) -> bool,
        toolbox: &Toolbox,
        cancel: &Cancel,
    ) -> Result<(Box<dyn Check>, Evidence)> {
        let (mut input, mut target) = match self.basis {
            Basis::OneCommand(target) => (self.input, *target),
            Basis::TwoPipelines(check) => {
                let narrowed = unless_stopped(check.clone().narrowed(&self.input.case, is_chosen, cancel))?;
                let (check, input) = narrowed.unwrap_or((*check, self.input));
                let fewer = is_chosen("drop-passes").then(|| check.with_fewest_variables(&input.case, toolbox, cancel));
                let (check, input) = unless_stopped(fewer.transpose())?.flatten().flatten().unwrap_or((check, input));
                return Ok((Box::new(check), input));
            }
        };
        if is_chosen("drop-passes")
            && target.subject.criterion.runs_compiler()
            && let Some(fewer) = unless_stopped(target.with_fewest_variables(&input.case, toolbox, cancel))?
        {
            input.command.program = fewer.subject.command.program.clone();
            target = fewer;
        }
        if let Some(cause) = target.signature.failure.cause.take()
            && let Some(check) = unless_stopped(MemoryCheck::new(&target, &input.case, *cause, cancel))?.flatten()
        {
            return Ok((Box::new(check), input));
        }
        let check: Box<dyn Check> = match target.failure().kind {
            Kind::Script => Box::new(ScriptCheck(target)),
            Kind::Diagnostic => Box::new(DiagnosticCheck(target)),
            _ if target.failure().was_stopped() => Box::new(HangCheck::new(target, cancel)?),
            _ => Box::new(CrashCheck::new(target)),
        };
        Ok((check, input))
    }
}
