//! The findings of a bucket, for the reproducer that stands for them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::store::{self, Store};
use crate::model::Provenance;
use crate::support::files;

/// `None` stands for a member that is gone or changed.
pub type Members = Vec<Option<PathBuf>>;

/// Empty unless the file is a bucket's reproducer in a triage folder.
pub fn members_of(reproducer: &Path) -> Result<Members> {
    let Ok(path) = reproducer.canonicalize() else { return Ok(Vec::new()) };
    let Some(folder) = path.ancestors().nth(3).filter(|folder| store::is_triage_folder(folder)) else {
        return Ok(Vec::new());
    };
    let index = store::read_index(folder)?.unwrap_or_default();
    let is_its_own = |bucket: &&serde_json::Value| {
        bucket["output"].as_str().is_some_and(|output| files::is_same_file(&folder.join(output), &path))
    };
    let bucket = index["buckets"].as_array().into_iter().flatten().find(is_its_own);
    let names = bucket.and_then(|bucket| bucket["inputs"].as_array()).into_iter().flatten();
    let store = Store::read(folder)?;
    Ok(names.map(|name| locate(name.as_str()?, &store, folder)).collect())
}

/// The finding of this name, if it is still there as it was. `folder` is the triage folder.
pub(super) fn locate(name: &str, store: &Store, folder: &Path) -> Option<PathBuf> {
    let finding = store.finding(name)?;
    // Its path is from the folder in which triage ran. That is this one, or as a rule one above the output.
    let mut places = [Path::new("")].into_iter().chain(folder.ancestors()).map(|base| base.join(&finding.path));
    places.find(|place| Provenance::hash_of(place).as_ref() == Some(&finding.hash))
}
