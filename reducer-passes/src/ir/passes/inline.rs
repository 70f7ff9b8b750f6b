//! Inlining. With more than one call the result would grow, so the other calls have to go first.

use super::hoist::splice;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |function| {
        let &[call] = module.calls(function)? else { return None };
        let body =
            module.single_block(function, 0).filter(|_| module.ancestors(call).all(|outer| outer != function))?;
        Some([splice(module, body, call), vec![Step::Erase(function)]].concat())
    };
    once(round, || module.functions().filter_map(|(function, ..)| edit(function)).collect())
}
