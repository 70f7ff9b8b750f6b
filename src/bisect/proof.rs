//! Building the commits that the search asks for, until one is proved to be the change.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::checkout::Checkout;
use super::clues::Clues;
use super::history::History;
use super::journal::{Journal, Record};
use super::renames::Renames;
use super::search::{self, Answer, Next};
use super::step::Step;
use super::suspects::{self, Bump, Ranking, Suspect};
use crate::compiler::Session;
use crate::oracle::TestCaseSource;
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::support::{Notify, count};
use crate::verdict::{Baseline, Judge, Relatives, Verdict, words_of};

pub struct Prover<'a> {
    pub history: &'a History,
    pub clues: &'a Clues,
    pub ranking: &'a Ranking,
    pub reproducer: &'a Reproducer,
    pub baseline: &'a Baseline,
    pub relatives: &'a Relatives,
    pub tool: Option<&'a str>,
    pub build: &'a str,
    pub finds_fix: bool,
    /// The options that a verdict depends on.
    pub options: Vec<String>,
    /// A toolbox refuses a compiler that has been rebuilt, so each commit needs its own.
    pub new_session: &'a dyn Fn() -> Result<Session>,
    pub notify: Notify,
}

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

impl Prover<'_> {
    pub fn prove(&self) -> Result<Conclusion> {
        let repository = &self.history.repository;
        let checkout = Checkout::borrow(repository)?;
        let renames = Renames::find(self.history, self.reproducer)?;
        let mut journal = Journal::open(&repository.own_folder()?, &self.question());
        let ending = self.search(&checkout, &renames, &mut journal);
        // The result is worth hours, so it is told even if the checkout cannot be put back.
        if let Err(error) = checkout.put_back() {
            (self.notify)(&format!("warning: {error:#}"));
        }
        let (end, builds) = ending?;
        let conclusion = self.conclude(end, journal.records(), &renames)?;
        // The user will change the build or the range, and then these verdicts may not hold.
        if conclusion.commit.is_none() {
            journal.forget();
        }
        Ok(Conclusion { builds, ..conclusion })
    }

    fn question(&self) -> Vec<u8> {
        let commands = Vec::from_iter(self.reproducer.invocations.iter().map(ToString::to_string));
        let mut question =
            format!("{:?}", (self.tool, self.build, self.finds_fix, &self.options, commands)).into_bytes();
        question.extend(self.reproducer.input.iter().flat_map(|input| input.bytes().to_vec()));
        question
    }

    fn answers(&self, records: &[Record]) -> Vec<Option<Answer>> {
        let answer = |record: &Record| match record.verdict.has_bug() {
            Some(has_bug) if has_bug != self.finds_fix => Answer::Yes,
            Some(_) => Answer::No,
            None => Answer::Unknown,
        };
        self.history
            .commits
            .iter()
            .map(|commit| records.iter().find(|it| it.commit == commit.hash).map(answer))
            .collect()
    }

    /// Returns how it has ended, and the number of builds.
    fn search(&self, checkout: &Checkout, renames: &Renames, journal: &mut Journal) -> Result<(Next, usize)> {
        let odds = self.ranking.odds(self.history);
        let kept = self.answers(&journal.records()).iter().flatten().count();
        if kept > 0 {
            (self.notify)(&format!("going on with {} of an earlier search", count(kept, "verdict")));
        }
        let mut builds = 0;
        loop {
            let next = search::next(&self.history.graph, &odds, &self.answers(&journal.records()));
            let Next::Build { commit, candidates, builds_left } = next else { return Ok((next, builds)) };
            Cancel::default().check()?;
            let own = &self.history.commits[commit];
            let subject = if commit < self.history.first_in_range { "(before the range)" } else { &own.subject };
            let left = format!("{} left, about {}", count(candidates, "commit"), count(builds_left, "build"));
            (self.notify)(&format!("{left}; building {:.12} {subject}", own.hash));
            checkout.visit(&own.hash)?;
            builds += 1;
            let record = self.judge(commit, renames)?;
            (self.notify)(&format!("  {}: {}", record.verdict, record.reason));
            journal.add(record)?;
        }
    }

    fn judge(&self, commit: usize, renames: &Renames) -> Result<Record> {
        let repository = &self.history.repository;
        let toolbox = (self.new_session)()?;
        let step = Step::new(Some(repository), &repository.folder);
        let mut record = Record {
            commit: self.history.commits[commit].hash.clone(),
            verdict: Verdict::Inconclusive,
            reason: String::new(),
            survivor: None,
            flags: None,
            guess: None,
        };
        if let Some(reason) = step.build(self.build, &toolbox)? {
            return Ok(Record { reason, ..record });
        }
        let tool = self.tool.map(|tool| in_checkout(tool, &repository.folder));
        let (reproducer, changes) = renames.apply(self.reproducer, self.history, commit);
        let source = TestCaseSource { toolbox: &toolbox, reproducer: &reproducer, tool: tool.as_deref() };
        let mut judgement = Judge::new(source, self.baseline).judge()?;
        step.staleness(source)?.iter().for_each(|warning| (self.notify)(warning));
        record.verdict = judgement.verdict;
        record.guess = judgement.guess.take();
        if judgement.verdict == Verdict::Same {
            record.flags = judgement.case.as_ref().map(|case| words_of(&case.command.flags));
        }
        // The vote is on the one file. But only while this build is there can we see whether it has fixed the bug.
        if self.finds_fix {
            judgement = self.relatives.review(judgement, source, self.baseline)?;
        }
        let reason = changes.iter().fold(judgement.reason, |reason, change| format!("{reason} ({change})"));
        Ok(Record { reason, survivor: judgement.survivor, ..record })
    }

    fn conclude(&self, end: Next, records: Vec<Record>, renames: &Renames) -> Result<Conclusion> {
        let history = self.history;
        let (before, after) =
            if self.finds_fix { ("has the failure", "is cured") } else { ("works", "has the failure") };
        let mut conclusion = Conclusion { commit_verdicts: records, ..Conclusion::default() };
        match end {
            Next::Found(commit) if commit >= history.first_in_range => self.name(commit, renames, &mut conclusion)?,
            Next::Found(commit) => conclusion.remarks.push(format!(
                "{:.12}, from before the range, already {after}. Start the range earlier, and check that --build rebuilds --tool.",
                history.commits[commit].hash
            )),
            Next::Among(commits) => {
                let left = self.ranking.suspects.iter().filter(|suspect| commits.contains(&suspect.number));
                conclusion.candidates = left.map(|suspect| suspect.commit.clone()).collect();
                conclusion.remarks.push("The commits that would tell these apart do not build, or cannot be judged.".to_owned());
                let has_yes = self.answers(&conclusion.commit_verdicts).contains(&Some(Answer::Yes));
                if !has_yes || commits.iter().any(|commit| *commit < history.first_in_range) {
                    conclusion.remarks.push("An end of the range could not be judged, so the change may lie outside it.".to_owned());
                }
            }
            Next::NoChange | Next::Build { .. } => conclusion.remarks.push(format!(
                "The newest commit still {before}. Check the range, --find-fix, and that --build rebuilds --tool."
            )),
        }
        Ok(conclusion)
    }

    fn name(&self, number: usize, renames: &Renames, conclusion: &mut Conclusion) -> Result<()> {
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
        for rename in renames.0.iter().filter(|rename| rename.commit == number) {
            conclusion
                .remarks
                .push(format!("It renames `--{}` to `--{}`; check that those are one pass.", rename.old, rename.new));
        }
        Ok(())
    }
}

/// The build runs in the checkout, so a relative path is from there, if it leads to anything.
fn in_checkout(tool: &str, checkout: &Path) -> String {
    let path = checkout.join(tool);
    if path.exists() { path.to_string_lossy().into_owned() } else { tool.to_owned() }
}
