//! Finds compilers by name, and shares each among all the inputs that use it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};
use rayon::ThreadPool;
use regex::Regex;

use super::tool::Compiler;
use super::{locate, python};
use crate::exec::{Execute, Fallbacks, Runner, Workspace};
use crate::model::{Command, Program, Spelling};
use crate::release::{self, Release};
use crate::support::cancel::Cancel;
use crate::support::outputs::OutputFolder;
use crate::support::{Notify, lock, thread_pool};
use crate::trace::Rules;

/// What the user said about running compilers.
#[derive(Default)]
pub struct Settings {
    pub jobs: usize,
    pub timeout: Option<Duration>,
    pub memory_limit: Option<u64>,
    pub error: Option<Regex>,
    /// The names that `--kinds` gave. It is empty for the default.
    pub kinds: Vec<String>,
    /// `--keep-candidates`
    pub candidates: Option<OutputFolder>,
    pub printer: Option<String>,
    /// `--llc`
    pub llc: Option<String>,
    /// What the user has said of the flags of a compiler that has no profile.
    pub spelling: Spelling<String>,
    /// A command from a file may do all that a typed one may.
    pub trusts_files: bool,
    pub uses_fork_server: bool,
    pub rules: Rules,
}

/// Makes the `Execute` of a program. It gets that program, the one that fork servers start, and the program's file.
type Launcher = dyn Fn(&Program, &Program, &Path) -> Result<Arc<dyn Execute>> + Send + Sync;

/// Clones are cheap, and share everything.
#[derive(Clone)]
pub struct Toolbox {
    pub settings: Arc<Settings>,
    pub notify: Notify,
    /// One thread for each job. All parallel work runs on it.
    pub pool: Arc<ThreadPool>,
    pub workspace: Arc<Workspace>,
    launcher: Arc<Launcher>,
    compilers: Arc<Mutex<HashMap<Program, Arc<Compiler>>>>,
    notices: Arc<Mutex<HashSet<String>>>,
    /// Each release that could not be fetched, with the reason. It is not tried again for the next input.
    unfetchable: Arc<Mutex<HashMap<String, String>>>,
}

/// What every step needs that runs a compiler.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub toolbox: &'a Toolbox,
    pub cancel: &'a Cancel,
}

impl<'a> Context<'a> {
    pub fn rules(self) -> &'a Rules {
        &self.toolbox.settings.rules
    }

    pub fn notify(self, text: &str) {
        (self.toolbox.notify)(text);
    }
}

/// A toolbox for real processes. When it is dropped they end and their files go, even if workers still hold clones.
pub struct Session(Toolbox);

impl Session {
    pub fn new(settings: Settings, notify: Notify) -> Result<Self> {
        let workspace = Workspace::new()?;
        let launcher = {
            let workspace = workspace.clone();
            let notify = notify.clone();
            let may_fork = settings.uses_fork_server;
            move |program: &Program, forked: &Program, path: &Path| -> Result<Arc<dyn Execute>> {
                let fallbacks = Fallbacks::new(program.to_string(), may_fork, notify.clone());
                Ok(Arc::new(Runner::new(program, forked, path, fallbacks, workspace.clone())?))
            }
        };
        Toolbox::new(settings, notify, workspace, Arc::new(launcher)).map(Self)
    }
}

impl std::ops::Deref for Session {
    type Target = Toolbox;

    fn deref(&self) -> &Toolbox {
        &self.0
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.workspace.close();
        // That has killed their fork servers. Dropping them would only wait for each to be gone, and we are about to exit.
        std::mem::forget(std::mem::take(&mut *lock(&self.compilers)));
    }
}

impl Toolbox {
    fn new(settings: Settings, notify: Notify, workspace: Arc<Workspace>, launcher: Arc<Launcher>) -> Result<Self> {
        Ok(Self {
            pool: thread_pool(settings.jobs)?,
            settings: settings.into(),
            notify,
            workspace,
            launcher,
            compilers: Arc::default(),
            notices: Arc::default(),
            unfetchable: Arc::default(),
        })
    }

    /// A toolbox in which `choose` says what stands in for each program.
    #[cfg(test)]
    pub fn with_fakes(choose: impl Fn(&str) -> Arc<dyn Execute> + Send + Sync + 'static) -> Self {
        let settings = Settings { jobs: 2, uses_fork_server: true, trusts_files: true, ..Settings::default() };
        let launcher = move |program: &Program, _: &Program, _: &Path| Ok(choose(&program.name));
        Self::new(settings, Arc::new(|_| ()), Workspace::new().unwrap(), Arc::new(launcher)).unwrap()
    }

    pub fn until<'a>(&'a self, cancel: &'a Cancel) -> Context<'a> {
        Context { toolbox: self, cancel }
    }

    pub fn notify_once(&self, text: String) {
        if lock(&self.notices).insert(text.clone()) {
            (self.notify)(&text);
        }
    }

    /// A tool as the user has named it. For a release this is its folder, which is fetched if need be.
    pub fn resolve(&self, tool: &str) -> Result<String> {
        let Some(release) = Release::named_by(tool)? else { return Ok(tool.to_owned()) };
        let mut unfetchable = lock(&self.unfetchable);
        if let Some(why) = unfetchable.get(tool) {
            bail!("{why}");
        }
        let folder = release::fetch(&release, &self.notify);
        Ok(folder
            .inspect_err(|why| _ = unfetchable.insert(tool.to_owned(), format!("{why:#}")))?
            .to_string_lossy()
            .into())
    }

    /// So that a mistyped tool is an error before the work. What a folder has to hold depends on the command.
    pub fn ensure_tool_exists(&self, tool: &str) -> Result<()> {
        let tool = self.resolve(tool)?;
        if Path::new(&tool).is_dir() { Ok(()) } else { self.compiler(&Program::new(tool)).map(drop) }
    }

    /// The command's compiler, which from here on also notices a rebuild of the command's plugins.
    pub fn compiler_of(&self, command: &Command) -> Result<Arc<Compiler>> {
        let compiler = self.compiler(&command.program)?;
        compiler.runner.code_files().add(command.side_files().map(Into::into));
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
        let runner = |spawned: &Program| (self.launcher)(spawned, under_helper.as_ref().unwrap_or(program), &path);
        let own = runner(program)?;
        let helper = under_helper.as_ref().map(runner).transpose()?;
        // The user's prefix is for the driver, and not for the opt tool that prints for it.
        let given = &self.settings.spelling;
        let is_opt_tool = program.is_opt_tool() || self.settings.printer.as_ref() == Some(&program.name);
        let spelling = &if is_opt_tool { given.without_prefixes() } else { given.clone() };
        let compiler = Arc::new(Compiler::new(program.clone(), path, own, helper, self.workspace.clone(), spelling));
        compilers.insert(program.clone(), compiler.clone());
        Ok(compiler)
    }
}
