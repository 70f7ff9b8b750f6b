//! Where operations stand after an edit, and how the uses of values that lost their definition are repaired.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::literal;
use super::module::{BlockId, Module, OpId, TOP, ValueId};
use super::step::Changes;

#[derive(Clone, Copy, PartialEq)]
pub enum Repair {
    /// A placeholder cast where the definition was.
    Casts,
    /// A new argument of a function that nothing calls; else a cast.
    Arguments,
    /// A new argument of the function, and of its callers in turn; else a cast.
    ArgumentsThroughCalls,
    /// A constant, as a program that is run can have neither. An edit that needs one of another type is not made.
    Constants,
}

pub enum Item {
    Op(OpId),
    /// The code that is inserted before this operation.
    Inserted(OpId),
    /// These values were defined here; those in `Layout::casts` and `Layout::constants` need a new definition.
    Gap(Range<ValueId>),
}

#[derive(Clone, Copy, PartialEq)]
enum Definition {
    /// Inside something that was erased.
    Unseen,
    Kept,
    /// Gone from a place inside this function.
    Lost(Option<OpId>),
}

#[derive(Default)]
pub struct Layout {
    pub items: FxHashMap<BlockId, Vec<Item>>,
    pub casts: FxHashSet<ValueId>,
    /// Each with its attribute.
    pub constants: FxHashMap<ValueId, String>,
    /// New arguments of functions, and new operands of calls.
    pub added: FxHashMap<OpId, Vec<ValueId>>,
}

impl Layout {
    /// `None` if something that stays uses a block or a value that cannot be had.
    pub fn new(module: &Module, changes: &Changes, repair: Repair) -> Option<Self> {
        let definitions = vec![Definition::Unseen; module.values.len()];
        let (kept, functions) = (Vec::new(), FxHashMap::default());
        let mut builder = Builder { module, changes, repair, definitions, kept, functions, layout: Self::default() };
        builder.place_all();
        for op in std::mem::take(&mut builder.kept) {
            changes.successors(module, op).all(|block| builder.layout.items.contains_key(&block)).then_some(())?;
            for value in changes.operands(module, op) {
                match std::mem::replace(&mut builder.definitions[value], Definition::Kept) {
                    Definition::Unseen => return None,
                    Definition::Kept => {}
                    Definition::Lost(_) if repair == Repair::Constants => {
                        let chosen = changes.constants.get(&value).map(|&attribute| attribute.to_owned());
                        builder
                            .layout
                            .constants
                            .insert(value, chosen.or_else(|| literal::own_or_plain(module, value))?);
                    }
                    Definition::Lost(function) => builder.provide(value, function),
                }
            }
        }
        Some(builder.layout)
    }
}

struct Builder<'a> {
    module: &'a Module,
    changes: &'a Changes<'a>,
    repair: Repair,
    definitions: Vec<Definition>,
    kept: Vec<OpId>,
    /// The function around each operation that stays and might name a symbol.
    functions: FxHashMap<OpId, Option<OpId>>,
    layout: Layout,
}

impl Builder<'_> {
    fn place_all(&mut self) {
        let (module, changes) = (self.module, self.changes);
        let mut regions = vec![(&[TOP][..], None)];
        while let Some((blocks, function)) = regions.pop() {
            let first_kept = self.kept.len();
            for &block in blocks.iter().filter(|block| !changes.gone_blocks.contains(block)) {
                let items = self.place(block, function);
                self.layout.items.insert(block, items);
            }
            // What an erased block defined can only be provided where it dominates everything.
            for &block in blocks.iter().filter(|block| changes.gone_blocks.contains(block)) {
                let results = module.blocks[block].ops.iter().map(|&op| module.ops[op].results.clone());
                for values in results.chain([module.blocks[block].arguments.clone()]) {
                    let is_lost = !values.is_empty() && self.definitions[values.start] == Definition::Unseen;
                    if let Some(entry) = self.layout.items.get_mut(&blocks[0]).filter(|_| is_lost) {
                        self.definitions[values.clone()].fill(Definition::Lost(function));
                        entry.insert(0, Item::Gap(values));
                    }
                }
            }
            for &op in &self.kept[first_kept..] {
                let inner = if module.is_function(op) { Some(op) } else { function.filter(|_| !module.is_module(op)) };
                regions.extend(changes.regions(module, op).map(|blocks| (blocks, inner)));
            }
        }
        self.kept.sort_unstable();
    }

    /// Moved blocks can chain without limit, so this keeps its own stack.
    fn place(&mut self, block: BlockId, function: Option<OpId>) -> Vec<Item> {
        enum Task {
            Block(BlockId),
            BeforeOp(OpId),
            Op(OpId),
        }
        let (module, changes) = (self.module, self.changes);
        let (mut items, mut tasks) = (Vec::new(), vec![Task::Block(block)]);
        while let Some(task) = tasks.pop() {
            let (values, is_gone, op) = match task {
                Task::BeforeOp(op) => {
                    items.extend(changes.inserted.contains_key(&op).then_some(Item::Inserted(op)));
                    tasks.extend((!changes.moved_ops.contains(&op)).then_some(Task::Op(op)));
                    tasks.extend(changes.ops_before.get(&op).into_iter().flatten().rev().map(|&op| Task::Op(op)));
                    tasks.extend(changes.moved_before.get(&op).into_iter().flatten().rev().map(|&b| Task::Block(b)));
                    continue;
                }
                Task::Block(inner) => {
                    tasks.extend(module.blocks[inner].ops.iter().rev().map(|&op| Task::BeforeOp(op)));
                    (module.blocks[inner].arguments.clone(), inner != block, None)
                }
                Task::Op(op) => (module.ops[op].results.clone(), changes.erased[op], Some(op)),
            };
            let mut has_gap = false;
            for value in values.clone() {
                let is_lost = is_gone || changes.dropped_values.contains(&value);
                self.definitions[value] = if is_lost { Definition::Lost(function) } else { Definition::Kept };
                has_gap |= is_lost;
            }
            items.extend(has_gap.then_some(Item::Gap(values)));
            if let Some(op) = op.filter(|_| !is_gone) {
                items.push(Item::Op(op));
                self.kept.push(op);
                if !module.ops[op].entries.is_empty() {
                    self.functions.insert(op, function);
                }
            }
        }
        items
    }

    fn provide(&mut self, value: ValueId, function: Option<OpId>) {
        match function.and_then(|function| self.takers(value, function)) {
            Some(takers) => takers.into_iter().for_each(|op| self.layout.added.entry(op).or_default().push(value)),
            None => _ = self.layout.casts.insert(value),
        }
    }

    /// The functions and calls that have to pass the value on, if all of them can.
    fn takers(&self, value: ValueId, function: OpId) -> Option<Vec<OpId>> {
        let (module, mut takers, mut next) = (self.module, vec![function], 0);
        while let Some(&op) = takers.get(next) {
            next += 1;
            if module.is_call(op) {
                continue;
            }
            self.accepts(op, module.ty(value)).then_some(())?;
            for (user, caller) in module.users_of_symbol(op).iter().filter_map(|op| self.functions.get_key_value(op)) {
                let caller =
                    caller.filter(|_| self.repair == Repair::ArgumentsThroughCalls && module.is_call(*user))?;
                takers.push(*user);
                takers.extend((!takers.contains(&caller)).then_some(caller));
            }
        }
        Some(takers)
    }

    /// Others with a function type, such as `transform.named_sequence`, give their arguments a meaning.
    fn accepts(&self, function: OpId, ty: &str) -> bool {
        let name = &self.module.ops[function].name;
        self.repair != Repair::Casts && name.ends_with(".func") && (crate::dialects::of(name).accepts_argument)(ty)
    }
}
