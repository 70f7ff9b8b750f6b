//! Conditional branches become jumps. This needs the dialect's name for a jump.

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

const JUMPS: [(&str, &str); 3] = [("cf.", "cf.br"), ("llvm.", "llvm.br"), ("spirv.", "spirv.Branch")];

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
                .chain([Step::Jump(branch, jump, taken)])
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
    fn keeps_the_operands_of_the_side_taken() {
        let blocks = "^a(%p: i1): \"func.return\"() : () -> () ^b(%q: i8):";
        let fork =
            "\"cf.cond_br\"(%c, %c, %x)[^a, ^b] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, i1, i8) -> ()";
        let body = |branch| procedure("%c: i1, %x: i8", &format!("{branch} {blocks}"));
        assert_offers("take-branches", &body(fork), &body("\"cf.br\"(%c)[^a] : (i1) -> ()"));
        assert_offers("take-branches", &body(fork), &body("\"cf.br\"(%x)[^b] : (i8) -> ()"));
    }
}
