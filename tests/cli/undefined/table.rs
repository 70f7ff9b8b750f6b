//! The table of total and guarded operations, compared with the definitions that MLIR 22 installs.

use std::collections::HashMap;

use regex::Regex;

use crate::support::*;

const DEFINITIONS: [&str; 12] = [
    "IR/BuiltinOps.td",
    "Dialect/Affine/IR/AffineOps.td",
    "Dialect/Arith/IR/ArithOps.td",
    "Dialect/ControlFlow/IR/ControlFlowOps.td",
    "Dialect/Func/IR/FuncOps.td",
    "Dialect/Index/IR/IndexOps.td",
    "Dialect/LLVMIR/LLVMOps.td",
    "Dialect/Math/IR/MathOps.td",
    "Dialect/MemRef/IR/MemRefOps.td",
    "Dialect/SCF/IR/SCFOps.td",
    "Dialect/Tensor/IR/TensorOps.td",
    "Dialect/Vector/IR/VectorOps.td",
];

/// The documentation of each operation, by its name.
fn descriptions() -> HashMap<String, String> {
    let scratch = Scratch::new();
    let llvm = llvm_22().display().to_string();
    let mut descriptions = HashMap::new();
    for file in DEFINITIONS {
        let line =
            format!("{llvm}/bin/mlir-tblgen --gen-op-doc -I {llvm}/include {llvm}/include/mlir/{file} -o ops.md");
        scratch.shell(&line).exits(0);
        for section in scratch.read("ops.md").split("\n### `").skip(1) {
            let (name, description) = section.split_once('`').unwrap();
            descriptions.insert(name.to_owned(), description.to_owned());
        }
    }
    descriptions
}

#[test]
fn each_row_is_an_operation_and_a_total_one_has_nothing_undefined_in_its_definition() {
    let descriptions = descriptions();
    let warning = Regex::new(r"(?i)poison|undefined|unspecified").unwrap();
    let mut unknown = Vec::new();
    let mut warned_of = Vec::new();
    for (name, is_total) in reducer_passes::safety_table() {
        match descriptions.get(&name) {
            None => unknown.push(name),
            Some(description) if is_total && warning.is_match(description) => warned_of.push(name),
            Some(_) => {}
        }
    }
    assert_eq!(unknown, ["vector.splat"], "only earlier releases of MLIR have this one");
    let explained = [
        // It passes poison on, and makes none.
        "arith.select",
        // The row of `memref.get_global` covers a write to a constant.
        "memref.global",
        // The row of `scf.parallel` covers the order.
        "scf.reduce",
        // It does not take poison yet.
        "vector.extract_strided_slice",
    ];
    assert_eq!(warned_of, explained);
}
