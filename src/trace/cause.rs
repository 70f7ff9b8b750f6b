//! A misuse of the heap, in words.

use super::failure::{Cause, Failure, Kind};
use super::frame::Frame;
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

impl Cause {
    pub fn new(what: &str, frames: Vec<Frame>, freed_by: Vec<Frame>) -> Self {
        Self { misuse: Failure { frames, ..Failure::new(Kind::HeapCorruption, what) }, freed_by }
    }

    /// The stack of the free, from the code that asked for it.
    pub(super) fn free(&self) -> Failure {
        let erases = |name: &str| name.contains("::~") || ERASERS.iter().any(|start| name.starts_with(start));
        let names = self.freed_by.iter().enumerate().filter_map(|(at, frame)| Some((at, frame.name()?)));
        let is_plumbing = |name: &str| name.starts_with("std::") || name.starts_with("llvm::") || name.contains("walk");
        let last_eraser = names.take_while(|(_, name)| erases(name) || is_plumbing(name)).last();
        let frames = self.freed_by[last_eraser.map_or(0, |(at, _)| at + 1)..].to_vec();
        Failure { frames, ..Failure::new(Kind::Signal, "") }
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
    /// The allocator itself has caught the misuse where it happens, as it does most double frees.
    pub fn is_caught_at_cause(&self, rules: &Rules) -> bool {
        self.kind == Kind::HeapCorruption
            && self.cause.as_ref().is_some_and(|cause| self.has_callers_of(&cause.misuse, rules))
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
}
