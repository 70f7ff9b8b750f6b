//! The triage folder as a record of work done. docs/formats.md describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::explain::Explanation;
use crate::model::{MANY_OPERATIONS, Rate, StoredFailure};
use crate::reproducer::{Choices, Reproducer};
use crate::support::outputs::{OutputFolder, Outputs};
use crate::support::{encoding, files, lock, regex};
use crate::trace::Signature;

pub const FORMAT: u32 = 1;
pub const INDEX: &str = "index.json";
const STATE: &str = "state";
const KINSHIP: &str = "state/kinship.json";
const JOURNAL: &str = "state/findings.jsonl";

/// What one test of one file showed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub path: String,
    pub bytes: u64,
    pub hash: String,
    /// A hash of the command, the build and the settings. When it changes, the file is tested again.
    pub setup: String,
    /// As `Outcome::name`, or `unreadable`.
    pub outcome: String,
    pub detail: String,
    /// Equal for equal fingerprints, and empty without a failure.
    pub group: String,
    /// Which of the file's commands failed, from 0.
    #[serde(rename = "subject")]
    pub case_number: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<StoredFailure>,
}

impl Finding {
    pub fn source(&self) -> String {
        format!("{}-{}", self.hash, self.setup)
    }

    pub fn signature(&self) -> Result<Signature> {
        Signature::load(self.failure.as_ref().with_context(|| format!("{} has no recorded failure", self.path))?)
    }
}

/// The one reproducer that stands for a group.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Specimen {
    /// The `Finding::source` that it was made from.
    pub source: String,
    pub was_tried: bool,
    pub is_reduced: bool,
    pub note: String,
    /// With its header.
    pub file: String,
    pub ir: String,
    pub diff: String,
    pub command: String,
    /// The extension of its file, if that is not `mlir`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extension: Option<String>,
    pub passes: Vec<String>,
    pub build: String,
    pub failure: StoredFailure,
    pub rate: Rate,
    pub ops_before: Option<usize>,
    pub ops_after: Option<usize>,
    /// `None` in a folder of the first release.
    pub explanation: Option<Explanation>,
}

/// For two specimens, why they are one bug. It is `None` if experiments have not shown that.
pub type Kinship = BTreeMap<String, Option<String>>;

impl Specimen {
    pub fn reproducer(&self) -> Result<Reproducer> {
        Reproducer::from_bytes(
            Path::new(&self.file_name("input")),
            &encoding::to_bytes(&self.file),
            &Choices::default(),
        )
    }

    /// What a reader would mind, the worst first. So the lesser of two is the better reproducer.
    pub fn flaws(&self) -> [bool; 4] {
        let is_large = self.ops_after.is_some_and(|count| count > MANY_OPERATIONS);
        [!self.is_reduced, is_large, self.ir.contains("\"func.func\""), !self.rate.is_deterministic()]
    }

    /// It has a flaw other than failing only now and then, which another input would hardly fix.
    pub fn is_poor(&self) -> bool {
        self.flaws()[..3].contains(&true)
    }

    /// The names of its operations, without those that any input has.
    pub fn operations(&self) -> Vec<String> {
        let names = regex!(r#"(?m)^ *(?:%.*? = )?"?([a-z]\w*\.[\w.]+)"#)
            .captures_iter(&self.ir)
            .map(|found| found[1].to_owned());
        let is_scaffolding =
            |name: &String| regex!(r"^(func|builtin)\.|\.(constant|yield|return|print)$").is_match(name);
        Vec::from_iter(BTreeSet::from_iter(names.filter(|name| !is_scaffolding(name))))
    }

    /// The name of a file in its language.
    pub fn file_name(&self, stem: &str) -> String {
        format!("{stem}.{}", self.extension.as_deref().map_or("mlir".to_owned(), safe_name))
    }
}

pub struct Store {
    pub folder: OutputFolder,
    findings: BTreeMap<String, Finding>,
    /// Locked against a second triage for as long as we write.
    writer: Option<(File, Mutex<File>)>,
}

pub fn has_store(folder: &Path) -> bool {
    folder.join(JOURNAL).exists()
}

pub fn is_triage_folder(folder: &Path) -> bool {
    has_store(folder) && folder.join(INDEX).exists()
}

/// The index of an earlier run, if there is one.
pub fn read_index(folder: &Path) -> Result<Option<serde_json::Value>> {
    let path = folder.join(INDEX);
    if !path.exists() {
        return Ok(None);
    }
    let index: serde_json::Value = serde_json::from_slice(&files::read(&path)?)
        .with_context(|| format!("{} is damaged; delete it and run triage again", path.display()))?;
    ensure!(
        index["format"] == FORMAT,
        "{} has format {}, and this mlir-crash reads format {FORMAT}; upgrade it",
        path.display(),
        index["format"]
    );
    Ok(Some(index))
}

/// The reproducer of each bug, if this is a triage folder.
pub fn bug_files(folder: &Path) -> Result<Option<Vec<PathBuf>>> {
    let Some(index) = has_store(folder).then(|| read_index(folder)).transpose()?.flatten() else { return Ok(None) };
    let buckets = index["buckets"].as_array().into_iter().flatten();
    Ok(Some(buckets.filter_map(|bucket| Some(folder.join(bucket["output"].as_str()?))).collect()))
}

impl Store {
    pub fn read(folder: &Path) -> Result<Self> {
        read_index(folder)?;
        let journal = if has_store(folder) { files::read(&folder.join(JOURNAL))? } else { Vec::new() };
        // A kill can cut the last line short. That file is then tested again.
        let findings =
            journal.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Finding>(line).ok());
        Ok(Self {
            folder: Outputs::new(Vec::new(), Vec::new()).folder(folder),
            findings: findings.map(|finding| (finding.path.clone(), finding)).collect(),
            writer: None,
        })
    }

    pub fn open(output: OutputFolder) -> Result<Self> {
        let folder = output.path.as_path();
        if !has_store(folder)
            && let Some(name) = [INDEX, "index.html", "bugs"].into_iter().find(|name| folder.join(name).exists())
        {
            bail!("{} has a `{name}` that triage did not write; choose another folder with -o", folder.display());
        }
        files::create_folder(&folder.join(STATE))?;
        let cannot = || format!("cannot write in {}", folder.display());
        let guard = File::create(folder.join(STATE).join("lock")).with_context(cannot)?;
        if let Err(fs::TryLockError::WouldBlock) = guard.try_lock() {
            bail!("another triage is writing to {}; give each shard its own -o", folder.display());
        }
        let mut store = Self { folder: output.clone(), ..Self::read(folder)? };
        store.writer = Some((guard, Mutex::new(store.rewrite_journal()?)));
        Ok(store)
    }

    fn rewrite_journal(&self) -> Result<File> {
        let (path, mut text) = (self.folder.path.join(JOURNAL), Vec::new());
        for finding in self.findings.values() {
            serde_json::to_writer(&mut text, finding)?;
            text.push(b'\n');
        }
        self.folder.write_state(JOURNAL, &text)?;
        File::options().append(true).open(&path).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }

    pub fn finding(&self, path: &str) -> Option<&Finding> {
        self.findings.get(path)
    }

    /// Puts a result on disk at once, so that an interrupted run loses none.
    pub fn log(&self, finding: &Finding) -> Result<()> {
        let line = serde_json::to_string(finding)? + "\n";
        let Some((_, journal)) = &self.writer else { return Ok(()) };
        lock(journal)
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.folder.path.join(JOURNAL).display()))
    }

    pub fn replace_findings(&mut self, findings: Vec<Finding>) -> Result<()> {
        self.findings = findings.into_iter().map(|finding| (finding.path.clone(), finding)).collect();
        let journal = self.rewrite_journal()?;
        self.writer.iter_mut().for_each(|(_, old)| _ = journal.try_clone().map(|new| *old = Mutex::new(new)));
        Ok(())
    }

    /// The failing findings by group, each group's smallest first.
    pub fn groups(&self) -> Vec<(String, Vec<&Finding>)> {
        let mut groups = BTreeMap::<String, Vec<&Finding>>::new();
        self.findings()
            .filter(|finding| !finding.group.is_empty())
            .for_each(|finding| groups.entry(finding.group.clone()).or_default().push(finding));
        groups
            .values_mut()
            .for_each(|members| members.sort_by_key(|finding| (finding.bytes, &finding.hash, &finding.path)));
        groups.into_iter().collect()
    }

    pub fn specimen(&self, group: &str) -> Result<Option<Specimen>> {
        let path = self.folder.path.join(specimen_name(group));
        Ok(path.exists().then(|| files::read(&path)).transpose()?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// What is lost or damaged is found out again.
    pub fn kinship(&self) -> Kinship {
        let bytes = fs::read(self.folder.path.join(KINSHIP)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn put_kinship(&self, kinship: &Kinship) -> Result<()> {
        self.folder.write_state(KINSHIP, &serde_json::to_vec_pretty(kinship)?)
    }

    pub fn put_specimen(&self, group: &str, specimen: &Specimen) -> Result<()> {
        self.folder.write_state(&specimen_name(group), &serde_json::to_vec_pretty(specimen)?)
    }
}

fn specimen_name(group: &str) -> String {
    format!("{STATE}/{}.json", safe_name(group))
}

/// Ids are safe as they are. This is for those that come back from a file that someone has edited.
pub fn safe_name(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
