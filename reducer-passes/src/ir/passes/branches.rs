//! Conditional branches become jumps, and branches returns. This needs the dialect's names for those.

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

const JUMPS: [(&str, &str); 3] = [("cf.", "cf.br"), ("llvm.", "llvm.br"), ("spirv.", "spirv.Branch")];

const RETURNS: [(&str, &str); 2] = [("func.func", "func.return"), ("llvm.func", "llvm.return")];

/// In a function without results, any branch can be its end.
pub fn returns(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for (function, ..) in module.functions().filter(|(.., signature)| signature.results.is_empty()) {
        let Some((_, name)) = RETURNS.iter().find(|(kind, _)| module.ops[function].name == *kind) else { continue };
        let blocks = module.ops[function].regions[0].iter().filter(|&&block| !module.successors(block).is_empty());
        for branch in blocks.filter_map(|&block| module.terminator(block)) {
            let operands = (0..module.ops[branch].operands.len()).map(|position| Step::DropOperand(branch, position));
            edits.push(operands.chain([Step::Become(branch, name.to_string(), None)]).collect());
        }
    }
    (round == 0).then_some(edits)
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
    use crate::testing::{assert_offers, procedure};

    #[test]
    fn a_branch_becomes_a_return() {
        let (jump, leave) = ("\"cf.br\"()[^b] : () -> () ^b:", "\"func.return\"() : () -> () ^b:");
        assert_offers("return-early", &procedure("", jump), &procedure("", leave));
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
