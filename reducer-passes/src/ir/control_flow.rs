//! Terminators and branches. Generic form does not mark them, so shape and name decide.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::module::{BlockId, Module, OpId, ValueId};
use crate::dialects;

impl Module {
    /// The last operation of a block, if the block probably needs it there.
    pub fn terminator(&self, block: BlockId) -> Option<OpId> {
        let (&last, parent) = (self.blocks[block].ops.last()?, self.blocks[block].parent?);
        let could_be = self.ops[last].results.is_empty() && self.entry(last, "sym_name").is_none();
        (self.is_known_terminator(last) || (could_be && !self.is_module(parent))).then_some(last)
    }

    pub fn is_terminator(&self, op: OpId) -> bool {
        self.terminator(self.ops[op].block) == Some(op)
    }

    pub fn is_known_terminator(&self, op: OpId) -> bool {
        const ENDINGS: [&str; 8] =
            ["return", "Return", "yield", "terminator", ".condition", "_end", ".in_parallel", ".unreachable"];
        let op = &self.ops[op];
        !op.successors.is_empty()
            || dialects::of(&op.name).terminators.contains(&op.name.as_str())
            || ENDINGS.iter().any(|ending| op.name.ends_with(ending))
    }

    /// The positions of the operands that a branch hands to a successor: they come last, in the successors' order.
    pub fn successor_operands(&self, branch: OpId, successor: usize) -> Option<Range<usize>> {
        let op = &self.ops[branch];
        let count = |&block: &BlockId| self.blocks[block].arguments.len();
        let start = op.operands.len().checked_sub(op.successors[successor..].iter().map(count).sum())?;
        Some(start..start + count(&op.successors[successor]))
    }

    /// Each argument of a successor, with the value that the branch gives it.
    pub fn bindings(&self, branch: OpId, successor: usize) -> impl Iterator<Item = (ValueId, ValueId)> {
        let op = &self.ops[branch];
        let given = &op.operands[self.successor_operands(branch, successor).unwrap_or_default()];
        self.blocks[op.successors[successor]].arguments.clone().zip(given.iter().copied())
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.blocks[block].ops.last().map_or(&[], |&last| &self.ops[last].successors)
    }

    /// The blocks that can be reached from `entry`, each after those that dominate it.
    pub fn reachable(&self, entry: BlockId) -> Vec<BlockId> {
        let (mut seen, mut stack, mut order) = (FxHashSet::from_iter([entry]), vec![(entry, 0)], Vec::new());
        while let Some((block, next)) = stack.pop() {
            match self.successors(block).get(next) {
                Some(&successor) => {
                    stack.push((block, next + 1));
                    stack.extend(seen.insert(successor).then_some((successor, 0)));
                }
                None => order.push(block),
            }
        }
        order.reverse();
        order
    }

    pub fn regions_with_branches(&self) -> impl Iterator<Item = &[BlockId]> {
        self.ops.iter().flat_map(|op| &op.regions).filter(|blocks| blocks.len() > 1).map(Vec::as_slice)
    }
}
