//! One program under two pipelines. MLIR 22 really hoists a store out of a loop that never runs.

use crate::support::*;

const PROGRAM: &str = "testdata/wrong/idle-loop.mlir";
pub const HOIST: &str = "--affine-loop-invariant-code-motion";
const LOWERING: &str =
    "--lower-affine --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";
/// A reduction that only confirms its input.
pub const NO_PASSES: &str = "--passes comments";

fn runner() -> String {
    let libraries =
        ["c_runner_utils", "runner_utils"].map(|name| format!("{}/lib/libmlir_{name}.so", llvm_22().display()));
    need("mlir-runner-22");
    format!("mlir-runner-22 -entry-point-result=void -shared-libs={}", libraries.join(","))
}

pub fn pipeline(passes: &str) -> String {
    format!("mlir-opt-22 %s {passes} {LOWERING} | {}", runner())
}

pub fn against(suspect: &str) -> String {
    format!("--reference '{}' --suspect '{suspect}'", pipeline(""))
}

fn stored(scratch: &Scratch, passes: &str) {
    let (reference, suspect) = (pipeline(""), pipeline(passes));
    let lines = format!("// RUN: {reference} > %t.a\n// RUN: {suspect} > %t.b\n// RUN: diff %t.a %t.b\n");
    scratch.write("in.mlir", lines + &scratch.read(PROGRAM));
}

/// The program with more at the start of `main`. It is miscompiled all the same.
fn with_more(scratch: &Scratch, lines: &str) {
    scratch.write("in.mlir", scratch.read(PROGRAM).replace("  vector.print %five : i32\n", &format!("{lines}\n")));
}

/// With `own` first on PATH, each run of it adds its arguments to the file `watched`.
fn log_valgrind(scratch: &Scratch) {
    scratch.script(
        "own/valgrind",
        &format!("echo \"$@\" >> {}; exec {} \"$@\"", scratch.path("watched").display(), need("valgrind").display()),
    );
}

#[test]
fn a_real_miscompile_reduces_to_one_pass_and_a_defined_program() {
    let scratch = Scratch::new();
    need("valgrind");
    let suspect = pipeline(&format!("--cse --symbol-dce {HOIST} --sccp"));
    let result = scratch.reduce(&format!("{PROGRAM} --report issue.md {}", against(&suspect)));
    let (found, ir) = (&result["wrong_output"], scratch.ir("out.mlir"));
    assert!(result["fingerprint"]["kind"] == "wrong-output" && result["ops_after"].as_u64().unwrap() <= 11, "{ir}");
    assert_eq!(found["passes"], serde_json::json!([&HOIST[2..]]));
    assert_eq!(found["guards"].as_array().unwrap().len(), 5, "{found}");
    // Without its first store it would be smaller, and would read what it never wrote.
    assert_eq!(ir.matches("affine.store").count(), 2, "{ir}");
    assert!(ir.contains("@main()") && found["expected"] != found["actual"], "{ir}");
    let suspect = found["suspect"].as_str().unwrap();
    assert!(suspect.starts_with(&format!("mlir-opt-22 %s {HOIST} | mlir-opt-22 --lower-affine")), "{suspect}");
    assert!(!suspect.contains("reconcile"), "{suspect}");

    scratch.lit("out.mlir").exits(1).says("FAIL: t :: test.mlir").says("diff ");
    scratch.write("cured.mlir", scratch.on_its_own("out.mlir").replace(HOIST, "--cse"));
    scratch.lit("cured.mlir").exits(0);
    for file in
        ["out.mlir", "issue.md", "testdata/formats/v3/wrong-output.mlir", "testdata/formats/v4/wrong-output.mlir"]
    {
        scratch.run(&format!("check {file} --trust --tool mlir-opt-22")).exits(1).says(": same: wrong output");
    }
    scratch.run("check cured.mlir --trust --tool mlir-opt-22").exits(0).says("both pipelines run to the end and agree");
    let report = scratch.read("issue.md");
    assert!(
        ["what is expected", "actual output", "before and after", "Valgrind"].iter().all(|part| report.contains(part))
    );
    scratch.assert_nothing_is_left();
}

#[test]
fn explain_names_the_pass_that_miscompiles_and_a_change_that_stays_defined() {
    let scratch = Scratch::new();
    let suspect = pipeline(&format!("--cse {HOIST} --sccp"));
    let found = scratch.run(&format!("explain {PROGRAM} --json {}", against(&suspect))).exits(0).json();
    assert_eq!(found["pass"], HOIST[2..]);
    assert!(found["title"].as_str().unwrap().contains("gives wrong output: the program prints `23` in place of `20`"));
    assert!(found["needs"].to_string().contains("in `affine.for`"), "{found}");
}

#[test]
fn an_input_with_undefined_behaviour_is_refused() {
    let hidden = |number| {
        format!(
            "%cell = memref.alloca() : memref<i32>\n%n = arith.constant {number} : i32\n\
                                   affine.store %n, %cell[] : memref<i32>\n%x = affine.load %cell[] : memref<i32>\n"
        )
    };
    let print_new = |allocation| {
        format!("%u = {allocation}() : memref<i32>\n%x = affine.load %u[] : memref<i32>\nvector.print %x : i32")
    };
    let race = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index\n\
                scf.parallel (%i) = (%c0) to (%c2) step (%c1) {\n%x = arith.index_cast %i : index to i32\n\
                memref.store %x, %m[%c0] : memref<4xi32>\n}";
    for (lines, reason) in [
        (print_new("memref.alloc"), "reads what it has not written"),
        (print_new("memref.alloca"), "reads what it has not written"),
        (
            "%b = memref.alloc() : memref<2x2xi32>\naffine.for %i = 0 to 3 { affine.store %five, %b[0, %i] : memref<2x2xi32> }".into(),
            "`affine.store` in @main is out of bounds",
        ),
        (hidden(32) + "%y = arith.shli %five, %x : i32\nvector.print %y : i32", "`arith.shli` in @main shifts by its width"),
        (hidden(0) + "%y = arith.remsi %five, %x : i32", "`arith.remsi` in @main divides by zero"),
        (
            hidden(i32::MAX) + "%y = arith.addi %five, %x overflow<nsw> : i32\nvector.print %y : i32",
            "`arith.addi` in @main overflows",
        ),
        (race.to_owned(), "`scf.parallel` in @main depends on the order of its trips"),
    ] {
        let scratch = Scratch::new();
        with_more(&scratch, &lines);
        scratch.run(&format!("reduce in.mlir {}", against(&pipeline(HOIST)))).exits(2).says("is not defined").says(reason);
        assert!(!scratch.path("in.reduced.mlir").exists());
    }
}

#[test]
fn what_only_valgrind_sees_is_refused_too_in_the_linked_program_or_else_in_the_runner() {
    let past_the_end = "%wide = memref.reinterpret_cast %m to offset: [0], sizes: [5], strides: [1] : memref<4xi32> to memref<5xi32>\n\
                        affine.store %five, %wide[4] : memref<5xi32>";
    for can_link in [true, false] {
        let scratch = Scratch::new();
        with_more(&scratch, past_the_end);
        log_valgrind(&scratch);
        if !can_link {
            scratch.script("own/cc", "exit 1");
        }
        let settings = "PATH=$PWD/own:$PATH VALGRIND_OPTS=--log-file=/dev/null";
        let line = format!("{settings} mlir-crash reduce in.mlir {NO_PASSES} {}", against(&pipeline(HOIST)));
        scratch.shell(&line).exits(2).says("Valgrind says: Invalid write");
        assert_eq!(scratch.read("watched").contains("mlir-runner-22"), !can_link);
        assert!(!scratch.path("in.reduced.mlir").exists());
        scratch.assert_nothing_is_left();
    }
}

#[test]
fn valgrind_runs_a_program_that_copies_a_buffer_linked() {
    let scratch = Scratch::new();
    log_valgrind(&scratch);
    let line = format!("mlir-crash reduce testdata/wrong/two-copies.mlir -o out.mlir {NO_PASSES}");
    let sides = against(&pipeline("--affine-loop-fusion"));
    scratch.shell(&format!("PATH=$PWD/own:$PATH {line} {sides}")).exits(0).says("Valgrind");
    // The copy is done with the processor's widest vectors.
    assert!(!scratch.read("watched").contains("mlir-runner-22"));
}

#[test]
fn valgrind_watches_one_program_only_once() {
    let scratch = Scratch::new();
    log_valgrind(&scratch);
    let line = format!("mlir-crash reduce {PROGRAM} -o out.mlir {NO_PASSES} {}", against(&pipeline(HOIST)));
    scratch.shell(&format!("PATH=$PWD/own:$PATH {line}")).exits(0).says("Valgrind");
    assert_eq!(scratch.read("watched").lines().count(), 1);
}

#[test]
fn valgrind_passes_a_large_stack_frame_and_a_leak() {
    let scratch = Scratch::new();
    need("valgrind");
    let lines = "%large = memref.alloca() : memref<1000000xi32>\naffine.store %five, %large[7] : memref<1000000xi32>\n\
                 %x = affine.load %large[7] : memref<1000000xi32>\nvector.print %x : i32\n\
                 %lost = memref.alloc() : memref<i32>\naffine.store %x, %lost[] : memref<i32>";
    with_more(&scratch, lines);
    let line = format!("mlir-crash reduce in.mlir --json {NO_PASSES} {}", against(&pipeline(HOIST)));
    let result = scratch.shell(&format!("VALGRIND_OPTS=--leak-check=full {line}")).exits(0).json();
    assert!(result["wrong_output"]["guards"].to_string().contains("valgrind"), "{result}");
}

#[test]
fn a_file_has_its_program_run_only_under_trust() {
    let scratch = Scratch::new();
    stored(&scratch, HOIST);
    let fence = |passes| format!("```\n{}\n```\n", pipeline(passes).replace("%s", "a.mlir"));
    scratch.write(
        "report.md",
        format!("```mlir\n{}```\nBad:\n{}Good:\n{}", scratch.read(PROGRAM), fence(HOIST), fence("")),
    );
    scratch.run("extract report.md -o plain.mlir").exits(0);
    for file in ["in.mlir", "report.md", "plain.mlir"] {
        scratch.run(&format!("run {file}")).exits(2).says("--trust");
        scratch.run(&format!("check {file} --tool mlir-opt-22")).exits(3).says("--trust");
        let run = scratch.run(&format!("run {file} --trust --json")).exits(0).json();
        assert_eq!([&run["outcome"], &run["fingerprint"]["kind"]], ["wrong-output"; 2]);
        assert_eq!(run["fingerprint"]["message"], "the program prints `23` in place of `20`, in line 2");
    }
    scratch.run("check report.md --trust --command 1 --tool mlir-opt-22").exits(3).says("not compared");
}

#[test]
fn the_addresses_of_printed_memrefs_do_not_count() {
    let scratch = Scratch::new();
    let print = "%any = memref.cast %m : memref<4xi32> to memref<*xi32>\nfunc.call @printMemrefI32(%any) : (memref<*xi32>) -> ()";
    with_more(&scratch, print);
    let declaration = "func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}\n";
    scratch.write("in.mlir", scratch.read("in.mlir") + declaration);
    scratch.run(&format!("run in.mlir {}", against(&pipeline("--cse")))).exits(1).says("run to the end and agree");
    scratch.reduce(&format!("in.mlir {NO_PASSES} --max-time 0.001 {}", against(&pipeline(HOIST))));
    scratch.lit("out.mlir").exits(1);
    scratch.write("cured.mlir", scratch.on_its_own("out.mlir").replace(HOIST, "--cse"));
    scratch.lit("cured.mlir").exits(0);
}

#[test]
fn a_suspect_that_dies_loops_floods_or_eats_memory_is_wrong_and_is_stopped() {
    let forever = |body: &str| format!("cf.br ^again\n^again:\n{body}\ncf.br ^again");
    let hoard =
        "%b = memref.alloc() : memref<1024xi8>\n%c = arith.constant 1 : i8\naffine.store %c, %b[0] : memref<1024xi8>";
    let flood = format!("vector.print str \"{}\"", "x".repeat(4000));
    for (body, options, words) in [
        ("%no = arith.constant false\ncf.assert %no, \"\"\nreturn".to_owned(), "", "dies of SIGABRT"),
        (forever(""), "--timeout 2", "does not end"),
        (forever(&flood), "--timeout 600", "prints more than the limit of 32 MiB"),
        (forever(hoard), "--timeout 600 --memory-limit 600", "goes over --memory-limit"),
    ] {
        // No build miscompiles like this on demand, so the suspect's first stage puts another program in its place.
        let scratch = Scratch::new();
        scratch.write("other.mlir", format!("func.func @main() {{\n{body}\n}}\n"));
        scratch.script("swap", "cat other.mlir");
        let suspect = format!("./swap %s | {}", pipeline("").replace("%s", ""));
        scratch
            .run(&format!("run {PROGRAM} {options} {}", against(&suspect)))
            .exits(0)
            .says("wrong-output")
            .says(words);
        let swapped = format!("run {PROGRAM} {options} --reference '{suspect}' --suspect '{}'", pipeline(""));
        scratch.run(&swapped).exits(2).says(&format!("the program {words} under the reference"));
        scratch.assert_nothing_is_left();
    }
}

#[test]
fn a_compilers_crash_or_error_is_no_wrong_output_and_no_fix() {
    let scratch = Scratch::new();
    let crashing = format!("{} %s | {}", bug("assert"), pipeline("").replace("%s", ""));
    let options = format!("{ARITHMETIC} --reference '{}' --suspect \"{crashing}\"", pipeline(""));
    assert_eq!(scratch.run(&format!("run {options} --json")).exits(0).json()["outcome"], "crash");
    scratch.run(&format!("reduce {options} -o out.mlir")).exits(2).says("this is not wrong output");
    scratch.run(&format!("check {options}")).exits(1).says(": different: ");
    scratch
        .run(&format!("check {PROGRAM} {}", against(&pipeline("--no-such-pass"))))
        .exits(3)
        .says("rejects the program");
    let unlowered = format!("mlir-opt-22 %s | {}", runner());
    scratch.run(&format!("check {PROGRAM} {}", against(&unlowered))).exits(3).says("mlir-runner-22");
    for (suspect, why) in
        [("mlir-opt-22 %s", "runs nothing"), ("a | mlir-runner | sort", "end it with the runner"), ("a; b", "no shell")]
    {
        scratch.run(&format!("run {PROGRAM} {}", against(suspect))).exits(2).says(why);
    }
}

#[test]
fn a_folder_replaces_the_runner_and_its_libraries_and_a_program_never_does() {
    let scratch = Scratch::new();
    stored(&scratch, HOIST);
    let check = |tool| scratch.run(&format!("check in.mlir --trust --tool {tool}"));
    let cured = format!(
        "for word; do shift; [ \"$word\" = {HOIST} ] || set -- \"$@\" \"$word\"; done; exec mlir-opt-22 \"$@\""
    );
    scratch.script("build/bin/mlir-opt", &cured);
    check("build/bin/mlir-opt").exits(0).says(": fixed: ");
    check("mlir-runner-22").exits(2).says("never replaces the runner");
    check("build").exits(2).says("has no mlir-runner");
    scratch.script("build/bin/mlir-cpu-runner", "echo \"$@\" > asked; exec mlir-runner-22 \"$@\"");
    check("build").exits(2).says("has no libmlir_c_runner_utils in lib");
    scratch
        .shell(&format!("mkdir build/lib && cp -L {}/lib/libmlir_*runner_utils.so build/lib", llvm_22().display()))
        .exits(0);
    let own_libraries = format!("{}/lib", llvm_22().display());
    scratch.script(
        "build/bin/mlir-cpu-runner",
        &format!("echo \"$@\" > asked; LD_LIBRARY_PATH={own_libraries} exec mlir-runner-22 \"$@\""),
    );
    check("build").exits(0).says(": fixed: ");
    assert!(scratch.read("asked").contains("build/lib/libmlir_c_runner_utils.so"));
    scratch.run("bisect in.mlir --trust --find-fix --among mlir-opt-22a build").exits(0).says("went away between");
}
