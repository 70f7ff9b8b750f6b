//! `--test SCRIPT`

use crate::support::*;

const KEEPS_PRODUCT: &str = "mlir-opt-22 --canonicalize \"$1\" | grep -q arith.muli";

fn with_test(body: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.mlir", scratch.ir(ARITHMETIC));
    scratch.script("test.sh", body);
    scratch
}

#[test]
fn scripts_of_other_reducers_work_as_they_are_in_parallel() {
    let styles = [
        // C-Reduce: the input's name, and files of its own, in the working folder.
        "[ ! -e out.txt ] && mlir-opt-22 --canonicalize in.mlir > out.txt && grep -q arith.muli out.txt",
        // llvm-reduce and circt-reduce: the path.
        KEEPS_PRODUCT,
    ];
    for body in styles {
        let scratch = with_test(body);
        let result = scratch.reduce("in.mlir --test test.sh --printer mlir-opt-22 -j4");
        assert_eq!((&result["fingerprint"]["kind"], &result["ops_after"]), (&"script".into(), &3.into()), "{result}");
        assert!(
            result["passes"].as_array().unwrap().iter().any(|pass| pass["name"] == "delete-ops" && pass["wins"] != 0)
        );
        scratch.shell("mkdir again && cp out.mlir again/in.mlir && cd again && ../test.sh in.mlir").exits(0);
        scratch.run("check out.mlir --test test.sh").exits(1).says(": same: ");
        assert!(!scratch.path("out.txt").exists());
        scratch.assert_nothing_is_left();
    }
}

#[test]
fn a_script_sees_symbolized_traces() {
    let scratch = with_test("mlir-opt-22a --flatten-memref \"$1\" 2>&1 | grep -q '^ *#[0-9]* .*SignalHandler'");
    need("llvm-symbolizer-19");
    let settings = "LLVM_SYMBOLIZER_PATH=$(command -v llvm-symbolizer-19)";
    scratch.shell(&format!("{settings} mlir-crash run {} --test ./test.sh", kind("flatten-memref-assertion"))).exits(0);
}

#[test]
fn run_check_and_bisect_hand_the_tool_to_the_script() {
    let scratch = with_test("\"$MLIR_CRASH_TOOL\" --convert-vector-to-gpu \"$1\" > /dev/null; [ $? = 139 ]");
    scratch.script("build/bin/mlir-opt", "LLVM_DISABLE_SYMBOLIZATION=1 exec mlir-opt-19 \"$@\"");
    let words = format!("{VECTOR_TO_GPU} --test ./test.sh");
    assert_eq!(
        scratch.run(&format!("run {words} --tool build --json")).exits(0).json()["fingerprint"]["kind"],
        "script"
    );
    scratch.run(&format!("run {words} --tool mlir-opt-22")).exits(1).says("does not exit 0");
    let checked = scratch.run(&format!("check {words} --tool build/bin/mlir-opt --tool mlir-opt-22 --json")).exits(1);
    assert_eq!(Vec::from_iter(checked.objects().iter().map(|object| object["verdict"].clone())), ["same", "fixed"]);
    scratch.run(&format!("bisect {words} --tool build")).exits(1);
    scratch.run(&format!("bisect {words} --tool gone/mlir-opt")).exits(128).says("does not exist");
    scratch.run(&format!("bisect {words} --tool tmp")).exits(128).says("has no mlir-opt");
    scratch.run(&format!("bisect {words} --among mlir-opt-22 build")).exits(0).says("between mlir-opt-22 and build");
    scratch.run(&format!("bisect {words} --tool ../build --build true --emit-script step.sh")).exits(0);
    scratch.shell("cd tmp && ../step.sh").exits(1).says("bad: same");
}

#[test]
fn a_script_that_cannot_tell_gives_no_verdict() {
    for body in ["exit 125", "no-such-program", "kill -SEGV $$", "sleep 1000"] {
        let scratch = with_test(body);
        let words = "in.mlir --test ./test.sh --timeout 1";
        scratch.run(&format!("check {words}")).exits(3).says("inconclusive: the test `./test.sh` cannot tell");
        scratch.run(&format!("bisect {words}")).exits(125);
        scratch.run(&format!("reduce {words}")).exits(2).says("cannot tell");
    }
}

#[test]
fn a_script_that_cannot_be_run_or_passes_on_nothing_is_an_error() {
    let scratch = with_test("exit 0");
    scratch.write("plain.sh", "#!/bin/sh\n");
    scratch.shell("printf '#!/bin/sh\\r\\nexit 0\\r\\n' > windows.sh && chmod +x windows.sh").exits(0);
    let cases = [
        ("test.sh", "on an empty file"),
        ("plain.sh", "chmod +x"),
        ("gone.sh", "neither a file"),
        ("windows.sh", "#!/bin/sh"),
    ];
    for (script, words) in cases {
        for (subcommand, status) in [("run", 2), ("reduce", 2), ("check", 2), ("bisect", 128)] {
            scratch.run(&format!("{subcommand} in.mlir --test {script}")).exits(status).says(words);
        }
    }
    assert!(!scratch.path("in.reduced.mlir").exists());
}

#[test]
fn a_reduced_file_does_not_run_its_script_unasked() {
    let scratch = with_test(KEEPS_PRODUCT);
    scratch.reduce("in.mlir --test ./test.sh --tool mlir-opt-22");
    for file in ["out.mlir", "testdata/formats/v2/reduced.mlir"] {
        assert!(scratch.read(file).contains("// mlir-crash-format: 2\n// kind: script\n"));
        scratch.run(&format!("check {file} --tool mlir-opt-22")).exits(3).says("--test").says("--trust");
        scratch.run(&format!("run {file}")).exits(2).says("--trust");
        scratch.run(&format!("run {file} --trust")).exits(0);
        scratch.run(&format!("check {file} --test ./test.sh")).exits(1).says("same");
    }
}

#[test]
fn the_result_has_no_header_if_the_script_would_not_pass_it() {
    let scratch = with_test("! grep -q ';' \"$1\" && grep -q needle \"$1\"");
    scratch.write("in.ll", "hay\nhay\nneedle\nhay\n");
    scratch.run("reduce in.ll -o out.ll --test ./test.sh").exits(0).says("the result will have none");
    assert_eq!(scratch.read("out.ll").trim(), "needle");
}

#[test]
fn a_result_that_never_holds_up_is_said_to_be_the_input() {
    let scratch = Scratch::new();
    let tally = scratch.path("tally").display().to_string();
    scratch.script("test.sh", &format!("[ -s \"$1\" ] && echo >> '{tally}' && [ $(wc -l < '{tally}') -le 4 ]"));
    scratch.write("in.txt", "a\nb\n");
    scratch.run("reduce in.txt -o out.txt --test ./test.sh").exits(0).says("no smaller file failed");
}

#[test]
fn what_a_script_starts_under_timeout_ends_with_it() {
    let scratch = Scratch::new();
    scratch.script("test.sh", &format!("cd '{}'; timeout 1000 sleep 1000; exit 1", scratch.path("").display()));
    scratch.run(&format!("check {ARITHMETIC} --test ./test.sh --timeout 1")).exits(3);
    scratch.assert_nothing_is_left();
}
