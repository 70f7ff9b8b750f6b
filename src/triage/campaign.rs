//! The steps of a triage: test the files, make a specimen for each group, and conclude.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::buckets::{self, Index};
use super::scan::{self, Shard};
use super::specimen;
use super::store::{self, Specimen, Store};
use super::tester::Tester;
use crate::check::Subjects;
use crate::compiler::Toolbox;
use crate::reduce::Options;
use crate::reproducer::{Choices, Reproducer};
use crate::support::count;
use crate::support::outputs::Outputs;

pub struct Campaign<'a> {
    pub toolbox: &'a Toolbox,
    pub folders: &'a [PathBuf],
    pub output: &'a Path,
    pub tool: Option<&'a str>,
    pub choices: Choices,
    pub shard: Option<Shard>,
    /// `None` for `--no-reduce`.
    pub reduction: Option<Options>,
    /// Takes the number of files tested, and of all that are to be.
    pub on_progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Campaign<'_> {
    pub fn run(&self) -> Result<Index> {
        let files = scan::findings(self.folders, self.output, self.shard)?;
        let tester = Tester::new(self.toolbox, self.tool, &self.choices);
        tester.ensure_command_is_accepted(&files)?;
        let mut store = Store::open(Outputs::new(files.clone(), Vec::new()).folder(self.output))?;
        let tested = tester.test(&files, self.shard.is_some(), &mut store, self.on_progress)?;
        let groups = store.groups();
        for (number, (group, members)) in groups.iter().enumerate() {
            let is_current = |specimen: &Specimen| {
                specimen.source == members[0].source() && (specimen.was_tried || self.reduction.is_none())
            };
            let earlier = store.specimen(group)?;
            if earlier.as_ref().is_some_and(is_current) {
                continue;
            }
            if self.reduction.is_some() {
                (self.toolbox.notify)(&format!(
                    "reducing {} of {}: {group}, {}",
                    number + 1,
                    groups.len(),
                    count(members.len(), "file")
                ));
            }
            let reproducer = Reproducer::read(Path::new(&members[0].path), &self.choices)?;
            let subjects = Subjects { toolbox: self.toolbox, reproducer: &reproducer, tool: self.tool };
            let specimen = specimen::of(members[0], subjects, self.reduction.as_ref())?;
            store.put_specimen(group, &specimen::or_earlier(specimen, earlier, members[0]))?;
        }
        buckets::conclude(&store, &self.toolbox.settings.rules, tested)
    }
}

/// Joins the folders of shards into one, as if their files had been triaged together.
pub fn merge(shards: &[PathBuf], output: &Path, rules: &crate::trace::Rules) -> Result<Index> {
    for shard in shards {
        ensure!(
            store::is_triage_folder(shard),
            "{} is not the output of a finished triage; run its shard again",
            shard.display()
        );
        ensure!(
            !crate::support::files::is_same_file(shard, output),
            "-o {} is one of the shards; choose a new folder",
            output.display()
        );
    }
    let sources: Vec<Store> = shards.iter().map(|shard| Store::read(shard)).collect::<Result<_>>()?;
    let indexes = shards.iter().map(|shard| shard.join(store::INDEX)).collect();
    let mut store = Store::open(Outputs::new(indexes, Vec::new()).folder(output))?;
    store.replace_findings(sources.iter().flat_map(Store::findings).cloned().collect())?;
    for (group, members) in store.groups() {
        // The smallest member of all is the smallest of its own shard, which has reduced it.
        for source in &sources {
            if let Some(specimen) = source.specimen(&group)?.filter(|specimen| specimen.source == members[0].source()) {
                store.put_specimen(&group, &specimen)?;
            }
        }
    }
    buckets::conclude(&store, rules, 0)
}
