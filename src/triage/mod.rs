//! Many findings to a few bugs.
//!
//! The work is stored as it is done (`store`), and the buckets are a pure function of the store (`buckets`). So a
//! second run, a resumed one and a merge of shards all come to the same result.

mod buckets;
mod scan;
mod store;
mod test_findings;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use buckets::{Bucket, Index};
pub use scan::{Shard, files_under};
pub use store::{Specimen, bug_files};

use crate::compiler::Toolbox;
use crate::exec::Stopped;
use crate::model::{Rate, body_lines, pass_names};
use crate::reduce::{self, Attempt, Observer, Options};
use crate::reproducer::{Choices, Reproducer};
use crate::support::count;
use store::{Finding, Store};

pub struct Campaign<'a> {
    pub toolbox: &'a Toolbox,
    pub folders: &'a [PathBuf],
    pub output: &'a Path,
    pub tool: Option<&'a str>,
    pub choices: Choices,
    pub shard: Option<Shard>,
    pub jobs: usize,
    /// `None` for `--no-reduce`.
    pub reduction: Option<Options>,
    /// Takes the number of files tested, and of all that are to be.
    pub on_progress: &'a (dyn Fn(usize, usize) + Sync),
}

struct Quiet;

impl Observer for Quiet {}

impl Campaign<'_> {
    pub fn run(&self) -> Result<Index> {
        let mut store = Store::open(self.output)?;
        let files = scan::findings(self.folders, self.output, self.shard)?;
        let tested = test_findings::test(self, &files, &mut store)?;
        let groups = store.groups();
        for (number, (group, members)) in groups.iter().enumerate() {
            let is_current = |specimen: &Specimen| {
                specimen.source == members[0].source() && (specimen.was_tried || self.reduction.is_none())
            };
            if store.specimen(group)?.as_ref().is_some_and(is_current) {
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
            store.put_specimen(group, &self.specimen(members[0])?)?;
        }
        buckets::conclude(&store, &self.toolbox.settings.rules, tested)
    }

    /// The reduced form of a group's smallest member; the member itself if that is not wanted or cannot be had.
    fn specimen(&self, finding: &Finding) -> Result<Specimen> {
        let (rules, failure) = (&self.toolbox.settings.rules, finding.failure()?);
        let reproducer = Reproducer::read(Path::new(&finding.path), &self.choices)?;
        let attempt = self
            .reduction
            .as_ref()
            .map(|options| reduce::reduce(self.toolbox, &reproducer, self.tool, options, &Quiet));
        let note = match attempt {
            Some(Ok(Attempt::Reduced(reduction)))
                if reduction.stopped_by.is_some() && crate::exec::was_interrupted() =>
            {
                return Err(Stopped.into());
            }
            Some(Ok(Attempt::Reduced(reduction)))
                if failure.is_same_bug(&reduction.result.failure, rules)
                    || failure.has_callers_of(&reduction.result.failure, rules) =>
            {
                return Ok(Specimen::of_reduction(finding, &reduction, rules));
            }
            Some(Ok(Attempt::Reduced(_))) => "not reduced: it failed in another way when it was run again".to_owned(),
            Some(Ok(Attempt::DoesNotFail(_))) => "not reduced: it did not fail again".to_owned(),
            Some(Err(error)) if error.is::<Stopped>() => return Err(error),
            Some(Err(error)) => format!("not reduced: {error:#}"),
            None => "not reduced".to_owned(),
        };
        let mut subjects = self.toolbox.subjects(&reproducer, self.tool)?;
        let subject = subjects
            .nth(finding.subject)
            .transpose()?
            .ok_or_else(|| anyhow::anyhow!("{} changed; run triage again", finding.path))?;
        let text = match subject.input.text() {
            Some(text) => text.to_owned(),
            None => crate::compiler::Printer::of(&subject, self.toolbox)?
                .print(
                    &subject.command.flags,
                    &[],
                    &subject.input.bytes(),
                    crate::compiler::Syntax::Custom,
                    subject.limits,
                    &Default::default(),
                )?
                .and_then(|input| input.text().map(str::to_owned))
                .unwrap_or_else(|| format!("// The input is bytecode that cannot be printed: {}\n", finding.path)),
        };
        let record = subject.record(&failure, Rate { failures: 1, runs: 1 }, rules)?;
        Ok(Specimen {
            source: finding.source(),
            was_tried: self.reduction.is_some(),
            note,
            file: record.file(&subject.command, &text),
            ir: body_lines(&text).collect(),
            command: subject.command.line("input.mlir"),
            passes: pass_names(&subject.command.flags),
            build: record.build.clone(),
            failure: record.failure,
            rate: record.rate,
            ..Specimen::default()
        })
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
    let mut store = Store::open(output)?;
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
