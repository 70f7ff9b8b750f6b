//! Reductions of steady crashes.

use crate::support::*;

#[test]
fn findings_reach_an_experts_size_and_fail_the_same_by_hand() {
    let findings = [
        ("vector-to-gpu", 4, "convertVectorToMMAOps"),
        ("transform-interpreter", 3, "NamedSequenceOp::apply"),
        ("gpu-to-llvm", 4, "TypeConverter::isLegal"),
        ("int-range", 4, "visitNonControlFlowArguments"),
        ("full-unroll", 5, "Operation::fold"),
        ("double-free", 7, "double free"),
        ("affine-for-fold", 4, "AffineForOp::fold"),
    ];
    for (name, most, trace) in findings {
        let scratch = Scratch::new();
        let result = scratch.reduce(&format!("testdata/findings/{name}.mlir"));
        let text = scratch.read("out.mlir");
        assert!(result["ops_after"].as_u64().unwrap() <= most, "{text}");
        assert_eq!(text.lines().next().unwrap().matches(" -").count(), 1, "one pass is left: {text}");
        // int-range reads an uninitialized value, and gets away with it about one time in 100. `run` also tries twice.
        let first = scratch.by_hand("out.mlir");
        let ran = if first.status == 0 { scratch.by_hand("out.mlir") } else { first };
        ran.says(trace);
        scratch.run("run --expect out.mlir out.mlir").exits(0);
        scratch.assert_nothing_is_left();
    }
}

#[test]
fn the_result_does_not_depend_on_jobs_or_the_fork_server() {
    let scratch = Scratch::new();
    let result = |options: &&str| {
        (scratch.reduce(&format!("{VECTOR_TO_GPU} {options}"))["fingerprint"].clone(), scratch.read("out.mlir"))
    };
    let results: Vec<_> = ["-j1", "-j2", "-j7", "--no-fork-server"].iter().map(result).collect();
    assert!(results.iter().all(|result| *result == results[0]), "{results:#?}");
    assert_eq!(results[0].0, scratch.run(&format!("run --json {VECTOR_TO_GPU}")).json()["fingerprint"]);
}

#[test]
fn the_fork_server_starts_the_compiler_only_a_few_times() {
    let scratch = Scratch::new();
    scratch.script("counting-opt", "echo >> starts; exec mlir-opt-19 \"$@\"");
    let result = scratch.reduce(&format!("{VECTOR_TO_GPU} --tool ./counting-opt"));
    assert!(scratch.read("starts").len() * 3 < result["tests"].as_u64().unwrap() as usize, "{result}");
}

#[test]
fn parser_and_verifier_crashes_reduce_as_text() {
    let scratch = Scratch::new();
    let program = scratch.ir(VECTOR_TO_GPU);
    for (name, stage, most) in
        [("parser-linalg-reduce-bad-dims", "parse", 170), ("verifier-gpu-launch-empty-region", "verify", 230)]
    {
        scratch.write("in.mlir", format!("{program}{}", scratch.ir(&kind(name))));
        for tool in ["mlir-opt-19", "mlir-opt-22"] {
            let result = scratch.reduce(&format!("in.mlir -- {tool}"));
            assert!(
                result["ops_before"].is_null() && scratch.ir("out.mlir").len() <= most,
                "{}",
                scratch.read("out.mlir")
            );
            assert!(scratch.read("out.mlir").contains(&format!("// stage: {stage}\n")));
            scratch.by_hand("out.mlir").exits(139);
            // With no terminator, a build with the fix would report that.
            assert!(scratch.ir("out.mlir").contains("return"), "{}", scratch.read("out.mlir"));
        }
    }
}

#[test]
fn a_pipeline_is_advanced_to_its_failing_pass() {
    let scratch = Scratch::new();
    let result = scratch.reduce(&format!("{} --tool mlir-opt-19", kind("dead-values-after-tosa-two-passes")));
    assert_eq!(result["command"], "mlir-opt-19 --pass-pipeline='builtin.module(remove-dead-values)' %s");
    assert!(scratch.ir("out.mlir").contains("linalg.generic"));
}

#[test]
fn a_named_pipeline_is_expanded_and_options_are_dropped() {
    let scratch = Scratch::new();
    let input = kind("canonicalize-empty-loop-yields-iv");
    for flags in
        ["--buffer-deallocation-pipeline", "--cse '--canonicalize=top-down=true max-iterations=5' --mlir-timing"]
    {
        assert_eq!(
            scratch.reduce(&format!("{input} -- mlir-opt-19 {flags}"))["command"],
            "mlir-opt-19 --canonicalize %s"
        );
    }
}

#[test]
fn passes_can_be_chosen_skipped_and_counted() {
    let scratch = Scratch::new();
    let winners = |options: &str| -> Vec<String> {
        let result = scratch.reduce(&format!("{TRANSFORM} {options}"));
        let passes = result["passes"].as_array().unwrap().iter().filter(|pass| pass["wins"] != 0 && pass["tests"] != 0);
        passes.map(|pass| pass["name"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(winners("--passes lines"), ["generic-form", "custom-syntax", "lines"]);
    assert!(winners("").contains(&"delete-ops".into()) && !winners("--skip operations").contains(&"delete-ops".into()));
    scratch.run(&format!("reduce {TRANSFORM} -o out.mlir --skip nonsense")).exits(2).says("no pass `nonsense`");
    scratch
        .run(&format!("reduce {TRANSFORM} -o out.mlir --stats --diff"))
        .exits(0)
        .says("delete-ops")
        .says("\n-func.func @product");
}

#[test]
fn the_output_is_beside_the_input_and_a_second_reduction_changes_nothing() {
    let scratch = Scratch::new();
    scratch.write("a b/é.mlir.txt", scratch.read(TRANSFORM));
    scratch.run("reduce 'a b/é.mlir.txt'").exits(0).says("mlir-opt-19 --transform-interpreter 'a b/é.reduced.mlir'");
    scratch.reduce("'a b/é.reduced.mlir'");
    assert_eq!(scratch.on_its_own("out.mlir"), scratch.on_its_own("a b/é.reduced.mlir"));
    assert_eq!(scratch.read("a b/é.mlir.txt"), scratch.read(TRANSFORM));
}

#[test]
fn data_is_shed_in_the_first_tests() {
    let scratch = Scratch::new();
    let blob = "AB".repeat(400_000);
    let globals = format!(
        "memref.global @a : memref<100000xf32> = dense<\"0x{blob}\">\nmemref.global @b : memref<100000xf32> = dense_resource<r>\n"
    );
    scratch.write(
        "in.mlir",
        format!(
            "{}{globals}{{-# dialect_resources: {{builtin: {{r: \"0x04000000{blob}\"}}}} #-}}",
            scratch.read(VECTOR_TO_GPU)
        ),
    );
    let result = scratch.reduce("in.mlir -j1");
    assert_eq!(
        (&result["passes"][0]["name"], &result["passes"][0]["tests"], &result["passes"][0]["wins"]),
        (&"shed-data".into(), &1.into(), &1.into())
    );
    assert_eq!((&result["ops_before"], &result["ops_after"]), (&50.into(), &4.into()));
}

#[test]
fn a_diagnostic_reduces_to_the_same_diagnostic() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mlir",
        format!(
            "{}\nfunc.func @g(%t: tensor<4xi8>) {{\n \"test.odd\"(%t) : (tensor<4xi8>) -> ()\n return\n}}",
            scratch.ir(VECTOR_TO_GPU)
        ),
    );
    let result = scratch.reduce("in.mlir --error 'op was not bufferized' -- mlir-opt-22 --one-shot-bufferize");
    assert_eq!((&result["fingerprint"]["kind"], &result["ops_after"]), (&"diagnostic".into(), &3.into()));
    scratch.by_hand("out.mlir").exits(1).says("op was not bufferized");
    scratch.run("check out.mlir --tool mlir-opt-22").exits(1).says("same");
}

#[test]
fn the_report_has_all_that_an_issue_needs() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("{TRANSFORM} --report issue.md"));
    let report = scratch.read("issue.md");
    for part in [
        "LLVM version 19",
        "mlir-opt-19 --transform-interpreter input.mlir",
        &scratch.ir("out.mlir"),
        "NamedSequenceOp::apply",
    ] {
        assert!(report.contains(part), "no {part} in {report}");
    }
    scratch.run("run issue.md").exits(0);
}

#[test]
fn works_through_pips_wrappers_and_for_a_driver() {
    let scratch = Scratch::new();
    need("iree-opt");
    let ran =
        scratch.run(&format!("reduce {} --tool iree-opt -o out.mlir", kind("parser-linalg-reduce-bad-dims"))).exits(0);
    assert!(!ran.stderr.contains("spawning") && scratch.ir("out.mlir").len() < 170, "{}", ran.stderr);
    scratch.by_hand("out.mlir").exits(245);

    let command = "iree-compile --iree-hal-target-device=local --iree-hal-local-target-device-backends=vmvx -o a.vmfb";
    scratch.write("in.mlir", scratch.ir(ARITHMETIC).replace("arith.xori", "arith.ceildivui").replace("i32", "i128"));
    let result = scratch.reduce(&format!("in.mlir --error 'legal' -- {command}"));
    assert!(result["ops_after"].as_u64().unwrap() <= 3 && !scratch.path("a.vmfb").exists(), "{result}");
}

#[test]
fn a_translator_prints_with_another_tool() {
    let scratch = Scratch::new();
    let words = "--error 'cannot be converted to LLVM IR' -- mlir-translate-22 --mlir-to-llvmir";
    scratch.write("in.mlir", scratch.ir(ARITHMETIC).replace("arith.", "llvm.").replace("i %", " %"));
    for printer in ["", "--printer mlir-opt-19"] {
        let result = scratch.reduce(&format!("in.mlir {printer} {words}"));
        assert_eq!((&result["ops_before"], &result["ops_after"]), (&10.into(), &1.into()));
    }
}
