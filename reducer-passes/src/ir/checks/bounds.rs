//! Checks of indices, lanes and sizes, and of what a load finds. Each gives `None` for an operation that it cannot check.

use super::guard::Guard;
use crate::ir::code::{Code, Is, Operand};
use crate::ir::literal;
use crate::ir::module::{Module, OpId};
use crate::ir::step::Step;
use crate::text::shaped::{DYNAMIC, Shaped};
use crate::text::{Tokens, affine_map};

const OUT_OF_BOUNDS: &str = "is out of bounds";

fn extent(guard: &mut Guard, shaped: &Operand, dimension: usize) -> Option<Operand> {
    let ty = Shaped::parse(guard.module.unaliased(&shaped.ty))?;
    Some(match ty.extents.get(dimension)?.parse() {
        Ok(extent) => guard.code.constant("index", extent),
        Err(_) if ty.kind == "vector" => return None,
        Err(_) => {
            let dimension = guard.code.constant("index", dimension as i64);
            guard.code.value("index", &format!("{}.dim", ty.kind), &[shaped, &dimension], "")
        }
    })
}

fn require_within(guard: &mut Guard, index: &Operand, shaped: &Operand, dimension: usize) -> Option<()> {
    let extent = extent(guard, shaped, dimension)?;
    let holds = guard.code.compare(index, Is::Below, &extent);
    guard.require(holds, OUT_OF_BOUNDS);
    Some(())
}

pub fn load(guard: &mut Guard) -> Option<()> {
    access(guard, 0, guard.result_type()?)
}

pub fn store(guard: &mut Guard) -> Option<()> {
    access(guard, 1, &guard.operands.first()?.ty.clone())
}

/// The value of an expression over the inputs of a map. `head` is the map up to its results.
fn evaluate(code: &mut Code, head: &str, expression: &str, inputs: &[Operand]) -> Operand {
    code.value("index", "affine.apply", &Vec::from_iter(inputs), &format!("map = {head}{expression})>"))
}

/// The map up to the bracket that opens its results, and those.
fn take_apart(map: &str) -> Option<(&str, Vec<&str>)> {
    let tokens = Tokens::new(map);
    let open = tokens.partner(tokens.close_of(1)? - 1)?;
    Some((&map[..tokens.end(open)], tokens.items(open).iter().map(|result| tokens.spelling(result)).collect()))
}

/// Each index on its own: one that runs over into the next row stays in the buffer, and misleads every analysis.
fn access(guard: &mut Guard, position: usize, accessed: &str) -> Option<()> {
    let operands = guard.operands.clone();
    let (shaped, given) = operands.get(position..)?.split_first()?;
    let indices = match guard.entry("map") {
        Some(map) => {
            let (head, results) = take_apart(map)?;
            results.into_iter().map(|result| evaluate(&mut guard.code, head, result, given)).collect()
        }
        None => given.to_vec(),
    };
    let is_element = Shaped::parse(guard.module.unaliased(&shaped.ty))?.element == accessed;
    let lanes = if is_element { Vec::new() } else { Shaped::parse(accessed)?.extents };
    let mut lanes = lanes.iter().rev();
    for (dimension, index) in indices.iter().enumerate().rev() {
        require_within(guard, index, shaped, dimension)?;
        if let Some(count) = lanes.next() {
            let further = guard.code.constant("index", count.parse::<i64>().ok()? - 1);
            let last = guard.code.arith("addi", index, &further);
            require_within(guard, &last, shaped, dimension)?;
        }
    }
    Some(())
}

/// The items of an attribute such as `array<i64: 1, 2>`. Those that it leaves open are the next of `dynamic`.
pub fn mixed_list<'a>(
    guard: &mut Guard,
    name: &str,
    dynamic: &mut impl Iterator<Item = &'a Operand>,
) -> Option<Vec<Operand>> {
    let items = guard.entry(name)?.strip_prefix("array<i64")?.strip_suffix('>')?.trim_start_matches(':');
    let item = |item: &str| match item {
        DYNAMIC => dynamic.next().cloned(),
        _ => Some(guard.code.constant("index", item.parse().ok()?)),
    };
    items.split(',').map(str::trim).filter(|item| !item.is_empty()).map(item).collect()
}

pub fn slice(guard: &mut Guard, position: usize) -> Option<()> {
    let operands = guard.operands.clone();
    let (shaped, dynamic) = operands.get(position..)?.split_first()?;
    let dynamic = &mut dynamic.iter();
    let offsets = mixed_list(guard, "static_offsets", dynamic)?;
    let sizes = mixed_list(guard, "static_sizes", dynamic)?;
    let strides = mixed_list(guard, "static_strides", dynamic)?;
    let [zero, one] = [0, 1].map(|number| guard.code.constant("index", number));
    for (dimension, ((offset, size), stride)) in offsets.iter().zip(&sizes).zip(&strides).enumerate() {
        let steps = guard.code.arith("subi", size, &one);
        let span = guard.code.arith("muli", &steps, stride);
        let last = guard.code.arith("addi", offset, &span);
        // An empty slice may begin at the very end.
        let is_empty = guard.code.compare(size, Is::Equal, &zero);
        let extent = extent(guard, shaped, dimension)?;
        for index in [offset, &last] {
            let is_within = guard.code.compare(index, Is::Below, &extent);
            let holds = guard.code.arith("ori", &is_empty, &is_within);
            guard.require(holds, OUT_OF_BOUNDS);
        }
        guard.require_number(size, Is::Greater, -1, "has a negative size");
    }
    // What is inserted comes before the whole. The verifier has checked its static extents.
    for inserted in operands[..position].iter().filter(|inserted| guard.module.unaliased(&inserted.ty).contains('?')) {
        if Shaped::parse(guard.module.unaliased(&inserted.ty))?.extents.len() != sizes.len() {
            return None;
        }
        for (dimension, size) in sizes.iter().enumerate() {
            let extent = extent(guard, inserted, dimension)?;
            let holds = guard.code.compare(&extent, Is::Equal, size);
            guard.require(holds, "inserts a tensor of another size");
        }
    }
    Some(())
}

pub fn lane(guard: &mut Guard, position: usize) -> Option<()> {
    let operands = guard.operands.clone();
    let (vector, dynamic) = operands.get(position..)?.split_first()?;
    // The verifier has checked a constant position, but it allows -1 for poison.
    if dynamic.is_empty() && !guard.entry("static_position").or(guard.entry("position"))?.contains('-') {
        return Some(());
    }
    let indices = mixed_list(guard, "static_position", &mut dynamic.iter())?;
    indices.iter().enumerate().try_for_each(|(dimension, index)| require_within(guard, index, vector, dimension))
}

pub fn dimension(guard: &mut Guard) -> Option<()> {
    let [shaped, dimension] = <[Operand; 2]>::try_from(guard.operands.clone()).ok()?;
    let extents = Shaped::parse(guard.module.unaliased(&shaped.ty)).filter(|ty| ty.extents != ["*"])?.extents;
    guard.require_number(&dimension, Is::Below, extents.len() as i64, "asks for a dimension that is not there");
    Some(())
}

pub fn sizes(guard: &mut Guard) {
    for size in guard.operands.clone() {
        guard.require_number(&size, Is::Greater, -1, "has a negative size");
    }
}

/// The divisors in an operation's affine maps and sets have to be positive.
pub fn affine_divisors(guard: &mut Guard) -> Option<()> {
    for (_, name, value) in guard.module.entries(guard.op).filter(|(_, _, value)| value.starts_with("affine_")) {
        for divisor in affine_map::doubtful_divisors(value) {
            // Only there are the map's inputs the last operands.
            let (head, _) = take_apart(value).filter(|_| name == "map")?;
            let first = guard.operands.len().checked_sub(affine_map::inputs(&Tokens::new(value)).len())?;
            let divisor = evaluate(&mut guard.code, head, divisor, &guard.operands[first..]);
            guard.require_number(&divisor, Is::Greater, 0, "has an affine divisor that is not positive");
        }
    }
    Some(())
}

/// Stops at a load that finds the fill. This is only for wide numbers: a narrow one may well be made of these bytes by right.
pub fn written(module: &Module, op: OpId, fill: u8) -> Option<Step> {
    let is_load = matches!(module.ops[op].name.as_str(), "memref.load" | "affine.load");
    let mut loaded = Operand::of(module, module.ops[op].results.clone().next().filter(|_| is_load)?);
    let mut code = Code::new(format!("written{op}"));
    if let Some(bits) = loaded.ty.strip_prefix('f').filter(|bits| matches!(*bits, "32" | "64")) {
        loaded = code.value(&format!("i{bits}"), "arith.bitcast", &[&loaded], "");
    }
    let width = literal::width(&loaded.ty).filter(|width| matches!(width, 32 | 64))?;
    let holds = code.compare_with(&loaded, Is::Unequal, i64::from_ne_bytes([fill; 8]) >> (64 - width));
    code.assert(holds);
    Some(code.before(module.next(op)?))
}
