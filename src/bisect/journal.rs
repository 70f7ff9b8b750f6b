//! The verdicts of a search, kept on disk so that no commit is built twice.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::verdict::{Guess, Verdict};

/// The verdict on one commit. It is stored and printed as JSON: add keys, but never remove or rename one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub commit: String,
    pub verdict: Verdict,
    pub reason: String,
    /// A finding that still fails, where the reproducer is cured.
    pub survivor: Option<String>,
    /// For `same`: the flags under which it failed.
    pub(super) flags: Option<Vec<String>>,
    pub(super) guess: Option<Guess>,
    /// For `same`: its kind and message, where those are not the known failure's and no frames tie it to that.
    pub(super) doubtful_failure: Option<String>,
    /// The build has left the compiler as it was.
    #[serde(default)]
    pub(super) may_be_stale: bool,
}

impl Record {
    pub(super) fn inconclusive(commit: &str, reason: String) -> Self {
        Self {
            commit: commit.to_owned(),
            verdict: Verdict::Inconclusive,
            reason,
            survivor: None,
            flags: None,
            guess: None,
            doubtful_failure: None,
            may_be_stale: false,
        }
    }
}

pub(super) struct Journal {
    pub path: PathBuf,
    records: Vec<Record>,
}

impl Journal {
    /// `question` has all that a verdict depends on, but for the commit.
    pub fn open(folder: &Path, question: &[u8]) -> Self {
        let path = folder.join(format!("verdicts-{:016x}.jsonl", xxh3_64(question)));
        let records = Self::parse(&fs::read_to_string(&path).unwrap_or_default());
        Self { path, records }
    }

    /// A line may have been cut short by a full disk.
    fn parse(text: &str) -> Vec<Record> {
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn add(&mut self, record: Record) -> Result<()> {
        let line = format!("\n{}", serde_json::to_string(&record)?);
        let file = OpenOptions::new().create(true).append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(line.as_bytes()))
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        self.records.push(record);
        Ok(())
    }

    /// The last verdict on each commit. One under another spelling of the command counts as soon as some commit
    /// has failed under that.
    pub fn records(&self) -> Vec<Record> {
        let is_proven = |guess: &Guess| self.records.iter().any(|other| other.flags.as_ref() == Some(&guess.flags));
        let settled = |record: &Record| match record.guess.clone().filter(is_proven) {
            Some(Guess { verdict, reason, .. }) => Record { verdict, reason, guess: None, ..record.clone() },
            None => record.clone(),
        };
        let is_last = |record: &&Record| {
            self.records
                .iter()
                .rfind(|other| other.commit == record.commit)
                .is_some_and(|last| std::ptr::eq(last, *record))
        };
        self.records.iter().filter(is_last).map(settled).collect()
    }

    pub fn forget(self) {
        _ = fs::remove_file(self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_journal_opens_and_a_guess_is_settled_by_a_later_failure() {
        let mut records = Journal::parse(include_str!("../../testdata/formats/search/verdicts.jsonl"));
        let verdicts = |records: &[Record]| {
            let journal = Journal { path: PathBuf::new(), records: records.to_vec() };
            Vec::from_iter(journal.records().iter().map(|record| record.verdict))
        };
        assert_eq!(verdicts(&records), [Verdict::Fixed, Verdict::Same]);
        records.pop();
        assert_eq!(verdicts(&records), [Verdict::Inconclusive]);
    }
}
