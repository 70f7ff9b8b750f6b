//! A scripted compiler, for the unit tests of decisions.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::code_files::CodeFiles;
use super::execute::Execute;
use super::job::{Heap, Job, Rigor, Run};
use super::limits::Limits;
use crate::support::cancel::Cancel;
use crate::support::lock;
use crate::trace::{Ending, Failure, Kind, Outcome, sample};

/// What a script knows of the run that it decides.
#[derive(Clone)]
pub struct Call {
    pub text: String,
    pub arguments: Vec<String>,
    pub rigor: Rigor,
    pub heap: Heap,
    pub address_space: usize,
    /// When the run would be stopped.
    pub time_limit: Duration,
    /// It counts the fake's runs from 0.
    pub number: usize,
}

impl Call {
    pub fn has_flag(&self, flag: &str) -> bool {
        self.arguments.iter().any(|word| word == flag)
    }
}

pub enum Reply {
    Succeeds,
    Prints(String),
    /// It exits with an error, and this on stderr.
    Says(String),
    /// It dies of SIGSEGV in these frames, with commas between them.
    Crashes(&'static str),
    Fails(Box<Failure>),
    /// It succeeds after this time, unless it is stopped first.
    Takes(Duration),
}

pub struct Fake {
    script: Box<dyn Fn(&Call) -> Reply + Send + Sync>,
    calls: Mutex<Vec<Call>>,
    code_files: CodeFiles,
}

impl Fake {
    pub fn new(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { script: Box::new(script), calls: Mutex::default(), code_files: CodeFiles::default() })
    }

    pub fn calls(&self) -> Vec<Call> {
        lock(&self.calls).clone()
    }
}

impl Execute for Fake {
    fn run(&self, job: &Job, rigor: Rigor) -> Result<Run> {
        job.cancel.check()?;
        let mut run = Run {
            outcome: Outcome::Ok,
            ending: Ending::Exited(0),
            rigor,
            was_guarded: rigor != Rigor::Plain && matches!(job.tuning.heap, Heap::Guarded | Heap::GuardedAndTraced(_)),
            stdout: Vec::new(),
            stderr: String::new(),
            probe: String::new(),
            elapsed: Duration::from_millis(1),
        };
        if job.arguments.iter().any(|word| word == "--version") {
            return Ok(run);
        }
        let mut calls = lock(&self.calls);
        let call = Call {
            text: String::from_utf8_lossy(job.input).into_owned(),
            arguments: job.arguments.to_vec(),
            rigor,
            heap: if rigor == Rigor::Plain { Heap::Own } else { job.tuning.heap },
            address_space: job.tuning.address_space,
            time_limit: job.limits.cutoff.unwrap_or(job.limits.time).min(job.limits.time),
            number: calls.len(),
        };
        calls.push(call.clone());
        let crash = |failure: Failure| Outcome::Failed(Failure { signal: Some("SIGSEGV".into()), ..failure }.into());
        match (self.script)(&call) {
            Reply::Succeeds => {}
            Reply::Prints(text) => run.stdout = text.into_bytes(),
            Reply::Says(text) => {
                run.outcome = Outcome::Error;
                run.ending = Ending::Exited(1);
                run.stderr = text;
            }
            Reply::Crashes(frames) => {
                run.outcome = crash(sample(Kind::Signal, frames));
                run.ending = Ending::Signalled(nix::libc::SIGSEGV);
            }
            Reply::Fails(failure) => {
                run.outcome = crash(*failure);
                run.ending = Ending::Signalled(nix::libc::SIGSEGV);
            }
            Reply::Takes(time) if time < call.time_limit => run.elapsed = time,
            Reply::Takes(_) => {
                run.outcome = Outcome::Failed(sample(Kind::Hang, "spin").into());
                run.ending = Ending::TimedOut { was_spinning: true };
                run.elapsed = call.time_limit;
            }
        }
        Ok(run)
    }

    fn stop_servers(&self) {}

    fn stop_forking(&self, _: &str) {}

    fn code_files(&self) -> &CodeFiles {
        &self.code_files
    }

    fn modules(&self, _: Limits, _: &Cancel) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    fn is_confined(&self, _: Limits, _: &Cancel) -> Result<bool> {
        Ok(true)
    }
}
