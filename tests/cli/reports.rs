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
fn a_crash_dump_keeps_a_flag_with_spaces() {
    let scratch = Scratch::new();
    let (input, pipeline) = (kind(DIVISION), "builtin.module(cse, int-range-optimizations)");
    let dump = scratch.shell(&format!("mlir-opt-22 '--pass-pipeline={pipeline}' {input}")).stderr;
    assert!(dump.contains("\"--pass-pipeline="), "{dump}");
    scratch.write("report.md", format!("```\n{}```\n```\n{dump}```\n", scratch.ir(&input)));
    scratch.run("check report.md --tool mlir-opt-22").exits(1).says(": same: ");
}

#[test]
fn a_dump_of_one_function_is_replayed_with_its_callee_its_options_and_its_nesting() {
    let scratch = Scratch::new();
    let caller = scratch.ir(&kind(DIVISION)).replacen("{\n", "{\n  call @callee() : () -> ()\n", 1);
    scratch.write("in.mlir", format!("func.func @callee() {{\n  return\n}}\n{caller}"));
    let pipeline = "builtin.module(func.func(int-range-optimizations))";
    scratch.shell(&format!(
        "mlir-opt-22 - '--pass-pipeline={pipeline}' --mlir-disable-threading --mlir-print-ir-before-all < in.mlir 2> a.log"
    ));
    scratch.run("extract a.log").exits(0).says(pipeline).says("func.func @callee");
    scratch.run("check a.log --tool mlir-opt-22").exits(1).says(": same: ");

    let dump = "// -----// IR Dump Before Canonicalizer (canonicalize) //----- //\nmodule {\n}\n";
    scratch.write("b.log", dump);
    scratch.run("check b.log --tool mlir-opt-22").exits(3).says("does not show the options");
    scratch.write("b.log", format!("$ mlir-opt - --cse --canonicalize=top-down=false\n{dump}"));
    scratch.run("extract b.log").exits(0).says("mlir-opt --canonicalize=top-down=false %s");
}

#[test]
fn a_reduced_file_finds_its_side_file_from_any_folder() {
    let scratch = Scratch::new();
    scratch.write("lib/dialect.irdl", "irdl.dialect @mine {\n  irdl.operation @nothing {}\n}\n");
    let ir = format!("{}\"mine.nothing\"() : () -> ()\n", scratch.ir(&kind(DIVISION)));
    scratch.write("in.mlir", ir);
    scratch.reduce(&format!("in.mlir --passes command -- mlir-opt-22 --irdl-file=lib/dialect.irdl {PASS}"));
    let check = || scratch.shell("cd tmp && mlir-crash check ../out.mlir --tool mlir-opt-22");
    check().exits(1).says(": same: ");
    scratch.shell("mv lib/dialect.irdl .").exits(0);
    check().exits(1).says(": same: ");
    scratch.shell("rm dialect.irdl").exits(0);
    check().exits(3).says("dialect.irdl is not here");
}

#[test]
fn other_projects_reports_give_their_own_compilers() {
    let scratch = Scratch::new();
    let ir = "module {\n  func.func private @f()\n}\n";
    let block = "{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: \"builtin.module(tritongpu-coalesce)\"\n    }\n  }\n#-}\n";
    let python = "CompilerToolError: Error invoking IREE compiler tool iree-compile\nError code: -6\n\nInvoked with:\n \
                  iree-compile /env/_mlir_libs/iree-compile - --iree-hal-target-device=hip\n";
    let reports = [
        (
            format!("Compiling kernel\n{ir}\n{block}RuntimeError: PassManager::run failed\n"),
            "triton-opt --pass-pipeline=",
        ),
        (format!("```\n{ir}```\n```\n{python}```\n"), "iree-compile --iree-hal-target-device=hip %s"),
        (format!("```\n{ir}```\nI ran `arcilator --emit-mlir a.mlir`.\n"), "arcilator --emit-mlir %s"),
    ];
    for (report, command) in reports {
        scratch.write("report.md", report);
        let file = scratch.run("extract report.md").exits(0).stdout;
        assert!(file.starts_with(&format!("// RUN: {command}")) && file.ends_with(ir), "{file}");
    }
    scratch.write("python.log", python);
    assert_eq!(scratch.run("fingerprint python.log --json").json()["fingerprint"]["message"], "SIGABRT");
}

#[test]
fn ir_that_is_elsewhere_is_asked_for_and_taken_from_beside_the_report() {
    let scratch = Scratch::new();
    let reports = [
        (format!("See https://godbolt.org/z/abc, with `mlir-opt {PASS}`\n"), "Compiler Explorer", "example.mlir"),
        (
            format!(
                "[net.mlir.txt](files/1) fails:\n```\n$ mlir-opt {PASS}\nnet.mlir:3:1: error: odd\n%1 = a.b %0 : i8\n```\n"
            ),
            "attachment net.mlir.txt",
            "net.mlir.txt",
        ),
    ];
    for (report, place, file) in reports {
        scratch.write("report.md", report);
        scratch.run("run report.md --tool mlir-opt-22").exits(2).says(place);
        scratch.write(file, scratch.ir(&kind(DIVISION)));
        scratch.run("run report.md --tool mlir-opt-22").exits(0).says("SIGFPE");
    }
}

#[test]
fn llvm_ir_keeps_its_own_comments() {
    let scratch = Scratch::new();
    let body = "  %a = add i32 1, 2\n  callbr void asm \"\", \"!i\"() to label %x [label %x]\nx:\n  ret void\n";
    scratch.write("in.ll", format!("declare void @unused()\ndefine void @f() {{\n{body}}}\n"));
    scratch.run("reduce in.ll --error unhandled -- mlir-translate-22 --import-llvm").exits(0);
    assert!(!scratch.read("in.reduced.ll").contains("unused"));
    scratch.shell("mlir-translate-22 --import-llvm in.reduced.ll").exits(1).says("unhandled");
    scratch.run("check in.reduced.ll --tool mlir-translate-22").exits(1).says(": same: ");
}

#[test]
fn slashes_in_an_attribute_are_no_comment() {
    let scratch = Scratch::new();
    let other = "\"x.y\"() {link = #x.path<a//b>, url = \"ftp://c\"} : () -> ()\n";
    scratch.write("in.mlir", format!("{other}{}", scratch.ir(&kind(DIVISION))));
    let result = scratch.reduce(&format!("in.mlir -- mlir-opt-22 --allow-unregistered-dialect {PASS}"));
    assert!(result["ops_before"].is_u64() && !scratch.ir("out.mlir").contains("x.y"), "{result}");
}

#[test]
fn a_log_of_ten_thousand_commands_lists_the_first() {
    let scratch = Scratch::new();
    scratch.write("a.log", String::from_iter((0..10_000).map(|n| format!("$ mlir-opt --tile=size={n} a.mlir\n"))));
    let ran = scratch.run("extract a.log").exits(2).says("it has 10000 candidates");
    assert!(ran.stderr.lines().count() < 40);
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
