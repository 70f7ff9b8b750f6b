//! Building the commits that the search asks for, until one is proved to be the change.

use anyhow::Result;

use super::builder::{Builder, Question};
use super::checkout::Checkout;
use super::clues::Clues;
use super::conclusion::{Conclusion, Finished};
use super::history::History;
use super::journal::{Journal, Record};
use super::renames::Renames;
use super::search::{self, Answer, Next};
use super::suspects::Ranking;
use crate::support::{Notify, count};
use crate::verdict::Verdict;

pub struct Prover<'a> {
    pub history: &'a History,
    pub clues: &'a Clues,
    pub ranking: &'a Ranking,
    pub checkout: &'a Checkout,
    pub question: Question<'a>,
    pub notify: Notify,
}

impl Prover<'_> {
    pub fn prove(&self) -> Result<Conclusion> {
        let Self { history, clues, ranking, checkout, question, .. } = *self;
        let renames = &Renames::find(history, question.reproducer)?;
        let mut journal =
            Journal::open(&history.repository.own_folder()?, &question.to_bytes(&history.repository.folder));
        let mut builder = Builder::new(question, history, checkout, renames)?;
        let end = self.search(&mut builder, &mut journal);
        // The result is worth hours, so it is told even if the checkout cannot be put back.
        if let Err(error) = checkout.put_back() {
            (self.notify)(&format!("warning: {error:#}"));
        }
        let records = self.records(&journal);
        let answers = self.answers(&records);
        let finished = Finished { history, clues, ranking, renames, finds_fix: question.finds_fix, answers };
        let conclusion = finished.conclude(end?, records)?;
        // The user will change the build or the range, and then these verdicts may not hold.
        if conclusion.commit.is_none() {
            journal.forget();
        }
        Ok(Conclusion { builds: builder.builds, ..conclusion })
    }

    /// The end of the range at which the user has seen the failure.
    fn failing_end(&self) -> usize {
        let end = if self.question.finds_fix { &self.history.old } else { &self.history.new };
        self.history.commits.iter().position(|commit| commit.hash == *end).unwrap_or(0)
    }

    fn record_of<'a>(&self, commit: usize, records: &'a [Record]) -> Option<&'a Record> {
        records.iter().find(|record| record.commit == self.history.commits[commit].hash)
    }

    /// A doubtful failure is ours only if the failing end of the range fails like that too.
    fn records(&self, journal: &Journal) -> Vec<Record> {
        let mut records = journal.records();
        let at_end = self.record_of(self.failing_end(), &records).filter(|end| end.verdict == Verdict::Same);
        let Some(wanted) = at_end.map(|end| end.doubtful_failure.clone()) else { return records };
        for record in &mut records {
            if let Some(other) = record.doubtful_failure.clone().filter(|own| Some(own) != wanted.as_ref()) {
                record.verdict = Verdict::Different;
                record.reason = format!("it ends in {other}, and the failing end of the range does not");
            }
        }
        records
    }

    fn answers(&self, records: &[Record]) -> Vec<Option<Answer>> {
        let answer = |record: &Record| match record.verdict.has_bug() {
            Some(has_bug) if has_bug != self.question.finds_fix => Answer::Yes,
            Some(_) => Answer::No,
            None => Answer::Unknown,
        };
        (0..self.history.commits.len()).map(|commit| self.record_of(commit, records).map(answer)).collect()
    }

    fn search(&self, builder: &mut Builder, journal: &mut Journal) -> Result<Next> {
        let odds = self.ranking.odds(self.history);
        let kept = self.answers(&journal.records()).iter().flatten().count();
        if kept > 0 {
            (self.notify)(&format!("continuing with {} from {}", count(kept, "verdict"), journal.path.display()));
        }
        loop {
            let records = self.records(journal);
            let has_doubt = records.iter().any(|record| record.doubtful_failure.is_some());
            if has_doubt && self.record_of(self.failing_end(), &records).is_none() {
                journal.add(self.judge(
                    builder,
                    self.failing_end(),
                    "to see how the failure shows in this build",
                )?)?;
                continue;
            }
            let record = match search::next(&self.history.graph, &odds, &self.answers(&records)) {
                Next::Build { commit, candidates, builds_left } => {
                    let left =
                        format!("{} left, about {}", count(candidates, "candidate"), count(builds_left, "build"));
                    self.judge(builder, commit, &left)?
                }
                Next::Found(commit) => match self.stale_side(commit, &records) {
                    Some((side, other)) => self.judge_after(builder, side, other)?,
                    None => return Ok(Next::Found(commit)),
                },
                end => return Ok(end),
            };
            journal.add(record)?;
        }
    }

    /// The commit or a parent whose build has not written the compiler, with a commit on the other side of the change.
    fn stale_side(&self, commit: usize, records: &[Record]) -> Option<(usize, usize)> {
        let parents = &self.history.graph.parents[commit];
        let mut sides = parents.iter().flat_map(|&parent| [(commit, parent), (parent, commit)]);
        sides.find(|(side, _)| self.record_of(*side, records).is_some_and(|record| record.may_be_stale))
    }

    /// A build that has nothing to do leaves the compiler alone, and so does one that fails and yet exits 0. After a
    /// commit with another verdict, there is something to do.
    fn judge_after(&self, builder: &mut Builder, commit: usize, other: usize) -> Result<Record> {
        let why = "to make sure that the compiler is not stale";
        if builder.last != Some(other) {
            self.judge(builder, other, why)?;
        }
        let record = self.judge(builder, commit, why)?;
        if !record.may_be_stale {
            return Ok(record);
        }
        let reason = "the build exits 0 and does not write the compiler; check that --build fails when a build does";
        (self.notify)(&format!("  {reason}"));
        Ok(Record::inconclusive(&record.commit, reason.to_owned()))
    }

    fn judge(&self, builder: &mut Builder, commit: usize, progress: &str) -> Result<Record> {
        let own = &self.history.commits[commit];
        let subject = if commit < self.history.first_in_range { "(before the range)" } else { &own.subject };
        (self.notify)(&format!("{progress}; building {:.12} {subject}", own.hash));
        let record = builder.judge(commit)?;
        (self.notify)(&format!("  {}: {}", record.verdict, record.reason));
        Ok(record)
    }
}
