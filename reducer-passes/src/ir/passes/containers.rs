//! `func.func` in place of a dialect's own function or circuit, which a reader would take for part of the bug.

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    once(round, || module.op_ids().filter_map(|op| plain_function(module, op)).collect())
}

fn plain_function(module: &Module, id: OpId) -> Option<Edit> {
    let (op, (_, name)) = (&module.ops[id], module.entry(id, "sym_name")?);
    // A transform script is no part of the program.
    let is_special = op.name != "func.func" && op.name != "builtin.module" && !op.name.starts_with("transform.");
    if !is_special || op.regions.len() != 1 || !op.operands.is_empty() || !module.users_of_symbol(id).is_empty() {
        return None;
    }
    let exits: Vec<OpId> = module.returns(id).collect();
    let inputs = Vec::from_iter(module.blocks[module.entry_block(id)?].arguments.clone().map(|value| module.ty(value)));
    let results = Vec::from_iter(module.ops[*exits.first()?].operands.iter().map(|&value| module.ty(value)));
    let mut edit = vec![
        Step::Become(id, "func.func".to_owned(), None),
        Step::AddAttribute(
            id,
            "function_type".to_owned(),
            format!("({}) -> ({})", inputs.join(", "), results.join(", ")),
        ),
        Step::AddAttribute(id, "sym_name".to_owned(), name.to_owned()),
    ];
    edit.extend(exits.into_iter().map(|exit| Step::Become(exit, "func.return".to_owned(), None)));
    Some(edit)
}

#[cfg(test)]
mod tests {
    use crate::Case;
    use crate::testing::{each, function};

    #[test]
    fn a_special_function_becomes_a_plain_and_smaller_one() {
        let special =
            function("f", "%a: i8", "i8", "\"util.return\"(%a) : (i8) -> ()").replace("func.func", "util.func");
        let [plain] = <[String; 1]>::try_from(each("plain-functions", &special)).unwrap();
        assert!(
            plain.contains("{function_type = (i8) -> (i8), sym_name = \"f\"}") && !plain.contains("util"),
            "{plain}"
        );
        assert!(Case::new(&plain, Vec::new()).size() < Case::new(&special, Vec::new()).size());
    }
}
