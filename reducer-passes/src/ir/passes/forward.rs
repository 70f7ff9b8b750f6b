//! Using a value that is there anyway in place of one that costs an operation or an argument.

use super::signature::drop_argument;
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

const CHOICES: usize = 3;
const FARTHEST: usize = 64;

/// The `choice`-th value of the same type as `old`, among the operands and then the values before `op`.
fn stand_in(module: &Module, old: ValueId, op: OpId, choice: usize) -> Option<ValueId> {
    let near = module.ops[op].operands.iter().copied().chain(module.values_before(op).take(FARTHEST));
    let fitting: indexmap::IndexSet<ValueId> =
        near.filter(|&new| new != old && module.ty(new) == module.ty(old)).collect();
    fitting.get_index(choice).copied()
}

pub fn results(module: &Module, choice: usize) -> Option<Vec<Edit>> {
    let edit = |op: OpId| {
        let used = module.ops[op].results.clone().filter(|&result| module.is_used(result));
        let replace = |old| Some(Step::Replace(old, stand_in(module, old, op, choice)?));
        let edit: Edit = used.map(replace).chain([Some(Step::Erase(op))]).collect::<Option<_>>()?;
        (edit.len() > 1 && !module.is_terminator(op)).then_some(edit)
    };
    (choice < CHOICES).then(|| module.op_ids().filter_map(edit).collect())
}

pub fn operands(module: &Module, choice: usize) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for (function, entry, signature) in module.functions() {
        let arguments = module.entry_block(function).map(|block| module.blocks[block].arguments.clone());
        for (position, old) in arguments.into_iter().flatten().enumerate() {
            if let [(user, _)] = module.values[old].uses[..]
                && let Some(new) = stand_in(module, old, user, choice)
                && let Some(edit) = drop_argument(module, function, entry, &signature, position)
            {
                edits.push([edit, vec![Step::Replace(old, new)]].concat());
            }
        }
    }
    (choice < CHOICES).then_some(edits)
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, procedure};

    #[test]
    fn a_result_gives_way_to_an_operand_or_an_earlier_value() {
        let before = procedure("%x: i8, %y: i8", "%z = \"d.neg\"(%y) : (i8) -> i8 \"d.use\"(%z) : (i8) -> ()");
        assert_offers("forward-values", &before, &procedure("%x: i8, %y: i8", "\"d.use\"(%y) : (i8) -> ()"));
        assert_offers("forward-values", &before, &procedure("%x: i8, %y: i8", "\"d.use\"(%x) : (i8) -> ()"));
    }

    #[test]
    fn a_later_block_sees_the_values_of_the_first() {
        let body = |made, used| format!("\"cf.br\"()[^b] : () -> () ^b: {made} \"d.use\"({used}) : (i8) -> ()");
        let before = procedure("%x: i8", &body("%z = \"d.make\"() : () -> i8", "%z"));
        assert_offers("forward-values", &before, &procedure("%x: i8", &body("", "%x")));
    }

    #[test]
    fn an_argument_gives_way_to_a_result() {
        let body = |used| format!("%z = \"d.make\"() : () -> i8 \"d.use\"({used}) : (i8) -> ()");
        assert_offers("reuse-operands", &procedure("%x: i8", &body("%x")), &procedure("", &body("%z")));
    }
}
