//! Matching by names, for failures of two builds. One build names, inlines or hides what another shows.

use super::failure::Failure;
use super::fatal_errors;
use super::frame::Frame;
use super::kind::Kind;
use super::rules::{Rules, Weight};
use super::signature::Signature;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Likeness {
    Same,
    CannotTell,
    Different,
}

#[derive(Debug, serde::Serialize)]
pub struct Match {
    pub likeness: Likeness,
    pub reason: String,
}

fn answer(likeness: Likeness, reason: impl Into<String>) -> Match {
    Match { likeness, reason: reason.into() }
}

/// The telling names of a stack, each with whether nameless frames lie above it.
struct Names<'a> {
    names: Vec<&'a str>,
    hides_above: Vec<bool>,
    drivers: Vec<&'a str>,
    hides_top: bool,
}

impl<'a> Names<'a> {
    fn of(failure: &'a Failure, rules: &Rules) -> Self {
        let significant = failure.significant(rules);
        let hides_top = significant.first().is_none_or(|frame| frame.name().is_none());
        let (mut found, mut has_gap) =
            (Self { names: Vec::new(), hides_above: Vec::new(), drivers: Vec::new(), hides_top }, false);
        for frame in significant {
            match frame.name() {
                None => has_gap = true,
                Some(name) if rules.weight(frame) == Weight::Driver && (has_gap || !found.names.is_empty()) => {
                    found.drivers.push(name)
                }
                // What lies under a driver is the pass or the enclosing operation, which many bugs share.
                Some(name) if found.drivers.is_empty() => {
                    // A function that gains a wrapper often keeps its name, with this after it.
                    found.names.push(name.strip_suffix("Impl").unwrap_or(name));
                    found.hides_above.push(has_gap);
                }
                Some(_) => {}
            }
        }
        found
    }
}

impl Signature {
    pub fn compare(&self, other: &Self, rules: &Rules) -> Match {
        let matches =
            self.marks_of_causes(other, rules).into_iter().flatten().map(|(ours, theirs)| ours.compare(&theirs, rules));
        if let Some(least_alike) = matches.max_by_key(|found| found.likeness) {
            return least_alike;
        }
        let (ours, theirs) = (&self.failure, &other.failure);
        if ours.is_weak() || theirs.is_weak() {
            return ours.compare_kinds(theirs).unwrap_or_else(|| {
                answer(Likeness::CannotTell, "they are of one kind, and a side has no frames to compare")
            });
        }
        // Where only one side gives the reason of its abort, the frames have to decide.
        if ours.is_bare_abort() && fatal_errors::reason(&theirs.message).is_some() {
            let mut bare = other.clone();
            bare.failure.message.clone_from(&ours.message);
            return self.compare(&bare, rules);
        }
        if theirs.is_bare_abort() && fatal_errors::reason(&ours.message).is_some() {
            return other.compare(self, rules);
        }
        if self.is_same_bug(other, rules) {
            return answer(Likeness::Same, "the fingerprints are equal");
        }
        ours.compare_by_names(theirs, self.top_moves || other.top_moves, rules)
    }
}

impl Failure {
    fn compare_by_names(&self, other: &Self, top_moves: bool, rules: &Rules) -> Match {
        let frames = self.compare_frames(other, top_moves, rules);
        let is_unchecked = |a: &Self, b: &Self| {
            b.kind.may_follow_skipped(a.kind) || (a.kind == Kind::Sanitizer && b.kind.is_memory_fault())
        };
        if (is_unchecked(self, other) || is_unchecked(other, self)) && frames.likeness == Likeness::Same {
            return answer(Likeness::Same, format!("{}; one build checks for what the other runs into", frames.reason));
        }
        if let Some(different) = self.compare_kinds(other) {
            return different;
        }
        if let Some(reason) = self.why_other_assertion(other, rules) {
            return answer(Likeness::Different, reason);
        }
        // Casts and containers assert on behalf of any caller.
        let speaks_for_itself = !self.gist().is_empty()
            && self.gist() == other.gist()
            && self.kind != Kind::HeapCorruption
            && self.kind != Kind::Sanitizer
            && !self.is_bare_abort()
            && !self.file.ends_with(".h");
        // A trace from elsewhere may call the function that asserts by the name of the next one in its library.
        if speaks_for_itself && self.kind.needs_assertions() && self.differs_only_on_top(other, rules) {
            return answer(Likeness::Same, "the messages and the callers are equal");
        }
        if self.is_of_build_of(other, rules) && !self.was_stopped() {
            return answer(Likeness::Different, "the top frames differ, on one and the same build");
        }
        match frames.likeness {
            Likeness::CannotTell if speaks_for_itself => answer(Likeness::Same, "the messages are equal"),
            _ => frames,
        }
    }

    /// Where frames do not tell two assertions of one expression apart, their functions may.
    pub(super) fn why_other_assertion(&self, other: &Self, rules: &Rules) -> Option<String> {
        let lacks_names = |failure: &Self| failure.core(rules).iter().all(|frame| frame.name().is_none());
        if !lacks_names(self) && !lacks_names(other) {
            return None;
        }
        if let (Some(ours), Some(theirs)) = (self.asserting_function(), other.asserting_function())
            && ours != theirs
        {
            return Some(format!("one asserts in {ours}, the other in {theirs}"));
        }
        let (ours, theirs) = (self.instance(), other.instance());
        // GCC leaves out the namespaces that the function is in.
        let is_within =
            |long: &str, short: &str| short.is_empty() || format!("::{long}").ends_with(&format!("::{short}"));
        let are_alike = is_within(&ours, &theirs) || is_within(&theirs, &ours);
        (!are_alike).then(|| format!("one asserts for {ours}, the other for {theirs}"))
    }

    fn compare_kinds(&self, other: &Self) -> Option<Match> {
        if other.kind.may_follow_skipped(self.kind) || self.kind.may_follow_skipped(other.kind) {
            return Some(answer(
                Likeness::CannotTell,
                "a build without the assertion runs on past it, and may fail anywhere",
            ));
        }
        let loses_stack = |a: &Self, b: &Self| a.kind == Kind::StackOverflow && b.kind == Kind::Signal && b.is_weak();
        let spins = |failure: &Self| failure.was_stopped() && failure.kind != Kind::Deadlock;
        let is_one_kind = self.kind == other.kind
            || loses_stack(self, other)
            || loses_stack(other, self)
            || (spins(self) && spins(other));
        let signals_differ =
            self.signal.as_ref().zip(other.signal.as_ref()).is_some_and(|(a, b)| {
                a != b && ![a, b].iter().all(|name| ["SIGSEGV", "SIGBUS"].contains(&name.as_str()))
            });
        if !is_one_kind {
            Some(answer(Likeness::Different, format!("one is of kind {}, the other of kind {}", self.kind, other.kind)))
        } else if self.kind == Kind::Signal && signals_differ {
            Some(answer(Likeness::Different, "the signals differ"))
        } else {
            // Which of glibc's checks notices a broken heap is chance. A pasted trace may lack its message.
            let has_messages = !self.message.is_empty() && !other.message.is_empty();
            (has_messages && self.gist() != other.gist() && self.kind != Kind::HeapCorruption)
                .then(|| answer(Likeness::Different, "the messages differ"))
        }
    }

    fn differs_only_on_top(&self, other: &Self, rules: &Rules) -> bool {
        let (ours, theirs) = (self.core(rules), other.core(rules));
        ours.len() > 1 && theirs.len() > 1 && ours[1..] == theirs[1..]
    }

    fn is_of_build_of(&self, other: &Self, rules: &Rules) -> bool {
        fn builds(failure: &Failure) -> impl Iterator<Item = (&String, &String)> {
            failure.frames.iter().filter_map(|frame| match frame {
                Frame::Function { module, build, .. } if !build.is_empty() => Some((module, build)),
                _ => None,
            })
        }
        let shared: Vec<bool> = builds(self)
            .flat_map(|ours| {
                builds(other).filter(move |theirs| theirs.0 == ours.0).map(move |theirs| theirs.1 == ours.1)
            })
            .collect();
        // A driver and its opt tool share libraries, and each has its own copy of the rest.
        let is_in_both = |frame: &&Frame| match frame {
            Frame::Function { module, .. } => {
                [self, other].iter().all(|side| builds(side).any(|(own, _)| own == module))
            }
            _ => true,
        };
        let are_tops_comparable = self.core(rules).iter().chain(&other.core(rules)).all(is_in_both);
        are_tops_comparable && !shared.is_empty() && shared.iter().all(|&is_equal| is_equal)
    }

    fn compare_frames(&self, other: &Self, top_moves: bool, rules: &Rules) -> Match {
        let (ours, theirs) = (Names::of(self, rules), Names::of(other, rules));
        if ours.names.is_empty() || theirs.names.is_empty() {
            return compare_drivers(&ours, &theirs);
        }
        let reach = rules.depth + 2;
        let (near_ours, near_theirs) =
            (&ours.names[..reach.min(ours.names.len())], &theirs.names[..reach.min(theirs.names.len())]);
        let pairs = near_ours
            .iter()
            .enumerate()
            .filter_map(|(a, name)| Some((a, near_theirs.iter().position(|other| other == name)?)));
        let Some((a, b)) = pairs.min_by_key(|(a, b)| a + b) else {
            let could_hide = (ours.hides_top && theirs.hides_top) && ours.names.len().min(theirs.names.len()) < 2;
            let likeness = if could_hide { Likeness::CannotTell } else { Likeness::Different };
            return answer(likeness, format!("{} and {} share no top frame", ours.names[0], theirs.names[0]));
        };
        let anchor = ours.names[a];
        // A cycle and a loop have no first frame.
        if self.kind == Kind::StackOverflow || (self.was_stopped() && self.kind != Kind::Deadlock) {
            return answer(Likeness::Same, format!("both repeat in {anchor}"));
        }
        let (callers, their_callers) = (&near_ours[a + 1..], &near_theirs[b + 1..]);
        let nearness = similar::TextDiff::from_slices(callers, their_callers).ratio();
        let callers_differ = !callers.is_empty() && !their_callers.is_empty() && nearness == 0.0;
        // An unchecked build runs on past the assertion, into what the function calls next.
        let runs_on = self.kind != other.kind || top_moves;
        let is_explained = (a == 0 || theirs.hides_above[b] || runs_on) && (b == 0 || ours.hides_above[a] || runs_on);
        let is_driver = rules.weight(&Frame::Named(anchor.to_owned())) == Weight::Driver;
        if callers_differ && rules.depth > 1 {
            answer(Likeness::Different, format!("{anchor} has other callers"))
        } else if is_explained
            && !is_driver
            && (a + b == 0 || !callers.is_empty() && !their_callers.is_empty() || a.min(b) == 0)
        {
            answer(Likeness::Same, format!("both fail in or under {anchor}"))
        } else if is_explained || (a.min(b) == 0 && a + b <= 2) {
            answer(
                Likeness::CannotTell,
                format!("both fail under {anchor}, but one build hides or inlines the frames above"),
            )
        } else {
            answer(Likeness::Different, format!("{} is not {}", ours.names[0], theirs.names[0]))
        }
    }
}

/// For a side whose top frames have no names: only the sort of code that failed can be compared.
fn compare_drivers(ours: &Names, theirs: &Names) -> Match {
    let sort = |names: &Names| {
        let text = names.names.iter().chain(&names.drivers).copied().collect::<Vec<_>>().join(" ");
        let sorts = [
            ("fold", "a folder"),
            ("Fold ", "a folder"),
            ("Pattern", "a pattern"),
            ("Conver", "a pattern"),
            ("erif", "the verifier"),
            ("arse", "the parser"),
        ];
        sorts
            .into_iter()
            .filter_map(|(part, sort)| Some((text.find(part)?, sort)))
            .min()
            .map(|(_, sort)| sort)
            .filter(|_| !names.drivers.is_empty())
    };
    match (sort(ours), sort(theirs)) {
        (Some(a), Some(b)) if a != b && [a, b].iter().any(|sort| sort.starts_with("the")) => {
            answer(Likeness::Different, format!("one fails in {a}, the other in {b}"))
        }
        _ => answer(Likeness::CannotTell, "they are of one kind, and a build has no names for the top frames"),
    }
}

#[cfg(test)]
mod tests {
    use super::super::failure::sample;
    use super::Likeness::*;
    use super::*;

    fn compare(a: &Failure, b: &Failure) -> Likeness {
        Signature::of(a).compare(&Signature::of(b), &Rules::default()).likeness
    }

    #[test]
    fn signals_by_their_names() {
        let pattern = "mlir::PatternApplicator::matchAndRewrite";
        let cases = [
            ("a, b, c", "a, c, d".to_owned(), Same),
            ("a, b, c", "? m@1+0x1, ? m@1+0x2, c".to_owned(), Same),
            ("a, b, c", "b, c".to_owned(), CannotTell),
            ("a, b, c", "? m@1+0x1".to_owned(), CannotTell),
            ("a, b, c", String::new(), CannotTell),
            ("a, b, c", "x, b, c".to_owned(), Different),
            ("a, b, c", "a, y, z".to_owned(), Different),
            ("mlir::Attribute::getContext, a, b", "mlir::Attribute::getContext, x, y".to_owned(), Different),
            ("? m@1+0x1, a, b", "? m@1+0x9, a, b".to_owned(), Different),
            ("? m@1+0x1, a, b", "? m@2+0x9, a, b".to_owned(), Same),
            ("? m@1+0x1, mlir::parseSourceFile", format!("x, {pattern}"), Different),
            ("? m@1+0x1, mlir::PatternApplicator::matchAndRewrite", format!("x, {pattern}"), CannotTell),
            ("a, mlir::PatternApplicator::matchAndRewrite, p", format!("x, {pattern}, p"), Different),
        ];
        for (one, other, likeness) in cases {
            let (a, b) = (sample(Kind::Signal, one), sample(Kind::Signal, &other));
            assert_eq!(compare(&a, &b), likeness, "{one} / {other}");
            assert_eq!(compare(&b, &a), likeness, "{other} / {one}");
        }
    }

    #[test]
    fn an_assertion_of_its_own_outweighs_a_misnamed_top_frame() {
        let likeness = |file: &str| {
            let at = |frames| Failure { message: "ok".into(), file: file.into(), ..sample(Kind::Assertion, frames) };
            compare(&at("a, b, c"), &at("next, b, c"))
        };
        assert_eq!([likeness("Map.cpp"), likeness("Casting.h")], [Same, Different]);
    }

    #[test]
    fn an_assertion_is_a_signal_on_a_build_without_it() {
        let assertion = Failure { message: "ok".into(), ..sample(Kind::Assertion, "a, b, c") };
        let likeness = |other: &Failure| compare(&assertion, other);
        assert_eq!(likeness(&sample(Kind::Signal, "callee, a, b")), Same);
        assert_eq!(likeness(&sample(Kind::Signal, "x, y, z")), CannotTell);
        assert_eq!(likeness(&sample(Kind::Hang, "a, b, c")), Different);
        // Any dialect's types go through this.
        let converts = "mlir::TypeConverter::convertTypeImpl, mlir::ConversionTarget::isLegal";
        let assertion = Failure { message: "ok".into(), ..sample(Kind::Assertion, converts) };
        assert_eq!(compare(&assertion, &sample(Kind::Signal, &format!("other, {converts}"))), CannotTell);
        assert_eq!(likeness(&Failure { message: "other".into(), ..assertion.clone() }), Different);
    }
}
