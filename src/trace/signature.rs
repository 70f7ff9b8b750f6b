//! What is known of one failure's forms on one build, and whether another observation is one of them.

use anyhow::{Context, Result};

use super::failure::{Cause, FARTHEST, Failure};
use super::frame::Frame;
use super::kind::Kind;
use super::rules::{Rules, Weight};
use crate::model::StoredFailure;

const CALLED_BY: &str = " < ";

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// The form that it is named by.
    pub failure: Failure,
    /// The innermost frame is chance: the program jumped to a wild address, or runs were seen to differ there.
    pub top_moves: bool,
    /// Other stacks in which the same input was seen to crash. They come only from a stored header.
    variants: Vec<Vec<Frame>>,
}

/// How close an observation has to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Closeness {
    /// For a step of a reduction: even the signal and the accessors on top agree.
    Exact,
    /// The same, but for what a plain run cannot show: LLVM's own trace may stop early, or be missing.
    PlainRun,
    /// The fingerprints are equal, as far as their kind lets frames be.
    SameBug,
}

impl Signature {
    /// All that one observation tells.
    pub fn of(failure: &Failure) -> Self {
        Self { failure: failure.clone(), top_moves: failure.is_wild_jump, variants: Vec::new() }
    }

    pub fn matches(&self, seen: &Failure, closeness: Closeness, rules: &Rules) -> bool {
        match closeness {
            // One misuse of the heap crashes here or there.
            _ if self.failure.cause.is_some() && seen.cause.is_some() => self.is_same_bug(&Self::of(seen), rules),
            Closeness::Exact => self.is_exactly(seen, rules),
            Closeness::PlainRun => self.is_confirmed_by_plain_run(seen, rules),
            Closeness::SameBug => self.is_same_bug(&Self::of(seen), rules),
        }
    }

    /// `Closeness::SameBug`, where both sides may have several forms.
    pub fn is_same_bug(&self, other: &Self, rules: &Rules) -> bool {
        let (ours, theirs) = (&self.failure, &other.failure);
        if let Some(marks) = self.marks_of_causes(other, rules) {
            return marks.iter().all(|(ours, theirs)| ours.is_same_bug(theirs, rules));
        }
        let is_variant = self.has_variant(theirs, rules) || other.has_variant(ours, rules);
        if is_variant || ((self.top_moves || other.top_moves) && ours.has_callers_of(theirs, rules)) {
            return true;
        }
        if ours.was_stopped() && theirs.was_stopped() && ours.kind != Kind::Deadlock && theirs.kind != Kind::Deadlock {
            return ours.spins_like(theirs, rules) && theirs.spins_like(ours, rules);
        }
        let signals_agree = !ours.is_weak() || ours.signal == theirs.signal;
        ours.kind == theirs.kind
            && ours.gist() == theirs.gist()
            && ours.core(rules) == theirs.core(rules)
            && ours.why_other_assertion(theirs, rules).is_none()
            && signals_agree
    }

    /// Where both have a cause, that is what to compare.
    pub(super) fn marks_of_causes(&self, other: &Self, rules: &Rules) -> Option<Vec<(Self, Self)>> {
        let pairs = self.failure.cause.as_ref()?.marks_beside(other.failure.cause.as_ref()?, rules);
        Some(pairs.iter().map(|(ours, theirs)| (Self::of(ours), Self::of(theirs))).collect())
    }

    fn is_exactly(&self, seen: &Failure, rules: &Rules) -> bool {
        let (ours, is_same_bug) = (&self.failure, self.matches(seen, Closeness::SameBug, rules));
        if self.top_moves || seen.is_wild_jump {
            return self.top_moves && is_same_bug;
        }
        let by_stack = !ours.was_stopped() && ours.kind != Kind::StackOverflow;
        ours.signal == seen.signal && is_same_bug && (!by_stack || ours.top(rules) == seen.top(rules))
    }

    fn is_confirmed_by_plain_run(&self, plain: &Failure, rules: &Rules) -> bool {
        let failure = &self.failure;
        // Which limit stops a run first depends on the machine.
        if plain.was_stopped() {
            return failure.was_stopped();
        }
        // Only our own handler can tell an overflow from a fault in a deep stack.
        let by_segfault = |kind| matches!(kind, Kind::Signal | Kind::StackOverflow);
        let kind = if by_segfault(failure.kind) && by_segfault(plain.kind) { failure.kind } else { plain.kind };
        let plain = Failure { kind, ..plain.clone() };
        let (ours, mut theirs) = (failure.top(rules), plain.top(rules));
        // Where only our handler's addresses can be looked up, the plain trace ends at the first that cannot.
        let is_unknown = |frame: &&Frame| matches!(frame, Frame::Unknown { .. });
        let unresolved = theirs.iter().position(is_unknown).filter(|_| !ours.iter().any(is_unknown));
        theirs.truncate(unresolved.unwrap_or(usize::MAX));
        let is_beginning = ours.starts_with(&theirs);
        let is_cut_short =
            plain.frames.len() < FARTHEST && (is_beginning || self.top_moves || failure.kind == Kind::StackOverflow);
        let is_unresolved = is_beginning && unresolved.is_some();
        let looks_alike = (self.top_moves || !plain.is_wild_jump)
            && failure.kind == plain.kind
            && failure.signal == plain.signal
            && failure.gist() == plain.gist();
        self.is_exactly(&plain, rules) || (looks_alike && (is_cut_short || is_unresolved))
    }

    fn has_variant(&self, seen: &Failure, rules: &Rules) -> bool {
        let is_seen = |frames: &Vec<Frame>| frames.iter().take(rules.depth).eq(seen.core(rules));
        seen.kind.is_memory_fault() && self.variants.iter().any(is_seen)
    }

    /// Whether runs of one input may crash in different places.
    pub fn moves(&self) -> bool {
        self.top_moves || self.failure.cause.is_some()
    }

    /// Whether memory has been damaged before, so that the frames say little of the bug.
    pub fn is_late_symptom(&self) -> bool {
        self.moves() || self.failure.is_weak() || matches!(self.failure.kind, Kind::HeapCorruption | Kind::OutOfMemory)
    }

    /// For a crash that moves: the same, but in the form that these runs show most.
    pub fn as_mostly_seen(&self, seen: &[&Failure], rules: &Rules) -> Self {
        // LLVM's own trace may be cut short or missing, so a run is held against the fullest one that it fits.
        let fits = |one: &Failure, other: &Failure| Self::of(one).matches(other, Closeness::PlainRun, rules);
        let fitting = |one: &Failure| seen.iter().filter(|other| fits(one, other)).count();
        let alike = |one: &Failure| seen.iter().filter(|other| one.ends_like(other)).count();
        let own = Failure { cause: None, ..self.failure.clone() };
        let forms = seen.iter().copied().chain([&own]);
        let most = forms.max_by_key(|one| (alike(one), fitting(one), !one.frames.is_empty())).unwrap_or(&own);
        let failure = Failure { stage: own.stage.or(most.stage), cause: self.failure.cause.clone(), ..most.clone() };
        Self { top_moves: most.is_wild_jump || fitting(most) < seen.len(), ..Self::of(&failure) }
    }

    pub fn store(&self, rules: &Rules) -> StoredFailure {
        let (failure, cause) = (&self.failure, self.failure.cause.as_deref());
        let variant = |frames: &Vec<Frame>| frames.iter().map(Frame::to_string).collect::<Vec<_>>().join(CALLED_BY);
        StoredFailure {
            kind: failure.kind.to_string(),
            signal: failure.signal.clone().unwrap_or_default(),
            message: failure.message.clone(),
            file: failure.file.clone(),
            function: failure.function.clone(),
            stage: failure.stage.map(|stage| stage.to_string()).unwrap_or_default(),
            // A miscompile's pass is in its RUN lines.
            pass: failure.pass.clone().filter(|_| failure.kind != Kind::WrongOutput).unwrap_or_default(),
            top_moves: self.top_moves,
            variants: self.variants.iter().map(variant).collect(),
            frames: frames_to_store(failure, rules),
            cause: cause.map(|cause| cause.misuse.message.clone()).unwrap_or_default(),
            misused_in: cause.map(|cause| frames_to_store(&cause.misuse, rules)).unwrap_or_default(),
            freed_in: cause.map(|cause| frames_to_store(&cause.free(), rules)).unwrap_or_default(),
        }
    }

    pub fn load(stored: &StoredFailure) -> Result<Self> {
        let unknown = || format!("unknown kind of failure `{}`; correct or delete the header", stored.kind);
        let frames = |frames: &[String]| Vec::from_iter(frames.iter().map(|frame| Frame::parse(frame)));
        let cause = Cause::new(&stored.cause, frames(&stored.misused_in), frames(&stored.freed_in));
        let failure = Failure {
            signal: Some(stored.signal.clone()).filter(|signal| !signal.is_empty()),
            file: stored.file.clone(),
            function: stored.function.clone(),
            stage: stored.stage.parse().ok(),
            pass: (!stored.pass.is_empty()).then(|| stored.pass.clone()),
            frames: frames(&stored.frames),
            cause: (!stored.cause.is_empty()).then(|| Box::new(cause)),
            ..Failure::new(stored.kind.parse().ok().with_context(unknown)?, &stored.message)
        };
        let variants =
            stored.variants.iter().map(|frames| frames.split(CALLED_BY).map(Frame::parse).collect()).collect();
        Ok(Self { failure, top_moves: stored.top_moves, variants })
    }
}

/// Enough to match by name on a build that hides or inlines some, and at a greater depth.
fn frames_to_store(failure: &Failure, rules: &Rules) -> Vec<String> {
    let (all, mut names) = (Rules { ignored: Vec::new(), ..rules.clone() }, 0);
    let keeps_all = failure.was_stopped() || failure.kind == Kind::StackOverflow;
    let frames = failure.weighed(&all).into_iter().take_while(|(frame, _)| {
        let is_wanted = keeps_all || names < rules.depth.max(3) + 2;
        names += usize::from(frame.name().is_some() && matches!(rules.weight(frame), Weight::Telling | Weight::Driver));
        is_wanted
    });
    frames.take(48).map(|(frame, _)| frame.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::failure::sample;
    use super::super::fingerprint::Fingerprint;
    use super::Closeness::*;
    use super::*;

    fn signature(frames: &str) -> Signature {
        Signature::of(&sample(Kind::Signal, frames))
    }

    fn matches(signature: &Signature, frames: &str, closeness: Closeness) -> bool {
        signature.matches(&sample(Kind::Signal, frames), closeness, &Rules::default())
    }

    #[test]
    fn another_accessor_is_the_same_bug_but_not_the_same_crash() {
        let (one, other) = (signature("mlir::Type::getContext, a, b, c"), "mlir::Value::getType, a, b, c, d");
        assert!(matches(&one, other, SameBug) && !matches(&one, other, Exact));
    }

    #[test]
    fn a_moving_top_is_allowed_only_on_evidence_and_never_down_to_a_driver() {
        let mut one = signature("x, a, mlir::PatternApplicator::matchAndRewrite");
        let other = "y, a, mlir::PatternApplicator::matchAndRewrite";
        assert!(!matches(&one, other, Exact));
        one.top_moves = true;
        assert!(matches(&one, other, Exact));
        assert!(!matches(&one, "x, b, mlir::PatternApplicator::matchAndRewrite", Exact));
    }

    #[test]
    fn a_plain_trace_may_be_shorter_but_not_other() {
        let confirms = |frames| matches(&signature("a, b, c, d"), frames, PlainRun);
        assert_eq!(["", "a", "a, b, c, z", "b", "a, x, c"].map(confirms), [true, true, true, false, false]);
    }

    #[test]
    fn in_a_stripped_program_the_code_that_reports_an_error_does_not_stand_for_it() {
        let reporters = "? p@+0x900000, ? p@+0x910000, ? p@+0x900400, ? p@+0x900100";
        let thrown_at = |place| sample(Kind::FatalError, &format!("{reporters}, ? p@+{place}, ? p@+0x20, ? p@+0x30"));
        let is_same = |a, b| Signature::of(&thrown_at(a)).matches(&thrown_at(b), SameBug, &Rules::default());
        assert!(is_same("0x100", "0x100") && !is_same("0x100", "0x200"));
    }

    #[test]
    fn storing_keeps_the_fingerprint() {
        let rules = Rules::default();
        for failure in [
            sample(Kind::Signal, "? m@ab+0x10, ? m+0x3, a, b, c, d, e, f, g"),
            sample(Kind::StackOverflow, &"b, a, ".repeat(9)),
        ] {
            let loaded = Signature::load(&Signature::of(&failure).store(&rules)).unwrap();
            assert_eq!(Fingerprint::of(&loaded.failure, &rules).id, Fingerprint::of(&failure, &rules).id);
        }
    }
}
