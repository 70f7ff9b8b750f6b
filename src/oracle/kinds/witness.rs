//! Stand-ins for a build's programs, which tell whether a user's script has started them and how they ended.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::exec::Workspace;
use crate::model::is_compiler;
use crate::support::{files, quote, shorten};

const STATUSES: &str = ".statuses";
const STDERR: &str = ".stderr";

pub struct Witness {
    folder: TempDir,
    /// The stand-in for the tool.
    pub path: PathBuf,
}

impl Witness {
    /// A script may look for the build's other compilers beside the tool, so those get a stand-in too.
    pub fn new(tool: &Path, workspace: &Workspace) -> Result<Self> {
        let folder = tempfile::tempdir_in(files::folder_of(&workspace.output_path("tools")));
        let folder = folder.context("cannot make a temporary folder")?;
        let log = |name: &str| quote(&folder.path().join(name).to_string_lossy());
        let beside = files::folder_of(tool).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for program in beside.filter(|path| is_compiler(&path.to_string_lossy())).chain([tool.to_owned()]) {
            let text = format!(
                "#!/bin/sh\n{} \"$@\" 2>{stderr}.$$\nstatus=$?\ncat {stderr}.$$ >&2\n[ \"$*\" = --version ] || echo $status $$ >>{}\nexit $status\n",
                quote(&program.to_string_lossy()),
                log(STATUSES),
                stderr = log(STDERR),
            );
            let path = folder.path().join(program.file_name().unwrap_or_default());
            let written =
                fs::write(&path, text).and_then(|()| fs::set_permissions(&path, PermissionsExt::from_mode(0o700)));
            written.context("cannot write a temporary file")?;
        }
        Ok(Self { path: folder.path().join(tool.file_name().unwrap_or_default()), folder })
    }

    /// Why the script's run says nothing of the build. `None` if it has started that, and each start has succeeded.
    pub fn objection(&self) -> Option<String> {
        let read = |name: &str| {
            String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap_or_default()).into_owned()
        };
        let statuses = read(STATUSES);
        if statuses.is_empty() {
            return Some("the script has not run $MLIR_CRASH_TOOL; have it do that, or leave out --tool".to_owned());
        }
        let (status, process) =
            statuses.lines().filter_map(|line| line.split_once(' ')).find(|(status, _)| *status != "0")?;
        let stderr = read(&format!("{STDERR}.{process}"));
        let words = stderr.lines().next().map(|line| format!(" ({})", shorten(line, 200))).unwrap_or_default();
        Some(format!(
            "under the script the build exits {status}{words}, so it may not get to the failure; \
             leave out --tool to take the script's word"
        ))
    }
}
