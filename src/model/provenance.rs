//! The finding that a reduced file came from.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::support::files;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Provenance {
    /// From the folder of the reduced file. It is empty if the finding was no file, or is listed elsewhere.
    pub path: String,
    pub hash: String,
    /// As for a RUN line. It is empty if the finding has its own command, or that of the reduced file.
    pub command: String,
    /// As `--block`, for a report.
    pub block: Option<usize>,
}

impl Provenance {
    /// `None` unless it is a regular file that can be read.
    pub fn hash_of(path: &Path) -> Option<String> {
        let bytes = path.is_file().then(|| files::read(path))?.ok()?;
        Some(format!("{:016x}", xxh3_64(&bytes)))
    }

    /// With no command yet.
    pub fn of(finding: &Path, reduced: &Path) -> Option<Self> {
        let folder = files::folder_of(reduced);
        let as_named = pathdiff::diff_paths(std::path::absolute(finding).ok()?, std::path::absolute(folder).ok()?);
        // Out of a linked folder, `..` leads elsewhere than the names suggest.
        let path = match as_named.filter(|path| files::is_same_file(&folder.join(path), finding)) {
            Some(path) => path,
            None => pathdiff::diff_paths(finding.canonicalize().ok()?, folder.canonicalize().ok()?)?,
        };
        let path = path.into_os_string().into_string().ok()?;
        Some(Self { path, hash: Self::hash_of(finding)?, ..Self::default() })
    }

    /// The finding, if it is still there as it was.
    pub fn locate(&self, reduced: &Path) -> Option<PathBuf> {
        let reduced = if reduced.is_symlink() { reduced.canonicalize().ok()? } else { reduced.to_owned() };
        // A reduced file is often copied into a collection, away from the folder that it was made in.
        let places = [reduced.parent()?.join(&self.path), PathBuf::from(&self.path)];
        places.into_iter().find(|place| Self::hash_of(place).as_ref() == Some(&self.hash))
    }
}
