//! The checks move a program's stack buffers to the heap. There each has to be freed, or a hot call uses up all memory.

use crate::ir::code::{Code, Operand};
use crate::ir::module::{Module, OpId};
use crate::ir::step::Edit;

/// The operations before which a buffer's life is over. There are none if it may outlive its block.
fn ends(module: &Module, alloca: OpId) -> Vec<OpId> {
    let block = module.ops[alloca].block;
    let Some(parent) = module.parent(alloca) else { return Vec::new() };
    if module.is_function(parent) && module.entry_block(parent) == Some(block) {
        return module.returns(parent).collect();
    }
    let hands_on_buffer = |op: &OpId| module.ops[*op].operands.iter().any(|&value| module.ty(value).contains("memref"));
    let last = module.blocks[block].ops.last().copied();
    Vec::from_iter(last.filter(|last| module.ops[*last].successors.is_empty() && !hands_on_buffer(last)))
}

/// We cannot free such a buffer in time, so a use after its function has returned would pass.
pub fn may_escape(module: &Module, op: OpId) -> bool {
    module.ops[op].name == "memref.alloca" && ends(module, op).is_empty()
}

pub fn frees(module: &Module) -> Edit {
    let mut steps = Edit::new();
    for alloca in module.op_ids().filter(|&op| module.ops[op].name == "memref.alloca") {
        for (end, buffer) in ends(module, alloca).into_iter().zip(module.ops[alloca].results.clone().cycle()) {
            let mut code = Code::new(String::new());
            code.add(None, "memref.dealloc", &[&Operand::of(module, buffer)], "");
            steps.push(code.before(end));
        }
    }
    steps
}
