//! Other crashes that candidates run into. They are never taken for the target, and are worth a report of their own.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::oracle::TestCase;
use crate::support::lock;
use crate::trace::{Closeness, Failure, Fingerprint, Kind, Rules, Signature};

const MAX_OTHERS: usize = 16;

/// The smallest case for each, by its fingerprint.
#[derive(Default)]
pub struct Others(Mutex<BTreeMap<String, (TestCase, Failure)>>);

impl Others {
    pub fn note(&self, case: TestCase, failure: &Failure, target: &Signature, rules: &Rules) {
        // A run that was cut off early is not known to hang, and a misuse of the heap need not crash.
        let is_crash =
            failure.kind.is_of_process() && failure.kind != Kind::Hang && failure.cause.is_none() && !failure.is_weak();
        if !is_crash || target.matches(failure, Closeness::SameBug, rules) {
            return;
        }
        let id = Fingerprint::of(failure, rules).id;
        let mut others = lock(&self.0);
        if others.get(&id).map_or(others.len() < MAX_OTHERS, |(kept, _)| case.input.len() < kept.input.len()) {
            others.insert(id, (case, failure.clone()));
        }
    }

    /// Without those that have since turned out to be forms of the target.
    pub fn list(&self, target: &Signature, rules: &Rules) -> Vec<(TestCase, Failure)> {
        let is_other = |(_, failure): &&(TestCase, Failure)| !target.matches(failure, Closeness::SameBug, rules);
        lock(&self.0).values().filter(is_other).cloned().collect()
    }
}
