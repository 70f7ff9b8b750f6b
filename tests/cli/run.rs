//! `run`, and the errors that all subcommands share.

use serde_json::Value;

use crate::support::*;

#[test]
fn a_crash_has_a_signal_and_frames_without_machinery() {
    let result = Scratch::new().run(&format!("run {VECTOR_TO_GPU} --json")).exits(0).json();
    assert_eq!([&result["outcome"], &result["signal"], &result["fingerprint"]["kind"]], ["crash", "SIGSEGV", "signal"]);
    assert_eq!(frames(&result), ["mlir::convertVectorToMMAOps"]);
}

#[test]
fn success_and_errors_are_no_failures() {
    let scratch = Scratch::new();
    let result = scratch.run(&format!("run {VECTOR_TO_GPU} --tool mlir-opt-22 --json")).exits(1).json();
    assert_eq!((&result["outcome"], &result["fingerprint"]), (&"ok".into(), &Value::Null));
    scratch.write("bad.mlir", "func.func @f( {");
    assert_eq!(
        scratch.run("run bad.mlir --json -- mlir-opt-19").exits(1).says("expected non-function type").json()["outcome"],
        "error"
    );
    scratch.run("reduce bad.mlir -- mlir-opt-19").exits(1).says("nothing to reduce").says("expected non-function type");
    assert!(!scratch.path("bad.reduced.mlir").exists());
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::new();
    scratch.write("bare.mlir", "module {}");
    for subcommand in ["run", "reduce"] {
        scratch
            .run(&format!("{subcommand} bare.mlir -- mlir-opt-19 --no-such-pass"))
            .exits(1)
            .says("Unknown command line argument '--no-such-pass'");
        scratch
            .run(&format!("{subcommand} bare.mlir -- mlir-opt-99"))
            .exits(2)
            .says("`mlir-opt-99` is not on PATH")
            .says("mlir-opt-19");
        scratch.run(&format!("{subcommand} gone.mlir -- mlir-opt-19")).exits(2).says("cannot read gone.mlir");
        scratch.run(&format!("{subcommand} tmp -- mlir-opt-19")).exits(2).says("cannot read tmp");
        scratch.run(&format!("{subcommand} bare.mlir")).exits(2).says("no RUN line");
        scratch.run(&format!("{subcommand} bare.mlir --timeout 0")).exits(2).says("positive number");
        scratch.run(&format!("{subcommand} bare.mlir --no-such-option")).exits(2).says("--no-such-option");
    }
}

#[test]
fn the_commands_own_output_is_never_written() {
    let scratch = Scratch::new();
    scratch.write("precious", "keep");
    let command = "mlir-opt-19 @@ --convert-vector-to-gpu -o precious --mlir-pass-pipeline-crash-reproducer=precious";
    scratch.run(&format!("run {VECTOR_TO_GPU} -- {command}")).exits(0);
    scratch.reduce(&format!("{VECTOR_TO_GPU} -- {command}"));
    assert_eq!(scratch.read("precious"), "keep");
}

#[test]
fn a_file_cannot_run_a_program_of_its_choice() {
    let scratch = Scratch::new();
    let refused = [
        ("touch marker", "not named like a compiler"),
        ("mlir-opt-19 --load-pass-plugin=x.so %s", "plugin"),
        ("mlir-opt-19 @flags %s", "plugin"),
    ];
    for (line, reason) in refused {
        scratch.write("a.mlir", format!("// RUN: {line}\n"));
        scratch.run("run a.mlir").exits(2).says(reason).says("--tool");
    }
    scratch.write("a.mlir", "// RUN: touch marker; mlir-opt-19 %s $(touch marker) > marker && touch marker\n");
    scratch.run("run a.mlir").exits(1);
    assert!(!scratch.path("marker").exists());
}

#[test]
fn expect_takes_a_reduced_file_or_a_log() {
    let scratch = Scratch::new();
    scratch.reduce(TRANSFORM);
    scratch.shell(&format!("mlir-opt-22 --transform-interpreter {TRANSFORM} 2> crash.log"));
    for expected in ["out.mlir", "crash.log"] {
        scratch.run(&format!("run {TRANSFORM} --expect {expected}")).exits(0);
        scratch.run(&format!("run {VECTOR_TO_GPU} --expect {expected}")).exits(1).says("is not the expected failure");
    }
    scratch.run(&format!("run {TRANSFORM} --expect {TRANSFORM}")).exits(2).says("holds no failure");
}

#[test]
fn frames_can_be_ignored_and_the_depth_set() {
    let scratch = Scratch::new();
    let run = |options: &str| scratch.run(&format!("run testdata/findings/gpu-to-llvm.mlir --json {options}")).json();
    let (plain, ignoring, shallow) = (run(""), run("--ignore-frame convertType"), run("--depth 1"));
    assert_eq!(frames(&plain)[1], "mlir::TypeConverter::convertType");
    assert_eq!(frames(&ignoring)[1], "mlir::TypeConverter::isLegal");
    assert_ne!(plain["fingerprint"]["id"], shallow["fingerprint"]["id"]);
}

#[test]
fn describes_itself() {
    let scratch = Scratch::new();
    for subcommand in
        ["run", "reduce", "fingerprint", "extract", "check", "bisect", "triage", "passes", "completions", "man"]
    {
        scratch.run(&format!("{subcommand} --help")).exits(0).says("Examples:");
    }
    scratch.run("completions bash").exits(0).says("--find-fix");
    scratch.run("man").exits(0).says(".TH mlir-crash");
    scratch.run("man -o pages").exits(0);
    assert!(scratch.read("pages/mlir-crash-reduce.1").contains("max\\-time"));
    let styled =
        |settings: &str| scratch.shell(&format!("{settings} mlir-crash run {VECTOR_TO_GPU}")).stdout.contains('\x1b');
    assert_eq!(["", "CLICOLOR_FORCE=1", "CLICOLOR_FORCE=1 NO_COLOR=1"].map(styled), [false, true, false]);
}
