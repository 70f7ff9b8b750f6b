//! Compilers that are not like `mlir-opt`: Triton, Flang, xDSL and LLVM's back end, and those that we have no profile for.

use serde_json::Value;

use crate::support::*;

const PIPE: &str =
    "mlir-opt-22 --cse --convert-to-llvm %s '|' mlir-translate-22 --mlir-to-llvmir '|' llc-22 -mtriple=nvptx64";

fn input(name: &str) -> String {
    format!("testdata/compilers/{name}")
}

/// The words after `--` that compile with Triton, which is in the environment of xDSL.
fn triton(target: &str) -> String {
    let python = need("xdsl-opt").canonicalize().unwrap().with_file_name("python");
    format!("{} {} {target} %s", python.display(), input("compile_triton.py"))
}

fn levels(result: &Value) -> Vec<&str> {
    result["levels"].as_array().unwrap().iter().map(|level| level["level"].as_str().unwrap()).collect()
}

fn code_lines(text: &str) -> usize {
    text.lines().filter(|line| !line.starts_with(['!', ';', '/']) && !line.trim().is_empty()).count()
}

#[test]
fn triton_gives_one_pass_that_runs_through_its_bindings() {
    let scratch = Scratch::new();
    let words = format!("{} --single-pass --report report.md -- {}", input("byte-atomic.ttir"), triton("cuda 80"));
    let result = scratch.reduce(&words);
    assert!(result["command"].as_str().unwrap().contains("add_to_llvmir(pm, 80"), "{result}");
    assert!(
        result["ops_after"].as_u64().unwrap() <= 6 && frames(&result)[0].ends_with("emitPtxAtomicRMWImpl"),
        "{result}"
    );
    assert!(scratch.read("report.md").starts_with("# [triton] `--convert-triton-gpu-to-llvm` reaches unreachable"));
    scratch.by_hand("out.mlir").exits(1).says("Unsupported register size");
}

#[test]
fn invalid_ir_under_triton_is_told_from_an_invalid_input() {
    let scratch = Scratch::new();
    let outcome = |file: &str| {
        let ran = scratch.run(&format!("run {file} --attempts 1 --json -- {}", triton("hip gfx942")));
        ran.json()["outcome"].clone()
    };
    assert_eq!(outcome(&input("fp8-clamp.ttir")), "invalid-ir");
    scratch.write("wrong.ttir", scratch.read(&input("fp8-clamp.ttir")).replace("f8E5M2", "i8"));
    assert_eq!(outcome("wrong.ttir"), "error");
}

#[test]
fn a_crash_that_the_pass_manager_recovers_from_keeps_its_frames() {
    let scratch = Scratch::new();
    let recovering =
        "exec mlir-opt-22 --mlir-pass-pipeline-crash-reproducer=\"$TMPDIR/r.mlir\" --int-range-optimizations \"$@\"";
    scratch.script("recovering-opt", recovering);
    let result = scratch.reduce(&format!("{} -- ./recovering-opt", kind("int-range-div-zero-sigfpe")));
    assert!(result["fingerprint"]["message"] == "SIGFPE" && !frames(&result).is_empty(), "{result}");
}

#[test]
fn fortran_shrinks_by_blocks_and_descends_to_one_pass_of_fir_opt() {
    let scratch = Scratch::new();
    need("flang-22");
    let command = "flang-22 -fc1 -emit-llvm -fopenmp -O2 -o /dev/null";
    let line = format!("reduce {} -o out.f90 --json -- {command}", input("empty-reduction.f90"));
    let result = scratch.run(&line).exits(0).json();
    assert!(result["fingerprint"]["kind"] == "invalid-ir" && code_lines(&scratch.read("out.f90")) <= 5, "{result}");
    let single = result["single_pass"]["command"].as_str().unwrap();
    assert!(single.starts_with("fir-opt-22 ") && single.contains("omp-generic-loop-conversion"), "{result}");
    scratch.by_hand("out.f90.single-pass.mlir").exits(1).says("does not dominate");
    scratch.shell(&format!("{command} out.f90")).exits(1).says("does not dominate");
}

#[test]
fn an_abort_of_flang_keeps_its_reason_and_has_it_in_the_title() {
    let scratch = Scratch::new();
    let command = "flang-22 -fc1 -emit-hlfir -fopenacc -o /dev/null";
    let line =
        format!("reduce {} -o out.f90 --report report.md --skip tokens -- {command}", input("private-string.f90"));
    scratch.run(&line).exits(0);
    scratch.shell(&format!("{command} out.f90")).says("Unsupported boxed type");
    let report = scratch.read("report.md");
    let title = report.lines().next().unwrap();
    assert!(title.starts_with("# [flang] ") && title.contains("not yet implemented"), "{title}");
}

#[test]
fn two_aborts_of_flang_are_told_apart_by_their_reasons() {
    let scratch = Scratch::new();
    let files = ["private-string.f90", "length-parameter.f90"].map(input).join(" ");
    let index =
        scratch.run(&format!("triage {files} -o bugs --no-reduce --json -- bbc-22 -fopenacc %s")).exits(0).json();
    assert_eq!(index["buckets"].as_array().unwrap().len(), 2, "{index}");

    // A stored file that lacks the reason is still matched.
    let line = format!("reduce {} -o out.f90 --report report.md -- bbc-22 %s", input("length-parameter.f90"));
    scratch.run(&line).exits(0);
    scratch.shell("sed 's/^! message: aborting.*/! message: aborting/' out.f90 >bare.f90").exits(0);
    for file in ["out.f90", "bare.f90", "report.md"] {
        assert_eq!(scratch.run(&format!("check {file} --tool bbc-22 --json")).json()["verdict"], "same", "{file}");
    }
}

#[test]
fn invalid_ir_from_the_front_end_gives_no_single_pass() {
    let scratch = Scratch::new();
    scratch.write("in.f90", "character(kind=4) :: letter\nunused = 3\nprint *, ichar(letter, kind=2)\nend\n");
    let line = "reduce in.f90 -o out.f90 --json --skip tokens --error 'cast incompatible' -- bbc-22 %s";
    let result = scratch.run(line).exits(0).says("already invalid").json();
    assert!(levels(&result).is_empty() && !scratch.read("out.f90").contains("unused"), "{result}");
}

#[test]
fn bitcode_is_run_but_not_reduced_as_text() {
    let scratch = Scratch::new();
    let translate = "mlir-translate-22 --mlir-to-llvmir | llvm-as-22 -o sine.bc";
    scratch.shell(&format!("mlir-opt-22 --convert-to-llvm {} | {translate}", input("sine.mlir"))).exits(0);
    scratch.run("run sine.bc -- llc-22 -mtriple=nvptx64 -o /dev/null").exits(0);
    scratch.run("reduce sine.bc -- llc-22 -mtriple=nvptx64 -o /dev/null").exits(2).says("llvm-dis");
}

#[test]
fn fir_under_tco_descends_although_tco_lacks_the_flags_of_the_printer() {
    let scratch = Scratch::new();
    let result = scratch.reduce(&format!("{} --single-pass -- tco-22 %s", input("vector-box.fir")));
    assert!(result["command"].as_str().unwrap().contains("fir-to-llvm-ir"), "{result}");
    scratch.by_hand("out.mlir").says("unhandled type in fir.box");
}

#[test]
fn an_assertion_of_xdsl_is_a_crash_and_its_list_of_passes_is_cut() {
    let scratch = Scratch::new();
    need("xdsl-opt");
    let result = scratch.reduce(&format!("{} -- xdsl-opt -p cse,convert-vector-to-ptr,dce", input("zero-extent.mlir")));
    assert_eq!(result["command"], "xdsl-opt -p convert-vector-to-ptr %s");
    assert_eq!((&result["fingerprint"]["kind"], &result["ops_after"]), (&"exception".into(), &3.into()));
    assert_eq!(frames(&result)[0], "convert_memref_to_ptr::build_strides_offset");
    scratch.run("check out.mlir --tool xdsl-opt").exits(1).says(": same: ");

    scratch.write("broken.mlir", "func.func @f( {");
    assert_eq!(scratch.run("run broken.mlir --json -- xdsl-opt").exits(1).json()["outcome"], "error");
}

#[test]
fn an_exception_that_was_stored_as_an_error_is_still_the_same() {
    let scratch = Scratch::new();
    let header = "// RUN: xdsl-opt -p convert-vector-to-ptr %s\n// mlir-crash-format: 1\n// kind: diagnostic\n\
                  // message: AssertionError: Strides must be positive, got 0\n// error: AssertionError\n// rate: 6/6\n";
    scratch.write("old.mlir", format!("{header}{}", scratch.read(&input("zero-extent.mlir"))));
    scratch.run("check old.mlir --tool xdsl-opt").exits(1).says(": same: ");
}

#[test]
fn a_tool_without_a_profile_is_probed_or_described() {
    let scratch = Scratch::new();
    scratch.script("fork-opt", "exec xdsl-opt \"$@\"");
    let result = scratch.reduce(&format!("{} -- ./fork-opt -p convert-vector-to-ptr", input("zero-extent.mlir")));
    assert_eq!(result["ops_after"], 3);

    let translating = "for word; do case $word in --mlir-*) exit 2;; --raw) word=--mlir-print-op-generic;; esac\n\
                       shift; set -- \"$@\" \"$word\"; done; exec mlir-opt-22 \"$@\"";
    scratch.script("odd", translating);
    let words = format!("{} -o out.mlir --json", kind("int-range-div-zero-sigfpe"));
    let command = "-- ./odd --int-range-optimizations %s";
    let ran = scratch
        .run(&format!("reduce {words} --no-fork-server {command}"))
        .exits(0)
        .says("only text passes")
        .says("--printer");
    assert!(ran.json()["ops_after"].is_null());
    assert!(
        scratch.run(&format!("reduce {words} --generic-flag=--raw {command}")).exits(0).json()["ops_after"].is_u64()
    );
}

#[test]
fn a_crash_at_the_end_of_a_pipe_gives_small_mlir_and_small_llvm_ir() {
    let scratch = Scratch::new();
    need("llvm-reduce-22");
    let result = scratch.reduce(&format!("{} --report report.md -- {PIPE}", input("sine.mlir")));
    assert_eq!((levels(&result), &result["ops_after"]), (vec!["back-end"], &3.into()));
    assert_eq!(result["levels"][0]["command"], "llc-22 -mtriple=nvptx64 %s");
    assert!(code_lines(&scratch.read("out.llc.ll")) <= 5);
    scratch.shell("llc-22 -mtriple=nvptx64 out.llc.ll").says("Cannot select");
    scratch.by_hand("out.mlir").says("Cannot select");
    let report = scratch.read("report.md");
    assert!(
        report.starts_with("# [llvm] `llc`") && report.contains("@llvm.sin") && report.contains("math.sin"),
        "{report}"
    );
    let verdicts = scratch.run(&format!("check out.mlir out.llc.ll --json --tool {}", llvm_22().display())).exits(1);
    assert!(verdicts.objects().iter().all(|judgement| judgement["verdict"] == "same"));
}

#[test]
fn a_driver_hands_its_module_to_llc_only_if_that_fails_the_same() {
    let scratch = Scratch::new();
    let command = "-- flang-22 -fc1 -S -triple nvptx64-nvidia-cuda -o /dev/null";
    let words = format!("{} --passes fortran-blocks,unwrap-fortran,llvm-reduce", input("sine.f90"));
    assert_eq!(levels(&scratch.reduce(&format!("{words} {command}"))), ["back-end"]);
    assert!(code_lines(&scratch.read("out.llc.ll")) <= 10, "{}", scratch.read("out.llc.ll"));
    scratch.shell("llc-22 out.llc.ll").says("Cannot select");

    scratch.script("llc", "echo 'LLVM ERROR: something else' >&2; exit 1");
    let ran = scratch.run(&format!("reduce {words} -o other.f90 --llc ./llc --json {command}")).exits(0);
    assert!(levels(&ran.says("not known to be the same failure").json()).is_empty());
    assert!(!scratch.path("other.f90.llc.ll").exists());
}
