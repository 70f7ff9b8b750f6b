//! Loops that never run, extents of zero, divisions by zero in affine maps, and cases of a switch with one value.
//!
//! Edits that are each harmless can add up to one of these, and a maintainer would take it for the cause of the failure.
//! So they count in a case's size, before its operations, and no step brings one in.

use rustc_hash::FxHashSet;

use super::module::{Module, OpId};
use crate::dialects::{self, Bound, Trips};
use crate::text::{Tokens, affine_map};

pub fn count(module: &Module) -> usize {
    let of_op = |op: OpId| {
        let idle_loops = dialects::trips(module, op).into_iter().filter(never_runs).count();
        let maps = module.entries(op).filter(|(.., value)| value.starts_with("affine_"));
        let zero_divisors: usize = maps.map(|(.., map)| affine_map::zero_divisors(map)).sum();
        idle_loops + zero_divisors + usize::from(has_equal_cases(module, op))
    };
    module.op_ids().map(of_op).sum::<usize>() + usize::from(module.op_ids().any(|op| has_zero_extent(module, op)))
}

/// Types are left to the passes that change them, none of which makes an extent 0. But generic form has some shapes as
/// lists of numbers.
fn has_zero_extent(module: &Module, op: OpId) -> bool {
    let mut shapes = module.entries(op).filter(|(_, name, _)| name.ends_with("shape") || *name == "static_sizes");
    shapes.any(|(.., shape)| shape.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "0"))
}

fn never_runs(trips: &Trips) -> bool {
    // A reader takes a lower bound that is no number to be 0 or more.
    let start = trips.lower.iter().filter_map(Bound::number).max().unwrap_or(0);
    trips.upper.iter().any(|upper| match upper {
        Bound::Number(end) => start >= *end,
        Bound::Value(_) => trips.lower.contains(upper),
        Bound::Unknown => false,
    })
}

/// The values are spelled `dense<[3, 5]> : vector<2xi32>`, or as a splat if all are the same.
fn has_equal_cases(module: &Module, op: OpId) -> bool {
    let Some((_, values)) = module.entry(op, "case_values") else { return false };
    let tokens = Tokens::new(values);
    let distinct = FxHashSet::from_iter(tokens.items(2).iter().map(|value| tokens.spelling(value)));
    // The first successor is the default.
    distinct.len().max(1) + 1 < module.ops[op].successors.len()
}

#[cfg(test)]
mod tests {
    use crate::Case;
    use crate::testing::procedure;

    fn count(body: &str) -> usize {
        let constants = r#"%one = "arith.constant"() <{value = 1 : index}> : () -> index
                           %two = "arith.constant"() <{value = 2 : index}> : () -> index"#;
        let text = procedure("%a: index, %b: index", &format!("{constants}\n{body}"));
        super::count(&Case::new(&text, Vec::new()).module().unwrap())
    }

    const BODY: &str = r#"({ ^body(%i: index): "d.yield"() : () -> () })"#;

    #[test]
    fn a_loop_that_never_runs_is_one() {
        for (bounds, oddities) in [("%a, %b", 0), ("%a, %a", 1), ("%one, %two", 0), ("%two, %one", 1), ("%a, %one", 0)]
        {
            let text = format!(r#""scf.for"({bounds}, %one) {BODY} : (index, index, index) -> ()"#);
            assert_eq!(count(&text), oddities, "{bounds}");
        }
        for (lower, upper, oddities) in
            [("-4", "0", 0), ("1", "1", 1), ("0", "s0, 0 * 4", 1), ("s0", "s0", 1), ("0", "s0", 0)]
        {
            let maps = format!(
                "lowerBoundMap = affine_map<()[s0] -> ({lower})>, upperBoundMap = affine_map<()[s0] -> ({upper})>"
            );
            let text = format!(r#""affine.for"(%a, %a) <{{{maps}}}> {BODY} : (index, index) -> ()"#);
            assert_eq!(count(&text), oddities, "{lower} to {upper}");
        }
    }

    #[test]
    fn each_dimension_of_a_parallel_loop_counts() {
        let entries = "lowerBoundsGroups = dense<1> : tensor<2xi32>, lowerBoundsMap = affine_map<() -> (1, 0)>, \
                       upperBoundsGroups = dense<[1, 2]> : tensor<2xi32>, upperBoundsMap = affine_map<()[s0] -> (1, s0, 0)>";
        assert_eq!(count(&format!(r#""affine.parallel"(%a) <{{{entries}}}> {BODY} : (index) -> ()"#)), 2);
    }

    #[test]
    fn so_are_a_zero_divisor_and_equal_cases() {
        for (divisor, oddities) in [("0", 1), ("(s0 * 0)", 1), ("s0", 0), ("2", 0)] {
            let text = format!(r#""d.apply"() {{map = affine_map<()[s0] -> (s0 floordiv {divisor})>}} : () -> ()"#);
            assert_eq!(count(&text), oddities, "{divisor}");
        }
        for (values, oddities) in [("[1, 2]", 0), ("[1, 1]", 1), ("1", 1)] {
            let text = format!(
                r#""cf.switch"()[^e, ^e, ^e] <{{case_values = dense<{values}> : vector<2xi8>}}> : () -> () ^e:"#
            );
            assert_eq!(count(&text), oddities, "{values}");
        }
    }
}
