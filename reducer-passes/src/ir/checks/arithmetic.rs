//! Checks of divisors, shifts and conversions, and of what flags promise. Each gives `None` for a type that it cannot check.

use super::guard::Guard;
use crate::dialects::{Hazard, Promise, Sign};
use crate::ir::code::{Is, Operand, lanes_of};
use crate::ir::literal;
use crate::text::shaped::Shaped;

/// The type itself, or that of the lanes of a vector of fixed size.
pub fn element(ty: &str) -> &str {
    Shaped::parse(ty).filter(|vector| vector.kind == "vector" && !ty.contains('[')).map_or(ty, |vector| vector.element)
}

fn width(operand: &Operand) -> Option<u32> {
    literal::width(element(&operand.ty))
}

fn two_integers(guard: &Guard) -> Option<[Operand; 2]> {
    let both = <[Operand; 2]>::try_from(guard.operands.clone()).ok()?;
    width(&both[0]).map(|_| both)
}

pub fn division(guard: &mut Guard, sign: Sign) -> Option<()> {
    let [dividend, divisor] = two_integers(guard)?;
    guard.require_number(&divisor, Is::Unequal, 0, "divides by zero");
    if sign == Sign::Signed {
        let is_not_least = guard.code.compare_with(&dividend, Is::Unequal, i64::MIN >> (64 - width(&divisor)?));
        let is_not_minus_one = guard.code.compare_with(&divisor, Is::Unequal, -1);
        let holds = guard.code.arith("ori", &is_not_least, &is_not_minus_one);
        guard.require(holds, "overflows");
    }
    Some(())
}

pub fn shift(guard: &mut Guard) -> Option<()> {
    let [_, amount] = two_integers(guard)?;
    let holds = guard.code.compare_with(&amount, Is::Below, width(&amount)?.into());
    guard.poison_unless(holds, "shifts by its width or more");
    Some(())
}

/// Every float that we check fits an `f64`, and so does each bound.
fn as_double(guard: &mut Guard, operand: &Operand) -> Option<Operand> {
    match element(&operand.ty) {
        "f64" => Some(operand.clone()),
        "f32" | "f16" | "bf16" => Some(guard.code.value(&lanes_of(&operand.ty, "f64"), "arith.extf", &[operand], "")),
        _ => None,
    }
}

/// The predicates of `arith.cmpf`. All but the last are false for a NaN.
#[derive(Clone, Copy)]
pub enum FloatIs {
    Greater = 2,
    AtLeast = 3,
    Less = 4,
    Ordered = 7,
    Unequal = 13,
}

/// `number` is spelled as in an attribute.
fn compare_float(guard: &mut Guard, double: &Operand, is: FloatIs, number: &str) -> Operand {
    let ty = &double.ty;
    let value = if ty == "f64" { format!("value = {number} : f64") } else { format!("value = dense<{number}> : {ty}") };
    let number = guard.code.value(ty, literal::CONSTANT, &[], &value);
    compare_floats(guard, double, is, &number)
}

pub fn compare_floats(guard: &mut Guard, left: &Operand, is: FloatIs, right: &Operand) -> Operand {
    let predicate = format!("predicate = {} : i64", is as u8);
    guard.code.value(&lanes_of(&left.ty, "i1"), "arith.cmpf", &[left, right], &predicate)
}

pub fn float_to_integer(guard: &mut Guard, sign: Sign) -> Option<()> {
    let bits = literal::width(element(guard.result_type()?))? as i32;
    let double = as_double(guard, &guard.operands.first()?.clone())?;
    let (is_above, least, end) = match sign {
        Sign::Unsigned => (FloatIs::Greater, -1.0, 2f64.powi(bits)),
        // At this width a double has no number between the least integer and the one below it.
        Sign::Signed if bits > 53 => (FloatIs::AtLeast, -(2f64.powi(bits - 1)), 2f64.powi(bits - 1)),
        Sign::Signed => (FloatIs::Greater, -(2f64.powi(bits - 1)) - 1.0, 2f64.powi(bits - 1)),
    };
    for (is, bound) in [(is_above, least), (FloatIs::Less, end)] {
        let holds = compare_float(guard, &double, is, &format!("{bound:.1}"));
        guard.poison_unless(holds, "converts a float that does not fit");
    }
    Some(())
}

fn extension(sign: Sign) -> &'static str {
    if sign == Sign::Signed { "arith.extsi" } else { "arith.extui" }
}

fn shift_right(sign: Sign) -> &'static str {
    if sign == Sign::Signed { "shrsi" } else { "shrui" }
}

pub fn promise(guard: &mut Guard, hazard: Hazard, promise: Promise) -> Option<()> {
    match promise {
        Promise::NoWrap { signed, unsigned } => {
            for (_, sign) in [(signed, Sign::Signed), (unsigned, Sign::Unsigned)].into_iter().filter(|(is, _)| *is) {
                let holds = does_not_wrap(guard, hazard, sign)?;
                guard.poison_unless(holds, "overflows, which its flags rule out");
            }
        }
        Promise::Exact => {
            let holds = is_exact(guard, hazard)?;
            guard.poison_unless(holds, "is not exact, as its flag says");
        }
        Promise::Disjoint => {
            let [left, right] = two_integers(guard)?;
            let common = guard.code.arith("andi", &left, &right);
            let holds = guard.code.compare_with(&common, Is::Equal, 0);
            guard.poison_unless(holds, "has operands that are not disjoint, as its flag says");
        }
        Promise::NonNegative => {
            let operand = guard.operands.first().filter(|operand| width(operand).is_some())?.clone();
            let holds = guard.code.compare_with(&operand, Is::Greater, -1);
            guard.poison_unless(holds, "has a negative operand, which its flag rules out");
        }
        Promise::Finite { no_nan, no_infinity } => finite(guard, no_nan, no_infinity)?,
    }
    Some(())
}

fn does_not_wrap(guard: &mut Guard, hazard: Hazard, sign: Sign) -> Option<Operand> {
    match hazard {
        Hazard::Wraps(name) => {
            let [left, right] = two_integers(guard)?;
            let wrapped = guard.code.arith(name, &left, &right);
            let [left, right, wrapped] = [left, right, wrapped].map(|mut value| {
                if element(&value.ty) == "index" {
                    value = guard.code.value(&lanes_of(&value.ty, "i64"), "arith.index_cast", &[&value], "");
                }
                guard.code.value(&lanes_of(&value.ty, "i128"), extension(sign), &[&value], "")
            });
            let exact = guard.code.arith(name, &left, &right);
            Some(guard.code.compare(&exact, Is::Equal, &wrapped))
        }
        Hazard::ShiftLeft => {
            let [value, amount] = two_integers(guard)?;
            let shifted = guard.code.arith("shli", &value, &amount);
            let back = guard.code.arith(shift_right(sign), &shifted, &amount);
            Some(guard.code.compare(&back, Is::Equal, &value))
        }
        Hazard::Truncation => {
            let value = guard.operands.first().filter(|operand| width(operand).is_some())?.clone();
            let narrow = guard.code.value(guard.result_type()?, "arith.trunci", &[&value], "");
            let back = guard.code.value(&value.ty, extension(sign), &[&narrow], "");
            Some(guard.code.compare(&back, Is::Equal, &value))
        }
        _ => None,
    }
}

fn is_exact(guard: &mut Guard, hazard: Hazard) -> Option<Operand> {
    let [left, right] = two_integers(guard)?;
    match hazard {
        Hazard::Division(sign) => {
            let remainder = guard.code.arith(if sign == Sign::Signed { "remsi" } else { "remui" }, &left, &right);
            Some(guard.code.compare_with(&remainder, Is::Equal, 0))
        }
        Hazard::ShiftRight(sign) => {
            let shifted = guard.code.arith(shift_right(sign), &left, &right);
            let back = guard.code.arith("shli", &shifted, &right);
            Some(guard.code.compare(&back, Is::Equal, &left))
        }
        _ => None,
    }
}

/// The promise is of the operands and of the result. A copy of the operation without its flags gives that.
fn finite(guard: &mut Guard, no_nan: bool, no_infinity: bool) -> Option<()> {
    const INFINITIES: [&str; 2] = ["0x7FF0000000000000", "0xFFF0000000000000"];
    let op = &guard.module.ops[guard.op];
    let ty = guard.result_type().filter(|_| op.results.len() == 1 && !guard.module.is_call(guard.op))?;
    let others = guard.module.entries(guard.op).filter(|(_, name, _)| !name.starts_with("fastmath"));
    let attributes = Vec::from_iter(others.map(|(_, name, value)| format!("{name} = {value}"))).join(", ");
    let copy = guard.code.value(ty, &op.name, &Vec::from_iter(&guard.operands), &attributes);
    let floats = guard.operands.iter().chain([&copy]).filter(|value| literal::width(element(&value.ty)).is_none());
    for value in Vec::from_iter(floats.cloned()) {
        let double = as_double(guard, &value)?;
        let not_nan = no_nan.then_some((FloatIs::Ordered, "0.0"));
        let not_infinite = INFINITIES.into_iter().filter(|_| no_infinity).map(|number| (FloatIs::Unequal, number));
        for (is, number) in not_nan.into_iter().chain(not_infinite) {
            let mut holds = compare_float(guard, &double, is, number);
            // As in a reduction, all lanes of the operand go into one result.
            if holds.ty != lanes_of(ty, "i1") {
                holds = Some(guard.code.all_lanes(holds)).filter(|_| Shaped::parse(ty).is_none())?;
            }
            guard.poison_unless(holds, "has a NaN or an infinity, which its flags rule out");
        }
    }
    Some(())
}
