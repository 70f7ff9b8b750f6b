//! Results with nothing left that a maintainer would remove, and nothing odd brought in.

use crate::support::*;

const ON_ASSERTIONS: &str = "--tool mlir-opt-22a";

#[test]
fn an_attribute_that_the_printer_leaves_out_is_put_back_in_custom_syntax() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("testdata/kinds/empty-result-attributes.mlir {ON_ASSERTIONS}"));
    assert_eq!(scratch.ir("out.mlir"), "func.func private @f() attributes {res_attrs = []}\n");
}

#[test]
fn a_rank_goes_with_the_lists_of_two_operations() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("testdata/kinds/vectorize-too-few-sizes.mlir {ON_ASSERTIONS}"));
    let ir = scratch.ir("out.mlir");
    assert!(ir.contains("[1, 1] [1, 1] : tensor<1x1xi32>") && ir.contains("vector_sizes [1] "), "{ir}");
}

#[test]
fn a_special_function_and_the_fields_of_a_type_go() {
    let scratch = Scratch::new();
    let ty = "!llvm.struct<(f64, array<4 x i16>, struct<(ptr, i8)>)>";
    scratch.write(
        "in.mlir",
        format!(
            "llvm.func @kernel(%s: {ty}) -> i8 {{
               %a = llvm.extractvalue %s[2, 1] : {ty}
               %b = arith.muli %a, %a : i8
               llvm.return %b : i8
             }}"
        ),
    );
    let words = bug("assert").replace("func.func(bug{kind=assert})", "bug{kind=assert}");
    scratch.reduce(&format!("in.mlir --skip make-arguments,delete-ops,make-constants -- {words}"));
    let ir = scratch.ir("out.mlir");
    assert!(ir.starts_with("func.func") && !ir.contains("f64") && !ir.contains("ptr"), "{ir}");
}

#[test]
fn no_divisor_or_step_becomes_zero() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        "func.func @f(%x: index) {
           %step = arith.constant 8 : index
           %divisor = arith.constant 7 : index
           scf.for %i = %x to %x step %step {
             %q = arith.divui %i, %divisor : index
             %p = arith.muli %q, %q : index
           }
           return
         }",
    );
    scratch.reduce(&format!("in.mlir --passes types-and-attributes -- {}", bug("assert")));
    assert_eq!(scratch.ir("out.mlir").matches("arith.constant 1 :").count(), 2, "{}", scratch.ir("out.mlir"));
}

#[test]
fn no_loop_loses_all_its_trips() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        "func.func @f(%m: memref<f32>, %x: f32, %n: index) {
           affine.for %i = -4 to %n {
             affine.store %x, %m[] : memref<f32>
           }
           affine.for %i = 4 to 16 {
             %sum = memref.atomic_rmw addf %x, %m[] : (f32, memref<f32>) -> f32
           }
           return
         }",
    );
    scratch.reduce("in.mlir -- mlir-opt-22a --affine-loop-fusion");
    let ir = scratch.ir("out.mlir");
    let bounds = regex::Regex::new(r"= (-?[0-9]+) to (-?[0-9]+) \{").unwrap();
    let has_trips = |found: &regex::Captures| found[1].parse::<i64>().unwrap() < found[2].parse().unwrap();
    assert_eq!(bounds.captures_iter(&ir).filter(has_trips).count(), 2, "{ir}");
}

#[test]
fn dead_code_follows_a_return_and_its_loop_has_trips() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        "func.func private @f(%n: index, %end: index, %m: memref<f32>) -> i32 {
           cf.br ^spin
         ^spin:
           cf.br ^spin
         ^dead:
           %one = arith.constant 1 : i32
           %r = scf.for %i = %n to %end step %n iter_args(%x = %one) -> i32 {
             %v = memref.load %m[] : memref<f32>
             scf.yield %x : i32
           }
           cf.br ^stuck
         ^stuck:
           cf.br ^stuck
         ^exit:
           return %r : i32
         }
         func.func @g(%n: index, %m: memref<f32>) -> i32 {
           %r = call @f(%n, %n, %m) : (index, index, memref<f32>) -> i32
           return %r : i32
         }",
    );
    scratch.reduce("in.mlir -- mlir-opt-22a --remove-dead-values");
    let ir = scratch.ir("out.mlir");
    let (_, bounds) = ir.split_once("scf.for").unwrap();
    let words = Vec::from_iter(bounds.split_whitespace());
    assert!(!ir.contains("cf.br") && words[3] == "to" && words[2] != words[4], "{ir}");
}

#[test]
fn a_switch_that_only_keeps_a_value_alive_goes() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        "func.func @f(%a: i64, %b: i64) {
           cf.br ^join(%a : i64)
         ^dead:
           cf.br ^join(%b : i64)
         ^join(%x: i64):
           %flag = arith.trunci %x : i64 to i32
           cf.switch %flag : i32, [default: ^exit, 0: ^exit, 85: ^exit]
         ^exit:
           return
         }",
    );
    scratch.reduce("in.mlir -- mlir-opt-22a --remove-dead-values");
    assert!(!scratch.ir("out.mlir").contains("cf.switch"), "{}", scratch.ir("out.mlir"));
}

#[test]
fn a_chain_that_only_feeds_the_next_trip_goes() {
    let chain = "%written = vector.transfer_write %v, %t[%i] {in_bounds = [true]} : vector<1xi32>, tensor<1xi32>
                 %element = tensor.extract %written[%i] : tensor<1xi32>
                 %next = arith.index_cast %element : i32 to index";
    let as_while = format!(
        "scf.while (%j = %i) : (index) -> () {{ scf.condition(%c) }} do {{\n{chain}\nscf.yield %next : index }}\nreturn"
    );
    let as_branches = format!("cf.br ^head(%i : index)\n^head(%j: index):\n{chain}\ncf.br ^head(%next : index)");
    for body in [as_while, as_branches] {
        let scratch = Scratch::new();
        let head = "func.func @f(%i: index, %c: i1, %v: vector<1xi32>, %t: tensor<1xi32>)";
        scratch.write("in.mlir", format!("{head} {{\n{body}\n}}"));
        scratch.reduce("in.mlir -- mlir-opt-22a --flatten-memref");
        assert_eq!(scratch.ir("out.mlir").lines().count(), 4, "{}", scratch.ir("out.mlir"));
    }
}

/// Reduces with a test that the compiler takes the file, and that its print has so many lines that match.
fn reduced_to_lines_with(pattern: &str, count: usize, input: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("in.mlir", input);
    scratch.script("test.sh", &format!("test \"$(mlir-opt-22 \"$1\" | grep -c '{pattern}')\" -ge {count}"));
    scratch.reduce("in.mlir --test ./test.sh --printer mlir-opt-22");
    scratch.ir("out.mlir")
}

#[test]
fn a_switch_keeps_the_cases_that_are_needed_and_they_differ() {
    let input = "func.func @f(%x: i32, %unused: memref<4xf32>, %other: memref<4xf32>) {
                   cf.switch %x : i32, [default: ^exit, 3: ^more(%x : i32), 5: ^exit, 9: ^exit, 85: ^exit]
                 ^more(%y: i32):
                   return
                 ^exit:
                   return
                 }";
    let ir = reduced_to_lines_with("[0-9]: ^", 2, input);
    let cases = Vec::from_iter(ir.lines().filter_map(|line| line.trim().split_once(": ^")).map(|(value, _)| value));
    assert!(matches!(cases[..], ["default", first, second] if first != second), "{ir}");
}

#[test]
fn a_loop_between_constants_keeps_a_trip() {
    let input = "func.func @f(%m: memref<i32>) {
                   %start = arith.constant 2 : i32
                   %end = arith.constant 64 : i32
                   scf.for %i = %start to %end step %start : i32 { memref.store %i, %m[] : memref<i32> }
                   return
                 }";
    let ir = reduced_to_lines_with("= %c.* to %c.*i32", 1, input);
    assert!(ir.contains("= %c1_i32 to %c2_i32 "), "{ir}");
}

#[test]
fn a_loop_that_only_keeps_a_value_alive_goes() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        "func.func @f(%n: index, %end: index, %t: tensor<4xi32>, %x: i32) {
           %r = scf.parallel (%i) = (%n) to (%end) step (%n) init (%x) -> i32 {
             %v = vector.transfer_read %t[%i], %x {in_bounds = [true]} : tensor<4xi32>, vector<4xi32>
             vector.print %x : i32
             %e = vector.reduction <add>, %v : vector<4xi32> into i32
             scf.reduce(%e : i32) {
             ^bb0(%a: i32, %b: i32):
               scf.reduce.return %a : i32
             }
           }
           return
         }",
    );
    scratch.reduce("in.mlir -- mlir-opt-22a --flatten-memref");
    let ir = scratch.ir("out.mlir");
    assert!(ir.contains("= vector.transfer_read") && !ir.contains("scf."), "{ir}");
}

#[test]
fn parallel_loops_lose_their_reductions_and_a_dimension() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        r#"func.func @f(%n: index, %x: i32) {
             %sum = affine.parallel (%i, %j) = (0, 0) to (4, 8) reduce ("addi") -> i32 {
               %max = scf.parallel (%k, %l) = (%n, %n) to (%n, %n) step (%n, %n) init (%x) -> i32 {
                 %p = arith.muli %x, %x : i32
                 scf.reduce(%p : i32) {
                 ^bb0(%a: i32, %b: i32):
                   scf.reduce.return %a : i32
                 }
               }
               affine.yield %max : i32
             }
             return
           }"#,
    );
    scratch.reduce(&format!("in.mlir --passes loop-values,drop-operands -- {}", bug("assert")));
    let ir = scratch.ir("out.mlir");
    assert!(ir.contains("affine.parallel (%arg2) =") && ir.contains("scf.parallel (%arg3) ="), "{ir}");
    assert!(!ir.contains("-> "), "{ir}");
}

#[test]
fn what_is_to_be_kept_stays_as_it_is() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        "#map = affine_map<(d0) -> (d0 * 5 + 3)>
         func.func @f(%x: i16, %y: i64, %m: memref<4x8xf16>, %i: index) attributes {my.note = 42 : i8, other = 7} {
           %a = affine.apply #map(%i)
           %v = memref.load %m[%i, %i] : memref<4x8xf16>
           %s = arith.subi %y, %y : i64
           %p = arith.muli %x, %x : i16
           return
         }",
    );
    let reduce = |pattern| scratch.run(&format!("reduce in.mlir -o out.mlir --keep '{pattern}' -- {}", bug("assert")));
    reduce(r"^my\.|load|affine").exits(0);
    let ir = scratch.ir("out.mlir");
    assert!(["my.note = 42 : i8", "memref<4x8xf16>", "d0 * 5 + 3"].iter().all(|part| ir.contains(part)), "{ir}");
    assert!(["other", "subi", "i16"].iter().all(|part| !ir.contains(part)), "{ir}");
    reduce("nothing").exits(0).says("matches the name of no operation or attribute");
    reduce("(").exits(2).says("--keep");
}

#[test]
fn a_dynamic_extent_does_not_become_zero() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", "tosa.variable @v : tensor<?x7xf64>\n");
    scratch.reduce("in.mlir -- mlir-opt-22a --tosa-validate");
    assert_eq!(scratch.ir("out.mlir"), "tosa.variable @v : tensor<1xf64>\n");
}

#[test]
fn an_attribute_that_custom_syntax_needs_stays() {
    let scratch = Scratch::new();
    let body = "%0 = affine.load %m[%i mod 0] : memref<4xi32>\naffine.store %0, %m[%i] : memref<4xi32>";
    scratch.write(
        "in.mlir",
        format!("func.func @f(%m: memref<4xi32>) {{\naffine.for %i = 0 to 4 {{\n{body}\n}}\nreturn\n}}\n"),
    );
    scratch.reduce("in.mlir -- mlir-opt-16 --canonicalize");
    assert!(!scratch.ir("out.mlir").contains('"'), "{}", scratch.read("out.mlir"));
}
