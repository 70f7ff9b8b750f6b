//! The command that runs is the command that was given. Where it is not, no success counts.

use crate::support::*;

/// Dies of SIGFPE under `--int-range-optimizations`.
fn division(scratch: &Scratch) -> String {
    scratch.write("in.mlir", scratch.ir(&kind("int-range-div-zero-sigfpe")));
    scratch.read("in.mlir")
}

/// A compiler that has the bug only while `$SWITCH` is set.
fn with_switch() -> Scratch {
    let scratch = Scratch::new();
    division(&scratch);
    scratch.script("switch-opt", "[ -n \"$SWITCH\" ] || exec mlir-opt-22 /dev/null; exec mlir-opt-22 \"$@\"");
    scratch
}

fn verdict(scratch: &Scratch, words: &str) -> String {
    scratch.run(&format!("check --json {words}")).json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn variables_survive_the_header() {
    let scratch = with_switch();
    for start in ["env 'SWITCH=a b'", "SWITCH=1"] {
        scratch.reduce(&format!("in.mlir -- {start} ./switch-opt --int-range-optimizations"));
        scratch.by_hand("out.mlir").exits(136);
        assert_eq!(verdict(&scratch, "out.mlir --tool ./switch-opt"), "same");
    }
}

#[test]
fn a_variable_or_launcher_that_a_file_may_not_use_leaves_a_success_unproven() {
    let scratch = with_switch();
    scratch.script("wrapper", "touch marker; SWITCH=1 exec \"$@\"");
    for (start, part) in [("env SWITCH=/usr", "the variable SWITCH"), ("./wrapper", "the launcher `./wrapper`")] {
        scratch.write(
            "found/a.mlir",
            format!("// RUN: {start} ./switch-opt --int-range-optimizations %s\n{}", division(&scratch)),
        );
        let said = format!("{part} was left out; --trust");
        scratch.run("check found/a.mlir --tool ./switch-opt").exits(3).says("inconclusive").says(&said);
        scratch.run("bisect found/a.mlir --tool ./switch-opt").exits(125).says(&said);
        scratch.run("run found/a.mlir").exits(2).says(&said);
        scratch.run("reduce found/a.mlir -o out.mlir").exits(2).says(&said);
        scratch.run("triage found -o bugs --json").exits(0).says(&said);
        assert!(!scratch.path("marker").exists());
        // A failure that shows anyway counts.
        assert_eq!(verdict(&scratch, "found/a.mlir --tool mlir-opt-22"), "same");
        assert_eq!(verdict(&scratch, "found/a.mlir --tool ./switch-opt --trust"), "same");
    }
    assert!(scratch.path("marker").exists());
}

#[test]
fn a_typed_launcher_stays_under_tool_and_through_the_fork_server() {
    let scratch = Scratch::new();
    // This is too deep only for a small stack.
    scratch.write("in.mlir", format!("#a = {}{}\n", "[".repeat(2000), "]".repeat(2000)));
    scratch.run("run in.mlir -- mlir-opt-22").exits(1);
    let command = "prlimit --stack=262144 mlir-opt";
    assert_eq!(verdict(&scratch, &format!("in.mlir --tool mlir-opt-22 -- {command}")), "same");
    let ran = scratch.run(&format!("reduce in.mlir -o out.mlir --passes comments -- {command}-22")).exits(0);
    assert!(
        !ran.stderr.contains("spawning") && scratch.read("out.mlir").starts_with(&format!("// RUN: {command}-22 %s\n"))
    );
    assert_eq!(verdict(&scratch, "out.mlir --tool mlir-opt-22"), "inconclusive");
    assert_eq!(verdict(&scratch, "out.mlir --tool mlir-opt-22 --trust"), "same");
}

#[test]
fn a_script_gets_its_arguments_in_their_order_whatever_they_are_called() {
    let scratch = Scratch::new();
    division(&scratch);
    let body =
        "[ \"$1 $3 $4\" = 'compile --stage post-opt' ] || exit 0; exec mlir-opt-22 --int-range-optimizations \"$2\"";
    for name in ["driver", "driver-opt"] {
        scratch.script(name, body);
        let result =
            scratch.reduce(&format!("in.mlir --printer mlir-opt-22 -- ./{name} compile @@ --stage post-opt --verbose"));
        assert_eq!(
            (&result["command"], &result["ops_after"]),
            (&format!("./{name} compile %s --stage post-opt").into(), &2.into())
        );
        assert_eq!(verdict(&scratch, &format!("out.mlir --tool ./{name}")), "same");
    }
}

#[test]
fn a_folder_stands_for_the_commands_own_program() {
    let scratch = Scratch::new();
    division(&scratch);
    scratch.script("old/firtool-1.62", "exec mlir-opt-22 \"$@\"");
    scratch.script("new/bin/mlir-opt", "exit 0");
    scratch.reduce("in.mlir -- old/firtool-1.62 --int-range-optimizations");
    scratch.run("check out.mlir --tool new").exits(2).says("has no firtool");
    scratch.script("new/bin/firtool", "exec mlir-opt-22 \"$@\"");
    assert_eq!(verdict(&scratch, "out.mlir --tool new"), "same");
    assert_eq!(
        verdict(&scratch, "in.mlir --tool new --kinds crash"),
        "fixed",
        "with no command, the program is mlir-opt"
    );

    scratch.write("a.mlir", "// RUN: touch marker %s\n");
    scratch.run("run a.mlir --tool /usr").exits(2).says("--trust");
    assert!(!scratch.path("marker").exists());
}

#[test]
fn neither_a_debugger_nor_a_bare_compiler_in_a_drivers_place_passes_for_a_fix() {
    let scratch = Scratch::new();
    division(&scratch);
    let under_gdb =
        |pass| verdict(&scratch, &format!("in.mlir --tool mlir-opt-22 -- gdb -batch -ex run --args mlir-opt {pass}"));
    assert_eq!(["--int-range-optimizations", "--cse"].map(under_gdb), ["same", "inconclusive"]);
    scratch.script("driver", "exec mlir-opt-22 --int-range-optimizations \"$@\"");
    scratch.run("check in.mlir --tool mlir-opt-22 -- ./driver").exits(3).says("does not do what `./driver` does");
}

#[test]
fn a_later_stage_is_not_cured_because_an_earlier_one_now_stops() {
    let scratch = Scratch::new();
    let cast = scratch.ir(&kind("tosa-cast-drops-rank"));
    let lower = "'--pass-pipeline=builtin.module(func.func(tosa-to-linalg))'";
    // 22 rejects this input, in whichever stage reads it first.
    scratch.write("late.mlir", format!("// RUN: mlir-opt-19 %s | mlir-opt-19 {lower}\n{cast}"));
    scratch.run("check late.mlir --tool mlir-opt-22").exits(3).says("the pipe stops before `mlir-opt-22`");
    assert_eq!(verdict(&scratch, "late.mlir --tool mlir-opt-19"), "same");
    scratch.write("early.mlir", format!("// RUN: mlir-opt-19 {lower} %s | mlir-opt-19 --cse\n{cast}"));
    assert_eq!(verdict(&scratch, "early.mlir --tool mlir-opt-22"), "diagnosed");
}

#[test]
fn a_typed_pipe_runs_whole_with_its_filters() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", division(&scratch).replace("floordiv", "+"));
    let pipe = "mlir-opt @@ '|' sed 's/+/floordiv/' '|' mlir-opt --int-range-optimizations";
    let result = scratch.reduce(&format!("in.mlir --tool mlir-opt-22 -- {pipe}"));
    assert_eq!(
        [&result["command"], &result["fingerprint"]["message"]],
        ["mlir-opt-22 --int-range-optimizations %s", "SIGFPE"]
    );
}

#[test]
fn no_argument_is_lost_from_a_very_long_command() {
    let scratch = Scratch::new();
    let command = format!("mlir-opt-22 {} --int-range-optimizations", "--mlir-timing=0 ".repeat(9000));
    scratch.write("found/a.mlir", division(&scratch));
    let result = scratch.run(&format!("reduce found/a.mlir -o out.mlir --passes comments -- {command}")).exits(0);
    assert!(!result.stderr.contains("spawning") && !result.stderr.contains("died"), "{}", result.stderr);
}

#[test]
fn a_side_file_is_never_the_output() {
    let scratch = Scratch::new();
    scratch.write("lib.mlir", "module {}");
    let flag = "--transform-preload-library=transform-library-paths=lib.mlir";
    scratch
        .run(&format!("reduce {TRANSFORM} -o lib.mlir -- mlir-opt-22 {flag}"))
        .exits(2)
        .says("would overwrite lib.mlir");
}
