//! `arith.constant` in place of a placeholder or a computation. A compiler without that dialect rejects it.

use crate::ir::literal::{self, CONSTANT};
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |id: OpId| {
        let op = &module.ops[id];
        let is_plain = op.results.len() == 1 && op.regions.is_empty() && op.successors.is_empty();
        let result =
            Some(op.results.start).filter(|&result| is_plain && op.name != CONSTANT && module.is_used(result))?;
        let mut edit = vec![
            Step::Become(id, CONSTANT.to_owned(), None),
            Step::AddAttribute(id, "value".to_owned(), literal::plain(module, result)?),
        ];
        edit.extend(module.drop_operands(id));
        Some(edit)
    };
    once(round, || module.op_ids().filter_map(edit).collect())
}
