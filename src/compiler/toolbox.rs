//! Finds compilers by name, and shares each among all the inputs that use it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use regex::Regex;

use super::{Compiler, locate};
use crate::exec::Workspace;
use crate::model::Program;
use crate::support::lock;
use crate::trace::Rules;

/// Takes a line for the user, who is to know of it but asked for something else.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// What the user said about running compilers.
#[derive(Clone, Default)]
pub struct Settings {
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
    compilers: Mutex<HashMap<Program, Arc<Compiler>>>,
    runs: Arc<AtomicUsize>,
    pub workspace: Arc<Workspace>,
}

impl Toolbox {
    pub fn new(settings: Settings, notify: Notify) -> Result<Self> {
        Ok(Self { settings, notify, workspace: Workspace::new()?, compilers: Mutex::default(), runs: Arc::default() })
    }

    /// Every run of any compiler so far.
    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }

    pub fn compiler(&self, program: &Program) -> Result<Arc<Compiler>> {
        let mut compilers = lock(&self.compilers);
        if let Some(known) = compilers.get(program) {
            return Ok(known.clone());
        }
        let started = program.words().next().unwrap_or_default();
        let first = program.locate(started).ok_or_else(|| locate::not_found(started))?;
        let path = program.locate(&program.name).unwrap_or(first);
        let compiler = Compiler::new(
            program.clone(),
            path,
            self.workspace.clone(),
            &self.settings,
            self.notify.clone(),
            self.runs.clone(),
        );
        Ok(compilers.entry(program.clone()).or_insert(Arc::new(compiler)).clone())
    }
}

impl Drop for Toolbox {
    fn drop(&mut self) {
        self.workspace.close();
    }
}
