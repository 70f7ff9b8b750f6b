//! From the store to the bugs: merges the groups that are one failure, and writes each bug's files and the index.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use serde::Serialize;

use super::store::{self, FORMAT, INDEX, Specimen, Store};
use crate::explain::Explanation;
use crate::support::encoding;
use crate::support::outputs::OutputFolder;
use crate::trace::{Failure, Fingerprint, Likeness, Rules, Signature};

#[derive(Serialize)]
pub struct Index {
    pub format: u32,
    pub files: usize,
    /// How many files this run had to run.
    pub tested: usize,
    /// Largest first.
    pub buckets: Vec<Bucket>,
    pub not_failing: Vec<Listed>,
    pub unreadable: Vec<Listed>,
    #[serde(skip)]
    pub folder: OutputFolder,
}

#[derive(Serialize)]
pub struct Listed {
    pub input: String,
    pub outcome: String,
    pub detail: String,
}

#[derive(Serialize)]
pub struct Bucket {
    pub fingerprint: Fingerprint,
    /// With the title.
    #[serde(flatten)]
    pub explanation: Explanation,
    pub count: usize,
    pub inputs: Vec<String>,
    /// The ids of the groups that were merged into it.
    pub groups: Vec<String>,
    /// No earlier run into this folder had it.
    pub new: bool,
    /// Paths below the triage folder.
    pub output: String,
    pub report: String,
    pub reduced: bool,
    pub command: String,
    pub passes: Vec<String>,
    pub ops_before: Option<usize>,
    pub ops_after: Option<usize>,
    #[serde(skip)]
    pub specimen: Specimen,
    #[serde(skip)]
    pub failure: Failure,
}

struct Group {
    id: String,
    inputs: Vec<String>,
    specimen: Specimen,
    signature: Signature,
}

impl Group {
    /// Without its inputs.
    fn load(id: &str, store: &Store) -> Result<Option<Self>> {
        let Some(specimen) = store.specimen(id)? else { return Ok(None) };
        Ok(Some(Self {
            id: id.to_owned(),
            inputs: Vec::new(),
            signature: Signature::load(&specimen.failure)?,
            specimen,
        }))
    }

    fn is_one_failure_with(&self, other: &Self, rules: &Rules) -> bool {
        let (ours, theirs) = (&self.specimen, &other.specimen);
        let is_one_reproducer = ours.is_reduced && ours.ir == theirs.ir && ours.command == theirs.command;
        // On one build, fingerprints that differ are different bugs, however alike their names.
        let by_frames = if ours.build == theirs.build {
            self.signature.is_same_bug(&other.signature, rules)
        } else {
            self.signature.compare(&other.signature, rules).likeness == Likeness::Same
        };
        is_one_reproducer || (by_frames && !self.signature.failure.is_weak())
    }
}

pub fn conclude(store: &Store, rules: &Rules, tested: usize) -> Result<Index> {
    let earlier = store::read_index(&store.folder.path)?.unwrap_or_default();
    let known_ids: BTreeSet<&str> = (earlier["buckets"].as_array().into_iter().flatten())
        .flat_map(|bucket| bucket["groups"].as_array().into_iter().flatten())
        .filter_map(|id| id.as_str())
        .collect();
    let known: Vec<Group> =
        known_ids.iter().filter_map(|id| Group::load(id, store).transpose()).collect::<Result<_>>()?;
    // A bug's id changes with the build if its frames have no names, and with better rules in a later release.
    let is_known = |group: &Group| {
        known_ids.contains(group.id.as_str()) || known.iter().any(|old| old.is_one_failure_with(group, rules))
    };

    let mut groups = Vec::new();
    for (id, members) in store.groups() {
        let group =
            Group::load(&id, store)?.with_context(|| format!("the reproducer of {id} is missing; run triage again"))?;
        groups.push(Group { inputs: members.iter().map(|finding| finding.path.clone()).collect(), ..group });
    }
    groups.sort_by_key(|group| (!group.specimen.is_reduced, group.specimen.ir.len(), group.id.clone()));
    // Each joins the first that it matches. Chains of likeness would tie unrelated bugs together.
    let mut merged: Vec<Vec<Group>> = Vec::new();
    for group in groups {
        match merged.iter_mut().find(|others| others[0].is_one_failure_with(&group, rules)) {
            Some(others) => others.push(group),
            None => merged.push(vec![group]),
        }
    }
    let mut buckets: Vec<Bucket> = merged.into_iter().map(|groups| bucket(groups, is_known, rules)).collect();
    buckets.sort_by_key(|bucket| (std::cmp::Reverse(bucket.count), bucket.output.clone()));

    let listed = |is_unreadable: bool| {
        let findings = store
            .findings()
            .filter(|finding| finding.group.is_empty() && (finding.outcome == "unreadable") == is_unreadable);
        findings
            .map(|finding| Listed {
                input: finding.path.clone(),
                outcome: finding.outcome.clone(),
                detail: finding.detail.clone(),
            })
            .collect()
    };
    let index = Index {
        format: FORMAT,
        files: store.findings().count(),
        tested,
        buckets,
        not_failing: listed(false),
        unreadable: listed(true),
        folder: store.folder.clone(),
    };
    write(store, &index, &earlier)?;
    Ok(index)
}

fn bucket(mut groups: Vec<Group>, is_known: impl Fn(&Group) -> bool, rules: &Rules) -> Bucket {
    let new = !groups.iter().any(is_known);
    let mut inputs: Vec<String> = groups.iter().flat_map(|group| group.inputs.clone()).collect();
    inputs.sort();
    let ids: Vec<String> = groups.iter().map(|group| group.id.clone()).collect();
    let Group { id, specimen, signature: Signature { failure, .. }, .. } = groups.swap_remove(0);
    let name = store::safe_name(&id);
    let by_failure =
        || Explanation::of_failure(&failure, rules).with_title(&failure, &specimen.command, &specimen.build, rules);
    Bucket {
        fingerprint: Fingerprint { id, ..failure.fingerprint(rules) },
        explanation: specimen.explanation.clone().unwrap_or_else(by_failure),
        count: inputs.len(),
        inputs,
        new,
        groups: ids,
        output: specimen.file_name(&format!("bugs/{name}/{name}{}", if specimen.is_reduced { ".reduced" } else { "" })),
        report: format!("bugs/{name}/report.md"),
        reduced: specimen.is_reduced,
        command: specimen.command.clone(),
        passes: specimen.passes.clone(),
        ops_before: specimen.ops_before,
        ops_after: specimen.ops_after,
        specimen,
        failure,
    }
}

fn write(store: &Store, index: &Index, earlier: &serde_json::Value) -> Result<()> {
    let folder = &store.folder;
    let folder_of = |output: &str| output.rsplit_once('/').unwrap_or_default().0.to_owned();
    for bucket in &index.buckets {
        folder.write(&bucket.output, &encoding::to_bytes(&bucket.specimen.file))?;
        let members = bucket.inputs.join("\n") + "\n";
        folder.write_state(&format!("{}/members.txt", folder_of(&bucket.output)), members.as_bytes())?;
    }
    folder.write_state(INDEX, (serde_json::to_string_pretty(index)? + "\n").as_bytes())?;

    // Only the files that we wrote go: people keep notes beside them. The reproducers stay in `state`.
    for old in earlier["buckets"].as_array().into_iter().flatten().filter_map(|bucket| bucket["output"].as_str()) {
        let is_ours = old.starts_with("bugs/") && !old.contains("..");
        if is_ours && index.buckets.iter().all(|bucket| bucket.output != old) {
            folder.remove(old);
            let bug = folder_of(old);
            if index.buckets.iter().all(|bucket| folder_of(&bucket.output) != bug) {
                ["members.txt", "report.md"].iter().for_each(|name| folder.remove(&format!("{bug}/{name}")));
                _ = fs::remove_dir(folder.path.join(bug));
            }
        }
    }
    Ok(())
}
