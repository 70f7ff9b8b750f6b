//! The findings that a reproducer stands for. A fix that cures the reproducer and not these is incomplete.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::baseline::Baseline;
use super::judge::Judge;
use super::judgement::{Judgement, Verdict};
use crate::model::{INPUT, Provenance};
use crate::oracle::kinds::KINDS;
use crate::oracle::{TestCase, TestCaseSource};
use crate::reproducer::Reproducer;
use crate::support::resources::is_fatal;
use crate::support::{count, quote};

#[derive(Default)]
pub struct Relatives {
    /// Each with how it was run.
    at_hand: Vec<(PathBuf, Provenance)>,
    /// How many have been moved, changed or deleted.
    gone: usize,
}

impl Relatives {
    /// `members` are those of its bucket, with `None` for each that is gone.
    pub fn of(reproducer: &Reproducer, members: Vec<Option<PathBuf>>) -> Self {
        let Some(record) = &reproducer.record else { return Self::default() };
        let mut all = Vec::from_iter(members.into_iter().map(|path| (path, record.provenance.clone())));
        // A reduced file may have been reduced again. Each names the one before it by a hash, so this ends.
        let mut link = Some((reproducer.path.clone(), record.provenance.clone()));
        while let Some((reduced, provenance)) = link.take().filter(|(_, provenance)| !provenance.path.is_empty()) {
            let found = provenance.locate(&reduced);
            link = found.clone().and_then(|path| Some((path.clone(), Reproducer::provenance_in(&path)?)));
            all.push((found, provenance));
        }
        let gone = all.iter().filter(|(path, _)| path.is_none()).count();
        Self { at_hand: all.into_iter().filter_map(|(path, how)| Some((path?, how))).collect(), gone }
    }

    /// The verdict on the reproducer in `source`. It is a cure only if these are cured too.
    pub fn judge(&self, source: TestCaseSource, baseline: &Baseline) -> Result<Judgement> {
        self.review(Judge::new(source, baseline).judge()?, source, baseline)
    }

    /// A cure of the reproducer in `source`, after these have been run too.
    pub fn review(&self, cure: Judgement, source: TestCaseSource, baseline: &Baseline) -> Result<Judgement> {
        if cure.verdict.has_bug() != Some(false) || (self.at_hand.is_empty() && self.gone == 0) {
            return Ok(cure);
        }
        let glance = |(path, provenance): &(PathBuf, Provenance)| -> Result<Option<Judgement>> {
            let judge = || {
                let finding = source.reproducer.finding(path, provenance)?;
                Judge::glance(TestCaseSource { reproducer: &finding, ..source }, baseline)
            };
            match judge() {
                Err(error) if !is_fatal(&error) => {
                    source.toolbox.notify_once(format!("cannot run the finding: {error:#}"));
                    Ok(None)
                }
                result => result,
            }
        };
        let mut verdicts = Vec::new();
        for batch in self.at_hand.chunks(source.toolbox.pool.current_num_threads()) {
            let judgements: Vec<Option<Judgement>> = batch.par_iter().map(glance).collect::<Result<_>>()?;
            for ((path, _), judgement) in batch.iter().zip(judgements) {
                match judgement {
                    Some(survivor) if survivor.verdict == Verdict::Same => {
                        return Ok(incomplete(cure, path, survivor, source));
                    }
                    // Here `Diagnosed` stands for any orderly error, as a glance looks for no evidence.
                    Some(other) if other.verdict == Verdict::Inconclusive && other.diagnostic.is_some() => {
                        verdicts.push(Verdict::Diagnosed)
                    }
                    other => verdicts.push(other.map_or(Verdict::Inconclusive, |other| other.verdict)),
                }
            }
        }
        Ok(Judgement { reason: format!("{}; {}", cure.reason, self.coverage(&verdicts)), ..cure })
    }

    fn coverage(&self, verdicts: &[Verdict]) -> String {
        let with = |verdict| verdicts.iter().filter(|other| **other == verdict).count();
        let parts = [
            (with(Verdict::Fixed), ["succeeds too", "succeed too"]),
            (with(Verdict::Different), ["fails in another way", "fail in another way"]),
            (with(Verdict::Diagnosed), ["ends in an error", "end in an error"]),
            (with(Verdict::Inconclusive), ["could not be judged"; 2]),
            (self.gone, ["is gone or changed, and was not run", "are gone or changed, and were not run"]),
        ];
        let parts = parts.into_iter().filter(|(number, _)| *number > 0);
        let total = verdicts.len() + self.gone;
        if total == 1 {
            return parts.map(|(_, [one, _])| format!("the finding that it came from {one}")).collect();
        }
        let parts = Vec::from_iter(parts.map(|(number, verbs)| format!("{number} {}", verbs[usize::from(number > 1)])));
        format!("of its {}, {}", count(total, "finding"), parts.join(", "))
    }
}

/// The options with which `reduce` shows the survivor's failure.
fn options_to_reduce(case: &TestCase, source: TestCaseSource) -> Vec<String> {
    let mut options = Vec::new();
    let mut add = |name: &str, value: &str| options.push(format!("--{name} {}", quote(value)));
    let record = source.reproducer.record.clone().unwrap_or_default();
    if KINDS.iter().any(|kind| kind.name == record.failure.kind && !kind.is_default) {
        add("kinds", &record.failure.kind);
    }
    if !record.error.is_empty() {
        add("error", &record.error);
    }
    record.provenance.block.into_iter().for_each(|number| add("block", &number.to_string()));
    record.memory.into_iter().for_each(|limit| add("memory-limit", &limit.to_string()));
    if record.failure.kind == "hang" {
        add("timeout", &case.limits.time.as_secs_f64().to_string());
    }
    let lines = case.shell_lines(INPUT);
    if lines.len() > 1 {
        lines.iter().for_each(|(side, line)| add(side, line));
    } else if case.traits().runs_compiler && case.origin.stage == 0 {
        options.push(format!("-- {}", case.command.line(INPUT)));
    } else {
        source.tool.into_iter().for_each(|tool| add("tool", tool));
        if source.reproducer.is_for_script {
            add("test", &case.command.program.name);
        } else if !record.provenance.command.is_empty() {
            options.push(format!("-- {}", record.provenance.command.replace(" | ", " '|' ")));
        }
    }
    options
}

fn incomplete(cure: Judgement, path: &Path, survivor: Judgement, source: TestCaseSource) -> Judgement {
    let path = path.to_string_lossy();
    let options = survivor.case.as_ref().map(|case| options_to_reduce(case, source)).unwrap_or_default();
    let command = format!("mlir-crash reduce {} {}", quote(&path), options.join(" "));
    let reason = format!(
        "the reproducer is {}, but {path} still fails: {}. To reduce that: {}",
        cure.verdict,
        survivor.reason,
        command.trim_end()
    );
    Judgement {
        verdict: Verdict::Incomplete,
        reason,
        fingerprint: survivor.fingerprint,
        survivor: Some(path.into_owned()),
        ..cure
    }
}
