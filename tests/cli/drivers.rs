//! From a driver or a Python script down to one pass.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::*;

const ATTENTION: &str = "testdata/drivers/attention.mlir";
const COPY: &str = "testdata/drivers/shared-copy.mlir";
const PASS: &str = "iree-codegen-gpu-distribute-shared-memory-copy";

fn one_pass(pass: &str) -> String {
    format!("iree-opt --pass-pipeline='builtin.module(func.func({pass}))' %s")
}

fn wins(result: &Value, pass: &str) -> u64 {
    let tally = result["passes"].as_array().unwrap().iter().find(|tally| tally["name"] == pass);
    tally.map_or(0, |tally| tally["wins"].as_u64().unwrap())
}

/// IREE's environment, which has its bindings.
fn python() -> PathBuf {
    need("iree-compile").canonicalize().unwrap().with_file_name("python")
}

fn drive(pipeline: &str) -> String {
    format!("{} testdata/drivers/drive_iree.py %s 'builtin.module(func.func({pipeline}))'", python().display())
}

#[test]
fn a_model_gives_one_pass_and_then_its_own_smallest_part() {
    let scratch = Scratch::new();
    need("iree-compile");
    let layer = |n| format!("  %t{} = math.exp %t{n} : tensor<?x128xf32>\n", n + 1);
    let layers =
        format!("%t0 = math.tanh %scaled : tensor<?x128xf32>\n{}  return %t60", String::from_iter((0..60).map(layer)));
    let model =
        scratch.read(ATTENTION).replace("%result = math.tanh %scaled : tensor<?x128xf32>\n  return %result", &layers);
    let weights = "3F".repeat(128 * 128 * 4);
    scratch.write(
        "in.mlir",
        format!("{model}{{-# dialect_resources: {{builtin: {{weights: \"0x04000000{weights}\"}}}} #-}}\n"),
    );

    let result = scratch.reduce("in.mlir --report report.md --passes delete-ops,unnest,shed-data,locations");
    let single = &result["single_pass"];
    assert_eq!((&single["output"], &single["command"]), (&"out.single-pass.mlir".into(), &one_pass(PASS).into()));
    assert!(
        result["command"].as_str().unwrap().starts_with("iree-compile")
            && !scratch.read("out.mlir").contains("compile-to")
    );
    assert!(wins(&result, "follow-locations") == 1 && result["ops_after"].as_u64().unwrap() <= 10, "{result}");
    let report = scratch.read("report.md");
    for file in ["out.single-pass.mlir", "out.mlir"] {
        assert!(report.contains(scratch.ir(file).trim_end()));
        for tool in ["iree-opt", "iree-compile"] {
            scratch.run(&format!("check {file} --tool {tool}")).exits(1).says("the fingerprints are equal");
        }
    }
    assert!(report.find("iree-opt --").unwrap() < report.find("iree-compile --").unwrap());
    assert!(report.starts_with(&format!("# [iree] `--{PASS}` crashes")), "{report}");
    assert!(report.contains("Version: `IREE compiler version 3.14"), "{report}");
    scratch.run("run report.md").exits(0).says("command     iree-opt").says("matches the report's trace");
    scratch.run("bisect out.single-pass.mlir --tool iree-compile").exits(1);
}

#[test]
fn single_pass_gives_only_that_for_a_crash_and_for_an_error() {
    let scratch = Scratch::new();
    need("iree-compile");
    scratch.write("error.mlir", scratch.read(ATTENTION).replace("x32x", "x16x").replace("128", "64"));
    let cases =
        [(ATTENTION, PASS), ("error.mlir --error 'write affecting'", "iree-codegen-verify-workgroup-distribution")];
    for (words, pass) in cases {
        let result = scratch.reduce(&format!("{words} --single-pass"));
        assert_eq!(
            (&result["command"], &result["single_pass"]["output"]),
            (&one_pass(pass).into(), &"out.mlir".into())
        );
        assert!(result["ops_before"] == 22 && result["ops_after"].as_u64().unwrap() <= 5, "{result}");
        assert!(!scratch.ir("out.mlir").contains("loc(") && !scratch.path("out.single-pass.mlir").exists());
        scratch.run("run out.mlir").exits(0);
    }
}

#[test]
fn a_driver_that_gives_no_single_pass_says_why_and_is_reduced_itself() {
    let scratch = Scratch::new();
    let plain = "exec mlir-opt-22 --int-range-optimizations \"$f\"";
    let strict = "case \"$*\" in *--mlir-*) echo \"Unknown command line argument\" >&2; exit 1;; esac";
    let passing_on = "exec mlir-opt-22 --int-range-optimizations \"$@\"";
    let fixed = "case \"$*\" in *pass-pipeline*) exit 0;; esac; ";
    let cases = [
        (format!("for f; do [ -f \"$f\" ] && break; done; {plain}"), "", "writes no reproducer"),
        (format!("{strict}; f=$1; {plain}"), "", "does not know MLIR's flags"),
        (passing_on.to_owned(), fixed, "does not fail on the IR before"),
    ];
    for (driver, opt_tool, reason) in cases {
        let count = format!("echo >> {}", scratch.path("captures").display());
        scratch.script("my-compile", &format!("case \"$*\" in *crash-reproducer*) {count};; esac\n{driver}"));
        scratch.script("my-opt", &format!("{opt_tool}exec mlir-opt-22 \"$@\""));
        scratch.write("captures", "");
        let line =
            format!("reduce {} -o out.mlir --single-pass --json -- ./my-compile", kind("int-range-div-zero-sigfpe"));
        let ran = scratch.run(&line).exits(0).says(reason);
        assert_eq!((ran.stderr.matches("no single pass").count(), scratch.read("captures").len()), (1, 1));
        assert_eq!((&ran.json()["single_pass"], &ran.json()["command"]), (&Value::Null, &"./my-compile %s".into()));
    }
}

#[test]
fn another_failure_on_the_opt_tool_is_not_taken() {
    let scratch = Scratch::new();
    scratch.script("my-compile", "exec mlir-opt-22 --int-range-optimizations \"$@\"");
    scratch.script(
        "my-opt",
        "case \"$*\" in *pass-pipeline*) echo 'LLVM ERROR: odd' >&2; exit 1;; esac; exec mlir-opt-22 \"$@\"",
    );
    let line = format!("reduce {} -o out.mlir --json -- ./my-compile", kind("int-range-div-zero-sigfpe"));
    let result = scratch.run(&line).exits(0).says("not known to be the same failure").json();
    assert!(result["single_pass"].is_null() && !scratch.path("out.single-pass.mlir").exists());
}

#[test]
fn a_slow_driver_is_no_hang() {
    let scratch = Scratch::new();
    scratch.script("slow-compile", "sleep 11");
    let ran = scratch.run(&format!("run {ARITHMETIC} --attempts 1 --json -- ./slow-compile")).exits(1);
    assert_eq!(ran.json()["outcome"], "ok");
}

#[test]
fn what_the_compiler_said_besides_is_in_the_summary_and_the_report() {
    let scratch = Scratch::new();
    need("iree-compile");
    let running = "Running pass 'AMDGPU DAG->DAG Pattern Instruction Selection' on function";
    let cases = [
        ("back-end.mlir", "--single-pass --passes command", running, "Do not know how to soften"),
        ("error-then-abort.mlir", "", "error: 'affine.for' op operation destroyed", "fatal-error"),
    ];
    for (input, options, context, failure) in cases {
        scratch.run(&format!("run testdata/drivers/{input}")).exits(0).says(context).says(failure);
        let line = format!("reduce testdata/drivers/{input} {options} -o out.mlir --report report.md");
        scratch.run(&line).exits(0).says(context).says(failure);
        assert!([context, failure].iter().all(|words| scratch.read("report.md").contains(words)));
    }
}

#[test]
fn a_python_script_is_forked_and_gives_one_pass_of_its_packages_opt_tool() {
    let scratch = Scratch::new();
    let ran = scratch.run(&format!("reduce {COPY} -o out.mlir --json -- {}", drive(&format!("cse,{PASS}")))).exits(0);
    let result = ran.json();
    assert!(!ran.stderr.contains("spawning"), "{}", ran.stderr);
    assert_eq!((&result["ops_after"], &result["single_pass"]["command"]), (&4.into(), &one_pass(PASS).into()));
    assert!(
        frames(&result)[0] == "mlir::loopUnrollByFactor" && frames(&result).iter().all(|name| !name.contains("Py"))
    );

    let check = format!("check out.mlir --tool {}", python().display());
    scratch.run(&check).exits(2).says("--trust");
    scratch.run(&format!("{check} --trust")).exits(1).says(": same: ").says("iree-base-compiler 3.");
    for tool in [python(), python().ancestors().nth(2).unwrap().to_owned()] {
        let ran = scratch.run(&format!("check out.mlir out.single-pass.mlir --json --trust --tool {}", tool.display()));
        assert!(ran.exits(1).objects().iter().all(|judgement| judgement["verdict"] == "same"));
    }
}

#[test]
fn bindings_with_no_opt_tool_print_for_themselves() {
    let scratch = Scratch::new();
    let packages = python().parent().unwrap().with_file_name("lib");
    let copy = format!("cp -rs {}/*/site-packages/iree . && rm iree/compiler/_mlir_libs/iree-opt", packages.display());
    scratch.shell(&copy).exits(0);
    let ran =
        scratch.run(&format!("reduce {COPY} -o out.mlir --json --single-pass -- env PYTHONPATH=. {}", drive(PASS)));
    let result = ran.exits(0).says("there is no opt tool").json();
    assert!(result["ops_before"] == 6 && result["ops_after"] == 4 && wins(&result, "custom-syntax") == 1, "{result}");
}

#[test]
fn a_python_exception_is_an_error() {
    let scratch = Scratch::new();
    let script = "import sys\nfrom iree.compiler import ir\nwith ir.Context():\n    \
                  text = str(ir.Module.parse(open(sys.argv[1]).read()))\n\
                  if 'muli' in text: raise KeyError(f'no rule in {len(text)} bytes')\n";
    scratch.write("rules.py", script);
    let command = format!("-- {} -m rules %s", python().display());
    let result = scratch.run(&format!("run {ARITHMETIC} --json {command}")).exits(1).json();
    assert!(result["outcome"] == "error" && result["diagnostic"].as_str().unwrap().starts_with("KeyError: 'no rule"));
    // The traceback quotes this, and the exception does not.
    scratch.run(&format!("run {ARITHMETIC} --error raise {command}")).exits(1);
    assert_eq!(scratch.reduce(&format!("{ARITHMETIC} --error KeyError {command}"))["ops_after"], 3);
}

#[test]
fn an_exception_that_all_passes_share_keeps_its_own_error() {
    let scratch = Scratch::new();
    let wanted = "%f = transform.cast %root : !transform.any_op to !transform.op<\"func.func\">";
    let sequence = format!(
        "transform.named_sequence @__transform_main(%root: !transform.any_op) {{\n{wanted}\ntransform.yield\n}}"
    );
    scratch.write("in.mlir", format!("module attributes {{transform.with_named_sequence}} {{\n{sequence}\n}}\n"));
    let command =
        format!("{} testdata/drivers/drive_iree.py %s 'builtin.module(transform-interpreter)'", python().display());
    let result = scratch.reduce(&format!("in.mlir --error MLIRError -- {command}"));
    assert!(result["fingerprint"]["message"].as_str().unwrap().starts_with("incompatible payload"), "{result}");
    assert!(["out.mlir", "out.single-pass.mlir"].iter().all(|file| scratch.ir(file).contains("transform.cast")));
}

#[test]
fn a_script_that_imports_late_and_starts_the_driver_gives_one_pass() {
    let scratch = Scratch::new();
    let script = "import sys\ninput, target = sys.argv[1:]\nimport iree.compiler\n\
                  iree.compiler.compile_file(input, extra_args=['--iree-hal-target-device=' + target, '--iree-opt-data-tiling'])\n";
    scratch.write("build.py", script);
    let result = scratch.reduce(&format!("{ATTENTION} --single-pass -- {} build.py %s metal", python().display()));
    assert_eq!(result["command"], one_pass(PASS), "{result}");
    assert_eq!(frames(&result).first(), Some(&"mlir::loopUnrollByFactor"), "{result}");
}

#[test]
fn an_opt_tool_in_a_drivers_place_proves_no_fix() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", format!("// RUN: iree-compile %s\n{}", scratch.ir(ARITHMETIC)));
    scratch.run("check in.mlir --tool mlir-opt-22").exits(3).says("does not do what `iree-compile` does");
}

#[test]
fn a_script_that_runs_its_passes_on_a_function_with_keywords_gives_one_pass() {
    let scratch = Scratch::new();
    let script = format!(
        "import sys\nfrom iree.compiler import ir, passmanager\nwith ir.Context():\n    \
         module = ir.Module.parse(asm=open(sys.argv[1]).read())\n    \
         passmanager.PassManager.parse('func.func({PASS})').run(operation=module.body.operations[0])\n"
    );
    scratch.write("each.py", script);
    let result = scratch.reduce(&format!("{COPY} --single-pass -- {} each.py %s", python().display()));
    assert_eq!(result["command"], one_pass(PASS), "{result}");
}

#[test]
fn a_flag_that_elides_data_does_not_spoil_the_reproducer() {
    let scratch = Scratch::new();
    let command = scratch.read(ATTENTION).lines().next().unwrap().replace("// RUN:", "");
    let words =
        format!("{ATTENTION} --single-pass --passes unnest -- {command} --mlir-elide-elementsattrs-if-larger=0");
    assert_eq!(scratch.reduce(&words)["command"], one_pass(PASS));
}
