//! Running the user's build command, with its output in a log.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use wait_timeout::ChildExt;

use crate::compiler::Toolbox;
use crate::support::cancel::Cancel;
use crate::support::{files, shorten};

pub(super) enum Built {
    Yes,
    /// With the reason.
    No(String),
}

/// An error means that the next commit would fare no better.
pub(super) fn build(shell_command: &str, folder: &Path, log: &Path, toolbox: &Toolbox) -> Result<Built> {
    let output = File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
    let mut command = Command::new("sh");
    command.args(["-c", shell_command]).current_dir(folder).process_group(0);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    let mut child = command.spawn().context("cannot run `sh` for --build")?;
    let _group = toolbox.workspace.adopt(child.id());
    let status = loop {
        Cancel::default().check()?;
        if let Some(status) = child.wait_timeout(Duration::from_millis(100))? {
            break status;
        }
    };
    match status.code() {
        Some(0) => Ok(Built::Yes),
        // A shell passes on SIGKILL and SIGTERM as these statuses.
        None | Some(137 | 143) => bail!("the build was killed ({status}); its log is {}", log.display()),
        // These are the shell's statuses for a program that cannot be run, and for one that is not there.
        Some(126 | 127) => {
            let text = String::from_utf8_lossy(&files::read(log)?).into_owned();
            let last_line = shorten(text.lines().last().unwrap_or_default(), 300);
            bail!(
                "the build cannot start: {last_line}. Install what it lacks, or correct --build. Its log is {}",
                log.display()
            )
        }
        Some(_) => Ok(Built::No(format!("the build failed ({status}); its log is {}", log.display()))),
    }
}
