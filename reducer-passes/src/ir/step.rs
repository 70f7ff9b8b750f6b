//! Edits of a module as data. Steps name things by their place in the unedited module, so any number combine.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::{BlockId, Module, OpId, ValueId};
use crate::text::Splice;

#[derive(Clone, Debug)]
pub enum Step {
    Erase(OpId),
    EraseBlock(BlockId),
    /// Takes a result or a block argument out of its list.
    DropValue(ValueId),
    DropOperand(OpId, usize),
    /// Gives an operation more operands, at the end. Of several such steps for one operation, the first counts.
    AddOperands(OpId, Vec<ValueId>),
    /// Uses of the first value become uses of the second.
    Replace(ValueId, ValueId),
    /// Puts the operations of a block before an operation, and drops the block.
    Move(BlockId, OpId),
    /// Puts the first operation before the second. Of several such steps for one operation, the first counts.
    MoveOp(OpId, OpId),
    /// Branches to the first block go to the second.
    Redirect(BlockId, BlockId),
    /// Gives an operation this name, no entries, and only the successor at this position.
    Become(OpId, String, Option<usize>),
    DropSuccessor(OpId, usize),
    DropRegion(OpId, usize),
    DropEntry(OpId, usize),
    AddAttribute(OpId, String, String),
    /// Edits the text of an entry's value, with an alias looked through.
    EditEntry(OpId, usize, Splice),
    /// Replaces a type wherever it is spelled.
    Retype(String, String),
    /// If this value loses its definition, it becomes the constant with this attribute.
    Constant(ValueId, String),
    /// Puts the lines of a `Code` before an operation.
    Insert(OpId, String),
    /// Inserted code defines this block argument anew, from what the block is given.
    Redefine(ValueId),
}

/// Steps that only make sense together.
pub type Edit = Vec<Step>;

/// Steps sorted by what they touch.
#[derive(Default)]
pub struct Changes<'a> {
    pub erased: Vec<bool>,
    pub gone_blocks: FxHashSet<BlockId>,
    pub dropped_values: FxHashSet<ValueId>,
    pub dropped_operands: FxHashSet<(OpId, usize)>,
    added_operands: FxHashMap<OpId, &'a [ValueId]>,
    replaced: FxHashMap<ValueId, ValueId>,
    pub moved_before: FxHashMap<OpId, Vec<BlockId>>,
    pub moved_ops: FxHashSet<OpId>,
    pub ops_before: FxHashMap<OpId, Vec<OpId>>,
    redirected: FxHashMap<BlockId, BlockId>,
    pub renamed: FxHashMap<OpId, (&'a str, Option<usize>)>,
    pub dropped_successors: FxHashSet<(OpId, usize)>,
    dropped_regions: FxHashSet<(OpId, usize)>,
    pub dropped_entries: FxHashSet<(OpId, usize)>,
    pub added_attributes: FxHashMap<OpId, IndexMap<&'a str, &'a str>>,
    pub entry_splices: FxHashMap<(OpId, usize), Vec<&'a Splice>>,
    pub retyped: Vec<(&'a str, &'a str)>,
    pub constants: FxHashMap<ValueId, &'a str>,
    pub inserted: FxHashMap<OpId, Vec<&'a str>>,
    pub redefined: FxHashSet<ValueId>,
}

impl<'a> Changes<'a> {
    pub fn new(module: &Module, steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let mut changes = Self { erased: vec![false; module.ops.len()], ..Self::default() };
        steps.into_iter().for_each(|step| changes.add(step));
        changes
    }

    fn add(&mut self, step: &'a Step) {
        match *step {
            Step::Erase(op) => self.erased[op] = true,
            Step::EraseBlock(block) => _ = self.gone_blocks.insert(block),
            Step::DropValue(value) => _ = self.dropped_values.insert(value),
            Step::DropOperand(op, position) => _ = self.dropped_operands.insert((op, position)),
            Step::AddOperands(op, ref values) => _ = self.added_operands.entry(op).or_insert(values),
            Step::Replace(old, new) => link(&mut self.replaced, old, new),
            Step::Move(block, before) => {
                if self.gone_blocks.insert(block) {
                    self.moved_before.entry(before).or_default().push(block);
                }
            }
            Step::MoveOp(op, before) => {
                if self.moved_ops.insert(op) {
                    self.ops_before.entry(before).or_default().push(op);
                }
            }
            Step::Redirect(old, new) => link(&mut self.redirected, old, new),
            Step::Become(op, ref name, successor) => _ = self.renamed.insert(op, (name, successor)),
            Step::DropSuccessor(op, position) => _ = self.dropped_successors.insert((op, position)),
            Step::DropRegion(op, region) => _ = self.dropped_regions.insert((op, region)),
            Step::DropEntry(op, entry) => _ = self.dropped_entries.insert((op, entry)),
            Step::AddAttribute(op, ref name, ref value) => {
                _ = self.added_attributes.entry(op).or_default().insert(name, value)
            }
            Step::EditEntry(op, entry, ref splice) => self.entry_splices.entry((op, entry)).or_default().push(splice),
            Step::Retype(ref old, ref new) => self.retyped.push((old, new)),
            Step::Constant(value, ref attribute) => _ = self.constants.insert(value, attribute),
            Step::Insert(op, ref code) => self.inserted.entry(op).or_default().push(code),
            Step::Redefine(value) => _ = self.redefined.insert(value),
        }
    }

    pub fn operands(&self, module: &'a Module, op: OpId) -> impl Iterator<Item = ValueId> {
        let kept = move |(position, _): &(usize, &ValueId)| !self.dropped_operands.contains(&(op, *position));
        let own = module.ops[op].operands.iter().enumerate().filter(kept).map(|(_, value)| value);
        own.chain(self.added_operands.get(&op).copied().unwrap_or_default()).map(|&value| follow(&self.replaced, value))
    }

    pub fn regions(&self, module: &'a Module, op: OpId) -> impl Iterator<Item = &'a [BlockId]> {
        let regions = module.ops[op].regions.iter().enumerate();
        regions.filter(move |(region, _)| !self.dropped_regions.contains(&(op, *region))).map(|(_, blocks)| &blocks[..])
    }

    pub fn successors(&self, module: &'a Module, op: OpId) -> impl Iterator<Item = BlockId> {
        let stays = move |&(position, _): &(usize, &BlockId)| match self.renamed.get(&op) {
            Some(&(_, taken)) => taken == Some(position),
            None => !self.dropped_successors.contains(&(op, position)),
        };
        module.ops[op].successors.iter().enumerate().filter(stays).map(|(_, &block)| follow(&self.redirected, block))
    }
}

fn follow(links: &FxHashMap<usize, usize>, from: usize) -> usize {
    std::iter::successors(Some(from), |at| links.get(at).copied()).last().unwrap_or(from)
}

/// Links never form a cycle, so following them ends.
fn link(links: &mut FxHashMap<usize, usize>, old: usize, new: usize) {
    let new = follow(links, new);
    if new != old {
        links.entry(old).or_insert(new);
    }
}
