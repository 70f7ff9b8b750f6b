//! A cure takes evidence: what the failure was, the command as given, a build that could show it, and an input that
//! got there.

use crate::support::*;

fn input(name: &str) -> String {
    format!("testdata/builds/{name}")
}

#[track_caller]
fn assert_inconclusive(scratch: &Scratch, words: &str, why: &str) {
    scratch.run(&format!("check {words}")).exits(3).says(why);
}

#[track_caller]
fn assert_same(scratch: &Scratch, words: &str) -> Ran {
    scratch.run(&format!("check {words}")).exits(1).says(": same: ")
}

#[test]
fn a_complaint_that_is_not_known_is_not_cured() {
    let scratch = Scratch::new();
    let report = input("wrong-ir.md");
    assert_inconclusive(&scratch, &format!("{report} --tool mlir-opt-22"), "its complaint is not known");
    assert_inconclusive(&scratch, &format!("{ARITHMETIC} --tool mlir-opt-22"), "no command and no record");
    assert_inconclusive(
        &scratch,
        &format!("{} --tool mlir-opt-22", input("runner-apart.md")),
        "`mlir-runner`, is not run",
    );
    scratch.run(&format!("extract {report} -o plain.mlir")).exits(0);
    assert_inconclusive(&scratch, "plain.mlir --tool mlir-opt-22", "its complaint is not known");
    scratch.run(&format!("check {report} --tool mlir-opt-22 --kinds crash")).exits(0);
}

#[test]
fn a_misuse_of_the_heap_is_known_from_our_report_and_from_a_sanitizers() {
    let scratch = Scratch::new();
    scratch.shell("mkdir build && ln -s \"$(command -v mlir-opt-19)\" build/mlir-opt").exits(0);
    scratch.reduce(&format!("{} --report issue.md -- build/mlir-opt --scf-forall-to-for", input("forall.mlir")));
    scratch.shell("rm -r build").exits(0);
    assert!(!assert_same(&scratch, "issue.md --tool mlir-opt-22").stdout.contains("no baseline"));
    let limited = scratch.shell("ulimit -v 4000000; mlir-crash check out.mlir --tool mlir-opt-22 --json").json();
    assert!(limited["verdict"] == "same" || limited["verdict"] == "inconclusive", "{limited}");
    assert_same(&scratch, &format!("{} --tool mlir-opt-19", input("asan-parser.md"))).says("use after free");
}

#[test]
fn the_guarded_heap_tests_itself() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", "\"a.stale_op\"() : () -> ()\n");
    compile("stale.cpp", &scratch.path("old-opt"), &[]);
    compile("own-new.cpp", &scratch.path("libown.so"), &["-shared", "-fPIC"]);
    compile("stale.cpp", &scratch.path("pooled-opt"), &[scratch.path("libown.so").to_str().unwrap()]);
    // Like an emulator, this `madvise` takes any advice and does nothing.
    scratch.write("idle.cpp", "extern \"C\" int madvise(void *, unsigned long, int) { return 0; }\n");
    compile("stale.cpp", &scratch.path("emulated-opt"), &["-rdynamic", scratch.path("idle.cpp").to_str().unwrap()]);
    scratch.reduce("in.mlir --passes comments -- ./old-opt");
    assert_inconclusive(&scratch, "out.mlir --tool ./pooled-opt", "could not watch");
    let ran = scratch.run("run in.mlir --json -- ./emulated-opt").exits(0).json();
    assert!(ran["fingerprint"]["cause"].as_str().unwrap().starts_with("use after free"), "{ran}");
}

#[test]
fn a_script_has_to_run_the_build_and_the_build_has_to_succeed() {
    let scratch = Scratch::new();
    scratch.script("test.sh", "\"$MLIR_CRASH_TOOL\" --convert-vector-to-gpu \"$1\" >/dev/null 2>&1; [ $? -gt 128 ]");
    scratch.script("own.sh", "mlir-opt-22 \"$1\" >/dev/null 2>&1; [ $? -gt 128 ]");
    scratch.script("broken-opt", "echo 'error while loading shared libraries: libMLIR.so' >&2; exit 127");
    scratch.run(&format!("check {VECTOR_TO_GPU} --test ./test.sh --tool mlir-opt-22")).exits(0);
    assert_inconclusive(
        &scratch,
        &format!("{VECTOR_TO_GPU} --test ./test.sh --tool ./broken-opt"),
        "exits 127 (error while",
    );
    assert_inconclusive(&scratch, &format!("{VECTOR_TO_GPU} --test ./own.sh --tool mlir-opt-22"), "has not run $MLIR");
    scratch.write("newer.mlir", "no.such.op\n");
    assert_inconclusive(&scratch, "newer.mlir --test ./test.sh --tool mlir-opt-22", "exits 1");
}

#[test]
fn a_build_without_the_check_cures_nothing() {
    let scratch = Scratch::new();
    let release = "--tool mlir-opt-22";
    // Without the assertion, the verifier reports an error that is the bug itself.
    assert_inconclusive(&scratch, &format!("{} {release} -- mlir-opt-22a", input("switch-max.mlir")), "no assertions");
    let command = "mlir-opt-22a --gpu-module-to-binary=format=none";
    assert_inconclusive(&scratch, &format!("{ARITHMETIC} {release} -- {command}"), "no assertions in optional");
    assert_inconclusive(&scratch, &format!("{} {release}", input("libcxx.md")), "no assertions in optional");
    scratch.run(&format!("extract {} -o plain.mlir", input("libcxx.md"))).exits(0);
    assert_inconclusive(&scratch, &format!("plain.mlir {release}"), "no assertions in optional");
    let command = "mlir-opt-22 --gpu-module-to-binary=format=isa";
    assert_inconclusive(
        &scratch,
        &format!("{} --tool mlir-opt-22a -- {command}", input("kernel.mlir")),
        "was not built",
    );
}

#[test]
fn drift_is_no_diagnosis() {
    let scratch = Scratch::new();
    // An operation has gained an operand since 19. The crash is behind it, or else it is the operation's own.
    assert_same(&scratch, &format!("{} --tool mlir-opt-22", input("old-reshape.mlir")));
    scratch.script(
        "reshape-opt",
        "for last; do :; done; case \"$*\" in *--cse*) grep -q tosa.reshape \"$last\" && kill -SEGV $$;; esac; exit 0",
    );
    let words = format!("{} --tool mlir-opt-22 -- ./reshape-opt --cse", input("old-reshape.mlir"));
    assert_inconclusive(&scratch, &words, "expected 2 operands");
    assert_inconclusive(&scratch, &format!("{} --tool mlir-translate-22", input("old-syntax.md")), "cannot parse");
    scratch.script("old-opt", "case \"$*\" in *--remove-dead-values*) kill -SEGV $$;; esac; exec mlir-opt-22 \"$@\"");
    let words = format!("{} --tool mlir-opt-22", kind("dead-argument"));
    scratch.run(&format!("check {words} -- ./old-opt --remove-dead-values")).exits(1).says(": different: ");
    assert_inconclusive(&scratch, &format!("{words} --kinds crash -- ./old-opt --remove-dead-values"), "invalid IR");
}

#[test]
fn a_new_check_of_a_count_is_a_diagnosis_only_if_the_old_build_takes_the_right_count() {
    let scratch = Scratch::new();
    let body = "\"scf.execute_region\"() ({\n^bb0(%a: i32, %b: i32):\nscf.yield\n}) : () -> ()";
    scratch.write("in.mlir", format!("func.func @f() {{\n{body}\nreturn\n}}\n"));
    let old = |otherwise| format!("for last; do :; done; grep -qs %b \"$last\" && kill -SEGV $$; {otherwise}");
    scratch.script("old-opt", &old("exec mlir-opt-22 \"$@\""));
    scratch.run("check in.mlir --tool mlir-opt-22 -- ./old-opt").exits(0).says(": diagnosed: ");
    scratch.script("old-opt", &old("echo 'error: wants two arguments' >&2; exit 1"));
    assert_inconclusive(&scratch, "in.mlir --tool mlir-opt-22 -- ./old-opt", "may have changed");
}

#[test]
fn an_error_on_any_input_is_the_fix_of_a_crash_on_any_input() {
    let command = "mlir-opt-19 --ensure-debug-info-scope-on-llvm-func";
    let scratch = Scratch::new();
    let ran = scratch.run(&format!("check {ARITHMETIC} --tool mlir-opt-22 --write-test test.mlir -- {command}"));
    ran.exits(0).says(": diagnosed: ");
    assert!(scratch.read("test.mlir").contains("not loaded.}}\nmodule {"), "{}", scratch.read("test.mlir"));
}

#[test]
fn a_bug_under_another_name_or_wording_is_the_same() {
    let scratch = Scratch::new();
    let on_22 = |name| format!("{} --tool mlir-opt-22", input(name));
    assert_same(&scratch, &format!("{} -- mlir-opt-19 --gpu-to-llvm", on_22("async-made-inside.mlir")));
    assert_same(&scratch, &format!("{} -- mlir-opt-19 --mem2reg", on_22("scalable-slot.mlir"))).says("on both builds");
    assert_same(&scratch, &on_22("no-error-line.md"));
    assert_same(&scratch, &format!("{} --tool mlir-opt-22a", input("clang-spelling.md")));
    scratch.run(&format!("check {}", on_22("unroll-then-lower.mlir"))).exits(1).says("nested in `func.func`");
}

#[test]
fn a_build_that_fails_under_a_renamed_flag_proves_it_for_the_others() {
    let scratch = Scratch::new();
    let renaming = |version| {
        format!(
            "case \"$1\" in --convert-vector-to-gpu) echo \"Unknown command line argument '$1'.\nDid you mean '--to-gpu'?\" >&2; exit 1;;
             --to-gpu) shift; exec mlir-opt-{version} --convert-vector-to-gpu \"$@\";; esac; exec mlir-opt-{version} \"$@\""
        )
    };
    scratch.script("middle-opt", &renaming(19));
    scratch.script("new-opt", &renaming(22));
    let check =
        |tools: &str| scratch.run(&format!("check {VECTOR_TO_GPU} {tools} -- mlir-opt-19 --convert-vector-to-gpu"));
    check("--tool ./new-opt").exits(3).says("no build has failed that way");
    check("--tool ./new-opt --tool ./middle-opt").exits(1).says("new-opt: fixed: ").says("middle-opt: same: ");
}

#[test]
fn a_build_that_lacks_a_library_leaves_the_other_verdicts() {
    let scratch = Scratch::new();
    compile("own-new.cpp", &scratch.path("libgone.so"), &["-shared", "-fPIC"]);
    compile("stale.cpp", &scratch.path("broken-opt"), &[scratch.path("libgone.so").to_str().unwrap()]);
    std::fs::remove_file(scratch.path("libgone.so")).unwrap();
    let ran = scratch.run(&format!("check {VECTOR_TO_GPU} --tool ./broken-opt --tool mlir-opt-22")).exits(3);
    ran.says("libgone.so").says("mlir-opt-22: fixed: ");
}

#[test]
fn one_expression_in_two_functions_is_two_assertions() {
    let scratch = Scratch::new();
    scratch.write("one.log", "a-opt: Fuse.cpp:40: void a::fuse(mlir::Block *): Assertion `!ops.empty()' failed.\n");
    scratch.write("two.log", "a-opt: Fuse.cpp:310: bool a::isLegal(mlir::Value): Assertion `!ops.empty()' failed.\n");
    let objects = scratch.run("fingerprint --json one.log two.log").exits(0).objects();
    assert!(objects[0]["same_as"].as_array().unwrap().is_empty(), "{}", objects[0]);
    assert_ne!(objects[0]["fingerprint"]["id"], objects[1]["fingerprint"]["id"]);
}

#[test]
fn an_error_about_another_statement_does_not_hide_the_failure() {
    let scratch = Scratch::new();
    let stale = "  %stale = llvm.mlir.constant(dense<[1, 2, 3, 4]> : vector<4xi32>) : vector<[4]xi32>\n  %one =";
    scratch.write("in.mlir", scratch.read(&input("scalable-slot.mlir")).replace("  %one =", stale));
    assert_same(&scratch, "in.mlir --tool mlir-opt-22 -- mlir-opt-19 --mem2reg").says("without the statements");
}

#[test]
fn the_test_is_of_the_stage_and_the_run_line_that_failed() {
    for lines in ["--cse %s | mlir-opt-19 --gpu-to-llvm", "--gpu-to-llvm %s\n// RUN: mlir-opt-19 --cse %s"] {
        let scratch = Scratch::new();
        scratch
            .write("in.mlir", format!("// RUN: mlir-opt-19 {lines}\n{}", scratch.read(&input("async-argument.mlir"))));
        scratch
            .run("check in.mlir --tool mlir-opt-22 --write-test test.mlir")
            .exits(0)
            .says("which fails on mlir-opt-19");
        assert!(
            scratch.read("test.mlir").starts_with("// RUN: mlir-opt --gpu-to-llvm"),
            "{}",
            scratch.read("test.mlir")
        );
    }
}

#[test]
fn what_a_script_has_found_with_assertions_is_not_cured_without() {
    let scratch = Scratch::new();
    scratch.script("test.sh", "\"$MLIR_CRASH_TOOL\" --transform-interpreter \"$1\" 2>&1 | grep -q Assertion");
    scratch
        .reduce(&format!("{} --test ./test.sh --tool mlir-opt-22a --passes comments", kind("vectorize-too-few-sizes")));
    assert_inconclusive(&scratch, "out.mlir --test ./test.sh --tool mlir-opt-22", "this build has none");
}
