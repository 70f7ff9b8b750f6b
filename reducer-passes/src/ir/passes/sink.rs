//! A value often has to be used, or a pass would drop it unseen. Returning it is the shortest use there is.

use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;
use crate::text::Splice;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    once(round, || {
        module
            .functions()
            .filter_map(|(function, entry, signature)| of_function(module, function, entry, signature.inputs_end))
            .flatten()
            .collect()
    })
}

fn of_function(module: &Module, function: OpId, entry: usize, inputs_end: usize) -> Option<Vec<Edit>> {
    let (_, ty) = module.entry(function, "function_type").filter(|_| module.users_of_symbol(function).is_empty())?;
    let &[exit] = module.returns(function).collect::<Vec<_>>().as_slice() else { return None };
    let edit = |value: ValueId| {
        let users = module.values[value].uses.iter().map(|&(user, _)| user).filter(|&user| !module.is_terminator(user));
        let mut edit: Edit = users.map(Step::Erase).collect();
        (!edit.is_empty()).then_some(())?;
        let result = match ty.strip_prefix("!llvm.func<") {
            Some(_) => Splice::new("!llvm.func<".len()..ty[..inputs_end].rfind(" (")?, module.ty(value)),
            None => Splice::new(inputs_end + 1..ty.len(), format!(" -> {}", module.ty(value))),
        };
        edit.extend((0..module.ops[exit].operands.len()).map(|position| Step::DropOperand(exit, position)));
        edit.extend([Step::EditEntry(function, entry, result), Step::AddOperand(exit, value)]);
        Some(edit)
    };
    let block = &module.blocks[module.ops[exit].block];
    Some(block.ops.iter().flat_map(|&op| module.ops[op].results.clone()).filter_map(edit).collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, function, procedure};

    #[test]
    fn a_use_gives_way_to_a_return() {
        let make = "%a = \"d.make\"() : () -> i8";
        let after = function("f", "", "i8", &format!("{make} \"func.return\"(%a) : (i8) -> ()"));
        assert_offers("return-results", &procedure("", &format!("{make} \"d.use\"(%a) : (i8) -> ()")), &after);
    }
}
