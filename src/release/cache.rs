//! Our cache of releases. Each is an environment whose `bin` has its programs, so it serves as a build folder.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::installer;
use super::package::{Registry, Release};
use crate::model::Program;
use crate::support::{Notify, files};
use crate::trace::is_binary;

/// An environment cannot be moved into place, so this file says that it is whole.
const IS_COMPLETE: &str = ".complete";

/// The folder of the release. It is installed unless the cache has it.
pub fn fetch(release: &Release, notify: &Notify) -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("there is no folder for caches; set XDG_CACHE_HOME")?;
    let package = &release.package;
    let parent = cache.join("mlir-crash").join(package.registry.to_string()).join(&package.name);
    let folder = parent.join(&release.version);
    if folder.join(IS_COMPLETE).exists() {
        return Ok(folder);
    }
    files::create_folder(&parent)?;
    let lock = File::open(&parent)?;
    lock.lock().with_context(|| format!("cannot lock {}", parent.display()))?;
    // Another process may have fetched it while we waited.
    if !folder.join(IS_COMPLETE).exists() {
        notify(&format!("fetching {release} into {}", folder.display()));
        _ = fs::remove_dir_all(&folder);
        install(release, &folder)
            .inspect_err(|_| _ = fs::remove_dir_all(&folder))
            .with_context(|| format!("cannot fetch {release}"))?;
    }
    Ok(folder)
}

fn install(release: &Release, folder: &Path) -> Result<()> {
    installer::install(release, folder)?;
    if release.package.registry == Registry::Pip {
        link_programs(folder)?;
    }
    Ok(fs::write(folder.join(IS_COMPLETE), "")?)
}

/// A wheel may keep its programs anywhere, with no script in `bin` and no permission to run.
fn link_programs(folder: &Path) -> Result<()> {
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        let program = Program::new(entry.file_name().to_string_lossy());
        if !entry.file_type().is_file() || !(program.is_compiler() || program.is_runner()) || !is_binary(entry.path()) {
            continue;
        }
        fs::set_permissions(entry.path(), PermissionsExt::from_mode(0o755))?;
        let link = folder.join("bin").join(entry.file_name());
        if !link.exists() {
            symlink(entry.path(), link)?;
        }
    }
    Ok(())
}
