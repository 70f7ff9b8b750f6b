//! Starting the program as a new process.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use super::confinement::Confinement;
use super::janitor::Group;
use super::job::Job;
use super::process::{Outputs, Process, discard};
use super::workspace::Workspace;
use crate::model::Program;
use crate::support::{files, resources};
use crate::trace::build_id;

pub struct Spawner {
    pub confinement: Confinement,
    program: Program,
    /// Where pip has put the packages of a program that it installed with `--target`.
    packages: Option<PathBuf>,
    /// So it is a binary, and no wrapper. LLVM's markup leaves out a module that has none.
    has_build_id: bool,
    workspace: Arc<Workspace>,
}

/// Stands for a command's flags: of the compilers that a wrapper starts, the one that gets it is the one under test.
pub const INSPECTED: &str = "--mlir-crash-inspect";

/// What the probe is preloaded for.
#[derive(Clone, Copy)]
pub enum Preload<'a> {
    Nothing,
    /// Only to confine the compiler, and to write to this file if it is denied something.
    Confinement(&'a Path),
    /// To write the frames of a crash or hang to this file.
    Report(&'a Path),
    /// To write the mappings of the compiler that gets `INSPECTED` to this file.
    Inspection(&'a Path),
}

struct Spawned {
    child: Child,
    group: Group,
    has_ended: bool,
}

impl Spawner {
    /// `path` is the program's own file.
    pub fn new(program: Program, path: &Path, workspace: Arc<Workspace>) -> Self {
        let (confinement, has_build_id) = (Confinement::of(&program, path), build_id(path).is_some());
        Self { confinement, program, packages: pip_target(path), has_build_id, workspace }
    }

    pub fn start_job(&self, job: &Job, input: &Path, preload: Preload, outputs: Outputs) -> Result<Box<dyn Process>> {
        let arguments = job.arguments_with(input, &self.workspace);
        let mut command = match preload {
            _ if !job.private_names.is_empty() => self.script(files::folder_of(input))?,
            Preload::Nothing => self.compiler(),
            Preload::Confinement(report) => self.preloaded(&arguments, &[("DENIALS", report)]),
            Preload::Report(report) => {
                let options = job.heap_options();
                self.preloaded(&arguments, &[("INPUT", input), ("REPORT", report), ("OPTIONS", options.as_ref())])
            }
            Preload::Inspection(maps) => {
                self.preloaded(&arguments, &[("MAPS", maps), ("ARGUMENTS", INSPECTED.as_ref())])
            }
        };
        if job.tuning.takes_shortcuts && self.has_build_id && job.private_names.is_empty() {
            command.env("LLVM_ENABLE_SYMBOLIZER_MARKUP", "1");
        }
        command.args(arguments);
        command.stdin(if job.names_input() { Stdio::null() } else { File::open(input)?.into() });
        self.start(command, outputs)
    }

    /// Each fork would look up again the functions of shared libraries that it calls, which is a third of a small test.
    /// If the program cannot be loaded with all of them looked up, the other servers are started without this one.
    pub fn start_root_server(&self, input: &Path, settings: &[(&str, &Path)]) -> Result<Box<dyn Process>> {
        let arguments = [input.into()];
        let mut command = self.preloaded(&arguments, settings);
        // Behind a wrapper it would hold for that and for all its tools.
        command.envs(self.has_build_id.then_some(("LD_BIND_NOW", "1")));
        self.serve(command, &arguments)
    }

    pub fn start_server(&self, arguments: &[OsString], settings: &[(&str, &Path)]) -> Result<Box<dyn Process>> {
        self.serve(self.preloaded(arguments, settings), arguments)
    }

    fn serve(&self, mut command: Command, arguments: &[OsString]) -> Result<Box<dyn Process>> {
        // NumPy starts its threads when it is imported, and a process with threads cannot be forked.
        command.env("OPENBLAS_NUM_THREADS", "1").args(arguments).stdin(Stdio::null());
        self.start(command, [discard()?, discard()?])
    }

    fn first_word(&self) -> &str {
        self.program.words().next().unwrap_or_default()
    }

    fn compiler(&self) -> Command {
        let mut command = Command::new(self.first_word());
        command.args(self.program.words().skip(1));
        // Symbolizing is slow, and after a heap abort it can block for ever on malloc's lock.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env_remove("LLVM_ENABLE_SYMBOLIZER_MARKUP");
        if std::env::var_os("UBSAN_OPTIONS").is_none() {
            command.env("UBSAN_OPTIONS", "print_stacktrace=1");
        }
        // A runner would leave a folder for `perf` in the user's home at each run.
        command.env("JITDUMPDIR", self.workspace.writable());
        if let Some(packages) = &self.packages {
            command.env("PYTHONPATH", path_list([packages.as_os_str(), &self.variable("PYTHONPATH")]));
        }
        command.envs(self.program.variables.iter().cloned());
        command
    }

    fn preloaded(&self, arguments: &[OsString], settings: &[(&str, &Path)]) -> Command {
        let mut command = self.compiler();
        let Some(probe) = self.workspace.probe() else { return command };
        command.env("LD_PRELOAD", path_list([&self.variable("LD_PRELOAD"), probe.as_os_str()]));
        if matches!(self.confinement, Confinement::ByProbe) {
            command.env("MLIR_CRASH_PROBE_WRITABLE", self.workspace.writable());
            command.env("MLIR_CRASH_PROBE_ARGUMENTS", arguments.join("\n".as_ref()));
        }
        command.envs(settings.iter().map(|(name, value)| (format!("MLIR_CRASH_PROBE_{name}"), value)));
        command
    }

    /// As the program would get it.
    fn variable(&self, name: &str) -> OsString {
        self.program.variable(name).map(OsString::from).or_else(|| std::env::var_os(name)).unwrap_or_default()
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
        let child = self
            .confinement
            .spawn(&mut command, self.workspace.writable())
            .with_context(|| format!("cannot run `{}`", self.first_word()))?;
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

fn path_list(parts: [&OsStr; 2]) -> OsString {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(":".as_ref())
}

/// The script in `FOLDER/bin` does not look in `FOLDER`, so it would run whichever version Python has installed.
fn pip_target(script: &Path) -> Option<PathBuf> {
    let script = script.canonicalize().ok()?;
    let folder = script.parent().filter(|folder| folder.ends_with("bin"))?.parent()?;
    let is_package = |entry: std::fs::DirEntry| entry.path().extension().is_some_and(|end| end == "dist-info");
    folder.read_dir().ok()?.flatten().any(is_package).then(|| folder.to_owned())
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
