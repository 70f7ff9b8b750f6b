//! Starting the program as a new process.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use super::confinement::{self, Confinement};
use super::janitor::Group;
use super::job::Job;
use super::process::{Outputs, Process, discard};
use super::workspace::{JobFolder, Workspace};
use crate::model::{Confine, Program};
use crate::support::{file_name, resources};
use crate::trace::{build_id, dylibs, loader};

pub struct Spawner {
    pub confinement: Confinement,
    program: Program,
    /// Where pip has put the packages of a program that it installed with `--target`.
    packages: Option<PathBuf>,
    /// So it is a binary, and no wrapper. LLVM's markup leaves out a module that has none.
    has_build_id: bool,
    /// Where its processes list the files that they are made of.
    listing: PathBuf,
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
    pub fn new(program: Program, path: &Path, listing: &Path, workspace: Arc<Workspace>) -> Result<Self> {
        Ok(Self {
            confinement: Confinement::of(&program, path)?,
            program,
            packages: pip_target(path),
            has_build_id: build_id(path).is_some(),
            listing: listing.to_owned(),
            workspace,
        })
    }

    pub fn start_job(
        &self,
        job: &Job,
        folder: &JobFolder,
        preload: Preload,
        outputs: Outputs,
    ) -> Result<Box<dyn Process>> {
        let input = &folder.input;
        let arguments = job.arguments_in(folder)?;
        let mut command = match preload {
            _ if job.as_script.is_some() => self.script(folder)?,
            Preload::Nothing => self.compiler(folder)?,
            Preload::Confinement(report) => self.preloaded(folder, &arguments, &[("DENIALS", report)])?,
            Preload::Report(report) => {
                let options = job.heap_options();
                self.preloaded(
                    folder,
                    &arguments,
                    &[("INPUT", input), ("REPORT", report), ("OPTIONS", options.as_ref())],
                )?
            }
            Preload::Inspection(maps) => {
                self.preloaded(folder, &arguments, &[("MAPS", maps), ("ARGUMENTS", INSPECTED.as_ref())])?
            }
        };
        if job.tuning.starts_quickly && self.has_build_id && job.as_script.is_none() {
            command.env("LLVM_ENABLE_SYMBOLIZER_MARKUP", "1");
        }
        command.args(arguments);
        command.stdin(if job.names_input() { Stdio::null() } else { File::open(input)?.into() });
        self.start(command, outputs)
    }

    /// Each fork would look up again the functions of shared libraries that it calls, which is a third of a small test.
    /// If the program cannot be loaded with all of them looked up, the other servers are started without this one.
    pub fn start_root_server(&self, folder: &JobFolder, settings: &[(&str, &Path)]) -> Result<Box<dyn Process>> {
        let arguments = [folder.input.clone().into()];
        let mut command = self.preloaded(folder, &arguments, settings)?;
        // Behind a wrapper it would hold for that and for all its tools.
        command.envs(self.has_build_id.then_some(("LD_BIND_NOW", "1")));
        self.serve(command, &arguments)
    }

    pub fn start_server(
        &self,
        folder: &JobFolder,
        arguments: &[OsString],
        settings: &[(&str, &Path)],
    ) -> Result<Box<dyn Process>> {
        self.serve(self.preloaded(folder, arguments, settings)?, arguments)
    }

    fn serve(&self, mut command: Command, arguments: &[OsString]) -> Result<Box<dyn Process>> {
        // NumPy starts its threads when it is imported, and a process with threads cannot be forked.
        command.env("OPENBLAS_NUM_THREADS", "1").args(arguments).stdin(Stdio::null());
        self.start(command, [discard()?, discard()?])
    }

    fn first_word(&self) -> &str {
        self.program.words().next().unwrap_or_default()
    }

    /// Makes the mirror ready for a run on an input of this name. Returns it if the program is to work there.
    pub fn prepare_mirror(&self, input_name: &str, is_as_given: bool) -> Result<Option<PathBuf>> {
        let program = &self.program;
        // An opt tool, a translator or a runner prints its result, and writes only the files that its flags name.
        let writes_own_files = program.is_driver() && !program.is_runner();
        let is_like_by_hand = program.confine == Confine::Nothing && (is_as_given || self.workspace.has_left_mirror());
        if !program.needs_mirror && (!writes_own_files || is_like_by_hand) {
            return Ok(None);
        }
        let mirror = self.workspace.mirror()?;
        mirror.protect_namesakes(input_name).context("cannot copy a file into the compiler's working folder")?;
        Ok(Some(mirror.folder.clone()))
    }

    fn compiler(&self, folder: &JobFolder) -> Result<Command> {
        let mut command = Command::new(self.first_word());
        command.args(self.program.words().skip(1));
        let input_name = folder.input.file_name().unwrap_or_default().to_string_lossy();
        if let Some(mirror) = self.prepare_mirror(&input_name, folder.is_as_given)? {
            command.env("PWD", &mirror).current_dir(mirror);
        }
        self.program.unset.iter().for_each(|name| _ = command.env_remove(name));
        // A compiler that crashes or is cancelled cannot remove its own temporary files.
        command.env("TMPDIR", folder.path());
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
        Ok(command)
    }

    fn preloaded(&self, folder: &JobFolder, arguments: &[OsString], settings: &[(&str, &Path)]) -> Result<Command> {
        let mut command = self.compiler(folder)?;
        let Some(probe) = self.workspace.probe() else { return Ok(command) };
        command.env("MLIR_CRASH_PROBE_LISTING", &self.listing);
        command.env("LD_PRELOAD", path_list([&self.variable("LD_PRELOAD"), probe.as_os_str()]));
        if matches!(self.confinement, Confinement::ByProbe) {
            command.env("MLIR_CRASH_PROBE_WRITABLE", self.workspace.writable());
            let shell = Vec::from_iter(confinement::shell().into_iter().map(PathBuf::into_os_string));
            command.env("MLIR_CRASH_PROBE_STARTABLE", shell.join("\n".as_ref()));
            command.env("MLIR_CRASH_PROBE_ARGUMENTS", arguments.join("\n".as_ref()));
        }
        command.envs(settings.iter().map(|(name, value)| (format!("MLIR_CRASH_PROBE_{name}"), value)));
        Ok(command)
    }

    /// As the program would get it.
    fn variable(&self, name: &str) -> OsString {
        self.program.variable(name).map(OsString::from).or_else(|| std::env::var_os(name)).unwrap_or_default()
    }

    /// A script may look for anything in a compiler's output, so symbolization stays as the user has it.
    fn script(&self, folder: &JobFolder) -> Result<Command> {
        let folder = folder.path();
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
        if loader(path).is_none() {
            // macOS has no such way to ask its loader, so the files themselves are read.
            let mut first_folders = Vec::from_iter(std::env::split_paths(&self.variable("DYLD_LIBRARY_PATH")));
            first_folders.retain(|folder| folder.is_dir());
            let with_name = |path: PathBuf| (file_name(&path.to_string_lossy()).to_owned(), path);
            return dylibs(path, &first_folders).into_iter().map(with_name).collect();
        }
        let mut command = Command::new(path);
        command.envs(self.program.variables.iter().cloned()).env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null());
        // A program names its own loader, so one that came with a file has to be confined for this too.
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let listing = self.confinement.spawn(&mut command, self.workspace.writable()).and_then(Child::wait_with_output);
        let Ok(listing) = listing.inspect_err(resources::notice) else { return Vec::new() };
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
