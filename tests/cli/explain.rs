//! `explain`, and the explanation in reports.

use serde_json::{Value, json};

use crate::support::*;

const INDEX_ELEMENTS: &str = "testdata/explain/index-elements.mlir";

fn explain(scratch: &Scratch, words: &str) -> Value {
    scratch.run(&format!("explain --json {words}")).exits(0).json()
}

fn changes(found: &Value) -> Vec<&str> {
    found["needs"].as_array().unwrap().iter().map(|need| need["change"].as_str().unwrap()).collect()
}

/// Each diff applies to the file, and leaves one that succeeds under its RUN line.
#[track_caller]
fn assert_needs_cure(scratch: &Scratch, file: &str, found: &Value) {
    assert!(!changes(found).is_empty(), "{found}");
    for need in found["needs"].as_array().unwrap() {
        scratch.write("input.mlir", scratch.read(file));
        scratch.write("need.diff", need["diff"].as_str().unwrap());
        scratch.shell("git apply -p0 need.diff").exits(0);
        let line =
            scratch.read("input.mlir").lines().next().unwrap().replace("// RUN:", "").replace("%s", "input.mlir");
        scratch.shell(&line).exits(0);
    }
}

#[test]
fn an_assertion_has_its_pass_pattern_operation_line_and_needs() {
    let scratch = Scratch::new();
    let noisy = scratch.read(INDEX_ELEMENTS).replace("--flatten-memref", "--cse --flatten-memref --canonicalize");
    scratch.write("in.mlir", noisy);
    let found = explain(&scratch, "in.mlir --also mlir-opt-16 mlir-opt-22a");
    assert_eq!(
        json!(["pass", "pattern", "operation", "source", "verifies"].map(|key| &found[key])),
        json!(["flatten-memref", "MemRefRewritePattern<mlir::vector::LoadOp>", "vector.load", "Types.cpp:123", true])
    );
    assert_eq!(changes(&found)[0], "fails with elements of `index`, not of `i32`");
    assert_needs_cure(&scratch, "in.mlir", &found);
    assert_eq!([&found["builds"][0]["verdict"], &found["builds"][1]["verdict"]], ["inconclusive", "same"]);
    assert_eq!(found["fingerprint"]["id"], explain(&scratch, INDEX_ELEMENTS)["fingerprint"]["id"]);
    scratch.assert_nothing_is_left();
}

#[test]
fn a_build_without_names_or_action_log_still_gives_the_pass() {
    let scratch = Scratch::new();
    let found = explain(&scratch, &format!("{VECTOR_TO_GPU} -- mlir-opt-19 --cse --convert-vector-to-gpu --sccp"));
    assert_eq!((&found["pass"], &found["source"]), (&json!("convert-vector-to-gpu"), &Value::Null));
    scratch.write("in.mlir", "module {}\n");
    let found = explain(&scratch, "in.mlir -- mlir-opt-16 --cse --test-pass-crash --sccp");
    assert_eq!((&found["pass"], &found["pattern"]), (&json!("test-pass-crash"), &Value::Null));
}

#[test]
fn a_pass_is_found_inside_a_named_pipeline_and_an_earlier_one_is_a_need() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", "func.func @f() {\n  \"a.b\"() ({ \"a.c\"() : () -> () }) : () -> ()\n  return\n}\n");
    let command = "mlir-opt-22 --allow-unregistered-dialect --buffer-deallocation-pipeline";
    let found = explain(&scratch, &format!("in.mlir --error 'side effects' -- {command}"));
    assert_eq!(found["pass"], "ownership-based-buffer-deallocation");

    scratch.write("in.mlir", scratch.read(&kind("liveness-after-scf-to-cf")).replace("mlir-opt ", "mlir-opt-19 "));
    let found = explain(&scratch, "in.mlir");
    assert_eq!((&found["pass"], changes(&found)[0]), (&json!("test-print-liveness"), "needs `--convert-scf-to-cf`"));
    assert_ne!(found["operation"], "scf.if", "the failing pass never sees that");
    assert_needs_cure(&scratch, "in.mlir", &found);
}

#[test]
fn a_crash_before_any_pass_names_none() {
    let scratch = Scratch::new();
    let found = explain(&scratch, &format!("{} -- mlir-opt-19 --cse", kind("parser-linalg-reduce-bad-dims")));
    assert!(found["pass"].is_null() && found["verifies"].is_null(), "{found}");
    assert!(found["title"].as_str().unwrap().starts_with("[mlir] The parser crashes"), "{found}");
}

#[test]
fn debug_information_gives_the_line_and_an_experiment_the_operation() {
    let scratch = Scratch::new();
    let line = |words: &str| {
        1 + scratch.read("testdata/programs/plugin.cpp").lines().position(|line| line.contains(words)).unwrap()
    };
    for (kind, words) in
        [("litter", "void fault("), ("stale", "*countOf(Node"), ("unreachable", "unknown multiplication")]
    {
        let found = explain(&scratch, &format!("{ARITHMETIC} -- {}", bug(kind)));
        assert_eq!(found["source"], format!("plugin.cpp:{}", line(words)), "{found}");
        assert!(kind == "stale" || found["operation"] == "arith.muli", "{found}");
    }
}

#[test]
fn a_race_needs_threads_and_luck_is_no_need() {
    let scratch = Scratch::new();
    let found = explain(&scratch, &format!("{ARITHMETIC} -- {}", bug("race")));
    assert!(changes(&found)[0].starts_with("needs threads"), "{found}");
    // Whatever its types and constants are, it fails in most runs.
    let found = explain(&scratch, &format!("{ARITHMETIC} -- {}", bug("flaky")));
    assert!(changes(&found).iter().all(|words| words.contains("kind=flaky")), "{found}");
}

#[test]
fn a_hang_an_error_a_script_and_a_driver_are_explained_too() {
    let scratch = Scratch::new();
    let found = explain(
        &scratch,
        &format!("{} --timeout 2 -- mlir-opt-19 --cse --canonicalize", kind("canonicalize-empty-loop-yields-iv")),
    );
    assert!(found["title"].as_str().unwrap().starts_with("[mlir] The fold of `affine.for` "), "{found}");

    let found = explain(&scratch, &format!("{} --error 'same shape' --tool mlir-opt-22", kind("tosa-cast-drops-rank")));
    assert_eq!(
        (&found["verifies"], &found["operation"], &found["pass"]),
        (&json!(false), &json!("tosa.cast"), &Value::Null)
    );

    scratch.script("test.sh", "mlir-opt-22a --flatten-memref \"$1\" 2>&1 | grep -q bitwidth");
    let found = explain(&scratch, &format!("{INDEX_ELEMENTS} --test ./test.sh --printer mlir-opt-22"));
    assert!(found["pass"].is_null() && changes(&found)[0].contains("`index`"), "{found}");

    need("iree-compile");
    let found = explain(&scratch, "testdata/drivers/attention.mlir");
    assert_eq!(found["pass"], "iree-codegen-gpu-distribute-shared-memory-copy");
}

#[test]
fn an_input_that_does_not_fail_exits_1_and_a_missing_build_is_an_error() {
    let scratch = Scratch::new();
    let found = scratch.run(&format!("explain {ARITHMETIC} --json -- mlir-opt-22 --cse")).exits(1).json();
    assert!(found["fingerprint"].is_null() && found["pass"].is_null() && found["needs"] == json!([]));
    scratch.run(&format!("explain {INDEX_ELEMENTS} --also no-such-opt")).exits(2).says("no-such-opt");
}

#[test]
fn a_report_and_a_bucket_say_what_explain_says_and_are_read_back() {
    let scratch = Scratch::new();
    scratch.write("found/a.mlir", scratch.read(INDEX_ELEMENTS));
    scratch.reduce("found/a.mlir --report issue.md");
    let (found, report) = (explain(&scratch, "out.mlir"), scratch.read("issue.md"));
    assert_needs_cure(&scratch, "out.mlir", &found);
    assert!(report.starts_with(&format!("# {}\n", found["title"].as_str().unwrap())), "{report}");
    assert!(
        changes(&found).iter().chain(&["- Source: `Types.cpp:123`"]).all(|words| report.contains(words)),
        "{report}"
    );
    scratch.run("run issue.md").exits(0).says("matches the report's trace");

    let bucket = &scratch.run("triage found -o bugs --json").exits(0).json()["buckets"][0];
    assert!(
        ["title", "pass", "pattern", "operation", "source"].iter().all(|key| bucket[key] == found[key])
            && bucket["needs"][0]["change"] == found["needs"][0]["change"],
        "{bucket}"
    );
    assert_eq!(scratch.read(&format!("bugs/{}", bucket["report"].as_str().unwrap())), report);
    assert!(scratch.read("bugs/index.html").contains("fails with elements of <code>index</code>"));
}

#[test]
fn the_report_of_each_kind_is_read_back_as_that_failure() {
    for kind in ["assert", "unreachable", "throw", "overflow", "deadlock", "stale", "litter"] {
        let scratch = Scratch::new();
        scratch.reduce(&format!("{ARITHMETIC} --passes comments --report issue.md -- {}", bug(kind)));
        let ran = scratch.run("run issue.md --trust --attempts 20").exits(0);
        assert!(!ran.stderr.contains("does not match"), "{}\n{}", ran.stderr, scratch.read("issue.md"));
    }
    let scratch = Scratch::new();
    scratch
        .reduce(&format!("{} --error 'same shape' --tool mlir-opt-22 --report issue.md", kind("tosa-cast-drops-rank")));
    scratch.run("run issue.md").exits(0).says("diagnostic");
    let line = 1 + scratch.ir("out.mlir").lines().position(|line| line.contains("tosa.cast")).unwrap();
    assert!(scratch.read("issue.md").contains(&format!("\ninput.mlir:{line}:")));
}

#[test]
fn a_report_is_read_back_whatever_its_ir_and_never_without_its_command() {
    let scratch = Scratch::new();
    scratch.write("input.mlir", "module {}\n");
    scratch.reduce(&format!("{} --tool mlir-opt-19 --report parser.md", kind("parser-linalg-reduce-bad-dims")));
    scratch.run("check parser.md --tool mlir-opt-19").exits(1).says(": same: ");
    let report = scratch.read("parser.md");
    assert!(!report.contains("/mlir-crash-") && report.contains("FuncOp") == report.contains("func.func"), "{report}");

    scratch.reduce(&format!("{INDEX_ELEMENTS} --report issue.md"));
    let without_command = scratch.read("issue.md").replace("mlir-opt-22a", "python drive.py");
    scratch.write("bare.md", without_command.replace("`--flatten-memref`", "A pass"));
    scratch.run("check bare.md --tool mlir-opt-22a").exits(3).says("no command was found");
}

#[test]
fn a_report_holds_another_file_only_if_the_user_has_named_it() {
    let scratch = Scratch::new();
    scratch.write("notes.txt", "PRIVATE");
    let command = "mlir-opt-22 --transform-interpreter=entry-point=./notes.txt";
    scratch.write("in.mlir", format!("// RUN: {command} %s\nmodule {{}}\n"));
    let options = "in.mlir -o out.mlir --error 'could not find' --passes comments --report issue.md";
    scratch.run(&format!("reduce {options}")).exits(0);
    assert!(!scratch.read("issue.md").contains("PRIVATE"));
    scratch.run(&format!("reduce {options} -- {command}")).exits(0).says("the report holds the text of notes.txt");
    assert!(scratch.read("issue.md").contains("PRIVATE"));
}

#[test]
fn an_input_that_no_small_change_cures_is_reduced_for_its_needs() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", "// RUN: mlir-opt-22a --gpu-register-host-buffers %s\nfunc.func private @f() -> i32\n");
    let found = explain(&scratch, "in.mlir");
    assert!(changes(&found).is_empty(), "{found}");
    scratch.write("small.mlir", found["reduced"]["file"].as_str().unwrap());
    assert_needs_cure(&scratch, "small.mlir", &found["reduced"]);
    scratch.run("explain in.mlir").exits(0).says("It reduces to").says("It fails while `@f` has no body");
}

#[test]
fn under_a_transform_script_the_operation_is_the_transform() {
    let line = "explain testdata/explain/too-many-sizes.mlir --json -- mlir-opt-22a --transform-interpreter";
    assert_eq!(Scratch::new().run(line).exits(0).json()["operation"], "transform.structured.vectorize");
}

#[test]
fn the_pass_is_found_under_split_input_file() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", format!("module {{}}\n// -----\n{}", scratch.ir("testdata/findings/int-range.mlir")));
    let line = "explain in.mlir --json -- mlir-opt-22 --int-range-optimizations --split-input-file";
    assert_eq!(scratch.run(line).exits(0).json()["pass"], "int-range-optimizations");
}
