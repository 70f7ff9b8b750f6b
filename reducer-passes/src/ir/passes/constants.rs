//! `arith.constant` in place of a placeholder or a computation. A compiler without that dialect rejects it.

use crate::ir::literal::{self, CONSTANT};
use crate::ir::module::OpId;
use crate::ir::observed::Observed;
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

/// An operation gives way to what its results were at run time.
pub fn observed(module: &Module, observed: &Observed, round: usize) -> Option<Vec<Edit>> {
    let edit = |op: OpId| {
        let used = module.ops[op].results.clone().filter(|&result| module.is_used(result));
        let constant = |result| Some(Step::Constant(result, observed.value(result)?.to_owned()));
        let edit: Edit = used.map(constant).chain([Some(Step::Erase(op))]).collect::<Option<_>>()?;
        (edit.len() > 1).then_some(edit)
    };
    once(round, || module.op_ids().filter_map(edit).collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_offers;

    #[test]
    fn a_placeholder_becomes_zero_as_an_index_and_else_one() {
        for (user, ty, value) in [("d.load", "index", "0"), ("d.divide", "vector<2xf16>", "dense<1.0>")] {
            let used = |op: &str| format!("%a = {op} : () -> {ty} \"{user}\"(%a) : ({ty}) -> ()");
            let constant = format!("\"arith.constant\"() {{value = {value} : {ty}}}");
            assert_offers("make-constants", &used("\"builtin.unrealized_conversion_cast\"()"), &used(&constant));
        }
    }
}
