//! From the store to the bugs: merges the groups that are one failure, and writes each bug's files and the index.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use serde::Serialize;

use super::filing::{Criteria, Filing};
use super::kinship::pair_name;
use super::members;
use super::store::{self, FORMAT, INDEX, Kinship, Specimen, Store};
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
    /// Those that are worth filing first, and then the largest.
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
    /// What experiments have shown of those with other fingerprints.
    pub merged_because: Vec<String>,
    /// The failures of those groups, but for the first.
    pub other_symptoms: Vec<Symptom>,
    #[serde(flatten)]
    pub filing: Filing,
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

#[derive(Serialize)]
pub struct Symptom {
    pub failure: String,
    pub command: String,
    /// One of the findings that show it.
    pub input: String,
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

    /// The first of a bucket stands for it, and a cause says more than any symptom.
    fn rank(&self) -> impl Ord + use<> {
        let Self { specimen, signature: Signature { failure, .. }, id, .. } = self;
        (
            specimen.flaws(),
            failure.is_weak(),
            specimen.ops_after,
            failure.cause.is_none(),
            specimen.ir.len(),
            id.clone(),
        )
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

pub fn conclude(store: &Store, criteria: &Criteria, rules: &Rules, tested: usize) -> Result<Index> {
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
    groups.sort_by_key(Group::rank);
    let mut buckets = Vec::new();
    for (groups, merged_because) in merge(groups, &store.kinship(), rules) {
        let specimens = Vec::from_iter(groups.iter().map(|group| &group.specimen));
        let symptoms = Vec::from_iter(groups.iter().map(|group| &group.signature));
        let names = groups.iter().flat_map(|group| &group.inputs);
        let members = || names.map(|name| members::locate(name, store, &store.folder.path)).collect();
        let filing = criteria.apply(&specimens, &symptoms, members)?;
        buckets.push(Bucket { filing, merged_because, ..bucket(groups, is_known, rules) });
    }
    buckets.sort_by_key(|bucket| (bucket.filing.caveats.len(), std::cmp::Reverse(bucket.count), bucket.output.clone()));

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

/// The groups of each bug, with the evidence of experiments for that.
fn merge(groups: Vec<Group>, kinship: &Kinship, rules: &Rules) -> Vec<(Vec<Group>, Vec<String>)> {
    let mut bugs: Vec<(Vec<Group>, Vec<String>)> = Vec::new();
    for group in groups {
        let evidence = |others: &[Group]| {
            others.iter().find_map(|other| kinship.get(&pair_name(&other.specimen, &group.specimen))?.clone())
        };
        // Mere likeness has to be to the first, or chains of it would tie unrelated bugs together.
        let alike = bugs.iter().position(|(others, _)| others[0].is_one_failure_with(&group, rules));
        let alike = alike.map(|bug| bugs[bug].0[0].id.clone());
        let mut members = Vec::new();
        let mut reasons = Vec::new();
        for (others, earlier) in
            bugs.extract_if(.., |(it, _)| evidence(it).is_some() || alike.as_ref() == Some(&it[0].id))
        {
            reasons.extend(earlier.into_iter().chain(evidence(&others)));
            members.extend(others);
        }
        members.push(group);
        members.sort_by_key(Group::rank);
        reasons.sort();
        reasons.dedup();
        bugs.push((members, reasons));
    }
    bugs
}

fn bucket(mut groups: Vec<Group>, is_known: impl Fn(&Group) -> bool, rules: &Rules) -> Bucket {
    let new = !groups.iter().any(is_known);
    let mut inputs: Vec<String> = groups.iter().flat_map(|group| group.inputs.clone()).collect();
    inputs.sort();
    let ids: Vec<String> = groups.iter().map(|group| group.id.clone()).collect();
    let symptom = |group: &Group| Symptom {
        failure: group.signature.failure.title(rules),
        command: group.specimen.command.clone(),
        input: group.inputs.first().cloned().unwrap_or_default(),
    };
    let other_symptoms = groups[1..].iter().map(symptom).collect();
    let Group { id, specimen, signature: Signature { failure, .. }, .. } = groups.swap_remove(0);
    let name = store::safe_name(&id);
    let by_failure =
        || Explanation::of_failure(&failure, rules).with_title(&failure, &specimen.command, &specimen.build, rules);
    Bucket {
        fingerprint: Fingerprint { id, ..Fingerprint::of(&failure, rules) },
        explanation: specimen.explanation.clone().unwrap_or_else(by_failure),
        count: inputs.len(),
        inputs,
        new,
        groups: ids,
        merged_because: Vec::new(),
        other_symptoms,
        filing: Filing::default(),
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
