//! One compiler on this machine, and which build it is.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::python::{self, Bindings};
use super::version::Build;
use crate::exec::{ExecMode, Job, Limits, Runner, Stdout, Tuning};
use crate::model::{Command, INPUT, Program};
use crate::support::cancel::Cancel;
use crate::trace::{build_id, is_elf};

pub struct Compiler {
    pub program: Program,
    pub runner: Runner,
    path: PathBuf,
    build: OnceLock<Build>,
    /// For a Python script: the same under our helper.
    under_helper: Option<Runner>,
    bindings: OnceLock<Bindings>,
}

impl Compiler {
    pub(super) fn new(program: Program, path: PathBuf, runner: Runner, under_helper: Option<Runner>) -> Self {
        Self { program, runner, path, build: OnceLock::new(), under_helper, bindings: OnceLock::new() }
    }

    /// A Python script needs the arguments of `command` to get as far as its imports.
    pub fn build(&self, command: &Command, cancel: &Cancel) -> Result<&Build> {
        if let Some(build) = self.build.get() {
            return Ok(build);
        }
        if let Some(bindings) = self.bindings(command, cancel)? {
            let build = Build::new(&bindings.version, None);
            return Ok(self.build.get_or_init(|| build));
        }
        // A fork would go around a wrapper script, which may answer for itself.
        let can_fork = self.is_binary() || self.runner.trust.has_been_right();
        let answer = self.ask("--version", if can_fork { ExecMode::Forked } else { ExecMode::Plain }, cancel)?;
        Ok(self.build.get_or_init(|| Build::from_version(&answer)))
    }

    /// No script or launcher stands before it.
    pub fn is_binary(&self) -> bool {
        is_elf(&self.path) && self.program.launcher.is_empty()
    }

    /// The list of its flags.
    pub fn help(&self, cancel: &Cancel) -> Result<String> {
        self.ask("--help-hidden", ExecMode::Forked, cancel)
    }

    fn ask(&self, flag: &str, mode: ExecMode, cancel: &Cancel) -> Result<String> {
        // A fork needs an input to stop at.
        let words = [flag].into_iter().chain((mode == ExecMode::Forked).then_some(INPUT));
        answer(&self.runner, &words.map(str::to_owned).collect::<Vec<_>>(), Duration::from_secs(5), mode, cancel)
    }

    /// `None` unless it is a Python script that imports a package with MLIR's bindings.
    pub(super) fn bindings(&self, command: &Command, cancel: &Cancel) -> Result<Option<&Bindings>> {
        let Some(runner) = &self.under_helper else { return Ok(None) };
        if self.bindings.get().is_none() {
            let arguments = python::request(&command.arguments(), "describe", []);
            let answer = answer(runner, &arguments, Duration::from_secs(60), ExecMode::Plain, cancel)?;
            _ = self.bindings.set(serde_json::from_str(answer.lines().last().unwrap_or("")).unwrap_or_default());
        }
        Ok(self.bindings.get().filter(|bindings| !bindings.libraries.is_empty()))
    }

    /// For a Python script: runs it with the arguments of a `python::request`.
    pub fn helper(&self) -> Option<&Runner> {
        self.under_helper.as_ref()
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
    pub fn identity(&self, command: &Command) -> Result<String> {
        const LARGEST_TO_READ: u64 = 1 << 20;
        let of_file = |path: &Path| {
            let small =
                size_and_time(path).filter(|(size, _)| *size <= LARGEST_TO_READ).and_then(|_| fs::read(path).ok());
            build_id(path)
                .or(small.map(|bytes| xxh3_64(&bytes).to_string()))
                .unwrap_or_else(|| format!("{:?}", size_and_time(path)))
        };
        let files: Vec<String> = self.files().map(of_file).collect();
        Ok(format!("{:016x}", xxh3_64(format!("{} {files:?}", self.build(command, &Cancel::default())?).as_bytes())))
    }
}

/// What a program prints on an empty input.
fn answer(runner: &Runner, arguments: &[String], time: Duration, mode: ExecMode, cancel: &Cancel) -> Result<String> {
    let limits = Limits { time, cutoff: None, mebibytes: u64::MAX };
    let tuning = Tuning { is_auxiliary: true, ..Tuning::default() };
    let run = runner.run(&Job { stdout: Stdout::Kept, tuning, ..Job::new(arguments, &[], limits, cancel) }, mode)?;
    Ok(String::from_utf8_lossy(&run.stdout).into_owned())
}

pub(super) fn is_system_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["libc.", "libm.", "libstdc++", "libgcc", "libz"].iter().any(|start| name.starts_with(start))
}

fn size_and_time(path: &Path) -> Option<(u64, std::time::SystemTime)> {
    fs::metadata(path).ok().and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?)))
}
