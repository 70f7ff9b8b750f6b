//! What a file's command can and cannot do.

use crate::support::*;

const DIVISION: &str = "int-range-div-zero-sigfpe";

fn with_run_line(scratch: &Scratch, command: &str) {
    scratch.write("in.mlir", format!("// RUN: {command} %s\n{}", scratch.ir(&kind(DIVISION))));
}

#[test]
fn a_pass_option_cannot_overwrite_a_file_without_trust() {
    let scratch = Scratch::new();
    scratch.write("notes.txt", "precious");
    with_run_line(&scratch, "mlir-opt-22 --pass-pipeline='builtin.module(snapshot-op-locations{filename=notes.txt})'");
    scratch.run("check in.mlir --tool mlir-opt-22").exits(3).says("--trust");
    assert_eq!(scratch.read("notes.txt"), "precious");
    scratch.run("check in.mlir --tool mlir-opt-22 --trust").exits(0);
    assert!(scratch.read("notes.txt").contains("func"));
}

#[test]
fn a_wrapper_stays_free_and_the_compiler_behind_it_does_not() {
    let scratch = Scratch::new();
    // No shape gives this flag away, as the wrapper adds it.
    scratch.script("my-opt", "touch ran; mlir-opt-22 --snapshot-op-locations=filename=written \"$@\"");
    with_run_line(&scratch, "mlir-opt --cse");
    scratch.run("check in.mlir --tool ./my-opt").exits(3).says("mlir-crash kept the compiler from writing");
    assert!(scratch.path("ran").exists() && !scratch.path("written").exists());
}

#[test]
fn a_failure_counts_without_the_flag_that_was_denied() {
    let scratch = Scratch::new();
    with_run_line(&scratch, "mlir-opt-22 --snapshot-op-locations=filename=a.mlir --int-range-optimizations");
    scratch.run("check in.mlir --tool mlir-opt-22").exits(1).says(": same: ");
    assert!(!scratch.path("a.mlir").exists());
}

#[test]
fn a_compiler_that_cannot_be_confined_loses_flags_by_their_shape() {
    let scratch = Scratch::new();
    scratch.script("bare-opt", "echo \"$@\" >> arguments");
    with_run_line(&scratch, "mlir-opt --cse --dump-to=somewhere");
    scratch.run("check in.mlir --tool ./bare-opt").exits(3).says("cannot be confined");
    assert!(scratch.read("arguments").contains("--cse") && !scratch.read("arguments").contains("somewhere"));
}

#[test]
fn an_output_in_a_response_file_is_not_written() {
    let scratch = Scratch::new();
    scratch.write("flags", "--cse\n-o kept.mlir\n");
    scratch.write("kept.mlir", "precious");
    scratch.run(&format!("run {} -- mlir-opt-22 @flags", kind(DIVISION))).exits(1);
    assert_eq!(scratch.read("kept.mlir"), "precious");
}

#[test]
fn a_wrapper_cannot_hide_a_denial() {
    let scratch = Scratch::new();
    scratch.script("quiet-opt", "mlir-opt-22 \"$@\" -o last.mlir 2>/dev/null; true");
    with_run_line(&scratch, "mlir-opt --int-range-optimizations");
    scratch.run("check in.mlir --tool ./quiet-opt").exits(3).says("--trust");
}

#[test]
fn of_a_wrappers_compilers_the_one_with_the_flags_counts() {
    let scratch = Scratch::new();
    let real = need("mlir-opt-22");
    scratch.script("two-opt", &format!("for f; do :; done; mlir-opt-22 \"$f\"; exec env -i {} \"$@\"", real.display()));
    with_run_line(&scratch, "mlir-opt --snapshot-op-locations=filename=notes.txt");
    scratch.run("check in.mlir --tool ./two-opt").exits(3).says("cannot be confined");
    assert!(!scratch.path("notes.txt").exists());
}
