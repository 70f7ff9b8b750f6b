//! Ranking the commits of a range with no build, and the odds that follow from that.

use anyhow::Result;
use serde::Serialize;

use super::clues::Clues;
use super::git::Repository;
use super::history::{Commit, History, can_change_compiler};
use super::leads::{Lead, Leads};
use super::search::OUTSIDE;
use crate::support::regex;

/// The weights of a bump of LLVM, where the failure is in LLVM's code and where it is not.
const BUMP_AT_FAULT: f64 = 6.0;
const BUMP_BY_THE_WAY: f64 = 0.1;
/// The share of the odds that goes by rank. The rest is spread evenly, for the changes that leave no clue.
const TRUST_IN_RANKS: f64 = 0.9;
/// The odds fall with this power of the rank. Then the first has over a third of them, and the first three over half.
const STEEPNESS: f64 = 1.5;
/// What a commit that cannot change the compiler weighs beside one that can.
const INERT: f64 = 0.001;
const MOST_REASONS: usize = 3;

#[derive(Clone, Serialize)]
pub struct Suspect {
    pub commit: String,
    pub subject: String,
    pub why: String,
    #[serde(skip)]
    pub is_bump_of_llvm: bool,
    /// It is 0 if nothing points to the commit.
    #[serde(skip)]
    pub score: f64,
    #[serde(skip)]
    pub(super) changes_failing_code: bool,
    #[serde(skip)]
    pub(super) number: usize,
}

pub struct Ranking {
    /// All commits of the range, likeliest first.
    pub suspects: Vec<Suspect>,
    /// We have found the code that fails in this repository.
    pub(super) knows_failing_code: bool,
}

/// A move of a submodule.
#[derive(Serialize)]
pub struct Bump {
    pub path: String,
    pub range: String,
    /// Empty unless the submodule is checked out and has that range.
    pub suspects: Vec<Suspect>,
}

/// Projects without submodules pin LLVM's hash in a file.
fn is_bump_of_llvm(commit: &Commit) -> bool {
    let pin = regex!(r"(?i)llvm[-_.](hash|commit|version|revision)[^/]*$|import_llvm|llvm/workspace\.bzl$");
    commit.moved_submodules.iter().any(|submodule| submodule.path.to_lowercase().contains("llvm"))
        || commit.files.iter().any(|path| pin.is_match(path))
}

fn of_bumps(history: &History, is_at_fault: bool) -> Lead {
    let (weight, why) = if is_at_fault {
        (BUMP_AT_FAULT, "moves LLVM, and the code that fails is not this project's")
    } else {
        (BUMP_BY_THE_WAY, "moves LLVM")
    };
    let bumps = history.in_range().filter(|(_, commit)| is_bump_of_llvm(commit));
    Lead {
        weight,
        why: why.to_owned(),
        commits: bumps.map(|(number, _)| number).collect(),
        is_of_failing_code: is_at_fault,
    }
}

/// A lead that points to many commits says little of each.
fn strength(lead: &Lead) -> f64 {
    lead.weight / (lead.commits.len() as f64).sqrt()
}

fn suspect(number: usize, commit: &Commit, mut leads: Vec<&Lead>) -> Suspect {
    if !commit.can_change_compiler() {
        leads.clear();
    }
    leads.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let why = match &leads[..] {
        [] if commit.can_change_compiler() => "nothing points to it".to_owned(),
        [] => "changes only docs or tests".to_owned(),
        _ => Vec::from_iter(leads.iter().take(MOST_REASONS).map(|lead| lead.why.as_str())).join("; "),
    };
    // A sweeping change touches our files by the way.
    let files = commit.files.iter().filter(|path| can_change_compiler(path)).count().max(1);
    Suspect {
        commit: commit.hash.clone(),
        subject: commit.subject.clone(),
        why,
        is_bump_of_llvm: is_bump_of_llvm(commit),
        score: leads.iter().map(|lead| strength(lead)).fold(0.0, |sum, part| sum + part) / (files as f64).sqrt(),
        changes_failing_code: leads.iter().any(|lead| lead.is_of_failing_code),
        number,
    }
}

impl Ranking {
    pub fn of(history: &History, clues: &Clues) -> Result<Self> {
        let Leads { mut all, fails_in_other_project } = Leads::find(history, clues)?;
        let knows_failing_code = all.iter().any(|lead| lead.is_of_failing_code && !lead.commits.is_empty());
        all.push(of_bumps(history, fails_in_other_project));
        let mut by_commit = vec![Vec::new(); history.commits.len()];
        for lead in &all {
            lead.commits.iter().for_each(|commit| by_commit[*commit].push(lead));
        }
        let suspect = |(number, commit)| suspect(number, commit, std::mem::take(&mut by_commit[number]));
        let mut suspects = Vec::from_iter(history.in_range().map(suspect));
        let is_inert = |suspect: &Suspect| !history.commits[suspect.number].can_change_compiler();
        suspects.sort_by(|a, b| b.score.total_cmp(&a.score).then(is_inert(a).cmp(&is_inert(b))));
        Ok(Self { suspects, knows_failing_code })
    }

    /// For each commit of the graph. A score has no unit, so they go by rank.
    pub(super) fn odds(&self, history: &History) -> Vec<f64> {
        let mut by_rank = vec![0.0; history.commits.len()];
        let mut rank = 1;
        for tied in self.suspects.chunk_by(|a, b| a.score == b.score).filter(|tied| tied[0].score > 0.0) {
            let sum: f64 = (rank..rank + tied.len()).map(|rank| (rank as f64).powf(-STEEPNESS)).sum();
            tied.iter().for_each(|suspect| by_rank[suspect.number] = sum / tied.len() as f64);
            rank += tied.len();
        }
        let evenly =
            Vec::from_iter(history.commits.iter().map(|it| if it.can_change_compiler() { 1.0 } else { INERT }));
        let mut odds = vec![OUTSIDE; history.commits.len()];
        let (ranked_sum, even_sum): (f64, f64) = (by_rank.iter().sum(), evenly.iter().sum());
        let trust = if ranked_sum > 0.0 { TRUST_IN_RANKS } else { 0.0 };
        for (commit, _) in history.in_range() {
            odds[commit] = trust * by_rank[commit] / ranked_sum.max(1.0) + (1.0 - trust) * evenly[commit] / even_sum;
        }
        odds
    }
}

/// The submodules that a commit moves, each with the suspects in its own range.
pub(super) fn bumps(history: &History, commit: &Commit, clues: &Clues) -> Result<Vec<Bump>> {
    let mut bumps = Vec::new();
    for moved in &commit.moved_submodules {
        let folder = history.repository.folder.join(&moved.path);
        let inner =
            Repository::open(&folder).and_then(|inner| History::read(inner, moved.old.clone(), moved.new.clone()));
        let ranking = inner.ok().map(|inner| Ranking::of(&inner, clues)).transpose()?;
        bumps.push(Bump {
            path: moved.path.clone(),
            range: format!("{}..{}", moved.old, moved.new),
            suspects: ranking.map(|ranking| ranking.suspects).unwrap_or_default(),
        });
    }
    Ok(bumps)
}
