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

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, function, procedure};

    #[test]
    fn the_body_replaces_the_call() {
        let callee = function("g", "%p: i8", "i8", "%q = \"d.neg\"(%p) : (i8) -> i8 \"func.return\"(%q) : (i8) -> ()");
        let body = |maker| procedure("%x: i8", &format!("%y = {maker} : (i8) -> i8 \"d.use\"(%y) : (i8) -> ()"));
        assert_offers("inline-calls", &(callee + &body("\"func.call\"(%x) <{callee = @g}>")), &body("\"d.neg\"(%x)"));
    }
}
