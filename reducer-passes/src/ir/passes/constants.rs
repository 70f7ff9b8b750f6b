//! `arith.constant` in place of a placeholder or a computation. A compiler without that dialect rejects it.

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;
use crate::text::shaped::Shaped;
use crate::zero;

const CONSTANT: &str = "arith.constant";

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |id: OpId| {
        let op = &module.ops[id];
        let is_plain = op.results.len() == 1 && op.regions.is_empty() && op.successors.is_empty();
        let result =
            Some(op.results.start).filter(|&result| is_plain && op.name != CONSTANT && module.is_used(result))?;
        let mut uses = module.values[result].uses.iter();
        let is_zero_odd = !uses.all(|&(user, position)| zero::is_natural_as_operand(&module.ops[user].name, position));
        let mut edit = vec![
            Step::Become(id, CONSTANT.to_owned(), None),
            Step::AddAttribute(id, "value".to_owned(), constant(module.ty(result), is_zero_odd.into())?),
        ];
        edit.extend((0..op.operands.len()).map(|position| Step::DropOperand(id, position)));
        Some(edit)
    };
    once(round, || module.op_ids().filter_map(edit).collect())
}

fn constant(ty: &str, number: u8) -> Option<String> {
    let literal = |element: &str| match element.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "i" | "index" => Some(format!("{number}")),
        "f" | "bf" => Some(format!("{number}.0")),
        _ => None,
    };
    match Shaped::parse(ty) {
        Some(shaped) if shaped.kind == "memref" || ty.contains(['?', '*']) => None,
        Some(shaped) => Some(format!("dense<{}> : {ty}", literal(shaped.element)?)),
        None => Some(format!("{} : {ty}", literal(ty)?)),
    }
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
