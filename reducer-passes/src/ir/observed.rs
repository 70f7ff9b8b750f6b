//! What a program's values were at run time. It is made to print each, after a tag that tells which.

use rustc_hash::FxHashMap;

use super::code::{Code, Operand};
use super::literal;
use super::module::{Module, OpId, ValueId};
use super::step::Edit;

/// A tag is one of these plus the number of a value or an operation. No program is likely to print one by itself.
const VALUE_TAGS: usize = 7_351_902_700_000_000;
const OPERATION_TAGS: usize = 7_351_902_800_000_000;
const TAG_DIGITS: usize = 16;

#[derive(Default)]
pub struct Observed {
    /// The last that each had, as an attribute.
    values: FxHashMap<ValueId, String>,
    /// For each print and call, when it last began.
    begun: FxHashMap<OpId, usize>,
}

impl Module {
    pub fn is_print(&self, op: OpId) -> bool {
        let prints = |(_, callee): (_, &str)| callee.starts_with("@print") || callee.starts_with("@_mlir_ciface_print");
        self.ops[op].name == "vector.print" || self.entry(op, "callee").is_some_and(prints)
    }
}

/// The type in which a value is printed. A float goes by its bits, as its print is rounded.
fn printed_type(ty: &str) -> Option<&str> {
    match ty {
        "f32" => Some("i32"),
        "f64" => Some("i64"),
        _ => literal::width(ty).map(|_| ty),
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
    let of_value = |value: ValueId, before: Option<OpId>| {
        let (mut code, mut operand) = (tagged(VALUE_TAGS + value), Operand::of(module, value));
        let ty = printed_type(module.ty(value))?;
        if ty != operand.ty {
            operand = code.value(ty, "arith.bitcast", &[&operand], "");
        }
        print(&mut code, &operand);
        Some(code.before(before?))
    };
    let mut edit = Vec::new();
    for op in module.op_ids().filter(|&op| module.function_around(op).is_some() && !literal::is_constant(module, op)) {
        if module.is_print(op) || module.is_call(op) {
            edit.push(tagged(OPERATION_TAGS + op).before(op));
        }
        edit.extend(module.ops[op].results.clone().filter_map(|result| of_value(result, module.next(op))));
        if let Some(body) = module.single_block(op, 0).map(|block| &module.blocks[block]) {
            edit.extend(body.arguments.clone().filter_map(|argument| of_value(argument, body.ops.first().copied())));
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
                let attribute = lines.next().and_then(|(_, line)| attribute(module.ty(value), line.parse().ok()?));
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

fn attribute(ty: &str, printed: i128) -> Option<String> {
    let (decimal, bits) = match ty {
        "f32" => (format!("{:?}", f32::from_bits(printed as u32)), u64::from(printed as u32)),
        "f64" => (format!("{:?}", f64::from_bits(printed as u64)), printed as u64),
        _ => return literal::of(ty, printed as i64),
    };
    // MLIR reads no `inf`, and no `1e-7`.
    Some(if decimal.contains('.') { format!("{decimal} : {ty}") } else { format!("0x{bits:X} : {ty}") })
}
