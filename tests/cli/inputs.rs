//! The forms in which a failure arrives.

use crate::support::*;

const FLAG: &str = "--transform-interpreter";

fn id(scratch: &Scratch, words: &str) -> String {
    scratch.run(&format!("run --json {words}")).exits(0).json()["fingerprint"]["id"].to_string()
}

fn with_trace() -> (Scratch, String, String) {
    let scratch = Scratch::new();
    let (ir, trace) = (scratch.ir(TRANSFORM), scratch.shell(&format!("mlir-opt-19 {FLAG} {TRANSFORM}")).stderr);
    (scratch, ir, trace)
}

#[test]
fn an_issue_however_it_is_written() {
    let (scratch, ir, trace) = with_trace();
    let escaped = |text: &str| html_escape::encode_text(text).into_owned();
    let issues = [
        format!("It crashes with `mlir-opt {FLAG} a.mlir`:\n\n```mlir\n{ir}```\n\n```\n{trace}```"),
        format!("```console\n$ cat a.mlir\n{ir}$ ./bin/mlir-opt a.mlir \\\n  {FLAG}\n{trace}```"),
        format!("I ran mlir-opt {FLAG} a.mlir, and it's gone.\n\n{ir}\n{trace}"),
        format!("~~~llvm\n{ir}~~~\n<details><summary>Trace</summary>\n\n```\n{trace}```\n</details>"),
        format!(
            "<html><p>Run <code>mlir-opt {FLAG}</code></p><pre><code>{}</code></pre><pre>{}</pre></html>",
            escaped(&ir).replace("  ", "&nbsp;&nbsp;"),
            escaped(&trace)
        ),
    ];
    let expected = id(&scratch, TRANSFORM);
    for issue in issues {
        scratch.write("issue.txt", &issue);
        scratch.run("run issue.txt --tool mlir-opt-19").says("matches the report's trace").says("took the command");
        scratch.run("extract issue.txt -o plain.mlir").exits(0);
        assert_eq!(id(&scratch, "plain.mlir --tool mlir-opt-19"), expected, "{issue}");
    }
    scratch.run("check issue.txt --tool mlir-opt-22").exits(1).says("same");
    assert_eq!(scratch.reduce("issue.txt --tool mlir-opt-19")["ops_after"], 3);
}

#[test]
fn a_report_that_is_ambiguous_incomplete_or_of_another_bug() {
    let (scratch, ir, trace) = with_trace();
    let other = scratch.ir(VECTOR_TO_GPU);
    scratch.write(
        "a.md",
        format!("`mlir-opt-19 --cse` works, `mlir-opt-19 {FLAG}` does not\n```\n{other}```\n```\n{ir}```"),
    );
    scratch.run("run a.md --block 2").exits(0).says("--command 2: mlir-opt-19 --transform-interpreter");
    scratch.write(
        "two.md",
        format!("`a-opt --cse one.mlir -o two.mlir` and `b-opt --cse --inline two.mlir`\n```\n{ir}```"),
    );
    scratch.run("run two.md").exits(2).says("choose one with --command");
    scratch.run("run a.md --command 2").exits(2).says("--block 2");
    scratch.run("run a.md --command 2 --block 2").exits(0);
    scratch.run("run a.md --command 3").exits(2).says("no --command 3");

    let report = |ir: &str| {
        scratch.write("b.md", format!("`mlir-opt-19 --convert-vector-to-gpu`\n```\n{ir}```\n```\n{trace}```"))
    };
    report(&other);
    scratch.run("run b.md").exits(0).says("does not match the report's");
    report(&other.lines().skip(2).map(|line| format!("{line}\n")).collect::<String>());
    scratch.run("run b.md").exits(1).says("the report is incomplete: its IR uses #lhs, #rhs without");

    scratch.write("c.md", "Nothing to see here.\n");
    scratch.run("extract c.md").exits(1).says("no IR");
}

#[test]
fn lit_tests() {
    let (scratch, ir, _) = with_trace();
    let expected = id(&scratch, TRANSFORM);
    let tests = [
        format!("// RUN: not --crash mlir-opt %s \\\n// RUN:   {FLAG} 2>&1 | FileCheck %s\n{ir}"),
        format!("// RUN: mlir-opt %s --cse | FileCheck %s\n// RUN: mlir-opt %s {FLAG} -o %t\n{ir}"),
        format!("// RUN: mlir-opt %s --mlir-print-op-generic | mlir-opt {FLAG} | FileCheck %s\n{ir}"),
        format!("// RUN: mlir-opt %s --emit-bytecode -o %t\n// RUN: mlir-opt %t {FLAG}\n{ir}"),
        format!(
            "// RUN: mlir-opt %s {FLAG} --split-input-file --verify-diagnostics\n// expected-error @+1 {{{{expected}}}}\n)\n// -----\n{ir}// -----\nmodule {{}}\n"
        ),
    ];
    for test in tests {
        scratch.write("test.mlir", &test);
        assert_eq!(id(&scratch, "test.mlir --tool mlir-opt-19"), expected, "{test}");
        let result = scratch.reduce("test.mlir --tool mlir-opt-19");
        assert_eq!(
            (&result["command"], &result["ops_after"]),
            (&format!("mlir-opt-19 {FLAG} %s").into(), &3.into()),
            "{test}"
        );
    }
}

#[test]
fn mlirs_own_reproducers_on_each_version() {
    let scratch = Scratch::new();
    for tool in ["mlir-opt-16", "mlir-opt-19", "mlir-opt-22"] {
        let input = kind("loop-hoisting-unreachable-alloc");
        scratch
            .shell(&format!("{tool} {input} --buffer-loop-hoisting --mlir-pass-pipeline-crash-reproducer=repro.mlir"))
            .exits(1);
        scratch.run(&format!("run repro.mlir --tool {tool} --attempts 9")).exits(0).says("mlir_reproducer");
        scratch.reduce(&format!("repro.mlir -- {tool} --run-reproducer"));
        assert!(
            scratch.read("out.mlir").contains("buffer-loop-hoisting")
                && !scratch.read("out.mlir").contains("reproducer")
        );
    }
}

#[test]
fn bytecode_and_standard_input() {
    let scratch = Scratch::new();
    scratch.shell(&format!("mlir-opt-19 {TRANSFORM} --emit-bytecode -o in.mlirbc")).exits(0);
    assert_eq!(scratch.reduce(&format!("in.mlirbc -- mlir-opt-19 {FLAG}"))["ops_after"], 3);
    let piped = scratch.shell(&format!("mlir-crash reduce - -o - < {TRANSFORM}")).exits(0);
    scratch.write("piped.mlir", piped.stdout);
    assert_eq!(scratch.on_its_own("piped.mlir"), scratch.on_its_own("out.mlir"));
}

#[test]
fn build_logs_name_the_failing_command() {
    let (scratch, ir, trace) = with_trace();
    scratch.write("build/in.mlir", ir);
    let command = format!("mlir-opt-19 {FLAG} in.mlir -o out");
    scratch.write(
        "ninja.log",
        format!("[1/2] mlir-opt-19 --cse in.mlir\nFAILED: out\ncd build && {command}\n{trace}ninja: build stopped"),
    );
    scratch.write(
        "build/make.log",
        format!("mlir-opt-19 --cse in.mlir\n{command}\n{trace}make: *** [Makefile:2: out] Error 139"),
    );
    for log in ["ninja.log", "build/make.log"] {
        scratch.run(&format!("run {log}")).exits(0).says("which the log names").says("matches the report's trace");
        scratch.run(&format!("reduce {log} -o build/in.mlir")).exits(2).says("would overwrite");
    }
}

#[test]
fn a_log_of_ir_dumps_gives_the_last_with_its_pass() {
    let scratch = Scratch::new();
    for tool in ["mlir-opt-19", "mlir-opt-22"] {
        scratch.shell(&format!("{tool} - --symbol-dce {FLAG} --mlir-print-ir-before-all < {TRANSFORM} 2> dumps.log"));
        let plain = scratch.run("extract dumps.log").exits(0).says("last IR dump").stdout;
        assert!(plain.starts_with(&format!("// RUN: {tool} {FLAG} %s\n")), "{plain}");
        scratch.run("run dumps.log").exits(0);
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let scratch = Scratch::new();
    scratch.reduce(TRANSFORM);
    let (text, expected) = (scratch.read(TRANSFORM), scratch.on_its_own("out.mlir"));
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let forms = [
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.replace(' ', "\u{A0}").replace("func.", "\u{200B}func.").into_bytes(),
        [text.as_bytes(), b"// caf\xE9\n"].concat(),
    ];
    for form in forms {
        scratch.write("saved file.mlir.txt", form);
        scratch.reduce("'saved file.mlir.txt'");
        assert_eq!(scratch.on_its_own("out.mlir"), expected);
    }
}

#[test]
fn bytes_that_tidying_would_remove_can_be_the_failure() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", b"module {\n}\nmodule {\xC2\xA0\n}\n");
    scratch.reduce("in.mlir --error 'unexpected character' -- mlir-opt-22");
    assert_eq!(scratch.ir("out.mlir").trim(), "module {\u{A0}\n}");
}
