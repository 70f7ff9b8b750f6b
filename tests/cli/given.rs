//! The compiler gets the input and the command as the user gave them.

use crate::support::*;

const DIVISION: &str = "int-range-div-zero-sigfpe";

/// `my-compile`, which takes only a file called `prog.EXTENSION` with no line that matches `forbidden`.
fn picky_compiler(scratch: &Scratch, extension: &str, forbidden: &str) {
    let body = format!(
        "for f; do :; done; case $f in */prog.{extension}) ;; *) exit 0;; esac
grep -q '{forbidden}' \"$f\" && exit 1; grep -q needle \"$f\" && kill -SEGV $$; exit 0"
    );
    scratch.script("my-compile", &body);
    scratch.write(&format!("prog.{extension}"), "hay\nneedle\nhay\n");
}

#[test]
fn a_result_keeps_the_inputs_extension_comments_and_name() {
    for (extension, mark) in [("f90", "!"), ("py", "#"), ("ll", ";"), ("ttgir", "//")] {
        let scratch = Scratch::new();
        picky_compiler(&scratch, extension, if mark == "//" { "^;" } else { "^//" });
        scratch.run(&format!("reduce prog.{extension} -- ./my-compile")).exits(0);
        let output = format!("prog.reduced.{extension}");
        let file = scratch.read(&output);
        assert!(file.starts_with(&format!("{mark} RUN: ./my-compile %s\n")) && !file.contains("hay"), "{file}");
        scratch.write("renamed", file);
        scratch.run("check renamed --tool ./my-compile").exits(1).says(": same: ");
    }
}

#[test]
fn a_result_goes_without_a_header_that_loses_the_failure_and_can_be_replaced() {
    let scratch = Scratch::new();
    picky_compiler(&scratch, "mlir", "RUN");
    scratch.run("reduce prog.mlir -o early.mlir --max-time 0.001 -- ./my-compile").exits(0);
    assert!(!scratch.read("early.mlir").contains("RUN"));
    for _ in 0..2 {
        scratch.run("reduce prog.mlir -o out.mlir -- ./my-compile").exits(0).says("the result will have none");
        assert_eq!(scratch.read("out.mlir").trim(), "needle");
    }
}

#[test]
fn the_findings_of_a_campaign_keep_their_extensions() {
    let scratch = Scratch::new();
    picky_compiler(&scratch, "f90", "^//");
    let index = scratch.run("triage prog.f90 -o out --json -- ./my-compile").exits(0).json();
    assert!(index["buckets"][0]["output"].as_str().unwrap().ends_with(".reduced.f90"), "{index}");
    scratch.run("check out --tool ./my-compile").exits(1).says(": same: ");
}

#[test]
fn a_flag_that_writes_stays_and_writes_nothing_of_the_users() {
    let scratch = Scratch::new();
    scratch.write("model.bin", "precious");
    scratch.script(
        "my-compile",
        "[ \"$2\" = -o ] || exit 2; echo x > \"$3\" || exit 3; case $3 in *.bin) kill -SEGV $$;; esac",
    );
    assert_eq!(
        scratch.reduce(&format!("{ARITHMETIC} -- ./my-compile %s -o model.bin"))["command"],
        "./my-compile %s -o model.bin"
    );
    scratch.run("check out.mlir --tool ./my-compile").exits(1).says(": same: ");
    assert_eq!(scratch.read("model.bin"), "precious");

    let command = "mlir-opt-22 --int-range-optimizations -o model.bin --mlir-print-ir-tree-dir=tree --mlir-pass-pipeline-crash-reproducer=r";
    let result = scratch.reduce(&format!("{} -- {command}", kind(DIVISION)));
    assert_eq!(result["command"], "mlir-opt-22 --int-range-optimizations %s");
    assert!(scratch.read("model.bin") == "precious" && !scratch.path("tree").exists() && !scratch.path("r").exists());
}

#[test]
fn llc_runs_in_a_files_pipe_with_or_without_an_output() {
    let scratch = Scratch::new();
    need("llc-22");
    for output in ["", "-o x.s", "-o %t"] {
        let line = format!("// RUN: mlir-translate-22 --mlir-to-llvmir %s | llc-22 {output}\n");
        scratch.write("in.mlir", line + "llvm.func @f() {\n  llvm.return\n}\n");
        scratch.run("run in.mlir").exits(1).says("succeeds");
    }
    assert!(!scratch.path("x.s").exists());
}

#[test]
fn a_crash_before_a_runner_reduces() {
    let scratch = Scratch::new();
    let line = "// RUN: mlir-opt-19 %s --transform-interpreter | \\\n// RUN: mlir-cpu-runner -shared-libs=%mlir_runner_utils | FileCheck %s\n";
    scratch.write("in.mlir", line.to_owned() + &scratch.ir(TRANSFORM));
    assert_eq!(scratch.reduce("in.mlir")["ops_after"], 3);
}

#[test]
fn run_lines_that_pass_cost_two_runs_each() {
    let scratch = Scratch::new();
    scratch.script("count-opt", "echo >> count");
    let passing = "// RUN: ./count-opt %s --a\n// RUN: ./count-opt %s --b\n";
    scratch.write("in.mlir", passing.to_owned() + &scratch.read(TRANSFORM));
    scratch.reduce("in.mlir --trust --no-fork-server");
    assert_eq!(scratch.read("count").lines().count(), 4);
}

#[test]
fn a_guessed_command_can_show_a_failure_and_never_a_cure() {
    let scratch = Scratch::new();
    let ir = scratch.ir(&kind(DIVISION));
    for (pass, status) in [("--int-range-optimizations", 1), ("--cse", 3)] {
        scratch.write("comment.mlir", format!("{ir}// Try: bin/mlir-opt {pass} comment.mlir\n"));
        scratch.write("sentence.md", format!("With {pass} this dies.\n\n```mlir\n{ir}```\n"));
        for file in ["comment.mlir", "sentence.md"] {
            scratch.run(&format!("check {file} --tool mlir-opt-22")).exits(status);
        }
    }
}

#[test]
fn a_report_of_source_code_is_run_extracted_and_written_in_its_language() {
    let scratch = Scratch::new();
    scratch.script(
        "flang",
        "for f; do :; done; case $f in *.f90) grep -q 'call needle' \"$f\" && kill -SEGV $$;; esac; exit 0",
    );
    let source = "program p\n  call hay\n  call needle\nend program\n";
    scratch.write("a.md", format!("`flang -c p.f90` dies on\n\n```Fortran\n{source}```\n"));
    scratch.run("extract a.md -o extracted").exits(0);
    scratch.run("reduce a.md --tool ./flang --report issue.md").exits(0).says("a.reduced.f90");
    assert!(scratch.read("issue.md").contains("`input.f90`:\n\n```fortran\n"));
    for file in ["a.md", "extracted", "issue.md"] {
        scratch.run(&format!("check {file} --tool ./flang")).exits(1).says(": same: ");
    }
}

#[test]
fn our_report_runs_and_is_read_back_with_a_compiler_in_the_home_folder() {
    let scratch = Scratch::new();
    let home = format!("export HOME='{}';", scratch.path("some one").display());
    let link =
        format!("mkdir -p \"$HOME/my llvm\" && ln -s {} \"$HOME/my llvm/mlir-opt\"", need("mlir-opt-19").display());
    let reduce =
        format!("mlir-crash reduce {TRANSFORM} -o input.mlir --report issue.md --tool \"$HOME/my llvm/mlir-opt\"");
    scratch.shell(&format!("{home} {link} && {reduce}")).exits(0);
    let report = scratch.read("issue.md");
    assert!(!report.contains("some one"), "{report}");
    let command = report.lines().skip_while(|line| *line != "```sh").nth(1).unwrap();
    scratch.shell(&format!("{home} {command}")).exits(139);
    scratch.shell(&format!("{home} mlir-crash run issue.md")).exits(0).says("my llvm");
}

#[test]
fn a_variable_is_not_dropped_because_it_happens_to_be_exported() {
    let scratch = Scratch::new();
    scratch.script("strict-opt", "[ -n \"$STRICT\" ] && exec mlir-opt-19 \"$@\"");
    let reduce =
        format!("mlir-crash reduce {TRANSFORM} -o out.mlir -- env STRICT=1 ./strict-opt --transform-interpreter");
    scratch.shell(&format!("STRICT=1 {reduce}")).exits(0).says("env STRICT=1");
}

#[test]
fn a_driver_that_can_tell_the_mirror_works_in_the_folder_itself() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", "hay\nneedle\n");
    scratch.script("drive", "[ \"$3\" = asm ] && [ ! -L drive ] && grep -q needle \"$1\" && kill -SEGV $$; exit 0");
    scratch.run("run in.mlir -- ./drive %s --output asm").exits(0);
    scratch.run("reduce in.mlir -o out.mlir -- ./drive %s --output asm").exits(0).says("the folder itself");
    assert_eq!(scratch.ir("out.mlir").trim(), "needle");
}
