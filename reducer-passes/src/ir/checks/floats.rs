//! The sign of a NaN, and that of the least of two zeros, are for the compiler to choose. A comparison of outputs leaves
//! them out where they are printed, so they must not reach any other value.

use super::arithmetic::{FloatIs, compare_floats, element};
use super::guard::Guard;
use crate::ir::code::{Is, Operand, lanes_of};
use crate::ir::literal;

/// `None` unless it is a float of the usual kinds, or a vector of those.
fn width(float: &Operand) -> Option<u32> {
    element(&float.ty).trim_start_matches('b').strip_prefix('f')?.parse().ok()
}

pub fn bits(guard: &mut Guard) -> Option<()> {
    let operand = guard.operands.last()?.clone();
    if literal::width(element(&operand.ty)).is_none() {
        width(&operand)?;
        let is_number = compare_floats(guard, &operand, FloatIs::Ordered, &operand);
        guard.poison_unless(is_number, "reads the sign of a NaN, which is unspecified");
    }
    Some(())
}

pub fn either_zero(guard: &mut Guard) -> Option<()> {
    let module = guard.module;
    let mut uses = module.ops[guard.op].results.clone().flat_map(|result| &module.values[result].uses);
    if uses.all(|&(user, _)| module.is_print(user)) {
        return Some(());
    }
    let [left, right] = <[Operand; 2]>::try_from(guard.operands.clone()).ok()?;
    let integers = lanes_of(&left.ty, &format!("i{}", width(&left)?));
    let [left_bits, right_bits] = [&left, &right].map(|side| guard.code.value(&integers, "arith.bitcast", &[side], ""));
    let are_identical = guard.code.compare(&left_bits, Is::Equal, &right_bits);
    let differ = compare_floats(guard, &left, FloatIs::Unequal, &right);
    let holds = guard.code.arith("ori", &are_identical, &differ);
    guard.poison_unless(holds, "chooses between two zeros, which is unspecified");
    Some(())
}
