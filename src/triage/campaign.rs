//! The steps of a triage: test the files, make a specimen for each group, and conclude.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::buckets::{self, Index};
use super::filing::Criteria;
use super::kinship;
use super::scan::{self, Shard};
use super::sorter::Sorter;
use super::specimen::{self, Made};
use super::store::{self, Finding, Specimen, Store};
use crate::compiler::Toolbox;
use crate::oracle::TestCaseSource;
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
    pub criteria: &'a Criteria<'a>,
    /// Takes the number of files tested, and of all that are to be.
    pub on_progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Campaign<'_> {
    pub fn run(&self) -> Result<Index> {
        let files = scan::findings(self.folders, self.output, self.shard)?;
        let sorter = Sorter::new(self.toolbox, self.tool, &self.choices);
        sorter.ensure_command_is_accepted(&files)?;
        let mut store = Store::open(Outputs::new(files.clone(), Vec::new()).folder(self.output))?;
        let tested = sorter.test(&files, self.shard.is_some(), &mut store, self.on_progress)?;
        let mut reduction = self.reduction.clone();
        // Each finding moves once at most, so that this ends.
        let mut moved = HashSet::new();
        while let Some(finding) = self.make_specimens(&store, &mut reduction, &moved)? {
            moved.insert(finding.path.clone());
            let others = store.findings().filter(|other| other.path != finding.path).cloned();
            store.replace_findings(others.chain([finding.clone()]).collect())?;
        }
        kinship::test_pairs(&store, self.toolbox)?;
        buckets::conclude(&store, self.criteria, &self.toolbox.settings.rules, tested)
    }

    /// For each group that lacks a current one. It stops at a finding that belongs in another group, and returns that.
    fn make_specimens(
        &self,
        store: &Store,
        reduction: &mut Option<Options>,
        moved: &HashSet<String>,
    ) -> Result<Option<Finding>> {
        let groups = store.groups();
        for (number, (group, members)) in groups.iter().enumerate() {
            let is_current = |specimen: &Specimen| {
                specimen.source == members[0].source() && (specimen.was_tried || reduction.is_none())
            };
            let earlier = store.specimen(group)?;
            if earlier.as_ref().is_some_and(is_current) {
                continue;
            }
            if reduction.is_some() {
                let files = count(members.len(), "file");
                (self.toolbox.notify)(&format!("reducing {} of {}: {group}, {files}", number + 1, groups.len()));
            }
            let specimen = match self.best_of(members, reduction.as_ref(), !moved.contains(&members[0].path))? {
                Made::Specimen(specimen) => *specimen,
                Made::Moved(finding) => return Ok(Some(*finding)),
            };
            if let Some(options) = reduction.as_mut().filter(|_| specimen.is_reduced) {
                options.familiar.push(specimen.operations());
            }
            store.put_specimen(group, &specimen::or_earlier(specimen, earlier, members[0]))?;
        }
        Ok(None)
    }

    /// How well a bug that reads stray memory reduces depends on ASLR, so after a poor result the next members get their turn.
    fn best_of(&self, members: &[&Finding], reduction: Option<&Options>, may_move: bool) -> Result<Made> {
        const MOST_MEMBERS: usize = 3;
        let of_member = |member: &Finding, may_move| {
            let mut reproducer = Reproducer::read(Path::new(&member.path), &self.choices)?;
            // The folder lists all the members of a bucket, so the reproducer need not name one.
            reproducer.note_command(&self.choices);
            let source = TestCaseSource { toolbox: self.toolbox, reproducer: &reproducer, tool: self.tool };
            specimen::of(member, source, reduction, may_move)
        };
        let mut made = of_member(members[0], may_move)?;
        let Made::Specimen(best) = &mut made else { return Ok(made) };
        let may_be_luck = members[0].signature()?.failure.kind.is_memory_fault() || !best.is_reduced;
        for member in members.iter().take(MOST_MEMBERS).skip(1) {
            if !may_be_luck || !best.was_tried || !best.is_poor() {
                break;
            }
            if let Made::Specimen(other) = of_member(member, false)?
                && other.was_tried
                && other.flaws() < best.flaws()
            {
                **best = Specimen { source: best.source.clone(), ..*other };
            }
        }
        Ok(made)
    }
}

/// Joins the folders of shards into one, as if their files had been triaged together.
pub fn merge(shards: &[PathBuf], output: &Path, criteria: &Criteria, toolbox: &Toolbox) -> Result<Index> {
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
    store.put_kinship(&sources.iter().chain([&store]).flat_map(Store::kinship).collect())?;
    kinship::test_pairs(&store, toolbox)?;
    buckets::conclude(&store, criteria, &toolbox.settings.rules, 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::fake::{Fake, Reply};
    use crate::oracle::testing::Builds;

    #[test]
    fn findings_are_grouped_by_what_plain_runs_show_and_are_run_once() {
        let fake = Fake::new(|call| match call.text.split_whitespace().next().unwrap_or_default() {
            "fold" => Reply::Crashes("fold, rewrite, run"),
            "plain" if !call.rigor.is_fork() => Reply::Crashes("print, dump, write"),
            "fork" if call.rigor.is_fork() => Reply::Crashes("stray, read, run"),
            _ => Reply::Succeeds,
        });
        let builds = Builds::new(fake.clone(), fake);
        let found = builds.folder.path().join("found");
        std::fs::create_dir(&found).unwrap();
        for text in ["fold 1", "fold 2", "plain", "fork", "fine"] {
            std::fs::write(found.join(format!("{text}.mlir")), text).unwrap();
        }
        let campaign = Campaign {
            toolbox: &builds.toolbox,
            folders: &[found],
            output: &builds.folder.path().join("out"),
            tool: None,
            choices: Choices { is_finding: true, command: vec![builds.path("old-opt")], ..Choices::default() },
            shard: None,
            reduction: None,
            criteria: &Criteria::new(&builds.toolbox, &[], None, Path::new("out")).unwrap(),
            on_progress: &|_, _| (),
        };
        let first = campaign.run().unwrap();
        let buckets = first.buckets.iter().map(|bucket| (bucket.fingerprint.frames[0].as_str(), bucket.count));
        assert_eq!(Vec::from_iter(buckets), [("fold", 2), ("print", 1)]);
        assert_eq!((first.tested, first.not_failing.len()), (5, 2));
        let second = campaign.run().unwrap();
        assert!(second.tested == 0 && second.buckets.iter().all(|bucket| !bucket.new));
    }
}
