//! Building and judging the commit that is checked out. `git bisect run` and our own search share this.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::build_command::{Built, build};
use super::git::Repository;
use crate::compiler::Toolbox;
use crate::model::Program;
use crate::oracle::TestCaseSource;
use crate::support::resources::is_fatal;

pub struct Step<'a> {
    /// `None` outside a repository.
    repository: Option<&'a Repository>,
    commit: Option<String>,
    /// Where the build runs.
    folder: &'a Path,
}

impl<'a> Step<'a> {
    pub fn new(repository: Option<&'a Repository>, folder: &'a Path) -> Self {
        let commit = repository.and_then(|repository| repository.commit("HEAD")).map(|hash| format!("{hash:.12}"));
        Self { repository, commit, folder }
    }

    pub fn label(&self) -> String {
        self.commit.as_ref().map(|commit| format!("{commit} ")).unwrap_or_default()
    }

    /// For a step whose build has been made before it.
    pub fn ensure_submodules_were_current(&self) -> Result<()> {
        let Some(repository) = self.repository.filter(|repository| repository.is_bisecting()) else { return Ok(()) };
        ensure!(
            !repository.has_stale_submodule()?,
            "a submodule is not at the commit that this one wants, so the build is of other code. Give the build command \
             with --build, or run `git submodule update` before it"
        );
        Ok(())
    }

    /// Returns why the commit cannot be built, if that is so.
    pub fn build(&self, shell_command: &str, toolbox: &Toolbox) -> Result<Option<String>> {
        // `git bisect` and `git checkout` leave submodules where they were.
        match self.repository.map(Repository::update_submodules) {
            Some(Err(error)) if is_fatal(&error) => return Err(error),
            Some(Err(error)) => return Ok(Some(format!("its submodules cannot be checked out: {error:#}"))),
            _ => {}
        }
        let log = self.log()?;
        match build(shell_command, self.folder, &log, toolbox)? {
            Built::No(reason) => Ok(Some(reason)),
            Built::Yes => {
                // A temporary file stays only if there is something to read in it.
                if self.repository.is_none() {
                    _ = fs::remove_file(log);
                }
                Ok(None)
            }
        }
    }

    fn log(&self) -> Result<PathBuf> {
        Ok(match self.repository {
            Some(repository) => {
                repository.own_folder()?.join(format!("build-{}.log", self.commit.as_deref().unwrap_or("head")))
            }
            None => tempfile::Builder::new().prefix("build-").suffix(".log").tempfile()?.keep()?.1,
        })
    }

    /// A warning if the compiler is the very one that the step before judged, on another commit.
    pub fn staleness(&self, source: TestCaseSource) -> Result<Option<String>> {
        let (Some(repository), Some(commit)) = (self.repository, &self.commit) else { return Ok(None) };
        let Some((program, identity)) = identity(source)? else { return Ok(None) };
        let path = repository.own_folder()?.join("last-step");
        let last = fs::read_to_string(&path).unwrap_or_default();
        fs::write(&path, format!("{commit} {identity}")).with_context(|| format!("cannot write {}", path.display()))?;
        let stale_since = last.split_once(' ').filter(|(old_commit, old)| old_commit != commit && *old == identity);
        Ok(stale_since.map(|(old_commit, _)| {
            format!("warning: {program} did not change since commit {old_commit}. If the commits between touch it, check that --build rebuilds it")
        }))
    }
}

/// `None` for a test script, whose compiler we do not know.
fn identity(source: TestCaseSource) -> Result<Option<(Program, String)>> {
    if source.reproducer.is_for_script {
        return Ok(None);
    }
    let Some(case) = source.first_stages()?.next().transpose()? else { return Ok(None) };
    let identity = source.toolbox.compiler(&case.command.program)?.identity(&case.command, case.limits)?;
    Ok(Some((case.command.program, identity)))
}

/// It changes whenever a build writes the compiler or one of its libraries, even if it writes the same code.
pub(super) fn build_stamp(source: TestCaseSource) -> Result<Option<String>> {
    let Some((program, identity)) = identity(source)? else { return Ok(None) };
    let written = program.locate(&program.name).and_then(|path| path.symlink_metadata().ok()?.modified().ok());
    Ok(Some(format!("{identity} {written:?}")))
}
