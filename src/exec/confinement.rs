//! Keeps what a file has chosen from writing the user's files and from starting other programs.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Result, ensure};

use super::landlock;
use super::protocol::{DENIED, IS_CONFINED, installation};
use crate::model::{Confine, Program, is_compiler, is_interpreter};
use crate::trace::{RawRun, is_binary, loader};

#[derive(Clone)]
pub enum Confinement {
    /// It is not wanted, or this machine does not have it.
    None,
    /// From its first instruction. It may start the programs under these paths.
    FromOutside(Vec<PathBuf>),
    /// The user's script or launcher comes first and stays free, so the preloaded library confines the compiler behind it.
    ByProbe,
}

/// The kernel starts the loader for every dynamic program, so the two are allowed together.
fn with_loader(program: PathBuf) -> impl Iterator<Item = PathBuf> {
    loader(&program).into_iter().chain([program])
}

/// What every confined compiler may start. `system()` needs the shell, as for IREE's linker.
pub fn shell() -> Vec<PathBuf> {
    with_loader("/bin/sh".into()).collect()
}

/// What a confined script may start: its interpreter, and the compilers that a file could have named itself.
fn startable_by_script(script: &Program) -> Vec<PathBuf> {
    let first_line = script.interpreter_line().unwrap_or_default();
    let interpreters = first_line.split_whitespace().filter(|word| is_interpreter(word) || word.ends_with("/env"));
    let mut programs: Vec<PathBuf> = interpreters.filter_map(|word| script.locate(word)).collect();
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let compilers = entries.filter(|entry| is_compiler(&entry.file_name().to_string_lossy()));
        programs.extend(compilers.map(|entry| entry.path()));
    }
    programs.into_iter().flat_map(with_loader).collect()
}

impl Confinement {
    /// `path` is the program's own file.
    pub fn of(program: &Program, path: &Path) -> Result<Self> {
        if program.confine == Confine::Nothing {
            return Ok(Self::None);
        }
        if !landlock::is_available() {
            ensure!(
                program.confine != Confine::Everything,
                "`{}` is not run, as a file names it by a path and this system has no Landlock to confine it. If you \
                 trust it, name it with --tool, or pass --trust",
                program.name
            );
            return Ok(Self::None);
        }
        let path = path.canonicalize()?;
        let is_bare = program.launcher.is_empty() && is_binary(&path);
        if !is_bare && program.confine == Confine::Compiler {
            return Ok(Self::ByProbe);
        }
        let mut startable = shell();
        startable.push(installation(&path).to_owned());
        if is_bare {
            startable.extend(loader(&path));
        } else {
            startable.extend(startable_by_script(program));
        }
        Ok(Self::FromOutside(startable))
    }

    pub fn spawn(&self, command: &mut Command, writable: &Path) -> io::Result<Child> {
        let Self::FromOutside(startable) = self else { return command.spawn() };
        command.env("MLIR_CRASH_PROBE_CONFINED", "1");
        // Landlock holds a thread and its children, so a thread of its own leaves the rest of us free.
        std::thread::scope(|scope| {
            let confined = || landlock::confine(writable, startable).and_then(|()| command.spawn());
            let thread = std::thread::Builder::new().spawn_scoped(scope, confined)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Why a run proves nothing, if the compiler was kept from doing something.
    pub fn denial(&self, run: &RawRun, input: &[u8]) -> Option<String> {
        if matches!(self, Self::None) {
            return None;
        }
        let said = run.says("Permission denied", input);
        let quoted = said.map(|line| format!(" ({})", crate::support::shorten(line.trim(), 200)));
        (said.is_some() || run.probe.contains(DENIED)).then(|| {
            format!(
                "mlir-crash kept the compiler from writing a file or starting a program{}, as the command comes from \
                 a file; --trust allows it",
                quoted.unwrap_or_default()
            )
        })
    }
}

/// What the preloaded library has seen of the compiler behind a wrapper.
#[derive(Default)]
pub struct Inspection {
    /// Its program and libraries.
    pub modules: Vec<PathBuf>,
    pub is_confined: bool,
}

impl Inspection {
    pub fn read(maps: &str) -> Self {
        let mut modules: Vec<PathBuf> = maps.lines().filter_map(|line| Some(line[line.find('/')?..].into())).collect();
        modules.dedup();
        Self { modules, is_confined: maps.ends_with(IS_CONFINED) }
    }
}
