//! Poison is undefined only where it is used. Arithmetic passes it on, and a `select` may discard it.
//!
//! Each value that may be poison gets a truth value beside it, lane by lane. Any other use asserts that: we do not follow
//! poison through memory, calls or branches.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::guard::Guard;
use crate::dialects::{self, Hazard};
use crate::ir::code::{Code, Operand, lanes_of};
use crate::ir::module::{Module, OpId, ValueId};
use crate::ir::step::Edit;

/// For each value that may be poison, whether it is none.
type Flags = BTreeMap<ValueId, Operand>;

/// The steps of the guards, and those that follow their poison to its uses.
pub fn follow(module: &Module, guards: Vec<Guard>) -> Edit {
    let mut guards = FxHashMap::from_iter(guards.into_iter().map(|guard| (guard.op, guard)));
    let mut steps = Edit::new();
    let mut flags = Flags::new();
    let mut passed_on = FxHashSet::default();
    for op in module.op_ids() {
        let mut own = None;
        if let Some(guard) = guards.remove(&op) {
            own = guard.is_defined;
            steps.push(guard.code.before(op));
            steps.extend(guard.steps);
        }
        let Some(result) = module.ops[op].results.clone().next() else { continue };
        if passes_on(module, op, &flags) {
            let operands = module.ops[op].operands.iter().enumerate();
            passed_on
                .extend(operands.filter(|(_, value)| flags.contains_key(value)).map(|(position, _)| (op, position)));
            let mut code = Code::new(format!("poison{op}"));
            let inherited = inherited(module, op, &flags, &mut code);
            own = own.map(|own| code.both(inherited.as_ref(), own)).or(inherited);
            steps.push(code.before(op));
        }
        flags.extend(own.map(|own| (result, own)));
    }
    for (&value, is_defined) in &flags {
        for &(user, position) in module.values[value].uses.iter().filter(|place| !passed_on.contains(*place)) {
            let mut code = Code::new(format!("use{user}_{position}"));
            code.assert(is_defined.clone());
            steps.push(code.before(user));
        }
    }
    steps
}

/// Whether an operand may be poison, and the operation then only makes the same lanes of its result poison.
fn passes_on(module: &Module, op: OpId, flags: &Flags) -> bool {
    let own = &module.ops[op];
    let is_harmless = dialects::hazard(&own.name).is_some_and(|hazard| !matches!(hazard, Hazard::Division(_)));
    if !dialects::of(&own.name).works_by_lane || !is_harmless || own.results.len() != 1 || module.is_call(op) {
        return false;
    }
    let lanes = lanes_of(module.ty(own.results.start), "i1");
    let mut of_operands = own.operands.iter().filter_map(|operand| flags.get(operand)).peekable();
    of_operands.peek().is_some() && of_operands.all(|flag| flag.ty == lanes)
}

fn inherited(module: &Module, op: OpId, flags: &Flags, code: &mut Code) -> Option<Operand> {
    let own = &module.ops[op];
    let (true, &[condition, first, second]) = (own.name.ends_with(".select"), &own.operands[..]) else {
        let of_operands = own.operands.iter().filter_map(|operand| flags.get(operand));
        return of_operands.fold(None, |so_far, flag| Some(code.both(so_far.as_ref(), flag.clone())));
    };
    let lanes = lanes_of(module.ty(first), "i1");
    let [first, second] =
        [first, second].map(|side| flags.get(&side).cloned().unwrap_or_else(|| code.constant(&lanes, 1)));
    let chosen = code.value(&lanes, "arith.select", &[&Operand::of(module, condition), &first, &second], "");
    Some(code.both(flags.get(&condition), chosen))
}
