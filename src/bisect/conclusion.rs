//! What a finished search has shown, and what the user has to know besides.

use anyhow::Result;
use serde::Serialize;

use super::clues::Clues;
use super::history::History;
use super::journal::Record;
use super::renames::Renames;
use super::search::{Answer, Next};
use super::suspects::{self, Bump, Ranking, Suspect};

#[derive(Default, Serialize)]
pub struct Conclusion {
    /// It is past the change, and each of its parents is not.
    pub commit: Option<String>,
    pub subject: Option<String>,
    /// That commit; or those that are left, likeliest first.
    pub candidates: Vec<String>,
    /// In this run.
    pub builds: usize,
    /// For a commit: its own verdict, and then those of its parents.
    #[serde(skip)]
    pub sides: Vec<Record>,
    /// Of all commits that have been built.
    pub commit_verdicts: Vec<Record>,
    /// A finding that still fails on the commit that cures the reproducer.
    pub survivor: Option<String>,
    /// What else the user has to know, in sentences.
    pub remarks: Vec<String>,
    pub submodules: Vec<Bump>,
}

pub(super) struct Finished<'a> {
    pub history: &'a History,
    pub clues: &'a Clues,
    pub ranking: &'a Ranking,
    pub renames: &'a Renames,
    pub finds_fix: bool,
    /// For each commit of the history.
    pub answers: Vec<Option<Answer>>,
}

impl Finished<'_> {
    pub fn conclude(&self, end: Next, records: Vec<Record>) -> Result<Conclusion> {
        let history = self.history;
        let (before, after) =
            if self.finds_fix { ("has the failure", "is fixed") } else { ("works", "has the failure") };
        let mut conclusion = Conclusion { commit_verdicts: records, ..Conclusion::default() };
        match end {
            Next::Found(commit) if commit >= history.first_in_range => self.name(commit, &mut conclusion)?,
            Next::Found(commit) => conclusion.remarks.push(format!(
                "{:.12}, from before the range, already {after}. Start the range earlier, and check that --build rebuilds --tool.",
                history.commits[commit].hash
            )),
            Next::Among(commits) => self.list(&commits, &mut conclusion),
            Next::NoChange | Next::Build { .. } => conclusion.remarks.push(format!(
                "The newest commit still {before}. Check the range, --find-fix, and that --build rebuilds --tool."
            )),
        }
        Ok(conclusion)
    }

    fn list(&self, commits: &[usize], conclusion: &mut Conclusion) {
        let history = self.history;
        let left = self.ranking.suspects.iter().filter(|suspect| commits.contains(&suspect.number));
        conclusion.candidates = left.map(|suspect| suspect.commit.clone()).collect();
        conclusion
            .remarks
            .push("The commits that would tell these apart do not build, or cannot be judged.".to_owned());
        for &commit in commits {
            let parents = &history.graph.parents[commit];
            let is_first =
                !parents.is_empty() && parents.iter().all(|&parent| self.answers[parent] == Some(Answer::No));
            let record = conclusion.commit_verdicts.iter().find(|it| it.commit == history.commits[commit].hash);
            if let Some(Record { commit, reason, .. }) = record.filter(|_| is_first) {
                conclusion.remarks.push(format!("That begins with {commit:.12}: {reason}."));
            }
        }
        if !self.answers.contains(&Some(Answer::Yes)) || commits.iter().any(|commit| *commit < history.first_in_range) {
            conclusion
                .remarks
                .push("An end of the range could not be judged, so the change may lie outside it.".to_owned());
        }
    }

    fn name(&self, number: usize, conclusion: &mut Conclusion) -> Result<()> {
        let history = self.history;
        let commit = &history.commits[number];
        for side in [number].iter().chain(&history.graph.parents[number]) {
            let record = conclusion.commit_verdicts.iter().find(|record| record.commit == history.commits[*side].hash);
            conclusion.sides.extend(record.cloned());
        }
        conclusion.commit = Some(commit.hash.clone());
        conclusion.subject = Some(commit.subject.clone());
        conclusion.candidates = vec![commit.hash.clone()];
        conclusion.submodules = suspects::bumps(history, commit, self.clues)?;
        conclusion.survivor = conclusion.sides.first().and_then(|own| own.survivor.clone());

        let is_innocent = |suspect: &Suspect| suspect.number == number && !suspect.changes_failing_code;
        if let Some(finding) = &conclusion.survivor {
            conclusion.remarks.push(format!(
                "It only hides the bug, or fixes a part of it: {finding} still fails in the same place."
            ));
        } else if self.ranking.knows_failing_code
            && commit.moved_submodules.is_empty()
            && self.ranking.suspects.iter().any(is_innocent)
        {
            let effect = if self.finds_fix { "hide the bug" } else { "expose an older bug" };
            conclusion
                .remarks
                .push(format!("It changes none of the code on the stack or in the pass, so it may only {effect}."));
        }
        for rename in self.renames.0.iter().filter(|rename| rename.commit == number) {
            conclusion
                .remarks
                .push(format!("It renames `--{}` to `--{}`; check that those are one pass.", rename.old, rename.new));
        }
        Ok(())
    }
}
