//! A right compiler is never accused, and a true miscompile is never lost.

mod interpreter;
mod property;
mod table;

use crate::support::*;
use crate::wrong_output::{HOIST, NO_PASSES, against, pipeline};

/// MLIR 22 folds a round trip through `i8` away once this pass has made the value a constant.
const FOLD: &str = "--inline";

#[test]
fn a_broken_promise_is_refused_and_named() {
    let inlined = pipeline(FOLD);
    let reference = pipeline("--convert-vector-to-scf");
    let optimized = reference.clone() + " -O2";
    let tiled = pipeline("--lower-affine --scf-parallel-loop-tiling=parallel-loop-tile-sizes=2,2");
    for (name, suspect, finding) in [
        ("shift-flag", &optimized, "overflows, which its flags rule out"),
        ("lane-overflow", &optimized, "overflows, which its flags rule out"),
        ("trunc-nsw", &inlined, "`arith.trunci` in"),
        ("div-exact", &inlined, "is not exact"),
        ("no-nan", &inlined, "NaN"),
        ("extract-past-end", &inlined, "`vector.extract` in"),
        ("fptoui-negative", &inlined, "a float that does not fit"),
        ("floordiv-negative", &inlined, "affine divisor"),
        ("bits-of-nan", &inlined, "reads the sign of a NaN"),
        ("either-zero", &inlined, "chooses between two zeros"),
        ("index-wraps", &pipeline("--canonicalize"), "has an index that overflows"),
        ("affine-race", &tiled, "order of its trips"),
    ] {
        let line = format!("run testdata/wrong/undefined/{name}.mlir --reference '{reference}' --suspect '{suspect}'");
        Scratch::new().run(&line).exits(2).says("is not defined").says(finding);
    }
}

#[test]
fn a_slice_has_the_size_of_what_is_inserted_and_may_be_empty() {
    let scratch = Scratch::new();
    let [reference, suspect] = ["", "--canonicalize"]
        .map(|passes| pipeline(&format!("{passes} --one-shot-bufferize --expand-strided-metadata")));
    let run =
        |name| scratch.run(&format!("run testdata/wrong/{name}.mlir --reference '{reference}' --suspect '{suspect}'"));
    run("undefined/slice-of-other-size").exits(2).says("inserts a tensor of another size");
    run("empty-slice").exits(0);
}

#[test]
fn valgrind_finds_a_narrow_read_of_an_unwritten_stack_buffer() {
    let line = format!("reduce testdata/wrong/undefined/unwritten-byte.mlir {}", against(&pipeline("--mem2reg")));
    Scratch::new().run(&line).exits(2).says("is not defined");
}

#[test]
fn poison_that_is_discarded_and_a_stack_buffer_in_a_hot_call_lose_no_miscompile() {
    for name in ["guarded-shift", "scratch-in-call"] {
        let line = format!("run testdata/wrong/{name}.mlir --memory-limit 1000 {}", against(&pipeline(HOIST)));
        Scratch::new().run(&line).exits(0).says("checks of bounds and arithmetic, no read of unwritten memory");
    }
}

#[test]
fn what_may_legally_differ_is_no_difference_and_hides_none() {
    let scratch = Scratch::new();
    let sides = against(&pipeline(FOLD));
    scratch.run(&format!("run testdata/wrong/legal/nan-sign.mlir {sides}")).exits(1).says("agree");
    let bufferize = "--one-shot-bufferize=\"bufferize-function-boundaries \
                     function-boundary-type-conversion=identity-layout-map\" --expand-strided-metadata";
    let [reference, suspect] = ["", FOLD].map(|passes| pipeline(&format!("{passes} {bufferize}")));
    scratch
        .run(&format!("run testdata/wrong/legal/layout.mlir --reference '{reference}' --suspect '{suspect}'"))
        .exits(1);

    let result = scratch.reduce(&format!("testdata/wrong/nan-then-bug.mlir {NO_PASSES} {sides}"));
    assert!(result["fingerprint"]["message"].as_str().unwrap().contains("`300` in place of `44`"), "{result}");
    scratch.lit("out.mlir").exits(1);
    // Only the sign of the NaN is left to differ, which the lit test passes as we do.
    scratch.write("cured.mlir", scratch.on_its_own("out.mlir").replace("i8", "i32"));
    scratch.lit("cured.mlir").exits(0);
}

#[test]
fn a_guard_that_does_not_work_in_the_runner_is_not_listed() {
    let scratch = Scratch::new();
    compile("plain-heap.cpp", &scratch.path("heap.so"), &["-shared", "-fPIC"]);
    let preloaded = format!("| env LD_PRELOAD={} mlir-runner-22", scratch.path("heap.so").display());
    let [reference, suspect] = ["", HOIST].map(|passes| pipeline(passes).replace("| mlir-runner-22", &preloaded));
    scratch
        .run(&format!("run testdata/wrong/idle-loop.mlir --reference '{reference}' --suspect '{suspect}'"))
        .exits(0)
        .says("guards: time limit, checks of bounds and arithmetic; without: heap filled")
        .says("not checked: affine.load");
}

#[test]
fn a_stored_miscompile_keeps_its_expected_output_and_its_manner() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("testdata/wrong/cast.mlir {NO_PASSES} {}", against(&pipeline("--canonicalize"))));
    let check = |body: &str| {
        scratch.script("other-opt", body);
        scratch.run("check out.mlir --trust --tool ./other-opt")
    };
    check(r#"exec mlir-opt-22 --canonicalize "$@""#).exits(3).says("both pipelines print `300`");
    let another_value = r#"case "$*" in
  *--canonicalize*) mlir-opt-22 "$@" | sed s/300/301/ ;;
  *) exec mlir-opt-22 "$@" ;;
esac"#;
    check(another_value).exits(1).says(": different: ");
}

#[test]
fn what_reaches_an_unchecked_operation_stays_and_the_operation_is_named() {
    let scratch = Scratch::new();
    let body = "func.func @pick(%table: vector<4xi32>, %key: i32) {
  %four = arith.constant 4 : i32
  %at = arith.remui %key, %four : i32
  %entry = llvm.extractelement %table[%at : i32] : vector<4xi32>
  %n = arith.index_cast %entry : i32 to index
  %byte = arith.index_cast %n : index to i8
  %back = arith.index_cast %byte : i8 to index
  vector.print %back : index
  return
}
func.func @main() {
  %table = arith.constant dense<[10, 20, 30, 300]> : vector<4xi32>
  %key = arith.constant 7 : i32
  call @pick(%table, %key) : (vector<4xi32>, i32) -> ()
  return
}
";
    scratch.write("in.mlir", body);
    let sides = against(&pipeline("--canonicalize"));
    let result = scratch
        .reduce(&format!("in.mlir --passes splat-constants,small-numbers,forward-values --report issue.md {sides}"));
    assert_eq!(result["wrong_output"]["unchecked"], serde_json::json!(["llvm.extractelement"]));
    assert!(scratch.ir("out.mlir").contains("[10, 20, 30, 300]") && scratch.ir("out.mlir").contains("constant 7"));
    assert!(scratch.read("issue.md").contains("No guard checks these operations"));
}
