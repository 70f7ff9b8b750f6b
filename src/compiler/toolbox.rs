//! Finds compilers by name, and shares each among all the inputs that use it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use rayon::ThreadPool;
use regex::Regex;

use super::tool::Compiler;
use super::{locate, python};
use crate::exec::{Runner, Trust, Workspace};
use crate::model::{Command, Program};
use crate::support::{Notify, lock, thread_pool};
use crate::trace::Rules;

/// What the user said about running compilers.
pub struct Settings {
    pub jobs: usize,
    pub timeout: Option<Duration>,
    pub memory_limit: Option<u64>,
    pub error: Option<Regex>,
    pub printer: Option<String>,
    /// A command from a file may do all that a typed one may.
    pub trusts_files: bool,
    pub uses_fork_server: bool,
    pub rules: Rules,
}

pub struct Toolbox {
    pub settings: Settings,
    pub notify: Notify,
    /// One thread for each job. All parallel work runs on it.
    pub pool: Arc<ThreadPool>,
    pub workspace: Arc<Workspace>,
    compilers: Mutex<HashMap<Program, Arc<Compiler>>>,
    notices: Mutex<HashSet<String>>,
}

impl Toolbox {
    pub fn new(settings: Settings, notify: Notify) -> Result<Self> {
        let pool = thread_pool(settings.jobs)?;
        Ok(Self {
            settings,
            notify,
            pool,
            workspace: Workspace::new()?,
            compilers: Mutex::default(),
            notices: Mutex::default(),
        })
    }

    pub fn notify_once(&self, text: String) {
        if lock(&self.notices).insert(text.clone()) {
            (self.notify)(&text);
        }
    }

    /// The command's compiler, which from here on also notices a rebuild of the command's plugins.
    pub fn compiler_of(&self, command: &Command) -> Result<Arc<Compiler>> {
        let compiler = self.compiler(&command.program)?;
        compiler.runner.code_files.add(command.side_files().map(Into::into));
        Ok(compiler)
    }

    pub fn compiler(&self, program: &Program) -> Result<Arc<Compiler>> {
        let mut compilers = lock(&self.compilers);
        if let Some(known) = compilers.get(program) {
            return Ok(known.clone());
        }
        let started = program.words().next().unwrap_or_default();
        let first = program.locate(started).ok_or_else(|| locate::not_found(started))?;
        let path = program.locate(&program.name).unwrap_or(first);
        let under_helper = python::under_helper(program, &self.workspace)?;
        let runner = |spawned: &Program| {
            let trust = Trust::new(program.to_string(), self.settings.uses_fork_server, self.notify.clone());
            Runner::new(spawned, under_helper.as_ref().unwrap_or(program), &path, trust, self.workspace.clone())
        };
        let (own, helper) = (runner(program)?, under_helper.as_ref().map(runner).transpose()?);
        let compiler = Arc::new(Compiler::new(program.clone(), path, own, helper));
        compilers.insert(program.clone(), compiler.clone());
        Ok(compiler)
    }
}

impl Drop for Toolbox {
    fn drop(&mut self) {
        self.workspace.close();
        // That has killed their fork servers. Dropping them would only wait for each to be gone, and we are about to exit.
        std::mem::forget(std::mem::take(&mut *lock(&self.compilers)));
    }
}
