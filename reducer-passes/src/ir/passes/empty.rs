//! Regions without blocks: declarations, and a missing `else`.

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |id: OpId| {
        let (op, is_function) = (&module.ops[id], module.is_function(id));
        let blocks = op.regions.last().filter(|blocks| !blocks.is_empty() && (is_function || op.regions.len() > 1))?;
        let mut edit: Edit = blocks.iter().map(|&block| Step::EraseBlock(block)).collect();
        // A declaration cannot be public, but in the LLVM dialect, which has linkage.
        if is_function && op.name != "llvm.func" {
            edit.extend(module.make_private(id));
        }
        Some(edit)
    };
    once(round, || module.op_ids().filter_map(edit).collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, procedure};

    #[test]
    fn a_function_becomes_a_private_declaration() {
        let after = r#""func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({})
            {sym_visibility = "private"} : () -> ()"#;
        assert_offers("empty-bodies", &procedure("%x: i8", ""), after);
    }
}
