//! Runs one program in the fastest mode that is allowed, and reads what it left behind.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use super::confinement::{Confinement, Inspection};
use super::exhaustion::exhaustion;
use super::fork_server::{ForkPoint, ServerDied};
use super::job::{ExecMode, Job, Limits, Run};
use super::process::{Outputs, Process};
use super::protocol::{GUARDED, UNGUARDED};
use super::servers::Servers;
use super::spawn::{INSPECTED, Preload, Spawner};
use super::supervise::{self, Pipes};
use super::trust::Trust;
use super::workspace::Workspace;
use crate::model::{INPUT, Program};
use crate::support::cancel::Cancel;
use crate::support::resources;
use crate::trace::{Outcome, RawRun, Symbols, is_elf};

pub struct Runner {
    pub trust: Trust,
    name: String,
    path: PathBuf,
    spawner: Spawner,
    servers: Servers,
    workspace: Arc<Workspace>,
    symbols: Symbols,
    libraries: OnceLock<Vec<PathBuf>>,
    inspection: OnceLock<Inspection>,
}

impl Runner {
    /// `path` is the program's own file. `forked` is what fork servers start: as a rule, the same program.
    pub fn new(program: &Program, forked: &Program, path: &Path, trust: Trust, workspace: Arc<Workspace>) -> Self {
        let spawner = Spawner::new(program.clone(), path, workspace.clone());
        Self {
            trust,
            name: program.name.clone(),
            path: path.to_owned(),
            servers: Servers::new(forked, path, workspace.clone()),
            spawner,
            workspace,
            symbols: Symbols::default(),
            libraries: OnceLock::new(),
            inspection: OnceLock::new(),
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
        let denial = self.spawner.confinement.denial(&raw, job.input);
        let outcome = denial.map_or_else(|| Outcome::of(&raw, &self.symbols), Outcome::CannotTell);
        resources::check()?;
        let was_guarded = raw.probe.starts_with(GUARDED) && !raw.probe.contains(UNGUARDED);
        Ok(Run {
            outcome,
            ending: raw.ending,
            mode,
            was_guarded,
            stdout: raw.stdout,
            stderr: raw.stderr,
            probe: raw.probe,
            elapsed: raw.elapsed,
        })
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

    /// The files of the compiler's code, also behind a wrapper. Empty if no compiler is found there.
    pub fn modules(&self, limits: Limits, cancel: &Cancel) -> Result<Vec<PathBuf>> {
        if is_elf(&self.path) {
            return Ok([std::slice::from_ref(&self.path), self.libraries()].concat());
        }
        Ok(self.inspect(limits, cancel)?.modules.clone())
    }

    /// Whether confinement takes hold. Behind a wrapper, the preloaded library may not get to the compiler.
    pub fn is_confined(&self, limits: Limits, cancel: &Cancel) -> Result<bool> {
        Ok(match self.spawner.confinement {
            Confinement::None => false,
            Confinement::FromOutside(_) => true,
            Confinement::ByProbe => self.inspect(limits, cancel)?.is_confined,
        })
    }

    /// Runs it once, on an empty input and with none of a file's flags.
    fn inspect(&self, limits: Limits, cancel: &Cancel) -> Result<&Inspection> {
        if let Some(known) = self.inspection.get() {
            return Ok(known);
        }
        let (arguments, maps) = ([INSPECTED, INPUT].map(str::to_owned), self.workspace.output_path("report"));
        let job = Job::new(&arguments, b"", limits, cancel);
        self.supervise(&job, |[input, _], outputs| {
            self.spawner.start_job(&job, input, Preload::Inspection(&maps), outputs)
        })?;
        let listing = std::fs::read_to_string(&maps).inspect_err(resources::notice).unwrap_or_default();
        resources::check()?;
        Ok(self.inspection.get_or_init(|| Inspection::read(&listing)))
    }

    fn raw_run(&self, job: &Job, wanted: ExecMode) -> Result<(RawRun, ExecMode)> {
        // The probe acts when the input is opened by its name.
        let can_probe = wanted != ExecMode::Plain && job.names_input() && self.workspace.probe().is_some();
        let wanted = if can_probe { wanted } else { ExecMode::Plain };
        let may_reload = wanted == ExecMode::SpawnWithProbe && job.tuning.takes_shortcuts;
        let needs_server = may_reload || matches!(wanted, ExecMode::Forked | ExecMode::ForkedFromSpare);
        while needs_server && self.trust.may_fork() {
            match self.fork(job, wanted) {
                Ok(Some(raw)) => return Ok((raw, if may_reload { wanted } else { ExecMode::Forked })),
                Ok(None) => break,
                Err(error) if !error.is::<ServerDied>() => return Err(error),
                Err(_) => {
                    self.servers.stop();
                    self.trust.count_server_death();
                }
            }
        }
        let is_plain = wanted == ExecMode::Plain || !self.trust.may_preload();
        if !is_plain || (matches!(self.spawner.confinement, Confinement::ByProbe) && self.trust.may_preload()) {
            let raw = self
                .spawn(job, |report| if is_plain { Preload::Confinement(report) } else { Preload::Report(report) })?;
            let refusals = ["runtime does not come first", "cannot be preloaded", "libmlir_crash_probe.so: "];
            if !refusals.iter().any(|words| raw.stderr.contains(words)) {
                return Ok((raw, if is_plain { ExecMode::Plain } else { ExecMode::SpawnWithProbe }));
            }
            self.trust.stop_preloading();
        }
        Ok((self.spawn(job, |_| Preload::Nothing)?, ExecMode::Plain))
    }

    fn fork(&self, job: &Job, mode: ExecMode) -> Result<Option<RawRun>> {
        let Some(server) = self.servers.for_job(job, mode)? else { return Ok(None) };
        let job = &if server.point == ForkPoint::BeforeMain { self.with_time_to_start(job) } else { *job };
        let run = self.supervise(job, |files, outputs| self.servers.fork(&server, job, mode, files, outputs))?;
        // A fork knows its input by the name of its server's.
        let name = self.servers.placeholder(server.point)?;
        Ok(Some(RawRun { stderr: run.stderr.replace(&*name.to_string_lossy(), "input"), ..run }))
    }

    /// `preload` takes the path of the probe's report.
    fn spawn(&self, job: &Job, preload: impl FnOnce(&Path) -> Preload) -> Result<RawRun> {
        let job = &self.with_time_to_start(job);
        self.supervise(job, |[input, report], outputs| self.spawner.start_job(job, input, preload(report), outputs))
    }

    fn with_time_to_start<'a>(&self, job: &Job<'a>) -> Job<'a> {
        let cutoff = job.limits.cutoff.map(|cutoff| cutoff + self.servers.startup() * 2);
        Job { limits: Limits { cutoff, ..job.limits }, ..*job }
    }

    /// `start` takes the paths of the input and of the probe's report.
    fn supervise(
        &self,
        job: &Job,
        start: impl FnOnce([&Path; 2], Outputs) -> Result<Box<dyn Process>>,
    ) -> Result<RawRun> {
        let (input, report) =
            (self.workspace.file_with(job.input, job.private_names)?, self.workspace.output_path("report"));
        let (pipes, outputs) = Pipes::new(job.stdout).context("cannot make a pipe")?;
        let run = supervise::watch(start([input.path(), &report], outputs)?, pipes, &report, job)?;
        // Users know their input by another name.
        Ok(RawRun { stderr: run.stderr.replace(&*input.path().to_string_lossy(), "input"), ..run })
    }
}
