//! The operations of a program that no guard checks, and all that decides which values reach them.
//!
//! We cannot tell whether such an operation is defined on other values. So a reduction may delete it, and otherwise has
//! to leave that part of the program as it is.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::checks::{Guards, is_unchecked};
use super::module::{BlockId, Module, OpId, ValueId};
use crate::dialects::{self, Hazard};
use crate::text::lexer::{Kind, Lexer};

/// An operation that no guard checks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unchecked {
    /// With its dialect.
    pub name: String,
    /// It is equal in two programs if the operation gets the same values in both, whatever things are called.
    pub digest: u64,
}

struct Program<'a> {
    module: &'a Module,
    is_unchecked: Vec<bool>,
    /// The operations that may change what is in memory.
    writers: Vec<OpId>,
    symbols: FxHashMap<&'a str, OpId>,
    block_of_argument: FxHashMap<ValueId, BlockId>,
}

pub fn list(module: &Module, guards: Guards) -> Vec<Unchecked> {
    let is_unchecked = Vec::from_iter(module.op_ids().map(|op| is_unchecked(module, op, guards)));
    if !is_unchecked.contains(&true) {
        return Vec::new();
    }
    let writes = |op: &OpId| {
        let name = &module.ops[*op].name;
        let has_buffer = module.ops[*op].operands.iter().any(|&value| is_memory(module, value));
        match dialects::hazard(name) {
            Some(Hazard::Load) => false,
            Some(Hazard::Store) => has_buffer,
            _ => has_buffer && (is_unchecked[*op] || name.ends_with(".copy")),
        }
    };
    let symbol = |op: OpId| Some((module.entry(op, "sym_name")?.1.trim_matches('"'), op));
    let arguments =
        |(id, block): (BlockId, &super::module::Block)| block.arguments.clone().map(move |value| (value, id));
    let program = Program {
        module,
        writers: module.op_ids().filter(writes).collect(),
        symbols: module.op_ids().filter_map(symbol).collect(),
        block_of_argument: module.blocks.iter().enumerate().flat_map(arguments).collect(),
        is_unchecked,
    };
    let describe = |op: OpId| Unchecked { name: module.ops[op].name.to_string(), digest: program.digest(op) };
    module.op_ids().filter(|&op| program.is_unchecked[op]).map(describe).collect()
}

fn is_memory(module: &Module, value: ValueId) -> bool {
    let ty = module.unaliased(module.ty(value));
    ty.starts_with("memref") || ty.starts_with('!')
}

impl Program<'_> {
    /// The allocation that a buffer is a view of. `None` if it may be any.
    fn allocation(&self, mut buffer: ValueId) -> Option<OpId> {
        loop {
            let op = self.module.definition(buffer)?;
            match dialects::hazard(&self.module.ops[op].name) {
                Some(Hazard::Allocation) => return Some(op),
                Some(Hazard::Slice(_)) => {
                    buffer = *self.module.ops[op].operands.first().filter(|&&base| base < buffer)?
                }
                _ => return None,
            }
        }
    }

    fn buffers(&self, op: OpId) -> impl Iterator<Item = Option<OpId>> {
        let buffers = self.module.ops[op].operands.iter().filter(|&&value| is_memory(self.module, value));
        buffers.map(|&buffer| self.allocation(buffer))
    }

    fn may_share_memory(&self, one: OpId, other: OpId) -> bool {
        self.buffers(one)
            .any(|ours| self.buffers(other).any(|theirs| ours.is_none() || theirs.is_none() || ours == theirs))
    }

    fn named_by(&self, op: OpId) -> impl Iterator<Item = OpId> {
        let names = self.module.entries(op).filter_map(|(_, _, value)| value.strip_prefix('@'));
        names.filter_map(|name| self.symbols.get(name.trim_matches('"')).copied())
    }

    /// The operations that directly decide what this one gets, and whether it runs.
    fn inputs(&self, op: OpId) -> Vec<OpId> {
        let module = self.module;
        let own = &module.ops[op];
        let mut inputs = Vec::from_iter(own.operands.iter().filter_map(|&value| module.definition(value)));
        inputs.extend(module.parent(op).filter(|&parent| !module.is_module(parent)));
        inputs.extend(self.writers.iter().filter(|&&writer| self.may_share_memory(op, writer)));
        for symbol in self.named_by(op) {
            inputs.push(symbol);
            if module.is_function(symbol) && !own.results.is_empty() {
                inputs.extend(module.returns(symbol));
            }
        }
        let terminators = own.regions.iter().flatten().filter_map(|&block| module.blocks[block].ops.last().copied());
        if module.is_function(op) {
            inputs.extend(terminators.filter(|&last| !module.ops[last].successors.is_empty()));
            inputs.extend(module.users_of_symbol(op).iter().filter(|_| module.entry_block(op).is_some()));
        } else if self.is_unchecked[op] {
            inputs.extend(module.descendants(op));
        } else {
            inputs.extend(terminators);
        }
        inputs
    }

    /// The operation and all that it depends on, in the order of the text.
    fn slice(&self, op: OpId) -> Vec<OpId> {
        let mut found = BTreeSet::from([op]);
        let mut open = vec![op];
        while let Some(next) = open.pop() {
            open.extend(self.inputs(next).into_iter().filter(|&input| found.insert(input)));
        }
        found.into_iter().collect()
    }

    fn digest(&self, op: OpId) -> u64 {
        let module = self.module;
        let slice = self.slice(op);
        let place = |op: OpId| slice.binary_search(&op).ok();
        let place_of_block = |block: BlockId| {
            let parent = module.blocks[block].parent?;
            Some((place(parent), module.ops[parent].regions.iter().flatten().position(|&other| other == block)))
        };
        let hasher = &mut FxHasher::default();
        place(op).hash(hasher);
        for &member in &slice {
            let own = &module.ops[member];
            (own.name.as_str(), place_of_block(own.block).filter(|(parent, _)| parent.is_some())).hash(hasher);
            own.successors.iter().for_each(|&block| place_of_block(block).hash(hasher));
            own.results.clone().for_each(|result| self.hash_text(module.ty(result), hasher));
            self.named_by(member).for_each(|symbol| place(symbol).hash(hasher));
            for &value in &own.operands {
                self.hash_text(module.ty(value), hasher);
                match (module.definition(value), self.block_of_argument.get(&value)) {
                    (Some(definition), _) => {
                        (place(definition), value - module.ops[definition].results.start).hash(hasher)
                    }
                    (None, Some(&block)) => {
                        (place_of_block(block), value - module.blocks[block].arguments.start).hash(hasher)
                    }
                    (None, None) => {}
                }
            }
            for (_, name, value) in module.entries(member) {
                if !matches!(name, "sym_name" | "sym_visibility" | "function_type") && !value.starts_with('@') {
                    name.hash(hasher);
                    self.hash_text(value, hasher);
                }
            }
        }
        hasher.finish()
    }

    /// Without layout, and with aliases spelled out, as the printer numbers those anew each time.
    fn hash_text(&self, text: &str, hasher: &mut FxHasher) {
        for token in Lexer::new(text).filter(|token| !token.is_trivia()) {
            let spelling = &text[token.range()];
            // An alias can name only those before it, so this ends.
            match self
                .module
                .aliases
                .get(spelling)
                .filter(|meaning| token.kind == Kind::Alias && !meaning.contains(spelling))
            {
                Some(meaning) => self.hash_text(meaning, hasher),
                None => spelling.hash(hasher),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    const BODY: &str = r#"%seven = "arith.constant"() {value = 7 : index} : () -> index
        %four = "arith.constant"() {value = 4 : index} : () -> index
        %other = "arith.constant"() {value = 9 : index} : () -> index
        %at = "arith.remui"(%seven, %four) : (index, index) -> index
        %m = "memref.alloc"() : () -> memref<index>
        %n = "memref.alloc"() : () -> memref<index>
        "memref.store"(%at, %m) : (index, memref<index>) -> ()
        "memref.store"(%other, %n) : (index, memref<index>) -> ()
        %loaded = "memref.load"(%m) : (memref<index>) -> index
        "my.lookup"(%loaded) : (index) -> ()"#;

    fn unchecked(body: &str, has_checks: bool) -> Vec<Unchecked> {
        program(body).unchecked(Guards { has_checks, has_fills: true }).unwrap()
    }

    #[test]
    fn an_operation_is_unchecked_without_a_row_without_its_guard_or_with_an_unknown_flag() {
        let names = |body: &str, has_checks| Vec::from_iter(unchecked(body, has_checks).into_iter().map(|op| op.name));
        assert_eq!(names(BODY, true), ["my.lookup"]);
        assert_eq!(names(BODY, false), ["arith.remui", "my.lookup"]);
        assert_eq!(
            names(&BODY.replace("(%seven, %four)", "(%seven, %four) {newFlag}"), true),
            ["arith.remui", "my.lookup"]
        );
    }

    #[test]
    fn the_digest_changes_with_all_that_reaches_the_operation_and_with_nothing_else() {
        let keeps_digest = |old, new| unchecked(&BODY.replace(old, new), true) == unchecked(BODY, true);
        assert!(keeps_digest("= 9", "= 0") && keeps_digest("%seven", "%x"));
        assert!(keeps_digest(r#""memref.store"(%other, %n) : (index, memref<index>) -> ()"#, ""));
        assert!(!keeps_digest("= 4", "= 8") && !keeps_digest("(%at, %m)", "(%seven, %m)"));
        assert!(!keeps_digest("(%other, %n)", "(%other, %m)"));
    }
}
