//! Starting the program as a new process.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use super::supervise::Process;
use super::{Group, Workspace};

pub struct Launcher {
    program: Vec<String>,
    variables: Vec<(String, String)>,
    workspace: Arc<Workspace>,
}

pub struct Spawned {
    child: Child,
    group: Group,
}

impl Launcher {
    pub fn new(program: &crate::model::Program, workspace: Arc<Workspace>) -> Self {
        Self { program: program.words().map(str::to_owned).collect(), variables: program.variables.clone(), workspace }
    }

    /// With any `settings` for it, the probe is preloaded.
    pub fn start(
        &self,
        arguments: &[OsString],
        settings: &[(&str, &Path)],
        [stdout, stderr]: [OwnedFd; 2],
    ) -> Result<Spawned> {
        let mut command = Command::new(&self.program[0]);
        command
            .args(&self.program[1..])
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr)
            .process_group(0);
        // Symbolizing is slow, and after a heap abort it can block for ever on malloc's lock.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env_remove("LLVM_ENABLE_SYMBOLIZER_MARKUP");
        if std::env::var_os("UBSAN_OPTIONS").is_none() {
            command.env("UBSAN_OPTIONS", "print_stacktrace=1");
        }
        command.envs(self.variables.iter().cloned());
        if let Some(probe) = (!settings.is_empty()).then(|| self.workspace.probe()).flatten() {
            let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
            preload.extend([if preload.is_empty() { "" } else { ":" }.as_ref(), probe.as_os_str()]);
            command.env("LD_PRELOAD", preload);
            command.envs(settings.iter().map(|(name, value)| (format!("MLIR_CRASH_PROBE_{name}"), value)));
        }
        let child = command.spawn().with_context(|| format!("cannot run `{}`", self.program[0]))?;
        Ok(Spawned { group: self.workspace.adopt(child.id()), child })
    }

    /// What `ldd` would say. The loader ends the program before its `main`; a static one is not asked.
    pub fn libraries(&self) -> Vec<(String, PathBuf)> {
        let program = self.program.last().and_then(|name| which::which(name).ok()).filter(|path| has_loader(path));
        let listing = program
            .and_then(|path| Command::new(path).env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null()).output().ok());
        let library = |line: &str| {
            let (name, path) = line.trim().rsplit_once(" (0x")?.0.split_once(" => ")?;
            Some((name.to_owned(), PathBuf::from(path)))
        };
        listing
            .map(|listing| String::from_utf8_lossy(&listing.stdout).lines().filter_map(library).collect())
            .unwrap_or_default()
    }
}

fn has_loader(program: &Path) -> bool {
    use std::io::Read;
    let mut start = Vec::new();
    _ = std::fs::File::open(program).and_then(|file| file.take(4096).read_to_end(&mut start));
    start.starts_with(b"\x7fELF") && memchr::memmem::find(&start, b"/ld-linux").is_some()
}

impl Process for Spawned {
    fn group(&self) -> &Group {
        &self.group
    }

    fn wait(&mut self, time: Duration) -> Result<Option<ExitStatus>> {
        Ok(if time.is_zero() { self.child.try_wait()? } else { self.child.wait_timeout(time)? })
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        self.group.kill();
        _ = self.child.wait();
    }
}
