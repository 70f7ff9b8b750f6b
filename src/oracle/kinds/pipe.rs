//! A crash in the last stage of a pipe, as a failure of the first stage's input.

use std::sync::Arc;

use anyhow::Result;

use super::crash::{self, Crash};
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::model::{Command, Input, Invocation, pipe_line};
use crate::oracle::case::{Observation, Oracle, TestCase, Traits};
use crate::trace::Outcome;

#[derive(Clone)]
struct Pipe {
    /// The stages after the case's own command. There is at least one.
    later: Vec<Command>,
}

/// The first stage of the pipe that ends in this case, under an oracle that runs all of it. `None` if the case is a
/// first stage itself.
pub fn whole_pipe(last: &TestCase) -> Option<TestCase> {
    let mut later = vec![last.command.clone()];
    let mut first = last.origin.previous.as_ref()?;
    while let Some(previous) = &first.origin.previous {
        later.insert(0, first.command.clone());
        first = previous;
    }
    Some(first.with_limits(last.limits).under(Arc::new(Pipe { later })))
}

impl Pipe {
    /// The last stage with its input; or else the observation of the stage that does not get that far.
    fn run_to_last(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Result<TestCase, Observation>> {
        let mut stage = case.under(Arc::new(Crash));
        for command in &self.later {
            let run = stage.output(rigor, cx)?;
            if !matches!(run.outcome, Outcome::Ok) {
                return Ok(Err(crash::read(run, &stage)));
            }
            stage = stage.with_command(command.clone()).with_input(Input::from_bytes(&run.stdout));
        }
        Ok(Ok(stage))
    }

    fn stages(&self, case: &TestCase) -> Vec<Command> {
        [std::slice::from_ref(&case.command), &self.later].concat()
    }
}

impl Oracle for Pipe {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        let last = match self.run_to_last(case, rigor, cx)? {
            Ok(last) => last,
            Err(seen) => return Ok(seen),
        };
        let seen = last.observe(rigor, cx)?;
        Ok(match seen.failure().cloned() {
            Some(failure) => seen.failing(failure, case, self.clone()),
            None => seen,
        })
    }

    fn traits(&self) -> Traits {
        Traits { has_one_command: false, has_slow_tests: true, ..Traits::DEFAULT }
    }

    fn shell_lines(&self, case: &TestCase, input: &str) -> Vec<(&'static str, String)> {
        vec![("run", pipe_line(&self.stages(case), input))]
    }

    fn run_lines(&self, case: &TestCase) -> Vec<String> {
        vec![Invocation::from_file(self.stages(case)).run_line()]
    }

    fn command_under_test(&self, _: &TestCase) -> Option<Command> {
        self.later.last().cloned()
    }

    fn other_commands(&self) -> Vec<&Command> {
        self.later.iter().collect()
    }

    fn with_commands(&self, change: &dyn Fn(&Command) -> Command) -> Option<Arc<dyn Oracle>> {
        Some(Arc::new(Self { later: self.later.iter().map(change).collect() }))
    }

    fn last_stage(&self, case: &TestCase, cx: Context) -> Result<Option<TestCase>> {
        Ok(self.run_to_last(case, Rigor::NewProcess, cx)?.ok())
    }
}
