//! Operations, blocks and values, with their uses and symbols. Types and attributes stay text.

use std::ops::Range;

use arcstr::Substr;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub type OpId = usize;
pub type BlockId = usize;
pub type ValueId = usize;

/// The block that holds the operations at the top of the file.
pub const TOP: BlockId = 0;

#[derive(Default)]
pub struct Module {
    /// In the order of the text, so a parent comes before what it holds.
    pub ops: Vec<Op>,
    pub blocks: Vec<Block>,
    pub values: Vec<Value>,
    pub aliases: IndexMap<Substr, Substr>,
    /// The `{-# #-}` sections.
    pub metadata: Vec<Substr>,
    /// By name without `@` and quotes. Equal names in different symbol tables share an entry.
    pub symbol_users: FxHashMap<Substr, Vec<OpId>>,
}

#[derive(Default)]
pub struct Op {
    pub name: Substr,
    pub results: Range<ValueId>,
    pub operands: Vec<ValueId>,
    pub successors: Vec<BlockId>,
    pub entries: Vec<Entry>,
    /// Properties that are not a dictionary with entries, with their `< >`.
    pub opaque_properties: Option<Substr>,
    pub regions: Vec<Vec<BlockId>>,
    pub location: Option<Substr>,
    pub block: BlockId,
    pub depth: usize,
}

/// A property or an attribute.
#[derive(Clone)]
pub struct Entry {
    pub name: Substr,
    /// Empty for a unit attribute.
    pub value: Substr,
    pub is_property: bool,
}

#[derive(Default)]
pub struct Block {
    pub arguments: Range<ValueId>,
    pub ops: Vec<OpId>,
    pub parent: Option<OpId>,
    /// The branches to this block, each with the position of the successor.
    pub predecessors: Vec<(OpId, usize)>,
}

#[derive(Default)]
pub struct Value {
    pub ty: Substr,
    pub location: Option<Substr>,
    pub(super) definition: Option<OpId>,
    /// Each user, with the position of the operand.
    pub uses: Vec<(OpId, usize)>,
}

impl Module {
    pub fn op_ids(&self) -> Range<OpId> {
        0..self.ops.len()
    }

    /// The module around everything else.
    pub fn root(&self) -> Option<OpId> {
        (self.blocks[TOP].ops.len() == 1 && self.ops[0].name == "builtin.module").then_some(0)
    }

    pub fn parent(&self, op: OpId) -> Option<OpId> {
        self.blocks[self.ops[op].block].parent
    }

    pub fn ancestors(&self, op: OpId) -> impl Iterator<Item = OpId> {
        std::iter::successors(self.parent(op), |&op| self.parent(op))
    }

    /// At any depth. They follow the operation, as ids are in the order of the text.
    pub fn descendants(&self, op: OpId) -> impl Iterator<Item = OpId> {
        (op + 1..self.ops.len()).take_while(move |&inner| self.ops[inner].depth > self.ops[op].depth)
    }

    pub fn ty(&self, value: ValueId) -> &str {
        &self.values[value].ty
    }

    /// `None` for a block argument.
    pub fn definition(&self, value: ValueId) -> Option<OpId> {
        self.values[value].definition
    }

    /// The next operation in its block.
    pub fn next(&self, op: OpId) -> Option<OpId> {
        let ops = &self.blocks[self.ops[op].block].ops;
        ops.get(ops.partition_point(|&other| other <= op)).copied()
    }

    pub fn is_used(&self, value: ValueId) -> bool {
        !self.values[value].uses.is_empty()
    }

    /// Each entry with its position, looking through an alias.
    pub fn entries(&self, op: OpId) -> impl Iterator<Item = (usize, &str, &str)> {
        let entries = self.ops[op].entries.iter().enumerate();
        entries.map(|(index, entry)| (index, entry.name.as_str(), self.unaliased(&entry.value)))
    }

    pub fn entry(&self, op: OpId, name: &str) -> Option<(usize, &str)> {
        let index = self.ops[op].entries.iter().position(|entry| entry.name == name)?;
        Some((index, self.unaliased(&self.ops[op].entries[index].value)))
    }

    pub fn unaliased<'a>(&'a self, text: &'a str) -> &'a str {
        text.starts_with(['#', '!']).then(|| self.aliases.get(text)).flatten().map_or(text, Substr::as_str)
    }

    /// The operations that name the symbol which this one defines.
    pub fn users_of_symbol(&self, op: OpId) -> &[OpId] {
        let users = self.entry(op, "sym_name").and_then(|(_, name)| self.symbol_users.get(name.trim_matches('"')));
        users.map_or(&[], Vec::as_slice)
    }

    pub fn is_module(&self, op: OpId) -> bool {
        self.ops[op].name.ends_with(".module")
    }

    /// The only block of a region.
    pub fn single_block(&self, op: OpId, region: usize) -> Option<BlockId> {
        self.ops[op].regions.get(region).filter(|blocks| blocks.len() == 1).map(|blocks| blocks[0])
    }

    /// The values that this operation can use, nearest first, as far as its blocks and its function tell.
    pub fn values_before(&self, op: OpId) -> impl Iterator<Item = ValueId> {
        let scopes = std::iter::once(op).chain(self.ancestors(op).take_while(|&op| !self.is_function(op)));
        scopes.flat_map(|op| {
            let block = self.ops[op].block;
            let earlier = self.blocks[block].ops.partition_point(|&other| other < op);
            let entry = self.entry_of_region(block).filter(|&entry| entry != block);
            let in_entry = entry.into_iter().flat_map(|entry| self.values_up_to(entry, self.blocks[entry].ops.len()));
            self.values_up_to(block, earlier).chain(in_entry)
        })
    }

    /// The results of a block's first operations, last first, and then its arguments.
    fn values_up_to(&self, block: BlockId, count: usize) -> impl Iterator<Item = ValueId> {
        let block = &self.blocks[block];
        block.ops[..count].iter().rev().flat_map(|&op| self.ops[op].results.clone()).chain(block.arguments.clone())
    }

    /// The first block of this block's region. It dominates all others.
    fn entry_of_region(&self, block: BlockId) -> Option<BlockId> {
        let regions = &self.ops[self.blocks[block].parent?].regions;
        regions.iter().filter_map(|blocks| blocks.first().copied()).rfind(|&first| first <= block)
    }
}

/// Whether an entry of this name splits operands or results into groups. Versions and dialects spell it differently.
pub fn names_segments(name: &str) -> bool {
    name.contains("Segment") || name.contains("segment")
}

/// The sizes in an entry such as `operandSegmentSizes = array<i32: 1, 0>`.
pub fn segment_sizes(name: &str, value: &str) -> Option<Vec<usize>> {
    let numbers = value.strip_prefix("array<i32:").filter(|_| names_segments(name))?.strip_suffix('>')?;
    numbers.split(',').map(|number| number.trim().parse::<u32>().ok().map(|size| size as usize)).collect()
}
