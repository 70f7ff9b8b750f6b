//! Comparing the stacks of two failures of one build, where each function has one identity.

use super::failure::{FARTHEST, Failure};
use super::frame::Frame;
use super::kind::Kind;
use super::rules::{Rules, Weight};

impl Failure {
    /// Two memory faults that differ in their innermost frames only.
    pub fn has_callers_of(&self, other: &Self, rules: &Rules) -> bool {
        const MOVING_FRAMES: usize = 2;
        let (ours, theirs) = (self.significant(rules), other.significant(rules));
        let agree = |(a, b): (usize, usize)| {
            let (Some(ours), Some(theirs)) = (ours.get(a..), theirs.get(b..)) else { return false };
            let tells = |frames: &[&Frame]| {
                frames.first().is_some_and(|frame| a + b == 0 || rules.weight(frame) == Weight::Telling)
            };
            tells(ours) && ours.iter().take(rules.depth).eq(theirs.iter().take(rules.depth))
        };
        let mut shifts = (0..=MOVING_FRAMES).flat_map(|a| (0..=MOVING_FRAMES).map(move |b| (a, b)));
        // A size that is read from stray memory makes an allocation fail.
        let is_fault = |failure: &Self| {
            failure.kind.is_memory_fault() || (failure.kind == Kind::OutOfMemory && !failure.was_stopped())
        };
        is_fault(self) && is_fault(other) && shifts.any(agree)
    }

    /// The frames down to the end of the fingerprint, and on to the first that has a name.
    pub(super) fn top(&self, rules: &Rules) -> Vec<&Frame> {
        // Where no frame has a name, the pass manager cannot be told from the pass, and its frames vary.
        let is_nameless = self.significant(rules).iter().take(FARTHEST).all(|frame| frame.name().is_none());
        let depth = self.nameless_reporters() + rules.depth;
        let (farthest, mut count, mut has_name) = (if is_nameless { depth + 1 } else { FARTHEST }, 0, false);
        let wanted = self.weighed(rules).into_iter().take_while(|(frame, weight)| {
            let is_wanted = count < depth || (!has_name && count < farthest);
            if *weight != Weight::Accessor {
                count += 1;
                has_name |= frame.name().is_some();
            }
            is_wanted
        });
        wanted.map(|(frame, _)| frame).collect()
    }

    /// What was in all of our samples was in at least one of theirs.
    pub(super) fn spins_like(&self, other: &Self, rules: &Rules) -> bool {
        let (ours, theirs) = (self.significant(rules), other.significant(rules));
        // A stored hang has lost its other samples, so its outer frames have to do.
        let to_find =
            if other.also_seen.is_empty() { &ours[ours.len().saturating_sub(theirs.len())..] } else { &ours[..] };
        ours.is_empty() == theirs.is_empty()
            && to_find.iter().all(|frame| theirs.contains(frame) || other.also_seen.contains(frame))
    }
}
