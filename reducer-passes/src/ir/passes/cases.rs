//! A case of a switch, with the value that selects it. The first region or successor is the default.

use crate::ir::lists::drop_from_lists;
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::text::shaped::Shaped;
use crate::text::{Splice, Tokens};

/// Regions come first. Then there is a round for each successor, as two edits of one list of values would not combine.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    if round == 0 {
        return Some(module.op_ids().flat_map(|op| drop_regions(module, op)).collect());
    }
    let edits: Vec<Edit> = module.op_ids().filter_map(|op| drop_successor(module, op, round - 1)).collect();
    (!edits.is_empty()).then_some(edits)
}

fn drop_regions(module: &Module, op: OpId) -> impl Iterator<Item = Edit> {
    let cases = module.ops[op].regions.len().saturating_sub(1);
    let edit = move |case: usize| -> Edit {
        [drop_from_lists(module, op, cases, case), vec![Step::DropRegion(op, case + 1)]].concat()
    };
    (0..cases).map(edit).filter(|edit| edit.len() > 1)
}

/// One case stays. A switch without any is a jump, and `take-branches` makes that.
fn drop_successor(module: &Module, op: OpId, case: usize) -> Option<Edit> {
    let left = module.ops[op].successors.len().checked_sub(2).filter(|&left| left > 0 && case <= left)?;
    // As in `dense<[3, 5]> : vector<2xi32>`. A splat has no list.
    let (entry, text) = module.entry(op, "case_values")?;
    let (values, ty) = text.rsplit_once(" : ")?;
    let (tokens, extent) = (Tokens::new(values), left.to_string());
    let value = tokens.items(2).get(case).map(|value| Splice::delete(tokens.item_with_comma(value)));
    let shorter = Shaped { extents: vec![&extent], ..Shaped::parse(ty)? };
    let splices = value.into_iter().chain([Splice::new(text.len() - ty.len()..text.len(), shorter.to_string())]);
    let mut edit: Edit = splices.map(|splice| Step::EditEntry(op, entry, splice)).collect();
    edit.extend(module.successor_operands(op, case + 1)?.map(|position| Step::DropOperand(op, position)));
    edit.push(Step::DropSuccessor(op, case + 1));
    Some(edit)
}
