//! Finds compilers by name, and shares each among all the inputs that use it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use regex::Regex;

use super::Compiler;
use crate::exec::Workspace;
use crate::reproducer::Program;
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
        let first = which::which(&program.0[0]).map_err(|_| not_found(&program.0[0]))?;
        let path = which::which(program.name()).unwrap_or(first);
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

    /// What `--tool` puts in place of `original`. A folder stands for the program of that name in it.
    pub fn replacement(tool: &str, original: &Program) -> Result<Program> {
        let folder = Path::new(tool);
        if !folder.is_dir() || which::which(tool).is_ok() {
            return Ok(Program::new(tool));
        }
        let name = if Program::family(original.name()).is_some() { original.plain_name() } else { "mlir-opt" };
        let places = ["bin", "tools", "", "build/bin"].map(|inner| folder.join(inner).join(name));
        let found = places.into_iter().find(|path| path.is_file());
        Ok(Program::new(
            found
                .with_context(|| format!("the folder {tool} has no {name}, in itself, bin or tools"))?
                .to_string_lossy(),
        ))
    }
}

impl Drop for Toolbox {
    fn drop(&mut self) {
        self.workspace.close();
    }
}

fn not_found(name: &str) -> anyhow::Error {
    if name.contains('/') {
        let cause = if Path::new(name).exists() { "is not an executable file" } else { "does not exist" };
        return anyhow!("the compiler `{name}` {cause}; name another with --tool");
    }
    let program = Program::new(name);
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let names = folders
        .iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
        .filter_map(|entry| entry.file_name().into_string().ok());
    let kin: std::collections::BTreeSet<String> =
        names.filter(|other| Program::new(other).plain_name() == program.plain_name() && other != name).collect();
    let hint = if kin.is_empty() { String::new() } else { format!(" (found: {})", Vec::from_iter(kin).join(", ")) };
    anyhow!("the compiler `{name}` is not on PATH; install it, or name another with --tool{hint}")
}
