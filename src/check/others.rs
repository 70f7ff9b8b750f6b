//! Other crashes that candidates run into. They are never taken for the target, and are worth a report of their own.

use std::collections::BTreeMap;
use std::sync::Mutex;

use reducer_passes::Case;

use crate::support::lock;
use crate::trace::{Closeness, Failure, Kind, Rules, Signature};

const MAX_OTHERS: usize = 16;

/// The smallest case for each, by its fingerprint.
#[derive(Default)]
pub struct Others(Mutex<BTreeMap<String, (Case, Failure)>>);

impl Others {
    pub fn note(&self, case: &Case, failure: &Failure, target: &Signature, rules: &Rules) {
        // A run that was cut off early is not known to hang, and another diagnostic is no crash.
        let is_crash = !matches!(failure.kind, Kind::Hang | Kind::Diagnostic) && !failure.is_weak();
        if !is_crash || target.matches(failure, Closeness::SameBug, rules) {
            return;
        }
        let (id, mut others) = (failure.fingerprint(rules).id, lock(&self.0));
        if others.get(&id).map_or(others.len() < MAX_OTHERS, |(kept, _)| case.text().len() < kept.text().len()) {
            others.insert(id, (case.clone(), failure.clone()));
        }
    }

    /// Without those that have since turned out to be forms of the target.
    pub fn list(&self, target: &Signature, rules: &Rules) -> Vec<(Case, Failure)> {
        let is_other = |(_, failure): &&(Case, Failure)| !target.matches(failure, Closeness::SameBug, rules);
        lock(&self.0).values().filter(is_other).cloned().collect()
    }
}
