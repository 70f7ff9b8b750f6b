//! One of several regions, such as a case of a switch, with the value that selects it.

use crate::ir::lists::drop_from_lists;
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let of_op = |op: OpId| {
        // The first region is the default, and a list has an item for each of the others.
        let cases = module.ops[op].regions.len().saturating_sub(1);
        let edit = move |case: usize| -> Edit {
            [drop_from_lists(module, op, cases, case), vec![Step::DropRegion(op, case + 1)]].concat()
        };
        (0..cases).map(edit).filter(|edit| edit.len() > 1)
    };
    once(round, || module.op_ids().flat_map(of_op).collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_offers;

    #[test]
    fn a_case_goes_with_its_value() {
        let switch = |values, names: &[&str]| {
            let regions: Vec<String> = names.iter().map(|name| format!("{{ \"d.{name}\"() : () -> () }}")).collect();
            format!("\"d.switch\"() <{{cases = array<i64: {values}>}}> ({}) : () -> ()", regions.join(", "))
        };
        assert_offers("drop-cases", &switch("3, 5", &["default", "a", "b"]), &switch("5", &["default", "b"]));
    }
}
