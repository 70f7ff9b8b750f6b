//! Conditional branches become jumps, and branches returns. This needs the dialect's names for those.

use crate::ir::literal::is_constant;
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

const JUMPS: [(&str, &str); 3] = [("cf.", "cf.br"), ("llvm.", "llvm.br"), ("spirv.", "spirv.Branch")];

const RETURNS: [(&str, &str); 2] = [("func.func", "func.return"), ("llvm.func", "llvm.return")];

/// Any branch of a function can be its end.
pub fn returns(module: &Module, round: usize) -> Option<Vec<Edit>> {
    if round > 0 {
        return None;
    }
    let mut edits = Vec::new();
    for (function, _, signature) in module.functions() {
        for (branch, become_return) in as_returns(module, function) {
            let Some(mut edit) = give_results(module, function, &signature.result_types, branch) else { continue };
            edit.push(become_return);
            edits.push(edit);
        }
    }
    Some(edits)
}

/// Each branch between the function's own blocks, with the step that makes it a return.
pub fn as_returns(module: &Module, function: OpId) -> Vec<(OpId, Step)> {
    let Some((_, name)) = RETURNS.iter().find(|(kind, _)| module.ops[function].name == *kind) else {
        return Vec::new();
    };
    let blocks = module.ops[function].regions[0].iter().filter(|&&block| !module.successors(block).is_empty());
    let branches = blocks.filter_map(|&block| module.terminator(block));
    branches.map(|branch| (branch, Step::Become(branch, name.to_string(), None))).collect()
}

/// Replaces a terminator's operands by one of each type: an earlier value, or else a constant from further down.
pub fn give_results(module: &Module, function: OpId, types: &[String], end: OpId) -> Option<Edit> {
    let (mut edit, mut values) = (Edit::from_iter(module.drop_operands(end)), Vec::new());
    for ty in types {
        let fits = |&value: &ValueId| module.ty(value) == ty;
        if let Some(earlier) = module.values_before(end).find(fits) {
            values.push(earlier);
            continue;
        }
        let is_own_constant = |&op: &OpId| is_constant(module, op) && module.function_around(op) == Some(function);
        let constant = module
            .descendants(function)
            .filter(is_own_constant)
            .flat_map(|op| module.ops[op].results.clone())
            .find(fits)?;
        edit.push(Step::MoveOp(module.definition(constant)?, module.terminator(module.entry_block(function)?)?));
        values.push(constant);
    }
    edit.push(Step::AddOperands(end, values));
    Some(edit)
}

/// One round for each successor.
pub fn list(module: &Module, taken: usize) -> Option<Vec<Edit>> {
    let edit = |branch: OpId| {
        let op = &module.ops[branch];
        let (_, jump) = JUMPS.iter().find(|(dialect, _)| op.name.starts_with(dialect))?;
        let kept = module.successor_operands(branch, taken)?;
        let others = (0..op.operands.len()).filter(|position| !kept.contains(position));
        Some(
            others
                .map(|position| Step::DropOperand(branch, position))
                .chain([Step::Become(branch, jump.to_string(), Some(taken))])
                .collect(),
        )
    };
    let forks: Vec<OpId> = module.op_ids().filter(|&op| module.ops[op].successors.len() > taken.max(1)).collect();
    (!forks.is_empty()).then(|| forks.into_iter().filter_map(edit).collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, function, procedure};

    #[test]
    fn a_branch_becomes_a_return() {
        let (jump, leave) = ("\"cf.br\"()[^b] : () -> () ^b:", "\"func.return\"() : () -> () ^b:");
        assert_offers("return-early", &procedure("", jump), &procedure("", leave));
    }

    #[test]
    fn it_returns_an_earlier_value_or_a_constant_from_further_down() {
        let (jump, constant) =
            ("\"cf.br\"()[^b] : () -> ()", "%c = \"arith.constant\"() <{value = 1 : i8}> : () -> i8");
        let leave = |values| format!("\"func.return\"({values}) : (i1, i8) -> ()");
        let end = format!("%r:2 = \"d.use\"(%c) : (i8) -> (i1, i8) {}", leave("%r#0, %r#1"));
        let body = |start: String| function("f", "%x: i1", "(i1, i8)", &format!("{start} {end}"));
        let after = body(format!("{constant} {} ^b:", leave("%x, %c")));
        assert_offers("return-early", &body(format!("{jump} ^b: {constant}")), &after);
    }

    #[test]
    fn a_function_that_never_returned_returns_its_result() {
        let body = |end| function("f", "%x: i8", "i8", &format!("\"cf.br\"()[^b] : () -> () ^b: {end}"));
        let (spin, leave) = ("\"cf.br\"()[^b] : () -> ()", "\"func.return\"(%x) : (i8) -> ()");
        assert_offers("return-early", &body(spin), &body(leave));
    }

    #[test]
    fn keeps_the_operands_of_the_side_taken() {
        let blocks = "^a(%p: i1): \"func.return\"() : () -> () ^b(%q: i8):";
        let fork =
            "\"cf.cond_br\"(%c, %c, %x)[^a, ^b] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, i1, i8) -> ()";
        let body = |branch| procedure("%c: i1, %x: i8", &format!("{branch} {blocks}"));
        assert_offers("take-branches", &body(fork), &body("\"cf.br\"(%c)[^a] : (i1) -> ()"));
        assert_offers("take-branches", &body(fork), &body("\"cf.br\"(%x)[^b] : (i8) -> ()"));
    }
}
