//! One process to raw output: by plain spawning or through a fork server, within limits, and leaving nothing behind.

mod cancel;
mod fork_server;
mod janitor;
#[cfg(all(test, target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod probe_abi;
mod process_group;
mod spawn;
mod supervise;
mod workspace;

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};

pub use cancel::{Cancel, Stopped, was_interrupted};
pub use janitor::{Group, run_if_janitor};
pub use process_group::default_memory_limit;
pub use workspace::Workspace;

use crate::model::INPUT;
use crate::support::lock;
use crate::trace::RawRun;
use fork_server::{ForkServer, Request};
use spawn::Launcher;
use supervise::{Pipes, Process};

/// Commands come and go while passes are dropped; each server holds a compiler's memory.
const MOST_SERVERS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecMode {
    /// As the user would start it, but for LLVM's symbolization.
    Plain,
    /// A new process, with our handlers in it.
    SpawnWithProbe,
    /// A copy of a process that has already started.
    Forked,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// A shorter limit that counts work, so that a busy machine does not turn a healthy run into a hang.
    pub cpu_time: Option<Duration>,
    pub mebibytes: u64,
}

pub struct Job<'a> {
    /// With `INPUT` for the input's path.
    pub arguments: &'a [String],
    pub input: &'a [u8],
    pub limits: Limits,
    pub keeps_stdout: bool,
    pub cancel: &'a Cancel,
}

/// The fork server went away in the middle of a job.
#[derive(Debug)]
pub struct ServerDied;

impl std::fmt::Display for ServerDied {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the fork server died")
    }
}

impl std::error::Error for ServerDied {}

type ServerSlot = Arc<OnceLock<Option<Arc<ForkServer>>>>;

/// Runs one program.
pub struct Runner {
    launcher: Launcher,
    workspace: Arc<Workspace>,
    /// The server that stopped before `main`. The others are its children, which saves loading the program again.
    root: Mutex<ServerSlot>,
    /// By arguments, the most recently used last.
    servers: Mutex<Vec<(Vec<String>, ServerSlot)>>,
}

impl Runner {
    pub fn new(program: &crate::model::Program, workspace: Arc<Workspace>) -> Self {
        Self {
            launcher: Launcher::new(program, workspace.clone()),
            workspace,
            root: Mutex::default(),
            servers: Mutex::default(),
        }
    }

    pub fn can_preload(&self) -> bool {
        self.workspace.probe().is_some()
    }

    pub fn spawn(&self, job: &Job, is_traced: bool) -> Result<RawRun> {
        self.run(job, |input, report, outputs| {
            let settings = [("INPUT", input), ("REPORT", report)];
            let spawned = self.launcher.start(
                &with_input(job.arguments, input),
                if is_traced { &settings } else { &[] },
                outputs,
            )?;
            Ok(Box::new(spawned))
        })
    }

    /// `None` if the program cannot be a fork server.
    pub fn fork(&self, job: &Job) -> Result<Option<RawRun>> {
        // A program that ends before it opens its input, as on an unknown flag, can still be forked before `main`.
        let at_open = self.server(job)?;
        let is_at_open = at_open.is_some();
        let Some(server) = at_open.map_or_else(|| self.root(job), |server| Ok(Some(server)))? else { return Ok(None) };
        let run = self.run(job, |input, report, outputs| {
            let watched = if is_at_open { self.workspace.empty_input() } else { input };
            let arguments = if is_at_open { Vec::new() } else { with_input(job.arguments, input) };
            Ok(Box::new(
                server.start(&Request { watched, actual: input, report, socket: Path::new(""), arguments }, outputs)?,
            ))
        });
        if run.as_ref().is_err_and(|error| error.is::<ServerDied>()) {
            self.stop_servers();
        }
        run.map(Some)
    }

    /// The next job starts new ones.
    pub fn stop_servers(&self) {
        lock(&self.servers).clear();
        *lock(&self.root) = ServerSlot::default();
    }

    /// The shared libraries that the loader would give the program.
    pub fn libraries(&self) -> Vec<(String, PathBuf)> {
        self.launcher.libraries()
    }

    fn run(
        &self,
        job: &Job,
        start: impl FnOnce(&Path, &Path, [OwnedFd; 2]) -> Result<Box<dyn Process>>,
    ) -> Result<RawRun> {
        let (input, report) = (self.workspace.file_with(job.input)?, self.workspace.path("report"));
        let (pipes, outputs) =
            Pipes::new(job.keeps_stdout).context("cannot make a pipe; raise `ulimit -n` or lower -j")?;
        let run = supervise::watch(start(&input, &report, outputs)?, pipes, &report, job)?;
        // Users know their input by another name.
        Ok(RawRun { stderr: run.stderr.replace(&*input.to_string_lossy(), "input"), ..run })
    }

    fn root(&self, job: &Job) -> Result<Option<Arc<ForkServer>>> {
        let slot = lock(&self.root).clone();
        fill(&slot, || {
            let input = self.workspace.empty_input();
            ForkServer::await_start(&self.workspace, job, |socket| {
                let settings = [("INPUT", input), ("SOCKET", socket), ("AT_MAIN", Path::new("1"))];
                Ok(Box::new(self.launcher.start(&[input.into()], &settings, discarded()?)?))
            })
            .map(|server| server.filter(|server| server.is_before_main()))
        })
    }

    fn server(&self, job: &Job) -> Result<Option<Arc<ForkServer>>> {
        let (slot, _evicted) = {
            let mut servers = lock(&self.servers);
            let known =
                servers.iter().position(|(arguments, _)| arguments == job.arguments).map(|at| servers.remove(at));
            let (arguments, slot) = known.unwrap_or_else(|| (job.arguments.to_vec(), ServerSlot::default()));
            servers.push((arguments, slot.clone()));
            (slot, (servers.len() > MOST_SERVERS).then(|| servers.remove(0)))
        };
        fill(&slot, || {
            let (root, input) = (self.root(job)?, self.workspace.empty_input());
            let arguments = with_input(job.arguments, input);
            ForkServer::await_start(&self.workspace, job, |socket| match &root {
                Some(root) => {
                    let request = Request { watched: input, actual: input, report: Path::new(""), socket, arguments };
                    Ok(Box::new(root.start(&request, discarded()?)?))
                }
                None => Ok(Box::new(self.launcher.start(
                    &arguments,
                    &[("INPUT", input), ("SOCKET", socket)],
                    discarded()?,
                )?)),
            })
        })
        .inspect_err(|_| *lock(&self.root) = ServerSlot::default())
    }
}

/// Starts a server once, however many jobs ask for it at the same time.
fn fill(slot: &ServerSlot, start: impl FnOnce() -> Result<Option<ForkServer>>) -> Result<Option<Arc<ForkServer>>> {
    let mut failure = None;
    let server =
        slot.get_or_init(|| start().map_err(|error| failure = Some(error)).ok().flatten().map(Arc::new)).clone();
    failure.map_or(Ok(server), Err)
}

fn with_input(arguments: &[String], input: &Path) -> Vec<OsString> {
    let word = |word: &String| match word.strip_suffix(INPUT).filter(|flag| flag.is_empty() || flag.ends_with('=')) {
        Some(flag) => [flag.as_ref(), input.as_os_str()].into_iter().collect(),
        None => OsString::from(word),
    };
    arguments.iter().map(word).collect()
}

fn discard() -> io::Result<OwnedFd> {
    Ok(std::fs::File::options().write(true).open("/dev/null")?.into())
}

fn discarded() -> io::Result<[OwnedFd; 2]> {
    Ok([discard()?, discard()?])
}
