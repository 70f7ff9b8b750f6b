//! Our cache of releases. Each is an environment whose `bin` has its programs, so it serves as a build folder.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::Regex;
use walkdir::WalkDir;

use super::installer;
use super::package::{Registry, Release};
use crate::model::Program;
use crate::support::{Notify, files};
use crate::trace::is_binary;

/// An environment cannot be moved into place, so this file says that it is whole.
const IS_COMPLETE: &str = ".complete";

fn root() -> Result<PathBuf> {
    let caches = dirs::cache_dir().context("there is no folder for caches; set XDG_CACHE_HOME")?;
    Ok(caches.join("mlir-crash"))
}

/// The release that has this program in the cache, or had it before it was deleted.
pub fn of_program(program: &str) -> Option<Release> {
    let inside = Path::new(program).strip_prefix(root().ok()?).ok()?.to_str()?;
    let [registry, name, version, "bin", _] = Vec::from_iter(inside.split('/'))[..] else { return None };
    // This accepts only plain words, so the path cannot lead out of the cache.
    Release::named_by(&format!("{registry}:{name}={version}")).ok()?
}

/// A command for someone who does not have our cache: each program of a release is called by its name alone.
pub fn without_cache_folders(line: &str) -> String {
    let Ok(root) = root() else { return line.to_owned() };
    let folder = format!(r"{}/[^/\s]+/[^/\s]+/[^/\s]+/bin/", regex::escape(&root.to_string_lossy()));
    Regex::new(&folder).map_or_else(|_| line.to_owned(), |folder| folder.replace_all(line, "").into_owned())
}

/// The folder of the release. It is installed unless the cache has it.
pub fn fetch(release: &Release, notify: &Notify) -> Result<PathBuf> {
    let package = &release.package;
    let parent = root()?.join(package.registry.to_string()).join(&package.name);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_in_the_cache_belongs_to_a_release() {
        let release = |inside: &str| of_program(&root().unwrap().join(inside).to_string_lossy());
        assert_eq!(release("pip/heir-py/2026.5.1/bin/heir-opt").unwrap().to_string(), "pip:heir-py==2026.5.1");
        for inside in ["pip/../../bin/x-opt", "../a/1/bin/x-opt", "pip/a/1/bin/../../x-opt", "/pip/a/1/bin/x-opt"] {
            assert_eq!(release(inside), None, "{inside}");
        }
    }
}
