//! One bug has many symptoms, and several passes may share it. Experiments tell which groups are one.
//!
//! Where one input shows both failures, one change has to cure both. A misuse of memory shows in a new way with each
//! input, so there the two reproducers have to need the same.

use std::time::Duration;

use anyhow::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::store::{Specimen, Store};
use crate::compiler::{Context, Toolbox};
use crate::exec::Rigor;
use crate::model::Rate;
use crate::oracle::sampling::Stakes;
use crate::oracle::{Observation, TestCase, TestCaseSource, repeat};
use crate::support::cancel::Cancel;
use crate::support::regex;
use crate::support::resources::is_fatal;
use crate::trace::{Closeness, Rules, Signature};
use crate::verdict::controls::{self, Neighbour};

/// Under this name the store has what the experiments on two specimens have shown.
pub fn pair_name(one: &Specimen, other: &Specimen) -> String {
    let mut hashes = [one, other].map(|specimen| xxh3_64(specimen.file.as_bytes()));
    hashes.sort_unstable();
    format!("{:016x}-{:016x}", hashes[0], hashes[1])
}

struct Suspect {
    specimen: Specimen,
    signature: Signature,
}

/// Makes the experiments that the store lacks.
pub fn test_pairs(store: &Store, toolbox: &Toolbox) -> Result<()> {
    let mut suspects = Vec::new();
    for (group, _) in store.groups() {
        if let Some(specimen) = store.specimen(&group)?.filter(|specimen| specimen.is_reduced) {
            suspects.push(Suspect { signature: Signature::load(&specimen.failure)?, specimen });
        }
    }
    let mut kin = store.kinship();
    let all_pairs =
        suspects.iter().enumerate().flat_map(|(at, one)| suspects[..at].iter().map(move |other| (one, other)));
    let pairs = Vec::from_iter(all_pairs.filter(|(one, other)| {
        one.may_be_kin_of(other, &toolbox.settings.rules)
            && !kin.contains_key(&pair_name(&one.specimen, &other.specimen))
    }));
    let test = |&(one, other): &(&Suspect, &Suspect)| {
        let evidence = one.evidence_of_kinship(other, toolbox.until(&Cancel::default()));
        evidence.map(|evidence| (pair_name(&one.specimen, &other.specimen), evidence))
    };
    for result in toolbox.pool.install(|| pairs.par_iter().map(test).collect::<Vec<_>>()) {
        match result {
            Ok((name, evidence)) => _ = kin.insert(name, evidence),
            Err(error) if is_fatal(&error) => return Err(error),
            // Shards may be merged where their compiler is not installed.
            Err(error) => toolbox.notify_once(format!("some buckets may be one bug, but cannot be run: {error:#}")),
        }
    }
    store.put_kinship(&kin)
}

fn is_one_within_other(one: &[String], other: &[String]) -> bool {
    let is_within = |few: &[String], many: &[String]| !few.is_empty() && few.iter().all(|item| many.contains(item));
    is_within(one, other) || is_within(other, one)
}

impl Suspect {
    /// Two crashes in unrelated code stay two, even if one odd input sets off both.
    fn may_be_kin_of(&self, other: &Self, rules: &Rules) -> bool {
        let [ours, theirs] = [self, other].map(|suspect| &suspect.signature);
        let is_memory_symptom = |signature: &Signature| signature.failure.is_crash() || signature.is_late_symptom();
        // After a misuse of the heap anything may follow, even invalid IR.
        let has_cause = ours.failure.cause.is_some() || theirs.failure.cause.is_some();
        let are_comparable = self.specimen.build == other.specimen.build
            && (has_cause || (is_memory_symptom(ours) && is_memory_symptom(theirs)));
        let may_be_symptoms = (ours.is_late_symptom() || theirs.is_late_symptom()) && self.has_operation_of(other);
        are_comparable && (may_be_symptoms || ours.failure.shares_code_with(&theirs.failure, rules))
    }

    fn has_operation_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|suspect| suspect.specimen.operations());
        is_one_within_other(&ours, &theirs)
    }

    fn case(&self, cx: Context) -> Result<TestCase> {
        let reproducer = self.specimen.reproducer()?;
        let source = TestCaseSource { toolbox: cx.toolbox, reproducer: &reproducer, tool: None };
        source.first_stages()?.next().unwrap_or_else(|| source.as_stated())
    }

    /// Its needs, without the numbers that its input happens to have.
    fn needs(&self) -> Vec<String> {
        let needs = self.specimen.explanation.iter().flat_map(|explanation| &explanation.needs);
        needs.map(|need| regex!(r"\b\d+").replace_all(&need.change, "N").into_owned()).collect()
    }

    fn is_of_fold(&self) -> bool {
        self.specimen.explanation.as_ref().is_some_and(|explanation| explanation.fold_under.is_some())
    }

    /// In words. `None` if the two are not shown to be one bug.
    fn evidence_of_kinship(&self, other: &Self, cx: Context) -> Result<Option<String>> {
        let sides = [(self, self.case(cx)?), (other, other.case(cx)?)];
        let mut crossed = Vec::new();
        for (one, other) in [(0, 1), (1, 0)] {
            let case = sides[other].1.with_input(sides[one].1.input.clone());
            let seen = repeat::provoke(&case, Stakes::Candidate.runs_to_rule_out(Rate::default()), cx)?;
            // Some passes erase an unused operation before they would fold it.
            if seen.failure().is_none() && !sides[one].0.is_of_fold() {
                return Ok(None);
            }
            crossed.push((&sides[one].1, case, seen, sides[other].0));
        }
        let may_be_symptoms = self.signature.is_late_symptom() || other.signature.is_late_symptom();
        let [ours, theirs] = [self, other].map(Self::needs);
        if may_be_symptoms
            && self.has_operation_of(other)
            && crossed.iter().any(|(_, _, seen, _)| seen.failure().is_some())
            && is_one_within_other(&ours, &theirs)
        {
            let shared = Vec::from_iter(ours.into_iter().filter(|need| theirs.contains(need))).join(", and ");
            return Ok(Some(format!("they may be symptoms of one misuse of memory, and each {shared}")));
        }
        for (own, crossed, seen, other) in &crossed {
            if other.shows_in(crossed, seen, cx)?
                && let Some(control) = common_control([own, crossed], seen.elapsed, cx)?
            {
                return Ok(Some(format!("one input shows both failures, and for both it {}", control.words)));
            }
        }
        Ok(None)
    }

    fn shows_in(&self, case: &TestCase, seen: &Observation, cx: Context) -> Result<bool> {
        // A plain run's trace may be cut short.
        let again = case.observe(Rigor::NewProcess, cx)?;
        let mut failures = [seen, &again].into_iter().filter_map(Observation::failure);
        Ok(failures.any(|failure| self.signature.matches(failure, Closeness::SameBug, cx.rules())))
    }
}

/// For one input under two commands. Deleting a statement is no control, as it cures any two bugs on that statement.
fn common_control([one, other]: [&TestCase; 2], cost: Duration, cx: Context) -> Result<Option<Neighbour>> {
    let changes = controls::changes(one, None);
    let neighbours = changes.iter().map(Neighbour::from);
    // Each case keeps its own flags.
    let succeeds_under_other = |neighbour: &Neighbour| {
        let same_text = Neighbour { case: other.candidate().with_text(neighbour.case.text()), words: String::new() };
        controls::find([same_text], &[(other, &controls::succeeds)], cost, cx)
    };
    let Some(control) = controls::find(neighbours, &[(one, &controls::succeeds)], cost, cx)? else { return Ok(None) };
    Ok(succeeds_under_other(&control)?.map(|_| control))
}
