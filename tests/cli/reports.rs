//! Verdicts on what people really hold, and what triage keeps of it.

use crate::support::*;

const DIVISION: &str = "int-range-div-zero-sigfpe";
const PASS: &str = "--int-range-optimizations";

#[test]
fn lit_tests_are_read_as_lit_reads_them() {
    let scratch = Scratch::new();
    let ir = scratch.ir(&kind(DIVISION));
    scratch.write("Inputs/other.mlir", &ir);
    let tests = [
        format!("// DEFINE: %{{p}} = --cse\n// REDEFINE: %{{p}} = {PASS}\n// RUN: mlir-opt %{{p}} %s\n{ir}"),
        format!("// RUN: mlir-opt {PASS} %S/Inputs/other.mlir\n"),
        format!("// RUN: (mlir-opt {PASS} %s || true) | FileCheck %s\n{ir}"),
        format!("// RUN: %if asserts %{{ mlir-opt {PASS} %s %}}\n{ir}"),
        format!("// RUN: mlir-opt --snapshot-op-locations=filename=%t.x {PASS} %s\n{ir}"),
        format!("// RUN: split-file %s %t\n// RUN: mlir-opt {PASS} %t/b.mlir\n//--- a.mlir\nno IR\n//--- b.mlir\n{ir}"),
    ];
    for test in tests {
        scratch.write("test.mlir", &test);
        assert_eq!(scratch.run("check test.mlir --tool mlir-opt-22 --json").json()["verdict"], "same", "{test}");
    }
}

#[test]
fn no_success_counts_without_the_runner_even_once_extracted() {
    let scratch = Scratch::new();
    scratch.write("report.md", "```mlir\nmodule {}\n```\nRun `mlir-opt --cse a.mlir | mlir-runner -e main`\n");
    scratch.run("check report.md --tool mlir-opt-22").exits(3).says("mlir-runner");
    scratch.run("extract report.md -o plain.mlir").exits(0);
    scratch.run("check plain.mlir --tool mlir-opt-22").exits(3).says("mlir-runner");
}

#[test]
fn a_reported_error_is_the_failure() {
    let scratch = Scratch::new();
    let report = |value: &str| {
        let error = "a.mlir:2:10: error: use of undeclared SSA value name";
        format!(
            "```mlir\nfunc.func @f(%y: i8) -> i8 {{\n  return {value} : i8\n}}\n```\n```\n$ mlir-opt --cse a.mlir\n{error}\n```\n"
        )
    };
    scratch.write("report.md", report("%x"));
    scratch.run("check report.md --tool mlir-opt-22").exits(1).says(": same: ").says("LLVM version 22");
    scratch.run("extract report.md -o plain.mlir").exits(0);
    scratch.run("check plain.mlir --tool mlir-opt-22").exits(1).says(": same: ");
    scratch.write("report.md", report("%y"));
    scratch.run("check report.md --tool mlir-opt-22").exits(0);
}

#[test]
fn what_a_diagnostic_quotes_is_no_crash() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", "cf.assert %a %b, \"free(): invalid pointer, UNREACHABLE executed!\"\n");
    for flag in ["", "--mlir-print-stacktrace-on-diagnostic"] {
        assert_eq!(scratch.run(&format!("run in.mlir --json -- mlir-opt-22 {flag}")).json()["outcome"], "error");
    }
}

#[test]
fn fingerprints_rest_on_what_a_trace_still_tells() {
    let scratch = Scratch::new();
    let of = |log: &str| {
        scratch.write("a.log", log);
        scratch.run("fingerprint a.log --json").json()["fingerprint"].clone()
    };
    let cast =
        |to: &str| of(&format!("x: /a/Casting.h:1: T llvm::cast(F) [with To = {to}; F = b]: Assertion `ok' failed."));
    assert_ne!(cast("a::A")["id"], cast("a::B")["id"]);
    assert!(cast("a::A")["function"].as_str().unwrap().contains("To = a::A"));
    let frame = |number: usize, name: &str| format!("#{number} 0x7f0{number} {name}() (/b/x-opt+0x10)\n");
    assert_eq!(of(&(frame(0, "llvm::sys::PrintStackTrace") + &frame(30, "a") + &frame(31, "b")))["weak"], true);
    assert_eq!(of(&(frame(0, "memsetFold") + &frame(1, "b")))["frames"][0], "memsetFold");
    assert_eq!(of("x: malloc.c:4302: _int_malloc: Assertion `size >= nb' failed.")["kind"], "heap-corruption");
}

#[test]
fn a_triage_that_cannot_start_leaves_its_folder_alone() {
    let scratch = Scratch::new();
    scratch.write("in/a.mlir", scratch.ir(&kind(DIVISION)));
    scratch.write("empty/.keep", "");
    scratch.run(&format!("triage in -o out --no-reduce -- mlir-opt-22 {PASS}")).exits(0);
    let state = || [scratch.read("out/index.json"), scratch.read("out/state/findings.jsonl")];
    let before = state();
    scratch.run("triage in -o out -- mlir-opt-22 --cse=no-such=1").exits(2).says("rejects the command");
    scratch.run(&format!("triage empty -o out -- mlir-opt-22 {PASS}")).exits(2).says("no finding");
    scratch.run("triage in -o out -- mlir-opt-22 --help").exits(2).says("reads no input");
    assert_eq!(state(), before);
}

#[test]
fn regression_tests_of_one_name_are_both_kept() {
    let scratch = Scratch::new();
    for folder in ["a", "b"] {
        scratch.write(&format!("{folder}/bug.mlir"), "// RUN: mlir-opt --cse %s\nmodule {} // XFAIL: *\n");
    }
    scratch.run("check a b --tool mlir-opt-22 --write-test tests").exits(0);
    assert!(["tests/bug.mlir", "tests/bug-2.mlir"].iter().all(|test| !scratch.read(test).contains("XFAIL")));
}
