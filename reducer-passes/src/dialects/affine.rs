//! The `affine` dialect.

use super::{Bound, Dialect, Hazard, Trips};
use crate::ir::{Module, OpId};
use crate::text::{Tokens, affine_map};

pub const DIALECT: Dialect = Dialect {
    name: "affine",
    trips,
    operations: &[
        (Hazard::None, "for if apply min max yield"),
        (Hazard::Load, "load vector_load"),
        (Hazard::Store, "store vector_store"),
        (Hazard::TripOrder, "parallel"),
    ],
    ..Dialect::UNKNOWN
};

fn trips(module: &Module, op: OpId) -> Option<Vec<Trips>> {
    // Older builds have other names for the maps of `affine.for`.
    let map = |names: [&str; 3]| names.into_iter().find_map(|name| Some(module.entry(op, name)?.1));
    let mut operands = module.ops[op].operands.iter().map(|&value| Bound::of_value(module, value));
    let lower = results(map(["lowerBoundMap", "lower_bound", "lowerBoundsMap"])?, &mut operands);
    let upper = results(map(["upperBoundMap", "upper_bound", "upperBoundsMap"])?, &mut operands);
    if module.ops[op].name == "affine.for" {
        let step = module.entry(op, "step").and_then(|(_, step)| Bound::of_attribute(step));
        return Some(vec![Trips { lower, upper, step: step.unwrap_or(Bound::Unknown) }]);
    }
    let lower = in_groups(lower, module.entry(op, "lowerBoundsGroups")?.1)?;
    let upper = in_groups(upper, module.entry(op, "upperBoundsGroups")?.1)?;
    Some(lower.into_iter().zip(upper).map(|(lower, upper)| Trips { lower, upper, step: Bound::Unknown }).collect())
}

/// The results of a map. It takes one operand for each of its dimensions and symbols.
fn results(map: &str, operands: &mut impl Iterator<Item = Bound>) -> Vec<Bound> {
    let tokens = Tokens::new(map);
    let inputs = Vec::from_iter(affine_map::inputs(&tokens).iter().map(|input| tokens.spelling(input)).zip(operands));
    let bound = |result| match affine_map::constant(&tokens, result) {
        Some(number) => Bound::Number(number),
        None => {
            inputs.iter().find(|(name, _)| *name == tokens.spelling(result)).map_or(Bound::Unknown, |input| input.1)
        }
    };
    affine_map::results(&tokens, 1).iter().map(bound).collect()
}

/// `sizes` is spelled `dense<[1, 2]> : tensor<2xi32>`, or as a splat.
fn in_groups(bounds: Vec<Bound>, sizes: &str) -> Option<Vec<Vec<Bound>>> {
    let sizes = sizes.strip_prefix("dense<")?.split('>').next()?.trim_matches(['[', ']']);
    let sizes: Vec<usize> = sizes.split(',').map(|size| size.trim().parse().ok()).collect::<Option<_>>()?;
    let mut bounds = bounds.into_iter();
    let groups = sizes.iter().cycle().map(|&size| Vec::from_iter(bounds.by_ref().take(size)));
    Some(groups.take_while(|group| !group.is_empty()).collect())
}
