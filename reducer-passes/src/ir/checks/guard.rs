//! The check of one operation, while it is being written.

use crate::ir::code::{Code, Is, Operand};
use crate::ir::module::{Module, OpId};
use crate::ir::step::Edit;

pub struct Guard<'a> {
    pub module: &'a Module,
    pub op: OpId,
    pub operands: Vec<Operand>,
    /// It goes before the operation.
    pub code: Code,
    /// What it changes elsewhere.
    pub steps: Edit,
    /// What is wrong if it fails, in words. It is empty for a total operation.
    pub finds: Vec<&'static str>,
    /// For each lane of the result, whether that is no poison. `None` if it never is.
    pub is_defined: Option<Operand>,
}

impl<'a> Guard<'a> {
    pub fn new(module: &'a Module, op: OpId) -> Self {
        Self {
            module,
            op,
            operands: module.ops[op].operands.iter().map(|&value| Operand::of(module, value)).collect(),
            code: Code::new(format!("check{op}")),
            steps: Edit::new(),
            finds: Vec::new(),
            is_defined: None,
        }
    }

    pub fn entry(&self, name: &str) -> Option<&'a str> {
        Some(self.module.entry(self.op, name)?.1)
    }

    pub fn result_type(&self) -> Option<&'a str> {
        Some(self.module.ty(self.module.ops[self.op].results.clone().next()?))
    }

    fn note(&mut self, finding: &'static str) {
        if !self.finds.contains(&finding) {
            self.finds.push(finding);
        }
    }

    /// Unless this holds, running the operation is undefined.
    pub fn require(&mut self, holds: Operand, finding: &'static str) {
        self.code.assert(holds);
        self.note(finding);
    }

    pub fn require_number(&mut self, left: &Operand, is: Is, number: i64, finding: &'static str) {
        let holds = self.code.compare_with(left, is, number);
        self.require(holds, finding);
    }

    /// Unless this holds, the result is poison. That is undefined only where it is used.
    pub fn poison_unless(&mut self, holds: Operand, finding: &'static str) {
        self.is_defined = Some(self.code.both(self.is_defined.as_ref(), holds));
        self.note(finding);
    }
}
