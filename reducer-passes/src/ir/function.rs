//! Functions of any dialect: operations with one region and a `function_type`.

use std::ops::Range;

use super::module::{BlockId, Module, OpId};
use super::step::Step;
use crate::text::{Splice, Tokens};

/// A function type, as `(A, B) -> R` or as `!llvm.func<R (A, B)>`.
pub struct Signature {
    /// For each input and result, the splice that drops it.
    pub inputs: Vec<Splice>,
    pub results: Vec<Splice>,
    pub result_types: Vec<String>,
    /// The offset of the `)` after the inputs.
    pub inputs_end: usize,
}

impl Signature {
    pub fn parse(text: &str) -> Option<Self> {
        let tokens = Tokens::new(text);
        let drop = |item: &Range<usize>| Splice::delete(tokens.item_with_comma(item));
        let only = |result: Range<usize>, none: &str| {
            Vec::from_iter(
                (tokens.spelling(&result) != none).then(|| (Splice::new(tokens.span(&result), none), result)),
            )
        };
        let (open, results) = if tokens.get(0) == "!llvm.func" {
            let open = tokens.partner(tokens.close_of(1)? - 1).filter(|&open| open > 2)?;
            (open, only(2..open, "void"))
        } else {
            let first = tokens.close_of(0).filter(|&close| tokens.get(close + 1) == "->")? + 2;
            let listed = || tokens.items(first).into_iter().map(|item| (drop(&item), item)).collect();
            (0, if tokens.get(first) == "(" { listed() } else { only(first..tokens.indices().end, "()") })
        };
        let (results, result_types) =
            results.into_iter().map(|(splice, ty)| (splice, tokens.spelling(&ty).to_owned())).unzip();
        let inputs = tokens.items(open).iter().map(drop).collect();
        Some(Self { inputs, results, result_types, inputs_end: tokens.start(tokens.close_of(open)?) })
    }
}

impl Module {
    pub fn is_function(&self, op: OpId) -> bool {
        self.ops[op].regions.len() == 1 && self.entry(op, "function_type").is_some()
    }

    /// Each function, with the position of its `function_type`.
    pub fn functions(&self) -> impl Iterator<Item = (OpId, usize, Signature)> {
        self.op_ids().filter(|&op| self.is_function(op)).filter_map(|op| {
            let (entry, text) = self.entry(op, "function_type")?;
            Some((op, entry, Signature::parse(text)?))
        })
    }

    pub fn function_around(&self, op: OpId) -> Option<OpId> {
        self.ancestors(op).find(|&outer| self.is_function(outer))
    }

    pub fn entry_block(&self, function: OpId) -> Option<BlockId> {
        self.ops[function].regions[0].first().copied()
    }

    pub fn is_call(&self, op: OpId) -> bool {
        self.entry(op, "callee").is_some()
    }

    /// The calls of a function, unless something else names it too.
    pub fn calls(&self, function: OpId) -> Option<&[OpId]> {
        Some(self.users_of_symbol(function)).filter(|users| users.iter().all(|&user| self.is_call(user)))
    }

    /// The terminators that leave the function.
    pub fn returns(&self, function: OpId) -> impl Iterator<Item = OpId> {
        let terminators = self.ops[function].regions[0].iter().filter_map(|&block| self.terminator(block));
        terminators.filter(|&op| self.ops[op].successors.is_empty())
    }

    /// `None` if the function has a visibility already.
    pub fn make_private(&self, function: OpId) -> Option<Step> {
        let name = "sym_visibility";
        self.entry(function, name).is_none().then(|| Step::AddAttribute(function, name.into(), "\"private\"".into()))
    }

    pub fn drop_operands(&self, op: OpId) -> impl Iterator<Item = Step> {
        (0..self.ops[op].operands.len()).map(move |position| Step::DropOperand(op, position))
    }

    /// Drops an item of a list-valued entry such as `arg_attrs`, if the operation has both.
    pub fn drop_item(&self, op: OpId, name: &str, position: usize) -> Option<Step> {
        let (entry, text) = self.entry(op, name)?;
        Some(Step::EditEntry(op, entry, item_splices(text).into_iter().nth(position)?))
    }
}

/// For `[a, b]` or `array<i64: a, b>`, the splice that drops each item.
pub fn item_splices(text: &str) -> Vec<Splice> {
    if !text.starts_with('[') && !text.starts_with("array<") {
        return Vec::new();
    }
    let tokens = Tokens::new(text);
    let is_array = tokens.get(0) == "array";
    let mut items = tokens.items(usize::from(is_array));
    match items.as_mut_slice() {
        [only] if is_array && tokens.get(3) == ":" => return vec![Splice::delete(tokens.span(&(3..only.end)))],
        [first, ..] if is_array && tokens.get(3) == ":" => first.start += 2,
        _ if is_array => return Vec::new(),
        _ => {}
    }
    items.iter().map(|item| Splice::delete(tokens.item_with_comma(item))).collect()
}
