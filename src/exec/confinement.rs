//! Keeps a compiler whose arguments come from a file from writing the user's files and from starting other programs.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use super::landlock;
use super::protocol::{DENIED, IS_CONFINED};
use crate::model::Program;
use crate::trace::{RawRun, is_elf};

pub enum Confinement {
    /// It is not wanted, or this machine does not have it.
    None,
    /// Before it starts. This is its file, without links.
    FromOutside(PathBuf),
    /// A script or launcher comes first and stays free, so the preloaded library confines the compiler behind it.
    ByProbe,
}

impl Confinement {
    /// `path` is the program's own file.
    pub fn of(program: &Program, path: &Path) -> Self {
        if !program.is_confined || !landlock::is_available() {
            return Self::None;
        }
        match path.canonicalize() {
            Ok(path) if program.launcher.is_empty() && is_elf(&path) => Self::FromOutside(path),
            _ => Self::ByProbe,
        }
    }

    pub fn spawn(&self, command: &mut Command, writable: &Path) -> io::Result<Child> {
        let Self::FromOutside(program) = self else { return command.spawn() };
        command.env("TMPDIR", writable).env("MLIR_CRASH_PROBE_CONFINED", "1");
        // Landlock holds a thread and its children, so a thread of its own leaves the rest of us free.
        std::thread::scope(|scope| {
            let confined = || landlock::confine(writable, program).and_then(|()| command.spawn());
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
