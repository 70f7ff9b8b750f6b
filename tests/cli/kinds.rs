//! The kinds of failure that are no crash. Each input is valid, and shows a real bug of MLIR 22.

use crate::support::*;

const DEAD_VALUES: &str = "mlir-opt-22 --cse --remove-dead-values";

/// The stored forms of a reduction to `out.mlir` with the report `issue.md` all name their kind, and need no option.
#[track_caller]
fn assert_stands_alone(scratch: &Scratch, outcome: &str) {
    scratch.shell("mlir-opt-22 --mlir-print-op-generic out.mlir").exits(0);
    scratch.run("extract issue.md -o extracted.mlir").exits(0);
    for file in ["out.mlir", "issue.md", "extracted.mlir"] {
        assert_eq!(scratch.run(&format!("run {file} --json")).exits(0).json()["outcome"], outcome, "{file}");
        scratch.run(&format!("check {file} --tool mlir-opt-22")).exits(1).says(": same: ");
    }
    assert_eq!(scratch.run("explain out.mlir --json").exits(0).json()["fingerprint"]["kind"], outcome);
    scratch.run("bisect out.mlir --tool mlir-opt-22").exits(1);
}

#[test]
fn invalid_ir_is_reduced_with_no_option() {
    let scratch = Scratch::new();
    let result = scratch.reduce(&format!("{} --report issue.md -- {DEAD_VALUES}", kind("dead-argument")));
    assert!(result["fingerprint"]["kind"] == "invalid-ir" && result["ops_after"].as_u64().unwrap() <= 5, "{result}");
    assert_stands_alone(&scratch, "invalid-ir");
    scratch.lit("out.mlir").exits(1).says("error: ");
    let report = scratch.read("issue.md");
    assert!(report.contains("The invalid operation after `--remove-dead-values`"), "{report}");
    assert!(report.contains("--cse --remove-dead-values"), "the pipeline that it came from: {report}");
    scratch.run("check testdata/formats/v4/invalid-ir.mlir --tool mlir-opt-22a").exits(1).says(": same: ");
}

#[test]
fn a_report_has_the_ir_before_the_pass_if_that_is_not_the_input() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("{} --passes comments --report issue.md -- {DEAD_VALUES}", kind("dead-argument")));
    assert!(scratch.read("issue.md").contains("The IR before `--remove-dead-values`"));
}

#[test]
fn an_orderly_error_and_a_bad_input_are_not_invalid_ir() {
    let scratch = Scratch::new();
    scratch.write("bad.mlir", "func.func @f() -> i32 {\n  return\n}\n");
    let outcome = |words: &str| scratch.run(&format!("run --json {words}")).exits(1).json()["outcome"].clone();
    assert_eq!(outcome(&format!("bad.mlir -- {DEAD_VALUES}")), "error");
    // This pass gives up, as it finds no script.
    assert_eq!(outcome(&format!("{ARITHMETIC} -- mlir-opt-22 --transform-interpreter")), "error");
    assert_eq!(outcome(&format!("{} --kinds crash -- {DEAD_VALUES}", kind("dead-argument"))), "error");
}

#[test]
fn a_crash_counts_only_if_it_is_among_the_kinds() {
    let scratch = Scratch::new();
    let ran = scratch.run(&format!("run {TRANSFORM} --kinds invalid-ir --json")).exits(1).json();
    assert!(ran["outcome"] == "crash" && ran["fingerprint"].is_null(), "{ran}");
    scratch.run(&format!("run {TRANSFORM} --kinds crashes")).exits(2).says("invalid-ir");
}

#[test]
fn triage_groups_invalid_ir_by_its_pass_and_its_complaint() {
    let scratch = Scratch::new();
    let text = scratch.read(&kind("dead-argument"));
    scratch.write("campaign/one.mlir", &text);
    scratch.write("campaign/other.mlir", text.replace("i32", "i64").replace("scale", "grow"));
    scratch.write("campaign/bad.mlir", "func.func @f() -> i32 {\n  return\n}\n");
    let index = scratch.run(&format!("triage campaign -o bugs --json -- {DEAD_VALUES}")).exits(0).json();
    let [bucket] = &index["buckets"].as_array().unwrap()[..] else { panic!("{index}") };
    assert!(bucket["count"] == 2 && bucket["fingerprint"]["kind"] == "invalid-ir", "{bucket}");
    assert!(bucket["title"].as_str().unwrap().contains("remove-dead-values"), "{bucket}");
}

#[test]
fn a_print_that_does_not_parse_reduces_to_valid_ir() {
    let scratch = Scratch::new();
    let input = kind("expression");
    scratch.run(&format!("run {input} -- mlir-opt-22 --cse")).exits(1);
    let result = scratch.reduce(&format!("{input} --kinds round-trip --report issue.md -- mlir-opt-22 --cse"));
    assert!(result["fingerprint"]["message"].as_str().unwrap().contains("does not parse"), "{result}");
    assert_stands_alone(&scratch, "round-trip");
    scratch.lit("out.mlir").exits(1);
}

#[test]
fn a_lost_attribute_is_shown_as_a_diff() {
    let scratch = Scratch::new();
    let input = kind("dropped-attribute");
    let result = scratch.reduce(&format!("{input} --kinds round-trip --report issue.md -- mlir-opt-22"));
    assert!(result["ops_after"].as_u64().unwrap() <= 3, "{result}");
    assert_stands_alone(&scratch, "round-trip");
    assert!(scratch.read("issue.md").lines().any(|line| line.starts_with('-') && line.contains("queue")));
    scratch.lit("out.mlir").exits(1).says("queue");
    let header = scratch.on_its_own("out.mlir").replace(&scratch.ir("out.mlir"), "");
    scratch.write("cured.mlir", header + &scratch.read(ARITHMETIC));
    scratch.lit("cured.mlir").exits(0);
    scratch.run("check cured.mlir --tool mlir-opt-22").exits(0).says("its IR comes back the same");
    scratch.run("check testdata/formats/v4/round-trip.mlir --tool mlir-opt-22").exits(1).says(": same: ");
}

#[test]
fn a_stage_that_cannot_parse_the_one_before_it_is_a_round_trip_with_no_option() {
    let scratch = Scratch::new();
    let pipe = "-- mlir-opt-22 --cse '|' mlir-opt-22 --canonicalize";
    let outcome = |words: &str| scratch.run(&format!("run --json {words} {pipe}")).json()["outcome"].clone();
    assert_eq!(outcome(&kind("expression")), "round-trip");
    // What the print leaves out does not stop the pipe.
    assert_eq!(outcome(&kind("dropped-attribute")), "ok");
}

#[test]
fn output_that_varies_is_reduced_and_its_cause_is_named() {
    let scratch = Scratch::new();
    let input = kind("two-buffers");
    let options = "--kinds nondeterminism --report issue.md";
    let result = scratch.reduce(&format!("{input} {options} -- mlir-opt-22 --cse --affine-loop-fusion"));
    assert_eq!(result["command"], "mlir-opt-22 --affine-loop-fusion %s");
    assert!(scratch.read("issue.md").contains("What makes it vary: addresses"), "{}", scratch.read("issue.md"));
    scratch.run("check out.mlir --tool mlir-opt-22").exits(1).says(": same: nondeterminism");
    scratch.run("check issue.md --tool mlir-opt-22").exits(1).says(": same: nondeterminism");
    eventually("the lit test to fail", || scratch.lit("out.mlir").status == 1);
    scratch.write("cured.mlir", scratch.on_its_own("out.mlir").replace("--affine-loop-fusion", "--cse"));
    scratch.lit("cured.mlir").exits(0);
    scratch.run("check cured.mlir --tool mlir-opt-22").exits(0).says("its output stays the same");
}

#[test]
fn the_path_of_our_copy_of_the_input_is_no_variation() {
    let scratch = Scratch::new();
    for flag in ["--mlir-print-debuginfo", "--emit-bytecode"] {
        let ran = scratch.run(&format!("run {ARITHMETIC} --kinds nondeterminism --json -- mlir-opt-22 --cse {flag}"));
        assert_eq!(ran.exits(1).json()["outcome"], "ok");
    }
}

#[test]
fn triage_tells_varying_output_apart_by_its_pass() {
    let scratch = Scratch::new();
    let text = scratch.read(&kind("two-buffers"));
    scratch.script("dice-opt", "case \"$*\" in *--dice*) echo \"// $$\";; esac; echo 'module {}'");
    scratch.write("campaign/one.mlir", format!("// RUN: mlir-opt-22 --cse --affine-loop-fusion %s\n{text}"));
    scratch.write("campaign/other.mlir", format!("// RUN: ./dice-opt --dice --cse %s\n{text}"));
    scratch.write("campaign/third.mlir", format!("// RUN: ./dice-opt --dice %s\n{text}"));
    let index =
        scratch.run("triage campaign -o bugs --json --no-reduce --trust --kinds nondeterminism").exits(0).json();
    assert!(index["buckets"][0]["pass"] == "dice" && index["buckets"][0]["count"] == 2, "{index}");
}

#[test]
fn a_stored_kind_counts_whatever_the_options_and_the_flags() {
    let scratch = Scratch::new();
    let check = |words: &str| scratch.run(&format!("check testdata/formats/v4/{words}"));
    check("round-trip.mlir --tool mlir-opt-22 --error zzz").exits(1).says(": same: ");
    check("invalid-ir.mlir --tool mlir-opt-22 -- mlir-opt --remove-dead-values --mlir-print-ir-tree-dir=tree").exits(1);
    scratch.script("mute-opt", "mlir-opt-22 \"$@\" > /dev/null");
    check("round-trip.mlir --tool ./mute-opt").exits(3).says("prints nothing");
}

#[test]
fn invalid_ir_is_found_among_the_orderly_errors_of_other_chunks() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", format!("no.such.op\n// -----\n{}", scratch.read(&kind("dead-argument"))));
    scratch
        .run(&format!("run in.mlir -- {DEAD_VALUES} --split-input-file"))
        .exits(0)
        .says("after --remove-dead-values");
}

#[test]
fn a_round_trip_is_of_the_ir_and_not_of_how_it_came_or_is_printed() {
    let scratch = Scratch::new();
    scratch.run(&format!("run {ARITHMETIC} --kinds round-trip -- mlir-opt-22 --mlir-print-skip-regions")).exits(1);
    scratch.shell(&format!("mlir-opt-22 {} --emit-bytecode -o in.mlirbc", kind("dropped-attribute"))).exits(0);
    assert_eq!(scratch.reduce("in.mlirbc --kinds round-trip -- mlir-opt-22")["fingerprint"]["kind"], "round-trip");
}

#[test]
fn a_parser_that_rejects_valid_ir_gets_a_result_that_its_fix_takes() {
    let scratch = Scratch::new();
    let body = "gpu.printf \"x\"\n  %sum = arith.addi %a, %a : i32\n  %more = arith.muli %a, %a : i32\n  return";
    scratch.write("in.mlir", format!("func.func @f(%a: i32) {{\n  {body}\n}}\n"));
    scratch.reduce("in.mlir --error \"expected ':'\" -- mlir-opt-19");
    scratch.run("check out.mlir --tool mlir-opt-22").exits(0).says(": fixed: ");
}

#[test]
fn runs_and_decisions_are_logged_and_candidates_kept() {
    let scratch = Scratch::new();
    let ran = scratch.run(&format!("-v reduce {TRANSFORM} -o out.mlir --keep-candidates kept")).exits(0);
    ran.says("rigor=FastFork").says("calibrated").says("confirmation");
    let names = scratch.shell("ls kept").stdout;
    let interesting = names.lines().find(|name| name.ends_with("-interesting.mlir")).unwrap();
    scratch.run(&format!("run kept/{interesting}")).exits(0);
    assert!(names.contains("-uninteresting.mlir"), "{names}");
}
