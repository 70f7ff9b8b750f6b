//! What one step of `git bisect run` does besides judging: build, keep the log, and notice a stale tool.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait_timeout::ChildExt;

use crate::compiler::Toolbox;
use crate::oracle::TestCase;
use crate::support::cancel::Cancel;
use crate::support::files;

pub struct Step {
    commit: Option<String>,
    /// In git's own folder, where no checkout touches it and no status shows it.
    folder: Option<PathBuf>,
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

impl Step {
    pub fn here() -> Result<Self> {
        let folder = git(&["rev-parse", "--git-path", "mlir-crash"]).map(PathBuf::from);
        folder.as_deref().map(files::create_folder).transpose()?;
        Ok(Self { commit: git(&["rev-parse", "--short=12", "HEAD"]), folder })
    }

    pub fn label(&self) -> String {
        self.commit.as_ref().map(|commit| format!("{commit} ")).unwrap_or_default()
    }

    /// Why the build failed, if it did.
    pub fn build(&self, shell_command: &str, toolbox: &Toolbox) -> Result<Option<String>> {
        let (log, path) = match &self.folder {
            Some(folder) => {
                let path = folder.join(format!("build-{}.log", self.commit.as_deref().unwrap_or("head")));
                (File::create(&path).with_context(|| format!("cannot write {}", path.display()))?, path)
            }
            None => tempfile::Builder::new().prefix("build-").suffix(".log").tempfile()?.keep()?,
        };
        let mut command = Command::new("sh");
        command.args(["-c", shell_command]).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        let mut child = command.spawn().context("cannot run `sh` for --build")?;
        let _group = toolbox.workspace.adopt(child.id());
        let status = loop {
            Cancel::default().check()?;
            if let Some(status) = child.wait_timeout(Duration::from_millis(100))? {
                break status;
            }
        };
        // Outside a repository the log is a temporary file, which stays only if there is something to read in it.
        if status.success() && self.folder.is_none() {
            _ = fs::remove_file(&path);
        }
        let log = path.display();
        // A build that was killed says nothing about its commit, and the next would fare no better.
        ensure!(status.code().is_some(), "the build was killed ({status}); its log is {log}");
        Ok((!status.success()).then(|| format!("the build failed ({status}); its log is {log}")))
    }

    /// A warning if the compiler is the very one that the step before judged, on another commit.
    pub fn staleness(&self, case: &TestCase, toolbox: &Toolbox) -> Result<Option<String>> {
        let (Some(folder), Some(commit)) = (&self.folder, &self.commit) else { return Ok(None) };
        let path = folder.join("last-step");
        let identity = toolbox.compiler(&case.command.program)?.identity(&case.command, case.limits)?;
        let last = fs::read_to_string(&path).unwrap_or_default();
        fs::write(&path, format!("{commit} {identity}")).with_context(|| format!("cannot write {}", path.display()))?;
        let stale_since = last.split_once(' ').filter(|(old_commit, old)| old_commit != commit && *old == identity);
        Ok(stale_since.map(|(old_commit, _)| {
            format!("warning: {} did not change since commit {old_commit}. If the commits between touch it, check that --build rebuilds it", case.command.program)
        }))
    }
}
