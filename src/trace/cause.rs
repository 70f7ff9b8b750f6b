//! What a misuse of the heap is called, and what tells one from another.

use super::failure::{Cause, Failure};
use super::fingerprint::Fingerprint;
use super::formats::probe::Misuse;
use super::frame::Frame;
use super::kind::Kind;
use super::rules::Rules;

/// Beginnings of the functions that free IR on behalf of their callers.
const ERASERS: &[&str] = &[
    "mlir::Operation::destroy",
    "mlir::Operation::erase",
    "mlir::OpState::erase",
    "mlir::Block::erase",
    "mlir::Block::clear",
    "mlir::RewriterBase::erase",
    "mlir::RewriterBase::replaceOp",
    "llvm::deallocate_buffer",
    "llvm::ilist_traits",
];

/// Beginnings of the functions that erase IR for any pattern or pass.
const SWEEPERS: &[&str] = &[
    "mlir::applyPartialConversion",
    "mlir::applyFullConversion",
    "applyConversion",
    "mlir::OperationConverter::",
    "OperationLegalizer::",
    "mlir::detail::ConversionPatternRewriterImpl::",
    "ReplaceOperationRewrite::",
    "EraseBlockRewrite::",
    "mlir::applyPatterns",
    "mlir::applyOpPatterns",
    "GreedyPatternRewriteDriver::",
    "RegionPatternRewriteDriver::",
    "mlir::simplifyRegions",
    "mlir::runRegionDCE",
    "mlir::eraseUnreachableBlocks",
    "mlir::OperationFolder::",
];

impl Cause {
    pub fn new(what: &str, frames: Vec<Frame>, freed_by: Vec<Frame>) -> Self {
        Self { misuse: Failure { frames, ..Failure::new(Kind::HeapCorruption, what) }, block: None, freed_by }
    }

    pub fn is_overflow(&self) -> bool {
        self.misuse.message == Misuse::Overflow.words()
    }

    /// Whether the crash is this very overflow, gone so far that it has left the heap.
    pub fn is_overflow_at(&self, crash: &Failure, rules: &Rules) -> bool {
        let place = self.misuse.core(rules);
        self.is_overflow() && crash.kind == Kind::Signal && !place.is_empty() && place == crash.core(rules)
    }

    /// The stack of the free, from the code that asked for it.
    pub(super) fn free(&self) -> Failure {
        let erases = |name: &str| name.contains("::~") || ERASERS.iter().any(|start| name.starts_with(start));
        let names = self.freed_by.iter().enumerate().filter_map(|(at, frame)| Some((at, frame.name()?)));
        let is_plumbing =
            |name: &str| ["std::", "llvm::", "mlir::detail::walk"].iter().any(|start| name.starts_with(start));
        let last_eraser = names.take_while(|(_, name)| erases(name) || is_plumbing(name)).last();
        let frames = self.freed_by[last_eraser.map_or(0, |(at, _)| at + 1)..].to_vec();
        Failure { frames, ..Failure::new(Kind::HeapCorruption, "free") }
    }

    /// What tells this bug from others. As a rule that is the free alone: whatever comes next uses the block, and for
    /// many bugs that is the verifier. Where a driver frees on behalf of all, or may, the use counts too.
    pub(super) fn marks(&self, rules: &Rules) -> Vec<Failure> {
        let free = self.free();
        let is_sweeper = |name: &str| SWEEPERS.iter().any(|start| name.starts_with(start));
        match free.culprit(rules).map(is_sweeper) {
            _ if free.frames.is_empty() => vec![self.misuse.clone()],
            Some(false) => vec![free],
            Some(true) | None => vec![free, self.misuse.clone()],
        }
    }

    /// The marks of both, in pairs. If the free of one is not known, the uses have to do.
    pub(super) fn marks_beside(&self, other: &Self, rules: &Rules) -> Vec<(Failure, Failure)> {
        let uses = (self.misuse.clone(), other.misuse.clone());
        if self.free().frames.is_empty() || other.free().frames.is_empty() {
            return vec![uses];
        }
        let do_uses_count = self.marks(rules).len().max(other.marks(rules).len()) > 1;
        [(self.free(), other.free())].into_iter().chain(do_uses_count.then_some(uses)).collect()
    }

    pub(super) fn id(&self, rules: &Rules) -> String {
        let ids = Vec::from_iter(self.marks(rules).iter().map(|mark| Fingerprint::of(mark, rules).id));
        let label = ids[0].rsplit_once('-').map_or("", |(label, _)| label);
        format!("{label}-{:08x}", xxhash_rust::xxh3::xxh3_64(ids.concat().as_bytes()) as u32)
    }

    /// `use after free in X, freed in Y`
    pub fn headline(&self, rules: &Rules) -> String {
        let freed = self.free().whereabouts(rules).map(|place| format!(", freed{place}"));
        self.misuse.message.clone() + &self.misuse.whereabouts(rules).unwrap_or_default() + &freed.unwrap_or_default()
    }

    /// Each stack for a person, under its heading.
    pub fn traces(&self, rules: &Rules) -> Vec<(&str, Vec<String>)> {
        let names = |failure: &Failure| Vec::from_iter(failure.trace(rules).into_iter().map(|(frame, _)| frame));
        let traces = [(self.misuse.message.as_str(), names(&self.misuse)), ("freed", names(&self.free()))];
        traces.into_iter().filter(|(_, frames)| !frames.is_empty()).collect()
    }
}

impl Failure {
    /// glibc has caught a misuse of the heap where it happens.
    pub fn is_caught_at_cause(&self) -> bool {
        self.kind == Kind::HeapCorruption && self.message.contains("double free detected")
    }

    /// What to call the bug: by its cause, where that is known.
    pub fn title(&self, rules: &Rules) -> String {
        self.cause.as_ref().map_or_else(|| self.headline(rules), |cause| cause.headline(rules))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_free_is_named_by_who_asked_for_it() {
        let frames = |text: &str| Vec::from_iter(text.split(", ").map(Frame::parse));
        let headline = |freed_by| {
            Cause::new("use after free", frames("mlir::Value::getType, a, b"), frames(freed_by))
                .headline(&Rules::default())
        };
        assert_eq!(
            headline("mlir::Operation::destroy, ? m@1+0x10, mlir::RewriterBase::eraseOp, lower, run"),
            "use after free in a, freed in lower"
        );
        assert_eq!(headline("mlir::Operation::erase, ? m@1+0x10, run"), "use after free in a, freed under run");
    }

    #[test]
    fn one_free_is_one_bug_unless_a_driver_frees_for_all() {
        let id = |used_in: &str, freed_in: &str| {
            Cause::new("use after free", vec![Frame::parse(used_in)], vec![Frame::parse(freed_in)])
                .id(&Rules::default())
        };
        assert_eq!(id("a", "lower"), id("b", "lower"));
        assert_ne!(id("a", "lower"), id("a", "fold"));
        assert_ne!(id("a", "mlir::applyPartialConversion"), id("b", "mlir::applyPartialConversion"));
    }
}
