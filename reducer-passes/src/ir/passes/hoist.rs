//! An operation gives way to what it holds.

use crate::ir::module::{BlockId, OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

/// One round for each region.
pub fn regions(module: &Module, region: usize) -> Option<Vec<Edit>> {
    let is_plain = |&op: &OpId| !module.is_function(op) && !module.is_module(op) && !module.is_known_terminator(op);
    let holders: Vec<OpId> = module.op_ids().filter(|&op| module.ops[op].regions.len() > region).collect();
    let edit = |op| Some(splice(module, module.single_block(op, region)?, op));
    (!holders.is_empty()).then(|| holders.into_iter().filter(is_plain).filter_map(edit).collect())
}

/// A failure may need a region only as code that never runs. So is all of a private function that nothing calls.
pub fn dead_code(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |op: OpId, region: usize| {
        let (block, function) = (module.single_block(op, region)?, module.function_around(op)?);
        let is_conditional = module.ops[op].regions.len() > 1 && module.blocks[block].ops.len() > 1;
        if !is_conditional || !module.users_of_symbol(function).is_empty() {
            return None;
        }
        let hide = module.make_private(function)?;
        Some([splice(module, block, op), vec![hide]].concat())
    };
    let of_op = |op: OpId| (0..module.ops[op].regions.len()).filter_map(move |region| edit(op, region));
    once(round, || module.op_ids().flat_map(of_op).collect())
}

/// Nested modules, then functions that need neither a caller nor an argument.
pub fn wrappers(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let edit = |op: OpId| {
        let block = module.single_block(op, 0)?;
        let is_wrapper = match round {
            0 => module.is_module(op) && module.root() != Some(op),
            _ => module.is_function(op) && module.blocks[block].arguments.is_empty(),
        };
        (is_wrapper && module.users_of_symbol(op).is_empty()).then(|| splice(module, block, op))
    };
    (round < 2).then(|| module.op_ids().filter_map(edit).collect())
}

/// Puts a block in place of an operation: its operands feed the arguments, and the terminator feeds its results.
pub fn splice(module: &Module, block: BlockId, id: OpId) -> Edit {
    let (op, terminator) = (&module.ops[id], module.terminator(block));
    let mut edit = vec![Step::Move(block, id), Step::Erase(id)];
    edit.extend(terminator.map(Step::Erase));
    edit.extend(bind(module, module.blocks[block].arguments.clone(), &op.operands));
    edit.extend(bind(module, op.results.clone(), terminator.map_or(&[], |last| &module.ops[last].operands)));
    edit
}

/// Carried values come last in their lists. Any other, such as a loop's index, takes a value of its type.
fn bind(module: &Module, wanted: std::ops::Range<ValueId>, given: &[ValueId]) -> impl Iterator<Item = Step> {
    wanted.rev().enumerate().filter_map(move |(from_end, old)| {
        let mut choices = given.iter().rev().nth(from_end).into_iter().chain(given);
        choices.find(|&&new| module.ty(new) == module.ty(old)).map(|&new| Step::Replace(old, new))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, procedure};

    #[test]
    fn a_loop_gives_way_to_its_body() {
        let before = r#"%r = "d.for"(%n, %x) ({ ^b(%i: index, %acc: i8):
              %s = "d.step"(%i, %acc) : (index, i8) -> i8
              "d.yield"(%s) : (i8) -> ()
            }) : (index, i8) -> i8
            "d.use"(%r) : (i8) -> ()"#;
        let after = "%s = \"d.step\"(%n, %x) : (index, i8) -> i8 \"d.use\"(%s) : (i8) -> ()";
        assert_offers("hoist-regions", &procedure("%n: index, %x: i8", before), &procedure("%n: index, %x: i8", after));
    }

    #[test]
    fn a_region_becomes_the_body_of_a_private_function() {
        let op = "\"d.op\"() : () -> ()";
        let before = format!("\"d.if\"() ({{ {op} \"d.yield\"() : () -> () }}, {{}}) : () -> ()");
        let after = procedure("", op).replace("\n})", "\n}) {sym_visibility = \"private\"}");
        assert_offers("hoist-dead-code", &procedure("", &before), &after);
    }

    #[test]
    fn unwraps_modules_and_functions() {
        let (op, module) =
            ("\"d.op\"() : () -> ()", |body: &str| format!("\"builtin.module\"() ({{{body}}}) : () -> ()"));
        assert_offers("unwrap-modules", &module(&module(op)), &module(op));
        assert_offers("unwrap-modules", &module(&procedure("", op)), &module(op));
    }
}
