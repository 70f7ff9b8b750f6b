//! One compiler on this machine, and which build it is.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::python::{self, Bindings};
use super::version::Build;
use crate::exec::{Execute, Job, Limits, Rigor, Stdout, Tuning, Workspace, stamp};
use crate::model::{Command, INPUT, InputName, Program, Spelling};
use crate::support::cancel::Cancel;
use crate::support::lock;
use crate::trace::{build_id, is_binary};

pub struct Compiler {
    pub program: Program,
    pub runner: Arc<dyn Execute>,
    /// A fork has shown the same failure as a plain run, so it is of the compiler that the command runs.
    pub has_faithful_forks: AtomicBool,
    workspace: Arc<Workspace>,
    path: PathBuf,
    build: OnceLock<Build>,
    /// For a Python script: the same under our helper.
    under_helper: Option<Arc<dyn Execute>>,
    bindings: OnceLock<Bindings>,
    /// How it takes our flags, by its row in the table of profiles and by the user's word.
    described: Spelling<String>,
    is_described_by_user: bool,
    /// The same by its `--help`, once it has refused one of them.
    probed: OnceLock<Spelling<String>>,
    /// Of the files that it is made of. Empty until they are needed.
    code_hashes: Mutex<Vec<String>>,
}

impl Compiler {
    pub(super) fn new(
        program: Program,
        path: PathBuf,
        runner: Arc<dyn Execute>,
        under_helper: Option<Arc<dyn Execute>>,
        workspace: Arc<Workspace>,
        given: &Spelling<String>,
    ) -> Self {
        Self {
            described: given.clone().or(Spelling::of(&program.profile())),
            is_described_by_user: *given != Spelling::default(),
            probed: OnceLock::new(),
            program,
            runner,
            has_faithful_forks: false.into(),
            workspace,
            path,
            build: OnceLock::new(),
            under_helper,
            bindings: OnceLock::new(),
            code_hashes: Mutex::default(),
        }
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
        let can_fork = self.is_binary() || self.has_faithful_forks.load(Relaxed);
        let answer = self.ask("--version", if can_fork { Rigor::Fork } else { Rigor::Plain }, cancel)?;
        Ok(self.build.get_or_init(|| Build::from_version(&answer)))
    }

    /// No script or launcher stands before it.
    pub fn is_binary(&self) -> bool {
        is_binary(&self.path) && self.program.launcher.is_empty()
    }

    /// How to run it with flags that we have added. A fork would go around a wrapper, and the spelling that the user has
    /// described may be the wrapper's own.
    pub fn rigor_for_our_flags(&self) -> Rigor {
        if self.is_described_by_user && !self.is_binary() { Rigor::Plain } else { Rigor::Fork }
    }

    /// The list of its flags.
    pub fn help(&self, cancel: &Cancel) -> Result<String> {
        self.ask("--help-hidden", Rigor::Fork, cancel)
    }

    pub fn spelling(&self) -> Spelling<String> {
        self.described.clone().or(self.probed.get().cloned().unwrap_or_default())
    }

    /// For a compiler that has refused a flag in this spelling. Returns whether its `--help` shows another.
    pub fn finds_other_spelling(&self, refused: &Spelling<String>, cancel: &Cancel) -> Result<bool> {
        if self.probed.get().is_none() {
            _ = self.probed.set(Spelling::from_help(&self.ask("--help", Rigor::Plain, cancel)?));
        }
        Ok(self.spelling() != *refused)
    }

    /// Those that an opt tool has registered.
    pub fn dialects(&self, cancel: &Cancel) -> Result<Vec<String>> {
        let answer = self.ask("--show-dialects", Rigor::Fork, cancel)?;
        let list = answer.split_once(':').map_or("", |(_, list)| list);
        Ok(list.split([',', ' ', '\n']).filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }

    fn ask(&self, flag: &str, rigor: Rigor, cancel: &Cancel) -> Result<String> {
        // A fork needs an input to stop at.
        let words = [flag].into_iter().chain((rigor == Rigor::Fork).then_some(INPUT));
        self.answer(&*self.runner, &Vec::from_iter(words.map(str::to_owned)), Limits::QUESTION, rigor, cancel)
    }

    /// What the program prints on an empty input.
    fn answer(
        &self,
        runner: &dyn Execute,
        arguments: &[String],
        limits: Limits,
        rigor: Rigor,
        cancel: &Cancel,
    ) -> Result<String> {
        let tuning = Tuning { is_auxiliary: true, ..Tuning::default() };
        let name = InputName::default().name;
        let job = Job { stdout: Stdout::Kept, tuning, ..Job::new(arguments, &name, &[], limits, cancel) };
        let run = runner.run(&job, rigor)?;
        Ok(self.workspace.with_original_paths(String::from_utf8_lossy(&run.stdout).into_owned()))
    }

    /// `None` unless it is a Python script that imports a package with MLIR's bindings.
    pub(super) fn bindings(&self, command: &Command, cancel: &Cancel) -> Result<Option<&Bindings>> {
        let Some(runner) = &self.under_helper else { return Ok(None) };
        if self.bindings.get().is_none() {
            let arguments = python::request(&command.arguments(), "describe", []);
            // Importing a compiler's packages takes long.
            let answer = self.answer(&**runner, &arguments, Limits::QUESTION.slowed(12), Rigor::Plain, cancel)?;
            let bindings: Bindings = serde_json::from_str(answer.lines().last().unwrap_or("")).unwrap_or_default();
            bindings.libraries.iter().for_each(|library| self.runner.code_files().add_own(library));
            _ = self.bindings.set(bindings);
        }
        Ok(self.bindings.get().filter(|bindings| !bindings.libraries.is_empty()))
    }

    /// What `bindings` has found.
    pub(super) fn known_bindings(&self) -> Option<&Bindings> {
        self.bindings.get()
    }

    /// For a Python script: runs it with the arguments of a `python::request`.
    pub fn helper(&self) -> Option<&dyn Execute> {
        self.under_helper.as_deref()
    }

    /// Equal for the same code and side files, also on another machine or after a build that changed nothing.
    pub fn identity(&self, command: &Command, limits: Limits) -> Result<String> {
        let cancel = Cancel::default();
        let build = self.build(command, &cancel)?;
        let mut code = lock(&self.code_hashes);
        if code.is_empty() {
            // Only a run shows what it starts and loads.
            let arguments = command.arguments();
            let job = Job::new(&arguments, &command.input_name.name, b"", limits, &cancel);
            self.runner.run(&job, Rigor::NewProcess)?;
            if self.is_binary() {
                self.runner.modules(limits, &cancel)?;
            }
            *code = self.runner.code_files().list().iter().map(|path| hash(path)).collect();
        }
        let side_files = Vec::from_iter(command.side_files().map(hash));
        Ok(format!("{:016x}", xxh3_64(format!("{build} {code:?} {side_files:?}").as_bytes())))
    }
}

/// A file's content; for a large one its build id, or else its size and time.
fn hash(path: &Path) -> String {
    const LARGEST_TO_READ: u64 = 1 << 20;
    let small = stamp(path).filter(|(size, _)| *size <= LARGEST_TO_READ).and_then(|_| fs::read(path).ok());
    let by_content = small.map(|bytes| xxh3_64(&bytes).to_string());
    by_content.or_else(|| build_id(path)).unwrap_or_else(|| format!("{:?}", stamp(path)))
}
