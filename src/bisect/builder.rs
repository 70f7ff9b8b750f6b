//! Checking out one commit after another, building it and judging it.

use std::path::Path;

use anyhow::Result;

use super::checkout::Checkout;
use super::history::History;
use super::journal::Record;
use super::renames::Renames;
use super::step::{Step, build_stamp};
use crate::compiler::Session;
use crate::oracle::TestCaseSource;
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::trace::without_particulars;
use crate::verdict::{Baseline, Judge, Judgement, Relatives, Verdict, words_of};

/// What is asked of each commit.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub reproducer: &'a Reproducer,
    pub baseline: &'a Baseline,
    pub relatives: &'a Relatives,
    pub tool: Option<&'a str>,
    pub build: &'a str,
    pub finds_fix: bool,
    /// The options that a verdict depends on.
    pub options: &'a [String],
    /// A toolbox refuses a compiler that has been rebuilt, so each commit needs its own.
    pub new_session: &'a dyn Fn() -> Result<Session>,
}

impl Question<'_> {
    /// All that a verdict depends on, but for the commit.
    pub(super) fn to_bytes(self, checkout: &Path) -> Vec<u8> {
        let commands = Vec::from_iter(self.reproducer.invocations.iter().map(ToString::to_string));
        let mut bytes = format!("{:?}", (self.tool, self.build, self.finds_fix, self.options, commands)).into_bytes();
        bytes.extend(self.reproducer.input.iter().flat_map(|input| input.bytes().to_vec()));
        // The scripts count by their text. Those in the checkout go with the commit.
        let of_build = self.build.split_whitespace().map(|word| checkout.join(word));
        let tests = self.reproducer.invocations.iter().filter(|_| self.reproducer.is_for_script);
        let of_test = tests.map(|test| test.stages[0].program.name.clone().into());
        for path in of_build.chain(of_test).filter_map(|path| path.canonicalize().ok()) {
            let is_script = |text: &String| text.starts_with("#!") || path.extension().is_some_and(|end| end == "sh");
            if path.is_file() && !path.starts_with(checkout) {
                bytes.extend(std::fs::read_to_string(&path).ok().filter(is_script).unwrap_or_default().bytes());
            }
        }
        bytes
    }
}

pub(super) struct Builder<'a> {
    question: Question<'a>,
    history: &'a History,
    checkout: &'a Checkout,
    renames: &'a Renames,
    /// Where `--tool` was found after the first build. All commits are judged there.
    tool: Option<String>,
    /// Of the compiler as it is now.
    stamp: Option<String>,
    /// The commit that was built last.
    pub last: Option<usize>,
    pub builds: usize,
}

/// The build runs in the checkout, so a relative path is from there, if it leads to anything.
fn in_checkout(tool: &str, checkout: &Path) -> String {
    let path = checkout.join(tool);
    if path.exists() { path.to_string_lossy().into_owned() } else { tool.to_owned() }
}

impl<'a> Builder<'a> {
    pub fn new(
        question: Question<'a>,
        history: &'a History,
        checkout: &'a Checkout,
        renames: &'a Renames,
    ) -> Result<Self> {
        let toolbox = (question.new_session)()?;
        let tool = question.tool.map(|tool| in_checkout(tool, &history.repository.folder));
        let source = TestCaseSource { toolbox: &toolbox, reproducer: question.reproducer, tool: tool.as_deref() };
        // There may be no compiler yet.
        let stamp = build_stamp(source).unwrap_or_default();
        Ok(Self { question, history, checkout, renames, tool: None, stamp, last: None, builds: 0 })
    }

    pub fn judge(&mut self, commit: usize) -> Result<Record> {
        Cancel::default().check()?;
        let question = self.question;
        let repository = &self.history.repository;
        let hash = &self.history.commits[commit].hash;
        self.checkout.visit(hash)?;
        self.builds += 1;
        self.last = Some(commit);
        let toolbox = (question.new_session)()?;
        if let Some(reason) = Step::new(Some(repository), &repository.folder).build(question.build, &toolbox)? {
            return Ok(Record::inconclusive(hash, reason));
        }
        self.checkout.ensure_is_at(hash)?;

        self.tool = self.tool.take().or_else(|| question.tool.map(|tool| in_checkout(tool, &repository.folder)));
        let (reproducer, changes) = self.renames.apply(question.reproducer, self.history, commit);
        let source = TestCaseSource { toolbox: &toolbox, reproducer: &reproducer, tool: self.tool.as_deref() };
        let mut judgement = Judge::new(source, question.baseline).judge()?;
        let stamp = build_stamp(source)?;
        let mut record = Record::inconclusive(hash, String::new());
        record.verdict = judgement.verdict;
        record.guess = judgement.guess.take();
        record.may_be_stale = stamp.is_some() && stamp == self.stamp;
        if judgement.verdict == Verdict::Same {
            record.flags = judgement.case.as_ref().map(|case| words_of(&case.command.flags));
            record.doubtful_failure = self.doubtful_failure(&judgement);
        }
        // The vote is on the one file. But only while this build is there can we see whether it has fixed the bug.
        if question.finds_fix {
            judgement = question.relatives.review(judgement, source, question.baseline)?;
        }
        self.stamp = stamp;
        let reason = changes.iter().fold(judgement.reason, |reason, change| format!("{reason} ({change})"));
        Ok(Record { reason, survivor: judgement.survivor, ..record })
    }

    /// A crash of a release may be an assertion in the user's build, but not each assertion there is that crash.
    fn doubtful_failure(&self, judgement: &Judgement) -> Option<String> {
        let seen = judgement.fingerprint.as_ref().filter(|_| judgement.is_presumed)?;
        let is_of_known_kind = self.question.baseline.failure().is_some_and(|known| known.kind == seen.kind);
        (!is_of_known_kind).then(|| format!("{} `{}`", seen.kind, without_particulars(&seen.message)))
    }
}
