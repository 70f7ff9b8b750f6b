//! Runs one program as a real process, and reads what it left behind.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::code_files::{self, CodeFiles};
use super::confinement::{Confinement, Inspection};
use super::execute::Execute;
use super::exhaustion;
use super::fallbacks::Fallbacks;
use super::fork_server::{ForkPoint, ServerDied};
use super::job::{Job, Rigor, Run};
use super::limits::Limits;
use super::process::{Outputs, Process};
use super::protocol::{GUARDED, UNGUARDED};
use super::servers::Servers;
use super::spawn::{INSPECTED, Preload, Spawner};
use super::supervise::{self, Pipes};
use super::workspace::{JobFolder, Workspace};
use crate::model::{INPUT, InputName, Program, is_compiler};
use crate::support::cancel::Cancel;
use crate::support::{lock, resources};
use crate::trace::{Outcome, RawRun, Symbols, is_binary};

pub struct Runner {
    fallbacks: Fallbacks,
    code_files: CodeFiles,
    /// Until it has been read: where its processes list their files.
    listing: Mutex<Option<TempPath>>,
    program: Program,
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
    pub fn new(
        program: &Program,
        forked: &Program,
        path: &Path,
        fallbacks: Fallbacks,
        workspace: Arc<Workspace>,
    ) -> Result<Self> {
        let listing = workspace.output_path("files");
        std::fs::write(&listing, "").context("cannot write a temporary file")?;
        let spawner = |program: &Program| Spawner::new(program.clone(), path, &listing, workspace.clone());
        let code_files = CodeFiles::default();
        code_files.add_own(path);
        code_files.add(program.words().map(|word| program.locate(word).unwrap_or_else(|| word.into())));
        Ok(Self {
            fallbacks,
            code_files,
            program: program.clone(),
            path: path.to_owned(),
            servers: Servers::new(spawner(forked)?, forked, workspace.clone()),
            spawner: spawner(program)?,
            listing: Some(listing).into(),
            workspace,
            symbols: Symbols::default(),
            libraries: OnceLock::new(),
            inspection: OnceLock::new(),
        })
    }

    /// Completes `code_files`, after the first run that has had the preloaded library.
    fn find_code_files(&self) {
        self.libraries();
        let mut listing = lock(&self.listing);
        let Some(listing) = listing.take() else { return };
        let listing = String::from_utf8_lossy(&std::fs::read(&listing).unwrap_or_default()).into_owned();
        let listing = self.workspace.with_original_paths(listing);
        let mut files = Vec::from_iter(listing.lines().map(code_files::source_of));
        let named = code_files::named_by_wrapper(&self.program);
        // Asking for a program's libraries starts its loader, so that is only for the compilers that the wrapper names.
        let unseen = named.iter().filter(|path| is_compiler(&path.to_string_lossy()) && !files.contains(path));
        let libraries = Vec::from_iter(unseen.flat_map(|path| self.spawner.libraries(path)).map(|(_, path)| path));
        files.extend(libraries.into_iter().chain(named).chain(code_files::named_in(&listing, &self.program)));
        self.code_files.add(files.into_iter().filter(|path| !self.workspace.holds(path)));
    }

    /// The program's shared libraries. LLVM's own trace names them without paths, so the symbols learn of them here.
    fn libraries(&self) -> &[PathBuf] {
        self.libraries.get_or_init(|| {
            self.symbols.add(&self.program.name, &self.path);
            let libraries = self.spawner.libraries(&self.path);
            libraries.iter().for_each(|(name, path)| self.symbols.add(name, path));
            libraries.iter().for_each(|(_, path)| self.code_files.add_own(path));
            libraries.into_iter().map(|(_, path)| path).collect()
        })
    }

    /// Runs it once, on an empty input and with none of a file's flags.
    fn inspect(&self, limits: Limits, cancel: &Cancel) -> Result<&Inspection> {
        if let Some(known) = self.inspection.get() {
            return Ok(known);
        }
        let (arguments, maps) = ([INSPECTED, INPUT].map(str::to_owned), self.workspace.output_path("report"));
        let name = InputName::default().name;
        let job = Job::new(&arguments, &name, b"", limits, cancel);
        self.supervise(&job, |folder, _, outputs| {
            self.spawner.start_job(&job, folder, Preload::Inspection(&maps), outputs)
        })?;
        let listing = std::fs::read_to_string(&maps).inspect_err(resources::notice).unwrap_or_default();
        resources::check()?;
        Ok(self.inspection.get_or_init(|| Inspection::read(&listing)))
    }

    fn raw_run(&self, job: &Job, wanted: Rigor) -> Result<(RawRun, Rigor)> {
        // The probe acts when the input is opened by its name.
        let can_probe = wanted != Rigor::Plain && job.names_input() && self.workspace.probe().is_some();
        let wanted = if can_probe { wanted } else { Rigor::Plain };
        let may_reload = wanted == Rigor::NewProcess && job.tuning.starts_quickly;
        let needs_server = may_reload || wanted.is_fork();
        while needs_server && self.fallbacks.may_fork() {
            match self.fork(job, wanted) {
                Ok(Some(raw)) => return Ok((raw, wanted)),
                Ok(None) => break,
                Err(error) if !error.is::<ServerDied>() => return Err(error),
                Err(_) => {
                    self.servers.stop();
                    self.fallbacks.count_server_death();
                }
            }
        }
        let is_plain = wanted == Rigor::Plain || !self.fallbacks.may_preload();
        if !is_plain || (matches!(self.spawner.confinement, Confinement::ByProbe) && self.fallbacks.may_preload()) {
            let raw = self
                .spawn(job, |report| if is_plain { Preload::Confinement(report) } else { Preload::Report(report) })?;
            let refusals = ["runtime does not come first", "cannot be preloaded", "libmlir_crash_probe.so: "];
            if !refusals.iter().any(|words| raw.stderr.contains(words)) {
                return Ok((raw, if is_plain { Rigor::Plain } else { Rigor::NewProcess }));
            }
            self.fallbacks.stop_preloading();
        }
        Ok((self.spawn(job, |_| Preload::Nothing)?, Rigor::Plain))
    }

    fn fork(&self, job: &Job, rigor: Rigor) -> Result<Option<RawRun>> {
        let Some(server) = self.servers.for_job(job, rigor)? else { return Ok(None) };
        let job = &if server.point == ForkPoint::BeforeMain { self.with_time_to_start(job) } else { *job };
        self.spawner.prepare_mirror(job.name, false)?;
        let run = self.supervise(job, |folder, report, outputs| {
            self.servers.fork(&server, job, rigor, folder, report, outputs)
        })?;
        // A fork knows its input by the name of its server's.
        let name = &server.folder.input;
        Ok(Some(RawRun { stderr: run.stderr.replace(&*name.to_string_lossy(), "input"), ..run }))
    }

    /// `preload` takes the path of the probe's report.
    fn spawn(&self, job: &Job, preload: impl FnOnce(&Path) -> Preload) -> Result<RawRun> {
        let job = &self.with_time_to_start(job);
        self.supervise(job, |folder, report, outputs| self.spawner.start_job(job, folder, preload(report), outputs))
    }

    fn with_time_to_start<'a>(&self, job: &Job<'a>) -> Job<'a> {
        let cutoff = job.limits.cutoff.map(|cutoff| cutoff + self.servers.startup() * 2);
        Job { limits: job.limits.with_cutoff(cutoff), ..*job }
    }

    /// `start` takes the job's folder and the path of the probe's report.
    fn supervise(
        &self,
        job: &Job,
        start: impl FnOnce(&JobFolder, &Path, Outputs) -> Result<Box<dyn Process>>,
    ) -> Result<RawRun> {
        let mut folder = self.workspace.job_folder(job.input, job.name, job.as_script.unwrap_or_default())?;
        folder.is_as_given = job.tuning.is_as_given;
        let report = self.workspace.output_path("report");
        let (pipes, outputs) = Pipes::new(job.stdout).context("cannot make a pipe")?;
        let run = supervise::watch(start(&folder, &report, outputs)?, pipes, &report, job)?;
        // Users know their input by another path.
        let stderr = run.stderr.replace(&*folder.input.to_string_lossy(), "input");
        Ok(RawRun { stderr: self.workspace.with_original_paths(stderr), ..run })
    }

    fn run_once(&self, job: &Job, rigor: Rigor) -> Result<Run> {
        job.cancel.check()?;
        self.workspace.count_run();
        let ran = self.raw_run(job, rigor);
        // A compiler that is being linked cannot be run, and then the rebuild is the thing to tell.
        self.code_files.ensure_unchanged()?;
        let (raw, rigor) = ran?;
        if let Some((exhausted, words)) = exhaustion::of_machine(&raw, job.input, self.workspace.writable()) {
            return Err(exhausted).with_context(|| format!("{} could not do its work ({words})", self.program.name));
        }
        // A question such as `--version` ends before the compiler has loaded all that it needs.
        let is_never_probed = job.as_script.is_some() || !job.names_input();
        if !job.tuning.is_auxiliary && (rigor != Rigor::Plain || is_never_probed) {
            self.find_code_files();
        }
        if raw.probe.is_empty() && raw.stderr.contains("Stack dump") {
            self.libraries();
        }
        let denial = self.spawner.confinement.denial(&raw, job.input);
        let hindrance = denial.or_else(|| exhaustion::of_program(&raw, job.input));
        let outcome = hindrance.map_or_else(|| Outcome::of(&raw, &self.symbols), Outcome::CannotTell);
        resources::check()?;
        tracing::debug!(
            program = self.program.name,
            arguments = job.arguments.join(" "),
            bytes = job.input.len(),
            ?rigor,
            heap = ?job.tuning.heap,
            outcome = outcome.name(),
            elapsed = ?raw.elapsed,
            "run"
        );
        let was_guarded = raw.probe.starts_with(GUARDED) && !raw.probe.contains(UNGUARDED);
        Ok(Run {
            outcome,
            ending: raw.ending,
            rigor,
            was_guarded,
            stdout: self.workspace.without_job_numbers(raw.stdout),
            stderr: raw.stderr,
            probe: raw.probe,
            elapsed: raw.elapsed,
        })
    }
}

impl Execute for Runner {
    fn run(&self, job: &Job, rigor: Rigor) -> Result<Run> {
        let run = self.run_once(job, rigor)?;
        // Under MLIR's crash recovery a crash ends as a failed pass does. Only our handlers tell the two apart.
        if run.rigor == Rigor::Plain && !job.tuning.is_auxiliary && run.stderr.contains("reproducer generated at") {
            let with_handlers = self.run_once(job, Rigor::NewProcess)?;
            if with_handlers.failure().is_some() {
                return Ok(with_handlers);
            }
        }
        Ok(run)
    }

    fn stop_servers(&self) {
        self.servers.stop();
    }

    fn stop_forking(&self, reason: &str) {
        self.fallbacks.stop_forking(reason);
    }

    fn code_files(&self) -> &CodeFiles {
        &self.code_files
    }

    fn modules(&self, limits: Limits, cancel: &Cancel) -> Result<Vec<PathBuf>> {
        if is_binary(&self.path) {
            return Ok([std::slice::from_ref(&self.path), self.libraries()].concat());
        }
        Ok(self.inspect(limits, cancel)?.modules.clone())
    }

    fn is_confined(&self, limits: Limits, cancel: &Cancel) -> Result<bool> {
        Ok(match self.spawner.confinement {
            Confinement::None => false,
            Confinement::FromOutside(_) => true,
            Confinement::ByProbe => self.inspect(limits, cancel)?.is_confined,
        })
    }
}
