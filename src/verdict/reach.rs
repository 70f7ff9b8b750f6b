//! Whether the input got as far as the failing code, or was turned down for its trigger. Any other error is drift: the
//! build has changed in some way that hides the bug.

use anyhow::Result;
use reducer_passes::{Change, Form};

use super::baseline::Baseline;
use super::controls::{self, Neighbour, succeeds};
use super::evidence::{Missing, Reached, unless};
use super::rejection::Rejection;
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::model::pass_names;
use crate::oracle::{Observation, TestCase};
use crate::support::regex;
use crate::trace::{Failure, Stage, errors, without_particulars};

const DRIFT: &str = "it reports the same error for a similar input that the old build accepts";

/// A command that succeeds has run all its passes. Those pass over the operations of a dialect that the build lacks.
pub fn of_success(case: &TestCase, baseline: &Baseline, cx: Context) -> Result<Result<Reached, Missing>> {
    let allows_any = case.command.flags.iter().any(|flag| flag.name() == "allow-unregistered-dialect");
    let (true, Some(old), Some(text)) = (allows_any, baseline.on_old_build(case), case.input.text()) else {
        return Ok(Ok(Reached));
    };
    let known_now = case.compiler(cx)?.dialects(cx.cancel)?;
    let is_lost = |dialect: &String| !known_now.contains(dialect) && text.contains(&format!("\"{dialect}."));
    let lost = old.compiler(cx)?.dialects(cx.cancel)?.into_iter().find(is_lost);
    Ok(unless(lost.map(|dialect| format!("this build does not know the dialect `{dialect}`")), Reached))
}

/// A case that ends in an error.
pub struct Rejected<'a> {
    pub case: &'a TestCase,
    pub seen: &'a Observation,
    pub by: Rejection,
    pub baseline: &'a Baseline,
    pub cx: Context<'a>,
}

fn gist(seen: &Observation) -> Option<String> {
    errors(seen.stderr()).next().map(|error| without_particulars(error.message))
}

impl Rejected<'_> {
    pub fn reach(&self) -> Result<Result<Reached, Missing>> {
        Ok(unless(self.why_not_reached()?, Reached))
    }

    fn why_not_reached(&self) -> Result<Option<String>> {
        let because = |why: &str| Ok(Some(why.to_owned()));
        let stage = self.baseline.stage();
        let known = match (self.by, self.baseline.failure()) {
            (Rejection::Command, _) => return because("this build cannot run the command"),
            (Rejection::Silent, _) => return because("it has no diagnostic"),
            (Rejection::InvalidIr, _) => return because("a pass has made invalid IR, which is not a diagnosis"),
            (Rejection::Parser, _) if stage != Some(Stage::Parse) => {
                return because("this build cannot parse the input");
            }
            (_, None) => return because("no failure is known that this error could be the diagnosis of"),
            (_, Some(known)) => known,
        };
        if self.by == Rejection::Pass && matches!(stage, Some(Stage::Parse | Stage::Verify)) {
            return Ok(None);
        }
        let old = self.baseline.failing_on_old_build(self.case, self.cx)?;
        if let Some(why) = self.rejected_deletion(old.as_ref())? {
            return Ok(Some(why));
        }
        if self.accepts_same_form()? || self.both_accept_shorter_list(old.as_ref())? {
            return Ok(None);
        }
        if self.by != Rejection::Pass {
            return because(
                "it rejects these operations with other types and values too, so their syntax or operands may have changed",
            );
        }
        if let Some(old) = &old
            && self.rejects_control(self.changes().iter().map(Neighbour::from), Some(old))?
        {
            return because(DRIFT);
        }
        if self.is_at_failing_code(known, old.as_ref())? {
            return Ok(None);
        }
        because("it may stop before the code that failed")
    }

    fn is_same_error(&self, other: &Observation) -> bool {
        gist(other) == gist(self.seen)
    }

    fn changes(&self) -> Vec<Change> {
        let operation = regex!(r"'([a-z_0-9]+\.[\w.]+)'").captures(self.seen.stderr());
        controls::changes(self.case, operation.as_ref().map(|found| &found[1]))
    }

    /// Whether the build takes the same operations with another type, shape or number. If the failure needs what has
    /// been changed, the error is for its trigger. If it does not, the input is now fit for this build, and does not fail.
    fn accepts_same_form(&self) -> Result<bool> {
        let changes = self.changes();
        let neighbours = changes.iter().filter(|change| change.form() == Form::Kept).map(Neighbour::from);
        Ok(controls::find(neighbours, &[(self.case, &succeeds)], self.seen.elapsed, self.cx)?.is_some())
    }

    /// Whether the trigger is the length of a list. If only this build took the shorter one, the operation might have
    /// lost an operand since.
    fn both_accept_shorter_list(&self, old: Option<&TestCase>) -> Result<bool> {
        let Some(old) = old else { return Ok(false) };
        let changes = self.changes();
        let neighbours = changes.iter().filter(|change| change.form() == Form::Shortened).map(Neighbour::from);
        let tests: [controls::Test; 2] = [(self.case, &succeeds), (old, &succeeds)];
        Ok(controls::find(neighbours, &tests, self.seen.elapsed, self.cx)?.is_some())
    }

    /// Whether the build gives the same error on one of these that the old build takes.
    fn rejects_control(&self, neighbours: impl IntoIterator<Item = Neighbour>, old: Option<&TestCase>) -> Result<bool> {
        let is_same_error = |other: &Observation| self.is_same_error(other);
        let mut tests: Vec<controls::Test> = vec![(self.case, &is_same_error)];
        tests.extend(old.map(|old| -> controls::Test { (old, &succeeds) }));
        Ok(controls::find(neighbours, &tests, self.seen.elapsed, self.cx)?.is_some())
    }

    /// Why the error is drift, if it stays when a statement goes that the failure needs.
    fn rejected_deletion(&self, old: Option<&TestCase>) -> Result<Option<String>> {
        // With no old build to ask, we take only the empty input to have been healthy.
        let empty = Neighbour { case: self.case.candidate().with_text(""), words: "is empty".to_owned() };
        if self.rejects_control([empty], old)? {
            return Ok(Some("it reports the same error for an empty input".to_owned()));
        }
        Ok((old.is_some() && self.rejects_control(controls::deletions(self.case), old)?).then(|| DRIFT.to_owned()))
    }

    /// Whether the pass that reports the error is the one that failed, or a later one.
    fn is_at_failing_code(&self, known: &Failure, old: Option<&TestCase>) -> Result<bool> {
        // A driver runs passes that its flags do not name, and LLVM's back end runs after a pass's own checks.
        if self.case.command.program.compiles_whole_programs()
            || known.is_in_llvm()
            || known.stage == Some(Stage::Print)
        {
            return Ok(false);
        }
        let count = controls::shortest_prefix(self.case, |seen| self.is_same_error(seen), self.cx)?;
        if count == pass_names(&self.case.command.flags).len() {
            return Ok(true);
        }
        let Some(old) = old else { return Ok(false) };
        Ok(controls::with_first_passes(old, count).observe(Rigor::NewProcess, self.cx)?.failure().is_some())
    }
}
