//! Checks of loops. The trips of a parallel loop may run in any order, so the program has to print the same when they
//! run backwards.

use super::bounds::mixed_list;
use super::guard::Guard;
use crate::dialects::{self, Bound};
use crate::ir::code::{Code, Is, Operand, given_name};
use crate::ir::literal;
use crate::ir::module::ValueId;
use crate::ir::step::Step;

const BAD_STEP: &str = "has a step that is not positive";

pub fn step(guard: &mut Guard) -> Option<()> {
    let step = guard.operands.get(2).filter(|step| literal::width(&step.ty).is_some())?.clone();
    guard.require_number(&step, Is::Greater, 0, BAD_STEP);
    let [low, high] = [0, 1].map(|position| guard.operands[position].clone());
    let code = &mut guard.code;
    let last = last_index(code, &low, &high, &step);
    let next = code.arith("addi", &last, &step);
    let rises = code.compare(&next, Is::Greater, &last);
    let has_trips = code.compare(&high, Is::Greater, &low);
    let yes = code.constant("i1", 1);
    let holds = code.value("i1", "arith.select", &[&has_trips, &rises, &yes], "");
    guard.require(holds, "has an index that overflows");
    Some(())
}

/// The index of a loop's last trip, if it has one.
fn last_index(code: &mut Code, low: &Operand, high: &Operand, step: &Operand) -> Operand {
    let one = code.constant(&step.ty, 1);
    let span = code.arith("subi", high, low);
    let span = code.arith("subi", &span, &one);
    let trips_before_last = code.arith("divui", &span, step);
    let span = code.arith("muli", &trips_before_last, step);
    code.arith("addi", low, &span)
}

fn given(index: ValueId) -> Operand {
    Operand { name: given_name(index), ty: "index".to_owned() }
}

pub fn backwards(guard: &mut Guard) -> Option<()> {
    let module = guard.module;
    let body = &module.blocks[module.single_block(guard.op, 0)?];
    let indices = Vec::from_iter(body.arguments.clone().filter(|&argument| module.ty(argument) == "index"));
    let mut code = Code::new(format!("order{}", guard.op));
    if guard.entry("lowerBoundsMap").is_some() {
        reverse_by_maps(guard, &indices, &mut code)?;
    } else {
        reverse_by_arithmetic(guard, &indices, &mut code)?;
    }
    guard.steps.extend(indices.into_iter().map(Step::Redefine));
    guard.steps.push(code.before(*body.ops.first()?));
    guard.finds.insert(0, "depends on the order of its trips, as a race or a sum of floats does");
    Some(())
}

/// An index of an affine loop has to stay affine, which takes constant bounds.
fn reverse_by_maps(guard: &Guard, indices: &[ValueId], code: &mut Code) -> Option<()> {
    let trips = dialects::trips(guard.module, guard.op);
    let steps = guard.entry("steps")?.trim_matches(['[', ']']).split(',');
    (trips.len() == indices.len()).then_some(())?;
    for ((&index, trips), step) in indices.iter().zip(trips).zip(steps) {
        let step = step.trim().parse().ok().filter(|step: &i64| *step > 0)?;
        let numbers = |bounds: &[Bound]| bounds.iter().map(Bound::number).collect::<Option<Vec<i64>>>();
        let low = numbers(&trips.lower)?.into_iter().max()?;
        let high = numbers(&trips.upper)?.into_iter().min()?;
        let last = low.checked_add(high.checked_sub(low)?.checked_sub(1)? / step * step)?;
        let map = format!("map = affine_map<(d0) -> ({} - d0)>", low.checked_add(last)?);
        code.add(Some(&Operand::of(guard.module, index)), "affine.apply", &[&given(index)], &map);
    }
    Some(())
}

fn reverse_by_arithmetic(guard: &mut Guard, indices: &[ValueId], code: &mut Code) -> Option<()> {
    let operands = guard.operands.clone();
    let dynamic = &mut operands.iter();
    let mut list = |name| match guard.entry(name) {
        Some(_) => mixed_list(guard, name, dynamic),
        None => Some(dynamic.take(indices.len()).cloned().collect()),
    };
    let lows = list("staticLowerBound")?;
    let highs = list("staticUpperBound")?;
    let steps = list("staticStep")?;
    (steps.len() == indices.len()).then_some(())?;
    for (((&index, low), high), step) in indices.iter().zip(&lows).zip(&highs).zip(&steps) {
        guard.require_number(step, Is::Greater, 0, BAD_STEP);
        let last = last_index(code, low, high, step);
        let gone = code.arith("subi", &given(index), low);
        code.add(Some(&Operand::of(guard.module, index)), "arith.subi", &[&last, &gone], "");
    }
    Some(())
}
