//! A private working folder that looks like the user's.
//!
//! Drivers write files of their own into their working folder, and a reduction runs them on hundreds of inputs and
//! commands that the user never gave. So they work in a folder with copies of the user's files, and links to the rest.
//! Relative paths lead where they would, and what is written stays ours.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::support::{files, lock};

/// A larger file is likely to hold weights, and would take long to copy.
const MOST_COPIED_BYTES: u64 = 64 << 20;
/// These two bound the copies that are made at the start, so that a large folder does not hold up the first run.
const MOST_COPIED_BYTES_IN_ALL: u64 = 256 << 20;
const MOST_COPIED_FILES: usize = 2000;
/// Subfolders are mirrored too, the nearest first, until they have this many entries. The rest are links.
const MOST_ENTRIES_BELOW: usize = 1000;

pub struct Mirror {
    /// It stands for `/`, so that `..` works too.
    root: PathBuf,
    original: PathBuf,
    pub folder: PathBuf,
    /// The entries of `folder` that are still links.
    links: Mutex<BTreeSet<OsString>>,
}

impl Mirror {
    /// Makes the folder `root`, and in it the mirror of `original`, which is an absolute path.
    pub fn new(root: PathBuf, original: PathBuf) -> io::Result<Self> {
        let mirrored = |folder: &Path| root.join(folder.strip_prefix("/").unwrap_or(folder));
        let folder = mirrored(&original);
        fs::create_dir_all(&folder)?;
        let mut links = BTreeSet::new();
        let mut folders = VecDeque::from_iter(original.ancestors().map(Path::to_owned));
        let mut data_files = Vec::new();
        let mut spare_entries = MOST_ENTRIES_BELOW;
        while let Some(folder) = folders.pop_front() {
            // A folder that the user may enter but not list stays empty.
            for entry in
                folder.read_dir().into_iter().flatten().flatten().filter(|entry| !original.starts_with(entry.path()))
            {
                let path = entry.path();
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let is_below = is_folder && path.starts_with(&original) && !root.starts_with(&path);
                let entries =
                    is_below.then(|| path.read_dir().ok()).flatten().map(|all| all.take(spare_entries).count());
                if let Some(entries) = entries.filter(|&entries| entries < spare_entries) {
                    spare_entries -= entries + 1;
                    fs::create_dir(mirrored(&path))?;
                    folders.push_back(path);
                } else {
                    symlink(&path, mirrored(&path))?;
                    links.extend((folder == original).then(|| entry.file_name()));
                    if folder.starts_with(&original) {
                        data_files.extend(DataFile::at(path));
                    }
                }
            }
        }
        // A script may write to any name, and would write through a link. Earlier outputs are among the newest files.
        data_files.sort_by_key(|file| Reverse(file.modified));
        let mut spare_bytes = MOST_COPIED_BYTES_IN_ALL;
        for file in data_files.into_iter().take(MOST_COPIED_FILES) {
            if let Some(rest) = spare_bytes.checked_sub(file.bytes) {
                spare_bytes = rest;
                replace_by_copy(&mirrored(&file.path), &file.path)?;
                links.remove(file.path.strip_prefix(&original).unwrap_or(&file.path).as_os_str());
            }
        }
        Ok(Self { root, original, folder, links: links.into() })
    }

    /// A compiler names its default output after its input, and would write through a link of that name. So the user's
    /// files with the input's stem are always copied.
    pub fn protect_namesakes(&self, input_name: &str) -> io::Result<()> {
        let start = format!("{}.", input_name.split('.').next().unwrap_or_default());
        let mut links = lock(&self.links);
        let is_namesake = |name: &&OsString| name.as_encoded_bytes().starts_with(start.as_bytes());
        let namesakes = Vec::from_iter(links.range(OsString::from(&start)..).take_while(is_namesake).cloned());
        for name in namesakes {
            links.remove(&name);
            replace_by_copy(&self.folder.join(&name), &self.original.join(&name))?;
        }
        Ok(())
    }

    /// The text with the user's own paths in place of ours.
    pub fn with_original_paths(&self, text: &str) -> String {
        text.replace(&*self.root.to_string_lossy(), "")
    }
}

/// A file that is not code. Code stays a link, because programs and scripts find their libraries by their real paths.
struct DataFile {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

impl DataFile {
    fn at(path: PathBuf) -> Option<Self> {
        let metadata = metadata_if_copyable(&path)?;
        let is_script = path.extension().is_some_and(|extension| extension == "py" || extension == "sh");
        let is_code = is_script || metadata.permissions().mode() & 0o111 != 0;
        if is_code {
            return None;
        }
        Some(Self { path, bytes: metadata.len(), modified: metadata.modified().ok()? })
    }
}

/// The link stays if the original cannot be read, or is too large.
fn replace_by_copy(link: &Path, original: &Path) -> io::Result<()> {
    let Some(metadata) = metadata_if_copyable(original) else { return Ok(()) };
    let Ok(mut file) = fs::File::open(original) else { return Ok(()) };
    let mut copy = tempfile::NamedTempFile::new_in(files::folder_of(link))?;
    io::copy(&mut file, copy.as_file_mut())?;
    copy.as_file().set_modified(metadata.modified()?)?;
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.persist(link)?;
    Ok(())
}

fn metadata_if_copyable(path: &Path) -> Option<fs::Metadata> {
    fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= MOST_COPIED_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_are_read_and_the_users_files_stay_as_they_are() {
        let scratch = tempfile::tempdir().unwrap();
        let here = scratch.path().join("here");
        fs::create_dir_all(here.join("build")).unwrap();
        for name in ["../above", "beside", "build/out.vmfb", "model.o"] {
            fs::write(here.join(name), name).unwrap();
        }
        let mirror = Mirror::new(scratch.path().join("root"), here.clone()).unwrap();
        mirror.protect_namesakes("model.f90").unwrap();
        for name in ["../above", "beside", "build/out.vmfb", "model.o"] {
            assert_eq!(fs::read_to_string(mirror.folder.join(name)).unwrap(), name);
        }
        for name in ["beside", "build/out.vmfb", "model.o", "a.out", "build/new"] {
            fs::write(mirror.folder.join(name), "new").unwrap();
        }
        for name in ["beside", "build/out.vmfb", "model.o"] {
            assert_eq!(fs::read_to_string(here.join(name)).unwrap(), name);
        }
        assert!(!here.join("a.out").exists() && !here.join("build/new").exists());
        assert_eq!(mirror.with_original_paths(&mirror.folder.to_string_lossy()), here.to_string_lossy());
    }
}
