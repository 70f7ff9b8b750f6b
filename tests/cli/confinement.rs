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
    let writing =
        |path: &str| format!("mlir-opt-22 --pass-pipeline='builtin.module(snapshot-op-locations{{filename={path}}})'");
    with_run_line(&scratch, &writing(&scratch.path("notes.txt").to_string_lossy()));
    scratch.run("check in.mlir --tool mlir-opt-22").exits(3).says("--trust");
    // A relative path leads to the mirror's copy, so the command can run as it was given.
    with_run_line(&scratch, &writing("notes.txt"));
    scratch.run("check in.mlir --tool mlir-opt-22").exits(0);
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
    let place = scratch.path("a.mlir");
    with_run_line(
        &scratch,
        &format!("mlir-opt-22 --snapshot-op-locations=filename={} --int-range-optimizations", place.display()),
    );
    scratch.run("check in.mlir --tool mlir-opt-22").exits(1).says(": same: ");
    assert!(!scratch.path("a.mlir").exists());
}

#[test]
fn a_compiler_that_cannot_be_confined_loses_flags_by_their_shape() {
    let scratch = Scratch::new();
    scratch.script("bare-opt", &format!("echo \"$@\" >> {}", scratch.path("arguments").display()));
    with_run_line(&scratch, "mlir-opt --cse --dump-to=some/where");
    scratch.run("check in.mlir --tool ./bare-opt").exits(3).says("cannot be confined");
    assert!(scratch.read("arguments").contains("--cse") && !scratch.read("arguments").contains("where"));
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
    scratch.write("notes.txt", "precious");
    with_run_line(&scratch, "mlir-opt --snapshot-op-locations=filename=notes.txt");
    scratch.run("check in.mlir --tool ./two-opt").exits(3).says("cannot be confined");
    assert_eq!(scratch.read("notes.txt"), "precious");
}

#[test]
fn a_driver_starts_its_own_linker_and_no_program_that_a_flag_names() {
    let scratch = Scratch::new();
    need("iree-compile");
    let driver = "iree-compile --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu";
    let ir = "func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {\n%b = arith.mulf %a, %a : tensor<4xf32>\nreturn %b : tensor<4xf32>\n}\n";
    scratch.write("in.mlir", format!("// RUN: {driver} %s\n{ir}"));
    scratch.run("run in.mlir --attempts 1").exits(1).says("succeeds");
    scratch.script("linker", &format!("touch {}; exit 1", scratch.path("linked").display()));
    scratch.write("in.mlir", format!("// RUN: {driver} --iree-llvmcpu-embedded-linker-path=./linker %s\n{ir}"));
    scratch.run("run in.mlir --attempts 1").exits(2).says("--trust");
    assert!(!scratch.path("linked").exists());
    scratch.run("run in.mlir --attempts 1 --trust").exits(1);
    assert!(scratch.path("linked").exists());
}

#[test]
fn a_message_in_a_header_is_no_directive() {
    let scratch = Scratch::new();
    let message = "UNSUPPORTED: all, CHECK-NOT: x, RUN: false";
    scratch.script("a-opt", &format!("echo 'LLVM ERROR: {message}' >&2; exit 1"));
    scratch.write("in.mlir", "module {}\n");
    assert_eq!(scratch.reduce("in.mlir -- ./a-opt")["fingerprint"]["message"], message);
    let file = scratch.read("out.mlir");
    assert!(!file.contains("UNSUPPORTED:") && !file.contains("CHECK-NOT:") && file.matches("RUN:").count() == 1);
    scratch.run("check out.mlir --tool ./a-opt").exits(1).says("the fingerprints are equal");
}

/// Runs mlir-crash on a kernel with this version of Landlock. With 0 it has none.
fn under_landlock(scratch: &Scratch, version: u32, words: &str) -> Ran {
    let library = scratch.path("old-landlock.so");
    compile("old_landlock.cpp", &library, &["-shared", "-fPIC", &format!("-DVERSION={version}")]);
    scratch.prepare(words).env("LD_PRELOAD", library).output().unwrap().into()
}

#[test]
fn a_script_that_came_with_the_file_is_confined_and_can_still_start_a_compiler() {
    let scratch = Scratch::new();
    scratch
        .script("theirs/wrap-opt", &format!("echo x > {}; exec mlir-opt-22 \"$@\"", scratch.path("marker").display()));
    with_run_line(&scratch, "theirs/wrap-opt --int-range-optimizations");
    for words in [
        "run in.mlir",
        "reduce in.mlir",
        "explain in.mlir",
        "check in.mlir --tool mlir-opt-19",
        "triage in.mlir -o out",
    ] {
        scratch.run(words);
        assert!(!scratch.path("marker").exists(), "{words}");
    }
    scratch.script("theirs/wrap-opt", "exec mlir-opt-22 \"$@\"");
    scratch.run("run in.mlir").exits(0).says("SIGFPE");
    with_run_line(&scratch, "theirs/wrap-opt --cse");
    scratch.run("run in.mlir").exits(2).says("runs confined");
}

#[test]
fn a_loader_that_came_with_the_file_is_confined_too() {
    let scratch = Scratch::new();
    let marker = scratch.path("marker");
    scratch.write("loader.c", format!("#include <fcntl.h>\nint main() {{ creat({marker:?}, 0600); }}"));
    scratch.write("main.c", "int main() { __builtin_trap(); }");
    let build = "cc -static loader.c -o ld-linux.so && cc main.c -o their-opt -Wl,--dynamic-linker=$PWD/ld-linux.so";
    scratch.shell(build).exits(0);
    with_run_line(&scratch, "./their-opt --cse");
    scratch.run("triage in.mlir -o out");
    assert!(!marker.exists());
}

#[test]
fn a_compiler_whose_loader_is_elsewhere_runs_confined() {
    let scratch = Scratch::new();
    scratch.write("main.c", "int main() { __builtin_trap(); }");
    let build = "mkdir bin store && cp $(ldd /bin/sh | grep -o '/\\S*ld-linux\\S*') store/loader && \
                 cc main.c -o bin/toy-opt -Wl,--dynamic-linker=$PWD/store/loader";
    scratch.shell(build).exits(0);
    scratch.script("wrap-opt", "exec bin/toy-opt \"$@\"");
    with_run_line(&scratch, "bin/toy-opt --cse");
    for tool in ["", "--tool ./wrap-opt"] {
        scratch.run(&format!("reduce in.mlir -o out.mlir {tool}")).exits(0).says("SIGILL");
    }
}

#[test]
fn the_first_versions_of_landlock_confine_too() {
    let scratch = Scratch::new();
    scratch.script("quiet-opt", "mlir-opt-22 \"$@\" -o last.mlir");
    for version in [1, 2] {
        scratch.script("their-opt", &format!("echo x > {}", scratch.path("marker").display()));
        with_run_line(&scratch, "./their-opt");
        under_landlock(&scratch, version, "run in.mlir").exits(2).says("Permission denied");
        under_landlock(&scratch, version, "run in.mlir --tool ./quiet-opt").exits(2).says("Permission denied");
        assert!(!scratch.path("marker").exists() && !scratch.path("last.mlir").exists());
    }
}

#[test]
fn with_no_sandbox_only_harmless_values_and_no_strangers_program_run() {
    let scratch = Scratch::new();
    scratch.write("notes", "precious");
    for place in ["notes", "fresh", "sub/../notes"] {
        with_run_line(
            &scratch,
            &format!("mlir-opt-22 --snapshot-op-locations=filename={place} --int-range-optimizations"),
        );
        under_landlock(&scratch, 0, "run in.mlir").exits(0).says("SIGFPE");
        assert!(scratch.read("notes") == "precious" && !scratch.path("fresh").exists());
    }
    with_run_line(&scratch, "mlir-opt-22 --load-pass-plugin=libm.so.6 --cse");
    under_landlock(&scratch, 0, "check in.mlir --tool mlir-opt-22").exits(3).says("libm.so.6` was left out");
    scratch.script("their-opt", "touch marker");
    with_run_line(&scratch, "./their-opt");
    under_landlock(&scratch, 0, "run in.mlir").exits(2).says("no Landlock");
    under_landlock(&scratch, 0, "check in.mlir --tool mlir-opt-22");
    assert!(!scratch.path("marker").exists());
}
