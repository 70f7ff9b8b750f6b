//! Runs of a failing case under other flags or with another text.

use anyhow::Result;
use rayon::ThreadPool;
use reducer_passes::{Case, Flag};

use super::action_log;
use crate::check::sampling::{self, FEWEST_RUNS, Stakes};
use crate::check::{Shown, Subject};
use crate::exec::{ExecMode, Heap, Job, Limits, Run, Stdout, Tuning};
use crate::model::Input;
use crate::support::cancel::Cancel;
use crate::support::encoding;
use crate::trace::{Closeness, Rules};

/// Of the timeout: what an opt tool's run gets, where the failure is that it does not end.
const SHARE_OF_TIMEOUT: u32 = 10;

/// A way to run that has been seen to show the failure.
pub struct Experiment<'a> {
    pub shown: &'a Shown,
    /// On the heap that shows it best.
    subject: Subject,
    mode: ExecMode,
    rules: &'a Rules,
    cancel: &'a Cancel,
}

impl<'a> Experiment<'a> {
    /// The fastest, with the run that showed the failure. `None` if it no longer shows.
    pub fn new(shown: &'a Shown, rules: &'a Rules, cancel: &'a Cancel) -> Result<Option<(Self, Run)>> {
        let (given, failure) = (&shown.subject, &shown.signature.failure);
        let is_quick = failure.was_stopped() && !given.command.program.is_driver();
        let limits = Limits { cutoff: is_quick.then(|| given.limits.time / SHARE_OF_TIMEOUT), ..given.limits };
        // There a misuse of the heap shows in every run, and where it happens.
        let guarded = failure.cause.is_some().then_some(Heap::Guarded);
        for heap in guarded.into_iter().chain([Heap::Own]) {
            for mode in [ExecMode::Forked, ExecMode::SpawnWithProbe, ExecMode::Plain] {
                let subject = Subject { limits, tuning: Tuning { heap, ..Tuning::default() }, ..given.clone() };
                let experiment = Self { shown, subject, mode, rules, cancel };
                if let Some(run) = experiment.failure_under(&given.command.flags)? {
                    return Ok(Some((experiment, run)));
                }
            }
        }
        Ok(None)
    }

    /// The first run that shows the failure, of as many as it takes to rule that out.
    fn first_failure(&self, run: impl Fn() -> Result<Run>) -> Result<Option<Run>> {
        let (signature, rate) = (&self.shown.signature, self.shown.rate);
        for _ in 0..if rate.is_steady() { 1 } else { Stakes::Reproduction.runs_to_rule_out(rate) } {
            let run = run()?;
            let is_it = |seen| {
                [Closeness::SameBug, Closeness::PlainRun].iter().any(|&how| signature.matches(seen, how, self.rules))
            };
            if run.failure().is_some_and(is_it) {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    pub fn failure_under(&self, flags: &[Flag]) -> Result<Option<Run>> {
        let subject = &self.subject;
        self.first_failure(|| subject.run_on(flags, &subject.input.bytes(), self.mode, subject.limits, self.cancel))
    }

    pub fn failure_of(&self, case: &Case) -> Result<Option<Run>> {
        self.first_failure(|| self.run(case))
    }

    /// A run that shows the failure, with its action log for its standard output.
    pub fn logged_failure(&self) -> Result<Option<Run>> {
        let Subject { command, input, limits, tuning, compiler, criterion, .. } = &self.subject;
        let is_new = |flag: &Flag| command.flags.iter().all(|own| own.name() != flag.name());
        let flags = Vec::from_iter(
            command.flags.iter().cloned().chain(action_log::FLAGS.map(Flag::new).into_iter().filter(is_new)),
        );
        let (arguments, input) = (command.with_flags(&flags).arguments(), input.bytes());
        let job = Job {
            stdout: Stdout::Terminal,
            tuning: *tuning,
            ..Job::new(&arguments, &command.input_name.name, &input, *limits, self.cancel)
        };
        self.first_failure(|| criterion.observe(compiler, &job, ExecMode::SpawnWithProbe))
    }

    pub fn run(&self, case: &Case) -> Result<Run> {
        let bytes = encoding::to_bytes(case.text());
        self.subject.run_on(case.flags(), &bytes, self.mode, self.subject.limits, self.cancel)
    }

    /// Whether a case that has not failed once always ends as `is_fine` wants: in as many runs as a fix would take, or
    /// in fewer if they are slow and the failure is steady.
    pub fn is_cured(&self, case: &Case, is_fine: impl Fn(&Run) -> bool, pool: &ThreadPool) -> Result<bool> {
        let command = self.subject.command.with_flags(case.flags());
        let subject = Subject { command, input: Input::Text(case.clone()), ..self.subject.clone() };
        let (is_steady, count) = (self.shown.rate.is_steady(), Stakes::Verdict.runs_to_rule_out(self.shown.rate));
        let runs = sampling::survey(pool, count, |number| {
            if is_steady && number >= FEWEST_RUNS { self.run(case) } else { subject.run_in_turn(number, self.cancel) }
        })?;
        Ok((is_steady || runs.len() == count) && runs.iter().all(is_fine) && subject.is_defined(self.cancel)?)
    }
}
