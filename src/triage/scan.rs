//! Which files of a campaign are findings.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, ensure};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::{files, resources};

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text
            .split_once('/')
            .and_then(|(number, count)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? }));
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or_else(|| "write K/N, with K from 1 to N".to_owned())
    }
}

/// Every file under a folder that is not hidden, in a fixed order. What cannot be listed is named too, so that
/// reading it fails where that is reported.
pub fn files_under(folder: &Path, enters: impl Fn(&DirEntry) -> bool) -> impl Iterator<Item = PathBuf> {
    let is_wanted = move |entry: &DirEntry| {
        entry.depth() == 0 || (!entry.file_name().to_string_lossy().starts_with('.') && enters(entry))
    };
    let notice = |entry: &Result<DirEntry, walkdir::Error>| {
        entry.as_ref().err().and_then(walkdir::Error::io_error).into_iter().for_each(resources::notice)
    };
    WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
        .inspect(notice)
        .filter_map(|entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
            Err(error) => error.path().filter(|_| error.loop_ancestor().is_none()).map(Path::to_owned),
        })
}

pub fn findings(folders: &[PathBuf], output: &Path, shard: Option<Shard>) -> Result<Vec<PathBuf>> {
    let (mut found, mut has_any) = (Vec::new(), false);
    for folder in folders {
        ensure!(folder.exists(), "{} does not exist", folder.display());
        ensure!(
            !files::is_same_file(folder, output),
            "-o {} is a folder of findings; choose another",
            output.display()
        );
        let enters = |entry: &DirEntry| {
            !(is_fuzzer_state(entry) || (entry.file_type().is_dir() && super::store::has_store(entry.path())))
        };
        // By the path below the folder, so that shards agree wherever it is mounted, and new files move no others.
        let is_in_shard = |path: &PathBuf| {
            shard.is_none_or(|shard| {
                xxh3_64(path.strip_prefix(folder).unwrap_or(path).as_os_str().as_encoded_bytes()) % shard.count + 1
                    == shard.number
            })
        };
        found.extend(files_under(folder, enters).inspect(|_| has_any = true).filter(is_in_shard));
    }
    resources::check()?;
    // A share that is not mounted looks like this, and must not pass for a campaign without bugs.
    let names = Vec::from_iter(folders.iter().map(|folder| folder.display().to_string())).join(", ");
    ensure!(has_any, "there is no finding in {names}, so nothing was changed; name the folder that holds them");
    found.sort();
    found.dedup();
    Ok(found)
}

/// AFL++ keeps its corpus and statistics beside `crashes` and `hangs`, and a README among the crashes.
fn is_fuzzer_state(entry: &DirEntry) -> bool {
    let (name, parent) = (entry.file_name().to_string_lossy(), files::folder_of(entry.path()));
    let holds_findings = |name: &str| name.starts_with("crashes") || name.starts_with("hangs");
    let is_in_instance =
        (entry.depth() <= 3) && (name == "queue" || !name.contains(".mlir")) && parent.join("fuzzer_stats").exists();
    (is_in_instance && !holds_findings(&name)) || name == "README.txt"
}
