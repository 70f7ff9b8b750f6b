//! Where a program was when it printed a line. It is made to print a tag at each print and call, and each loop's index.

use rustc_hash::FxHashMap;

use super::code::{Code, Operand};
use super::literal;
use super::module::{Module, OpId, ValueId};
use super::step::Edit;
use crate::dialects;

/// A tag is one of these plus the number of a value or an operation. No program is likely to print one by itself.
const VALUE_TAGS: usize = 7_351_902_700_000_000;
const OPERATION_TAGS: usize = 7_351_902_800_000_000;
const TAG_DIGITS: usize = 16;

#[derive(Default)]
pub struct Observed {
    /// The last value of each integer that is the argument of a body, as an attribute.
    values: FxHashMap<ValueId, String>,
    /// For each print and call, when it last began.
    begun: FxHashMap<OpId, usize>,
}

impl Module {
    pub fn is_print(&self, op: OpId) -> bool {
        let prints = |(_, callee): (_, &str)| callee.starts_with("@print") || callee.starts_with("@_mlir_ciface_print");
        dialects::of(&self.ops[op].name).prints.contains(&self.ops[op].name.as_str())
            || self.entry(op, "callee").is_some_and(prints)
    }
}

pub fn prints(module: &Module) -> Edit {
    let print = |code: &mut Code, operand: &Operand| code.add(None, "vector.print", &[operand], "");
    let tagged = |tag: usize| {
        let mut code = Code::new(format!("seen{tag}"));
        let tag = code.constant("i64", tag as i64);
        print(&mut code, &tag);
        code
    };
    let of_argument = |argument: ValueId, first: OpId| {
        let mut code = tagged(VALUE_TAGS + argument);
        print(&mut code, &Operand::of(module, argument));
        code.before(first)
    };
    let mut edit = Vec::new();
    for op in module.op_ids().filter(|&op| module.function_around(op).is_some() && !literal::is_constant(module, op)) {
        if module.is_print(op) || module.is_call(op) {
            edit.push(tagged(OPERATION_TAGS + op).before(op));
        }
        if let Some(body) = module.single_block(op, 0).map(|block| &module.blocks[block])
            && let Some(&first) = body.ops.first()
        {
            let integers = body.arguments.clone().filter(|&argument| literal::width(module.ty(argument)).is_some());
            edit.extend(integers.map(|argument| of_argument(argument, first)));
        }
    }
    edit
}

impl Observed {
    /// Reads the output of a program with `prints`, up to its own line of this number.
    pub fn read(module: &Module, output: &str, last_line: usize) -> Self {
        let (mut observed, mut lines, mut own_lines) = (Self::default(), output.lines().enumerate(), 0);
        while let Some((time, line)) = lines.next().filter(|_| own_lines <= last_line) {
            // The program may have left a line of its own open.
            let tag = line.get(line.len().saturating_sub(TAG_DIGITS)..).and_then(|tag| tag.parse::<usize>().ok());
            let number = |tags: usize, count: usize| tag?.checked_sub(tags).filter(|&number| number < count);
            if let Some(op) = number(OPERATION_TAGS, module.ops.len()) {
                observed.begun.insert(op, time);
            } else if let Some(value) = number(VALUE_TAGS, module.values.len()) {
                let attribute =
                    lines.next().and_then(|(_, line)| literal::of(module.ty(value), line.parse::<i128>().ok()? as i64));
                observed.values.extend(attribute.map(|attribute| (value, attribute)));
            } else {
                own_lines += 1;
            }
        }
        observed
    }

    pub fn value(&self, value: ValueId) -> Option<&str> {
        self.values.get(&value).map(String::as_str)
    }

    /// Of these prints and calls, the one that began last.
    pub fn latest(&self, ops: impl Iterator<Item = OpId>) -> Option<OpId> {
        ops.filter(|op| self.begun.contains_key(op)).max_by_key(|op| self.begun[op])
    }
}
