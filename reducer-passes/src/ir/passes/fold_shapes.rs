//! Models compute their shapes and axes in chains of operations on small integer tensors, and need them as constants.
//! No dialect's constant is known here, so a new one is copied from one that the input has.

use rustc_hash::FxHashMap;

use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

const MOST_ELEMENTS: usize = 16;
/// With more, deleting whole parts pays better.
const MOST_OPERATIONS: usize = 100;

/// One round for ones, and one for zeros: an axis may have to be 0, and an extent should not be.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    if round > 1 || module.ops.len() > MOST_OPERATIONS {
        return None;
    }
    // `make-constants` serves arith.
    let is_template = |&op: &OpId| module.ops[op].operands.is_empty() && !module.ops[op].name.starts_with("arith.");
    let templates: FxHashMap<(&str, &str), OpId> = (module.op_ids().filter(is_template))
        .filter(|&op| module.entries(op).any(|(_, _, value)| element_type(value).is_some()))
        .filter_map(|op| Some((result_type(module, op)?.0, op)))
        .collect();
    let edit = |op: OpId| {
        let (family, extents) = result_type(module, op)?;
        let (&template, feeders) = (templates.get(&family)?, feeders(module, op));
        if feeders.is_empty() {
            return None;
        }
        let shape: String = extents.iter().map(|extent| format!("{extent}x")).collect();
        let attribute = |(_, name, value): (usize, &str, &str)| {
            let splat = element_type(value).map(|element| format!("dense<{}> : tensor<{shape}{element}>", 1 - round));
            Step::AddAttribute(op, name.to_owned(), splat.unwrap_or(value.to_owned()))
        };
        let mut edit = vec![Step::Become(op, module.ops[template].name.to_string(), None)];
        edit.extend(module.entries(template).map(attribute));
        edit.extend(module.drop_operands(op));
        edit.extend(feeders.into_iter().map(Step::Erase));
        Some(edit)
    };
    Some(module.op_ids().filter_map(edit).collect())
}

/// Of an attribute that is a tensor of integers.
fn element_type(attribute: &str) -> Option<&str> {
    let (_, ty) = attribute.strip_prefix("dense")?.rsplit_once(" : tensor<")?;
    let element = ty.strip_suffix('>')?.trim_start_matches(|c: char| c.is_ascii_digit() || c == 'x');
    Some(element).filter(|element| element.trim_start_matches(['s', 'u']).starts_with('i'))
}

/// What stands before and after the extents of a small, static `tensor<2xi8>` or `!torch.vtensor<[2],si8>`, and those.
fn result_type(module: &Module, op: OpId) -> Option<((&str, &str), Vec<usize>)> {
    let op = Some(&module.ops[op]).filter(|op| op.results.len() == 1 && op.regions.is_empty())?;
    let (kind, rest) = module.ty(op.results.start).split_once('<')?;
    let (shape, element) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && !"[],x".contains(c))?);
    let extents: Vec<usize> = shape.split(['[', ']', ',', 'x']).filter_map(|extent| extent.parse().ok()).collect();
    let count = extents.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent))?;
    (count <= MOST_ELEMENTS).then_some(((kind, element), extents))
}

/// The operations of its block that serve only this one.
fn feeders(module: &Module, op: OpId) -> Vec<OpId> {
    let mut gone = vec![op];
    for &earlier in module.blocks[module.ops[op].block].ops.iter().rev().filter(|&&other| other < op) {
        let uses = |result: ValueId| &module.values[result].uses;
        let mut users = module.ops[earlier].results.clone().flat_map(uses).peekable();
        if users.peek().is_some() && users.all(|(user, _)| gone.contains(user)) {
            gone.push(earlier);
        }
    }
    gone.split_off(1)
}
