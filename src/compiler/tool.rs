//! One compiler on this machine, and which build it is.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::version::Build;
use crate::exec::{ExecMode, Job, Limits, Runner};
use crate::model::{INPUT, Program};
use crate::support::cancel::Cancel;
use crate::trace::build_id;

pub struct Compiler {
    pub program: Program,
    pub runner: Runner,
    path: PathBuf,
    build: OnceLock<Build>,
}

impl Compiler {
    pub(super) fn new(program: Program, path: PathBuf, runner: Runner) -> Self {
        Self { program, runner, path, build: OnceLock::new() }
    }

    pub fn build(&self, cancel: &Cancel) -> Result<&Build> {
        if let Some(build) = self.build.get() {
            return Ok(build);
        }
        // A fork would go around a wrapper script, which may answer for itself. It needs an input to stop at.
        let (mode, arguments) = match build_id(&self.path) {
            Some(_) if self.program.launcher.is_empty() => (ExecMode::Forked, &["--version", INPUT][..]),
            _ => (ExecMode::Plain, &["--version"][..]),
        };
        let arguments: Vec<String> = arguments.iter().map(|&word| word.to_owned()).collect();
        let limits = Limits { time: Duration::from_secs(5), cutoff: None, mebibytes: u64::MAX };
        let run = self.runner.run(&Job { keeps_stdout: true, ..Job::new(&arguments, &[], limits, cancel) }, mode)?;
        Ok(self.build.get_or_init(|| Build::from_version(&String::from_utf8_lossy(&run.stdout))))
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        // An update of the system's libraries makes no other compiler.
        let libraries = self.runner.libraries().iter().map(AsRef::as_ref).filter(|path| !is_system_library(path));
        std::iter::once(self.path.as_path()).chain(libraries)
    }

    /// Changes when the program or one of its libraries is written. Cheap enough to ask often.
    pub fn stamp(&self) -> u64 {
        xxh3_64(format!("{:?}", self.files().map(size_and_time).collect::<Vec<_>>()).as_bytes())
    }

    /// Equal for the same code, also on another machine or after a build that changed nothing.
    pub fn identity(&self) -> Result<String> {
        const LARGEST_TO_READ: u64 = 1 << 20;
        let of_file = |path: &Path| {
            let small =
                size_and_time(path).filter(|(size, _)| *size <= LARGEST_TO_READ).and_then(|_| fs::read(path).ok());
            build_id(path)
                .or(small.map(|bytes| xxh3_64(&bytes).to_string()))
                .unwrap_or_else(|| format!("{:?}", size_and_time(path)))
        };
        let files: Vec<String> = self.files().map(of_file).collect();
        Ok(format!("{:016x}", xxh3_64(format!("{} {files:?}", self.build(&Cancel::default())?).as_bytes())))
    }
}

pub(super) fn is_system_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["libc.", "libm.", "libstdc++", "libgcc", "libz"].iter().any(|start| name.starts_with(start))
}

fn size_and_time(path: &Path) -> Option<(u64, std::time::SystemTime)> {
    fs::metadata(path).ok().and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?)))
}
