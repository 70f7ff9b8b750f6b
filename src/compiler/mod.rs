//! The compiler as a service: run it on an input, have it print one, and tell which build it is.

mod build;
pub mod locate;
mod printer;
mod subject;
mod toolbox;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use regex::Regex;

pub use build::Build;
pub use printer::{Printer, Syntax};
pub use subject::Subject;
pub use toolbox::{Notify, Settings, Toolbox};

use crate::exec::{ExecMode, Job, Runner, ServerDied, Workspace};
use crate::model::Program;
use crate::support::shorten;
use crate::trace::{Failure, Outcome, RawRun, Symbols, diagnostics};

/// A server that keeps dying is not worth starting again.
const MOST_SERVER_DEATHS: usize = 3;

pub struct Compiler {
    pub program: Program,
    path: PathBuf,
    runner: Runner,
    symbols: Symbols,
    libraries: OnceLock<Vec<PathBuf>>,
    build: OnceLock<Build>,
    notify: Notify,
    may_fork: AtomicBool,
    may_preload: AtomicBool,
    server_deaths: AtomicUsize,
    runs: Arc<AtomicUsize>,
}

pub struct Run {
    pub outcome: Outcome,
    /// How it was run in the end, which may be a slower way than was asked for.
    pub way: ExecMode,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Run {
    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.failure()
    }

    /// The compiler's own words for why it declined.
    pub fn complaint(&self) -> String {
        let error = diagnostics(&self.stderr).find(|found| found.severity == "error").map(|found| found.whole);
        let line = error.or_else(|| self.stderr.lines().find(|line| !line.trim().is_empty()));
        shorten(line.unwrap_or("it exits with an error and no message").trim(), 400)
    }
}

impl Compiler {
    fn new(
        program: Program,
        path: PathBuf,
        workspace: Arc<Workspace>,
        settings: &Settings,
        notify: Notify,
        runs: Arc<AtomicUsize>,
    ) -> Self {
        let (runner, symbols) = (Runner::new(&program, workspace), Symbols::default());
        let (may_fork, may_preload) = (AtomicBool::new(settings.uses_fork_server), AtomicBool::new(true));
        let (libraries, build, server_deaths) = Default::default();
        Self { program, path, runner, symbols, libraries, build, notify, may_fork, may_preload, server_deaths, runs }
    }

    /// `error` makes a matching diagnostic a failure.
    pub fn run(&self, job: &Job, way: ExecMode, error: Option<&Regex>) -> Result<Run> {
        job.cancel.check()?;
        self.runs.fetch_add(1, Relaxed);
        let (raw, way) = self.raw_run(job, way)?;
        if raw.probe.is_empty() && raw.stderr.contains("Stack dump") {
            self.libraries();
        }
        let outcome = Outcome::of(&raw, &self.symbols, error);
        Ok(Run { outcome, way, stdout: raw.stdout, stderr: raw.stderr, elapsed: raw.elapsed })
    }

    pub fn forks(&self) -> bool {
        self.may_fork.load(Relaxed)
    }

    pub fn restart_servers(&self) {
        self.runner.stop_servers();
    }

    pub fn stop_forking(&self, reason: &str) {
        if self.may_fork.swap(false, Relaxed) {
            (self.notify)(&format!("spawning {} for each test, which is slower: {reason}", self.program));
        }
    }

    fn raw_run(&self, job: &Job, way: ExecMode) -> Result<(RawRun, ExecMode)> {
        let may_preload = || way != ExecMode::Plain && self.may_preload.load(Relaxed) && self.runner.can_preload();
        while way == ExecMode::Forked && self.forks() && may_preload() {
            match self.runner.fork(job) {
                Ok(Some(raw)) => return Ok((raw, ExecMode::Forked)),
                Ok(None) => break,
                Err(error) if !error.is::<ServerDied>() => return Err(error),
                Err(_) if self.server_deaths.fetch_add(1, Relaxed) < MOST_SERVER_DEATHS => {
                    (self.notify)("a fork server died; starting another")
                }
                Err(_) => self.stop_forking("its fork server keeps dying"),
            }
        }
        let is_traced = may_preload();
        let raw = self.runner.spawn(job, is_traced)?;
        let refuses_preload = ["runtime does not come first", "cannot be preloaded", "libmlir_crash_probe.so: "]
            .iter()
            .any(|words| raw.stderr.contains(words));
        if is_traced && refuses_preload {
            self.may_preload.store(false, Relaxed);
            return self.raw_run(job, ExecMode::Plain);
        }
        Ok((raw, if is_traced { ExecMode::SpawnWithProbe } else { ExecMode::Plain }))
    }

    /// LLVM's own trace names modules without their paths, so the symbols learn of them here.
    fn libraries(&self) -> &[PathBuf] {
        self.libraries.get_or_init(|| {
            self.symbols.add(&self.program.name, &self.path);
            let libraries = self.runner.libraries();
            libraries.iter().for_each(|(name, path)| self.symbols.add(name, path));
            libraries.into_iter().map(|(_, path)| path).collect()
        })
    }
}
