//! One loop of an operation with `indexing_maps`, with the dimension that it runs over in each operand.

use indexmap::IndexMap;

use super::dimensions::{Use, drop_everywhere, uses};
use crate::ir::lists::drop_from_lists;
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::text::affine_map::{drop_inputs, drop_results};
use crate::text::{self, Splice, Tokens};

const MOST_LOOPS: usize = 8;

/// One round for each loop, last to first so that positions stay.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let (dropped, uses) = ((MOST_LOOPS - 1).checked_sub(round)?, uses(module));
    Some(module.op_ids().filter_map(|op| drop_loop(module, op, dropped, &uses)).collect())
}

fn drop_loop(module: &Module, op: OpId, dropped: usize, uses: &[Use]) -> Option<Edit> {
    let (entry, list) = module.entry(op, "indexing_maps")?;
    let tokens = Tokens::new(list);
    let maps =
        Vec::from_iter(tokens.items(0).iter().map(|map| (tokens.span(map), module.unaliased(tokens.spelling(map)))));
    let loops = Some(drop_inputs(maps.first()?.1).len()).filter(|&loops| dropped < loops)?;
    let (mut edit, mut lost) = (drop_from_lists(module, op, loops, dropped), IndexMap::new());
    for ((place, map), &operand) in maps.iter().zip(&module.ops[op].operands) {
        let mut splices = drop_inputs(map).into_iter().nth(dropped)?;
        let results = drop_results(map);
        let dimension = results.iter().position(|(_, input)| *input == Some(dropped));
        splices.extend(dimension.map(|at| results[at].0.clone()));
        edit.push(Step::EditEntry(op, entry, Splice::new(place.clone(), text::apply(map, &splices))));
        // A type changes in all its places, so operands that share one have to lose the same dimension.
        if *lost.entry(module.ty(operand)).or_insert(dimension) != dimension {
            return None;
        }
    }
    for (text, dimension) in lost.into_iter().filter_map(|(text, dimension)| Some((text, dimension?))) {
        let used = uses.iter().find(|used| used.text == text).filter(|used| used.ty.can_drop(dimension))?;
        let others =
            Use { ops: used.ops.iter().copied().filter(|&other| other != op).collect(), ty: used.ty.clone(), text };
        edit.extend(drop_everywhere(module, &others, dimension));
    }
    Some(edit)
}
