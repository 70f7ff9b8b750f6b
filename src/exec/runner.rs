//! Runs one program in the fastest mode that is allowed, and reads what it left behind.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use memchr::memmem;
use nix::libc::SIGXFSZ;

use super::fork_server::ServerDied;
use super::job::{ExecMode, Job, Limits, Run};
use super::process::{Outputs, Process};
use super::protocol::CANNOT_REPORT;
use super::servers::Servers;
use super::spawn::Spawner;
use super::supervise::{self, Pipes};
use super::trust::Trust;
use super::workspace::Workspace;
use crate::model::Program;
use crate::support::resources::{self, Exhausted};
use crate::trace::{Ending, Outcome, RawRun, Symbols};

pub struct Runner {
    pub trust: Trust,
    name: String,
    path: PathBuf,
    spawner: Arc<Spawner>,
    servers: Servers,
    spare_servers: Servers,
    workspace: Arc<Workspace>,
    symbols: Symbols,
    libraries: OnceLock<Vec<PathBuf>>,
}

impl Runner {
    /// `path` is the program's own file.
    pub fn new(program: &Program, path: &Path, trust: Trust, workspace: Arc<Workspace>) -> Self {
        let spawner = Arc::new(Spawner::new(program.clone(), workspace.clone()));
        Self {
            trust,
            name: program.name.clone(),
            path: path.to_owned(),
            servers: Servers::new(spawner.clone(), workspace.clone()),
            spare_servers: Servers::new(spawner.clone(), workspace.clone()),
            spawner,
            workspace,
            symbols: Symbols::default(),
            libraries: OnceLock::new(),
        }
    }

    pub fn run(&self, job: &Job, mode: ExecMode) -> Result<Run> {
        job.cancel.check()?;
        self.workspace.count_run();
        let (raw, mode) = self.raw_run(job, mode)?;
        if let Some((exhausted, words)) = exhaustion(&raw, job.input) {
            return Err(exhausted).with_context(|| format!("{} could not do its work ({words})", self.name));
        }
        if raw.probe.is_empty() && raw.stderr.contains("Stack dump") {
            self.libraries();
        }
        let outcome = Outcome::of(&raw, &self.symbols);
        resources::check()?;
        Ok(Run { outcome, ending: raw.ending, mode, stdout: raw.stdout, stderr: raw.stderr, elapsed: raw.elapsed })
    }

    /// Forks from here on have other addresses.
    pub fn restart_servers(&self) {
        self.servers.stop();
    }

    /// The program's shared libraries. LLVM's own trace names them without paths, so the symbols learn of them here.
    pub fn libraries(&self) -> &[PathBuf] {
        self.libraries.get_or_init(|| {
            self.symbols.add(&self.name, &self.path);
            let libraries = self.spawner.libraries(&self.path);
            libraries.iter().for_each(|(name, path)| self.symbols.add(name, path));
            libraries.into_iter().map(|(_, path)| path).collect()
        })
    }

    fn raw_run(&self, job: &Job, wanted: ExecMode) -> Result<(RawRun, ExecMode)> {
        // The probe acts when the input is opened by its name.
        let can_probe = wanted != ExecMode::Plain && job.names_input() && self.workspace.probe().is_some();
        let wanted = if can_probe { wanted } else { ExecMode::Plain };
        let servers = if wanted == ExecMode::ForkedFromSpare { &self.spare_servers } else { &self.servers };
        while matches!(self.trust.allowed(wanted), ExecMode::Forked | ExecMode::ForkedFromSpare) {
            match self.fork(servers, job) {
                Ok(Some(raw)) => return Ok((raw, ExecMode::Forked)),
                Ok(None) => break,
                Err(error) if !error.is::<ServerDied>() => return Err(error),
                Err(_) => {
                    servers.stop();
                    self.trust.count_server_death();
                }
            }
        }
        if self.trust.allowed(wanted) != ExecMode::Plain {
            let raw = self.spawn(job, true)?;
            let refusals = ["runtime does not come first", "cannot be preloaded", "libmlir_crash_probe.so: "];
            if !refusals.iter().any(|words| raw.stderr.contains(words)) {
                return Ok((raw, ExecMode::SpawnWithProbe));
            }
            self.trust.stop_preloading();
        }
        Ok((self.spawn(job, false)?, ExecMode::Plain))
    }

    fn fork(&self, servers: &Servers, job: &Job) -> Result<Option<RawRun>> {
        let Some(server) = servers.for_job(job)? else { return Ok(None) };
        self.supervise(job, |files, outputs| servers.fork(&server, job, files, outputs)).map(Some)
    }

    fn spawn(&self, job: &Job, has_probe: bool) -> Result<RawRun> {
        let cutoff = job.limits.cutoff.map(|cutoff| cutoff + self.servers.startup() * 2);
        let job = &Job { limits: Limits { cutoff, ..job.limits }, ..*job };
        self.supervise(job, |[input, report], outputs| {
            self.spawner.start_job(job, input, has_probe.then_some(report), outputs)
        })
    }

    /// `start` takes the paths of the input and of the probe's report.
    fn supervise(
        &self,
        job: &Job,
        start: impl FnOnce([&Path; 2], Outputs) -> Result<Box<dyn Process>>,
    ) -> Result<RawRun> {
        let (input, report) = (self.workspace.file_with(job.input, job.private_names)?, self.workspace.path("report"));
        let (pipes, outputs) = Pipes::new(job.keeps_stdout).context("cannot make a pipe")?;
        let run = supervise::watch(start([input.path(), &report], outputs)?, pipes, &report, job)?;
        // Users know their input by another name.
        Ok(RawRun { stderr: run.stderr.replace(&*input.path().to_string_lossy(), "input"), ..run })
    }
}

/// What the program has run out of, and how it said so.
fn exhaustion(run: &RawRun, input: &[u8]) -> Option<(Exhausted, &'static str)> {
    const SIGNS: [(Exhausted, &str); 8] = [
        (Exhausted::Descriptors, "Too many open files"),
        // The loader has no text for this error.
        (Exhausted::Descriptors, ": Error 24"),
        (Exhausted::Processes, "Resource temporarily unavailable"),
        (Exhausted::Processes, "Cannot fork"),
        (Exhausted::Disk, "No space left on device"),
        (Exhausted::Disk, "Disk quota exceeded"),
        (Exhausted::Disk, "File too large"),
        (Exhausted::Disk, CANNOT_REPORT.trim_ascii_end()),
    ];
    if run.ending == Ending::Signalled(SIGXFSZ) {
        return Some((Exhausted::Disk, "SIGXFSZ"));
    }
    // A diagnostic repeats a line of the input, which may hold any words.
    SIGNS.into_iter().find(|(_, words)| run.stderr.contains(words) && memmem::find(input, words.as_bytes()).is_none())
}
