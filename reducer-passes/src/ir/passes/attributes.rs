//! Attributes and properties.

use crate::ir::names_segments;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};

/// First those that are likely optional, which can go together; then the rest.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for op in module.op_ids() {
        for (index, name, value) in module.entries(op) {
            let is_required = matches!(name, "function_type" | "callee")
                || (name == "sym_name" && !module.is_module(op))
                || names_segments(name);
            // The parser puts a default back, and custom syntax does not show it.
            let is_default = value.ends_with("<none>");
            let is_likely_optional = name.contains('.')
                || matches!(name, "sym_visibility" | "arg_attrs" | "res_attrs" | "fastmath" | "alignment")
                || value.is_empty();
            if !is_required && !is_default && is_likely_optional == (round == 0) {
                edits.push(vec![Step::DropEntry(op, index)]);
            }
        }
    }
    (round < 2).then_some(edits)
}

/// Adds a copy of each entry that the same operation lacks in `printed`, or has with another value.
pub fn copy_lost(module: &Module, printed: &Module, prefix: &str) -> Option<Edit> {
    if module.ops.len() != printed.ops.len() {
        return None;
    }
    let of_op = |op| {
        let lost = module
            .entries(op)
            .filter(move |&(_, name, value)| printed.entry(op, name).is_none_or(|(_, new)| new != value));
        lost.map(move |(_, name, value)| Step::AddAttribute(op, format!("{prefix}{name}"), value.to_owned()))
    };
    Some(Edit::from_iter(module.op_ids().flat_map(of_op))).filter(|edit| !edit.is_empty())
}
