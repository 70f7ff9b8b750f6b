//! `linalg.copy` in place of a structured operation that only has to read and write. A matmul or a convolution has a
//! body that custom syntax hides and restores, so no other pass can shrink it.

use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::once;

pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let is_structured = |&op: &OpId| module.ops[op].name.starts_with("linalg.");
    once(round, || module.op_ids().filter(is_structured).filter_map(|op| copy(module, op)).collect())
}

fn copy(module: &Module, id: OpId) -> Option<Edit> {
    let (operands, block) = (&module.ops[id].operands, module.single_block(id, 0)?);
    let (arguments, exit) = (Vec::from_iter(module.blocks[block].arguments.clone()), module.terminator(block)?);
    let ([inputs @ .., output], [others @ .., read, written]) = (&operands[..], &arguments[..]) else { return None };
    if others.is_empty() || module.ops[exit].operands.len() != 1 || module.ty(*read) != module.ty(*written) {
        return None;
    }
    let source = inputs.iter().find(|&&input| module.ty(input) == module.ty(*output)).unwrap_or(output);
    let mut edit = vec![
        Step::Become(id, "linalg.copy".to_owned(), None),
        Step::AddAttribute(id, "operandSegmentSizes".to_owned(), "array<i32: 1, 1>".to_owned()),
        Step::AddOperands(id, vec![*source, *output]),
        Step::DropOperand(exit, 0),
        Step::AddOperands(exit, vec![*read]),
    ];
    edit.extend(module.drop_operands(id));
    edit.extend(others.iter().map(|&argument| Step::DropValue(argument)));
    edit.extend(module.blocks[block].ops.iter().filter(|&&op| op != exit).map(|&op| Step::Erase(op)));
    Some(edit)
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_offers, procedure};

    #[test]
    fn a_matmul_becomes_a_copy() {
        let before = r#""linalg.matmul"(%a, %b, %c) <{operandSegmentSizes = array<i32: 2, 1>}> ({
            ^b(%x: i8, %y: i8, %z: i8):
              %p = "arith.muli"(%x, %y) : (i8, i8) -> i8
              "linalg.yield"(%p) : (i8) -> ()
            }) : (!t.a, !t.c, !t.c) -> ()"#;
        let after = r#""linalg.copy"(%b, %c) ({ ^b(%y: i8, %z: i8): "linalg.yield"(%y) : (i8) -> () })
            {operandSegmentSizes = array<i32: 1, 1>} : (!t.c, !t.c) -> ()"#;
        let arguments = "%a: !t.a, %b: !t.c, %c: !t.c";
        assert_offers("make-copies", &procedure(arguments, before), &procedure(arguments, after));
    }
}
