//! Starting the program as a new process.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use super::janitor::Group;
use super::job::Job;
use super::process::{Outputs, Process, discard};
use super::workspace::Workspace;
use crate::model::Program;
use crate::support::{files, resources};

pub struct Spawner {
    program: Program,
    workspace: Arc<Workspace>,
}

struct Spawned {
    child: Child,
    group: Group,
    has_ended: bool,
}

impl Spawner {
    pub fn new(program: Program, workspace: Arc<Workspace>) -> Self {
        Self { program, workspace }
    }

    /// With a `report` for it to write, the probe is preloaded.
    pub fn start_job(
        &self,
        job: &Job,
        input: &Path,
        report: Option<&Path>,
        outputs: Outputs,
    ) -> Result<Box<dyn Process>> {
        let mut command = match report {
            _ if !job.private_names.is_empty() => self.script(files::folder_of(input))?,
            Some(report) => self.compiler(&[("INPUT", input), ("REPORT", report)]),
            None => self.compiler(&[]),
        };
        command.args(job.arguments_with(input));
        command.stdin(if job.names_input() { Stdio::null() } else { File::open(input)?.into() });
        self.start(command, outputs)
    }

    pub fn start_server(&self, arguments: &[OsString], settings: &[(&str, &Path)]) -> Result<Box<dyn Process>> {
        let mut command = self.compiler(settings);
        command.args(arguments).stdin(Stdio::null());
        self.start(command, [discard()?, discard()?])
    }

    fn first_word(&self) -> &str {
        self.program.words().next().unwrap_or_default()
    }

    /// With any `settings` for it, the probe is preloaded.
    fn compiler(&self, settings: &[(&str, &Path)]) -> Command {
        let mut command = Command::new(self.first_word());
        command.args(self.program.words().skip(1));
        // Symbolizing is slow, and after a heap abort it can block for ever on malloc's lock.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env_remove("LLVM_ENABLE_SYMBOLIZER_MARKUP");
        if std::env::var_os("UBSAN_OPTIONS").is_none() {
            command.env("UBSAN_OPTIONS", "print_stacktrace=1");
        }
        command.envs(self.program.variables.iter().cloned());
        if !settings.is_empty()
            && let Some(probe) = self.workspace.probe()
        {
            let given = self.program.variable("LD_PRELOAD").map(OsString::from);
            let mut preload = given.or_else(|| std::env::var_os("LD_PRELOAD")).unwrap_or_default();
            preload.extend([if preload.is_empty() { "" } else { ":" }.as_ref(), probe.as_os_str()]);
            command.env("LD_PRELOAD", preload);
            command.envs(settings.iter().map(|(name, value)| (format!("MLIR_CRASH_PROBE_{name}"), value)));
        }
        command
    }

    /// A script may look for anything in a compiler's output, so symbolization stays as the user has it.
    fn script(&self, folder: &Path) -> Result<Command> {
        let path = self.program.locate(self.first_word()).unwrap_or_else(|| self.first_word().into());
        let mut command = Command::new(std::path::absolute(path)?);
        command.args(self.program.words().skip(1)).current_dir(folder);
        // A script that is cancelled cannot remove its own temporary files.
        command.env("TMPDIR", folder).envs(self.program.variables.iter().cloned());
        Ok(command)
    }

    fn start(&self, mut command: Command, [stdout, stderr]: Outputs) -> Result<Box<dyn Process>> {
        command.stdout(stdout).stderr(stderr).process_group(0);
        let child = command.spawn().with_context(|| format!("cannot run `{}`", self.first_word()))?;
        Ok(Box::new(Spawned { group: self.workspace.adopt(child.id()), child, has_ended: false }))
    }

    /// What `ldd` would say. The loader ends the program before its `main`; a static one is not asked.
    pub fn libraries(&self, path: &Path) -> Vec<(String, PathBuf)> {
        if !has_loader(path) {
            return Vec::new();
        }
        let mut command = Command::new(path);
        command.envs(self.program.variables.iter().cloned()).env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null());
        let Ok(listing) = command.output().inspect_err(resources::notice) else { return Vec::new() };
        let library = |line: &str| {
            let (name, path) = line.trim().rsplit_once(" (0x")?.0.split_once(" => ")?;
            Some((name.to_owned(), PathBuf::from(path)))
        };
        String::from_utf8_lossy(&listing.stdout).lines().filter_map(library).collect()
    }
}

fn has_loader(program: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(program).and_then(|file| file.take(4096).read_to_end(&mut start)).inspect_err(resources::notice);
    start.starts_with(b"\x7fELF") && memchr::memmem::find(&start, b"/ld-linux").is_some()
}

impl Process for Spawned {
    fn group(&self) -> &Group {
        &self.group
    }

    fn wait(&mut self, time: Duration) -> Result<Option<ExitStatus>> {
        let status = if time.is_zero() { self.child.try_wait()? } else { self.child.wait_timeout(time)? };
        self.has_ended = status.is_some();
        Ok(status)
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        if !self.has_ended {
            self.group.kill_tree();
            _ = self.child.wait();
        }
    }
}
