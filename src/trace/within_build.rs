//! Matching two failures of one build, where each function has one identity.

use super::failure::{Failure, Kind};
use super::frame::Frame;
use super::rules::{Rules, Weight};

/// Nameless frames may be plumbing, so a reduction looks this far for a name.
const FARTHEST: usize = 8;

impl Failure {
    /// The test of a reduction, and the strictest: even the accessors on top must agree.
    pub fn is_exactly(&self, other: &Self, rules: &Rules) -> bool {
        if self.top_moves || other.top_moves {
            return self.top_moves && self.is_same_bug(other, rules);
        }
        let by_stack = !self.was_stopped() && self.kind != Kind::StackOverflow;
        self.signal == other.signal
            && self.is_same_bug(other, rules)
            && (!by_stack || self.top(rules) == other.top(rules))
    }

    /// The fingerprints are equal, as far as their kind lets frames be.
    pub fn is_same_bug(&self, other: &Self, rules: &Rules) -> bool {
        let is_variant = self.has_variant(other, rules) || other.has_variant(self, rules);
        if is_variant || ((self.top_moves || other.top_moves) && self.has_callers_of(other, rules)) {
            return true;
        }
        if self.was_stopped() && other.was_stopped() && self.kind != Kind::Deadlock && other.kind != Kind::Deadlock {
            return self.spins_like(other, rules) && other.spins_like(self, rules);
        }
        let signals_agree = !self.is_weak() || self.signal == other.signal;
        self.kind == other.kind && self.gist() == other.gist() && self.core(rules) == other.core(rules) && signals_agree
    }

    fn has_variant(&self, other: &Self, rules: &Rules) -> bool {
        let is_other = |frames: &Vec<Frame>| frames.iter().take(rules.depth).eq(other.core(rules));
        other.kind.is_memory_fault() && self.variants.iter().any(is_other)
    }

    pub fn add_variant(&mut self, other: &Self, rules: &Rules) {
        self.top_moves = true;
        if !self.is_same_bug(other, rules) {
            self.variants.push(other.core(rules).into_iter().cloned().collect());
        }
    }

    /// Of a failure with variants: the same, but led by the one that these runs show most.
    pub fn as_mostly_seen(&self, seen: &[&Self], rules: &Rules) -> Self {
        let times = |one: &&&Self| seen.iter().filter(|other| other.core(rules) == one.core(rules)).count();
        let Some(most) = seen.iter().filter(|one| !self.variants.is_empty() && !one.is_weak()).max_by_key(times) else {
            return self.clone();
        };
        let all = self.variants.iter().cloned().chain([self.core(rules).into_iter().cloned().collect()]);
        let variants = all.filter(|frames: &Vec<Frame>| frames.iter().ne(most.core(rules))).collect();
        Self { top_moves: true, variants, stage: self.stage, ..(*most).clone() }
    }

    /// Both are in one stage, as far as they tell, and under some one function below the pass manager.
    pub fn shares_a_caller_with(&self, other: &Self, rules: &Rules) -> bool {
        let theirs = other.significant(rules);
        self.stage.zip(other.stage).is_none_or(|(ours, theirs)| ours == theirs)
            && self.significant(rules).iter().any(|frame| theirs.contains(frame))
    }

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
        self.kind.is_memory_fault() && other.kind.is_memory_fault() && shifts.any(agree)
    }

    /// Whether a plain run bears this failure out. LLVM's own trace may stop early, or be missing.
    pub fn is_confirmed_by_plain_run(&self, plain: &Self, rules: &Rules) -> bool {
        if plain.was_stopped() {
            return self.kind == plain.kind;
        }
        // Only our own handler can tell an overflow from a fault in a deep stack.
        let by_segfault = |kind| matches!(kind, Kind::Signal | Kind::StackOverflow);
        let plain = Self {
            kind: if by_segfault(self.kind) && by_segfault(plain.kind) { self.kind } else { plain.kind },
            ..plain.clone()
        };
        let (ours, mut theirs) = (self.top(rules), plain.top(rules));
        // Where only our handler's addresses can be looked up, the plain trace ends at the first that cannot.
        let is_unknown = |frame: &&Frame| matches!(frame, Frame::Unknown { .. });
        let unresolved = theirs.iter().position(is_unknown).filter(|_| !ours.iter().any(is_unknown));
        theirs.truncate(unresolved.unwrap_or(usize::MAX));
        let is_beginning = ours.starts_with(&theirs);
        let is_cut_short =
            plain.frames.len() < FARTHEST && (is_beginning || self.top_moves || self.kind == Kind::StackOverflow);
        let is_unresolved = is_beginning && unresolved.is_some();
        let looks_alike = (self.top_moves || !plain.top_moves)
            && self.kind == plain.kind
            && self.signal == plain.signal
            && self.gist() == plain.gist();
        self.is_exactly(&plain, rules) || (looks_alike && (is_cut_short || is_unresolved))
    }

    /// The frames down to the end of the fingerprint, and on to the first that has a name.
    fn top(&self, rules: &Rules) -> Vec<&Frame> {
        // Where no frame has a name, the pass manager cannot be told from the pass, and its frames vary.
        let is_nameless = self.significant(rules).iter().take(FARTHEST).all(|frame| frame.name().is_none());
        let (farthest, mut count, mut has_name) = (if is_nameless { rules.depth + 1 } else { FARTHEST }, 0, false);
        let wanted = self.weighed(rules).into_iter().take_while(|(frame, weight)| {
            let is_wanted = count < rules.depth || (!has_name && count < farthest);
            if *weight != Weight::Accessor {
                count += 1;
                has_name |= frame.name().is_some();
            }
            is_wanted
        });
        wanted.map(|(frame, _)| frame).collect()
    }

    /// What was in all of our samples was in at least one of theirs.
    fn spins_like(&self, other: &Self, rules: &Rules) -> bool {
        let (ours, theirs) = (self.significant(rules), other.significant(rules));
        // A stored hang has lost its other samples, so its outer frames have to do.
        let to_find =
            if other.also_seen.is_empty() { &ours[ours.len().saturating_sub(theirs.len())..] } else { &ours[..] };
        ours.is_empty() == theirs.is_empty()
            && to_find.iter().all(|frame| theirs.contains(frame) || other.also_seen.contains(frame))
    }
}

#[cfg(test)]
mod tests {
    use super::super::failure::sample;
    use super::*;

    #[test]
    fn another_accessor_is_the_same_bug_but_not_the_same_crash() {
        let (rules, one) = (Rules::default(), sample(Kind::Signal, "mlir::Type::getContext, a, b, c"));
        let other = sample(Kind::Signal, "mlir::Value::getType, a, b, c, d");
        assert!(one.is_same_bug(&other, &rules) && !one.is_exactly(&other, &rules));
    }

    #[test]
    fn a_moving_top_is_allowed_only_on_evidence_and_never_down_to_a_driver() {
        let (rules, mut one) =
            (Rules::default(), sample(Kind::Signal, "x, a, mlir::PatternApplicator::matchAndRewrite"));
        let other = sample(Kind::Signal, "y, a, mlir::PatternApplicator::matchAndRewrite");
        assert!(!one.is_exactly(&other, &rules));
        one.top_moves = true;
        assert!(one.is_exactly(&other, &rules));
        assert!(!one.is_exactly(&sample(Kind::Signal, "x, b, mlir::PatternApplicator::matchAndRewrite"), &rules));
    }

    #[test]
    fn a_plain_trace_may_be_shorter_but_not_other() {
        let (rules, full) = (Rules::default(), sample(Kind::Signal, "a, b, c, d"));
        let bears_out = |frames| full.is_confirmed_by_plain_run(&sample(Kind::Signal, frames), &rules);
        assert_eq!(["", "a", "a, b, c, z", "b", "a, x, c"].map(bears_out), [true, true, true, false, false]);
    }
}
