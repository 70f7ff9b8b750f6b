//! A crash that comes of a misuse of the heap.
//!
//! Where it strikes, and whether it does, follows the heap's layout, which every edit changes. So at the lowest rigor
//! a candidate is tested for the misuse alone, on the guarded heap. The smallest such candidate may misuse the heap
//! without crashing, so at higher levels it has to crash on the compiler's own heap too.

use std::sync::Arc;

use anyhow::Result;

use super::crash::{self, Crash};
use crate::compiler::Context;
use crate::exec::{Limits, MOST_SPARED, Rigor, Spared, Tuning};
use crate::model::{Input, Role, role};
use crate::oracle::case::{Observation, Oracle, TestCase};
use crate::oracle::heaps::{cause_in, find_misuse, is_forgiven, run_guarded};
use crate::support::encoding;
use crate::trace::{Cause, Failure, Outcome, Signature};

#[derive(Clone)]
pub struct HeapMisuse {
    cause: Box<Cause>,
    /// For runs on the guarded heap, which are several times as slow.
    guarded_limits: Limits,
    /// The harmless misuses that come first.
    spared: [Option<Spared>; MOST_SPARED],
}

impl HeapMisuse {
    /// The case under this oracle. `None` if the guarded heap does not show a misuse in it, as for a race.
    pub fn focus(case: &TestCase, known: &Signature, cx: Context) -> Result<Option<TestCase>> {
        let (run, sparing) = find_misuse(case, known, Rigor::FastFork, cx)?;
        let Some(cause) = cause_in(&run) else { return Ok(None) };
        let guarded_limits = case.limits.patient_beside(run.elapsed);
        let oracle = Self { cause: Box::new(cause.clone()), guarded_limits, spared: sparing.tuning.spared };
        Ok(Some(case.under(Arc::new(oracle))))
    }

    /// Whether the crash is the overflow itself. The frames of a plain run may be bare addresses, which cannot tell.
    fn is_overflow_at(&self, crash: &Failure, case: &TestCase, cx: Context) -> Result<bool> {
        if !self.cause.is_overflow() || !crash.is_nameless(cx.rules()) {
            return Ok(self.cause.is_overflow_at(crash, cx.rules()));
        }
        let again = Crash.observe(case, Rigor::NewProcess, cx)?;
        Ok(again.failure().is_some_and(|it| it.ends_like(crash) && self.cause.is_overflow_at(it, cx.rules())))
    }

    fn misuse(&self, case: &TestCase, cx: Context) -> Result<Observation> {
        // The later the guarded heap begins, the fewer blocks it has to serve.
        let sparing = case.with_tuning(Tuning { spared: self.spared, ..case.tuning });
        let run = run_guarded(&sparing.with_limits(self.guarded_limits), Rigor::FastFork, cx)?;
        Ok(Observation { rigor: Rigor::FastFork, ..crash::read(run, case) })
    }
}

impl Oracle for HeapMisuse {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        if rigor == Rigor::FastFork {
            let seen = self.misuse(case, cx)?;
            let has_cause = seen.failure().is_some_and(|failure| failure.cause.is_some());
            return Ok(if has_cause { Observation { focus: Some(case.clone()), ..seen } } else { seen });
        }
        let saved = as_it_would_be_saved(case, cx)?;
        let seen = Crash.observe(&saved, rigor, cx)?;
        let Some(crash) = seen.failure().filter(|failure| failure.is_crash()) else { return Ok(seen) };
        if self.is_overflow_at(crash, &saved, cx)? {
            let failure = Failure { cause: Some(self.cause.clone()), depends_on_heap: Some(true), ..crash.clone() };
            return Ok(seen.failing(failure, case, self.clone()));
        }
        // A crash that needs this very layout would not outlast the header that the result gets.
        if !is_saved(&saved)
            && !Crash.observe(&under_header(&saved), rigor, cx)?.failure().is_some_and(Failure::is_crash)
        {
            return Ok(Observation { outcome: Outcome::Ok, focus: None, ..seen });
        }
        // Another bug may strike after a misuse that does no harm.
        if is_forgiven(&saved, crash, Rigor::Fork, cx)? != Some(true) {
            return Ok(seen);
        }
        let cause = self.misuse(case, cx)?.failure().and_then(|failure| failure.cause.clone());
        if cause.is_none() {
            return Ok(Observation { outcome: Outcome::Ok, focus: None, ..seen });
        }
        let failure = Failure { cause, depends_on_heap: Some(true), ..crash.clone() };
        Ok(seen.failing(failure, case, self.clone()))
    }
}

fn is_saved(case: &TestCase) -> bool {
    case.input.text().is_some_and(|text| text.lines().next().is_some_and(|line| line.contains("RUN:")))
}

/// The case with as many bytes of comment before it as a header has.
fn under_header(case: &TestCase) -> TestCase {
    let comment = format!("{} {}\n", case.command.input_name.comment_mark, "x".repeat(60));
    case.with_input(Input::from_text(&(comment.repeat(16) + case.candidate().text())))
}

/// A result is saved in custom syntax, and it is the heap's layout under that text that counts.
fn as_it_would_be_saved(case: &TestCase, cx: Context) -> Result<TestCase> {
    let is_generic = case.candidate().operations().is_some();
    if !is_generic || is_saved(case) || !case.command.program.is_opt_tool() {
        return Ok(case.clone());
    }
    let flags = Vec::from_iter(case.command.flags.iter().filter(|flag| role(flag) == Role::Context).cloned());
    let run = case.with_command(case.command.with_flags(&flags)).output(Rigor::FastFork, cx)?;
    if !matches!(run.outcome, Outcome::Ok) || run.stdout.is_empty() {
        return Ok(case.clone());
    }
    Ok(case.with_input(Input::from_text(&format!("{}\n", encoding::to_text(&run.stdout).trim_end()))))
}
