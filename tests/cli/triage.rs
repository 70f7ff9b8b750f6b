//! `triage`

use serde_json::Value;

use crate::support::*;

/// Three bugs: five files of one, and two that share their top frame. And two files that are no findings.
fn campaign() -> Scratch {
    let scratch = Scratch::new();
    let add = |name: &str, from: &str| {
        scratch.write(&format!("found/{name}"), scratch.read(&kind(from)).replace("mlir-opt ", "mlir-opt-19 "))
    };
    ["one-worker-thread", "two-workers-race", "unreachable-alloc"]
        .iter()
        .for_each(|name| add(name, &format!("loop-hoisting-{name}")));
    add("deep/copy.mlir", "loop-hoisting-unreachable-alloc");
    add("<img src=x onerror=alert(1)>.mlir", "loop-hoisting-unreachable-alloc");
    add("parser.mlir", "parser-linalg-reduce-bad-dims");
    add("sparse.mlir", "sparse-codegen-dense-convert");
    add("fine.mlir", "vector-to-scf-missing-dialect");
    scratch.write("found/noise", b"\xFF\0\x01");
    scratch
}

fn counts(index: &Value) -> Vec<usize> {
    index["buckets"].as_array().unwrap().iter().map(|bucket| bucket["inputs"].as_array().unwrap().len()).collect()
}

#[test]
fn findings_become_one_reduced_file_for_each_bug() {
    let scratch = campaign();
    let index = scratch.run("triage found -o out --json").exits(0).json();
    assert_eq!(counts(&index), [5, 1, 1]);
    assert_eq!(
        (&index["not_failing"][0]["input"], &index["unreadable"][0]["input"]),
        (&"found/fine.mlir".into(), &"found/noise".into())
    );
    for bucket in index["buckets"].as_array().unwrap() {
        let file = format!("out/{}", bucket["output"].as_str().unwrap());
        scratch.by_hand(&file).exits(139);
        assert!(
            scratch.read(&format!("out/{}", bucket["report"].as_str().unwrap())).contains(scratch.ir(&file).trim_end())
        );
    }
    let page = scratch.read("out/index.html");
    assert!(page.contains("hoistBuffersFromLoops") && page.contains("&lt;img src=x") && !page.contains("<img"));
    assert_eq!(scratch.run("check out --tool mlir-opt-22 --json").exits(1).objects().len(), 3);
}

#[test]
fn a_second_run_tests_only_what_changed_and_says_what_is_new() {
    let scratch = campaign();
    scratch.script("my-opt", "exec mlir-opt-19 \"$@\"");
    let again = || {
        let index = scratch.run("triage found -o out --json --no-reduce --tool ./my-opt").exits(0).json();
        (
            index["tested"].as_u64().unwrap(),
            counts(&index),
            index["buckets"].as_array().unwrap().iter().filter(|bucket| bucket["new"] == true).count(),
        )
    };
    assert_eq!(again(), (9, vec![5, 1, 1], 3));
    assert_eq!(again(), (0, vec![5, 1, 1], 0));
    scratch.write("found/sparse.mlir", scratch.read(VECTOR_TO_GPU));
    assert_eq!(again(), (1, vec![5, 1, 1], 1));
    assert_eq!(std::fs::read_dir(scratch.path("out/bugs")).unwrap().count(), 3);
    scratch.script("my-opt", "exec mlir-opt-22 \"$@\"");
    assert_eq!(again().0, 9);
}

#[test]
fn a_wrapper_that_reads_the_input_hides_no_failure() {
    let scratch = campaign();
    scratch.script("reading-opt", "for input; do :; done; cat \"$input\" > /dev/null; exec mlir-opt-19 \"$@\"");
    assert_eq!(
        counts(&scratch.run("triage found -o out --json --no-reduce --tool ./reading-opt").exits(0).json()),
        [5, 1, 1]
    );
    assert_eq!(scratch.reduce(&format!("{TRANSFORM} --tool ./reading-opt"))["ops_after"], 3);
}

#[test]
fn a_killed_run_resumes() {
    let scratch = campaign();
    scratch.write(
        "found/hang.mlir",
        scratch.read(&kind("canonicalize-self-use-fold-hang")).replace("mlir-opt ", "mlir-opt-19 "),
    );
    let line = "triage found -o out --json --no-reduce --timeout 3 -j2";
    let mut child = scratch.prepare(line).stdout(std::process::Stdio::null()).spawn().unwrap();
    eventually("some results", || {
        std::fs::read_to_string(scratch.path("out/state/findings.jsonl"))
            .is_ok_and(|journal| journal.lines().count() >= 3)
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    let index = scratch.run(line).exits(0).json();
    assert!(index["tested"].as_u64().unwrap() <= 6 && counts(&index) == [5, 1, 1, 1], "{index}");
}

#[test]
fn shards_under_gnu_parallel_merge_into_the_unsharded_result() {
    let scratch = campaign();
    // This bug's result varies from run to run on its own.
    scratch.shell("rm found/*-race").exits(0);
    let whole = scratch.run("triage found -o whole --json").exits(0).json();
    scratch
        .shell(&format!(
            "{} --will-cite -j2 mlir-crash triage found -o shard-{{}} --shard {{}}/3 ::: 1 2 3",
            need("parallel").display()
        ))
        .exits(0);
    let merged = scratch.run("triage --merge shard-1 shard-2 shard-3 -o merged --json").exits(0).json();
    for key in ["buckets", "files", "not_failing", "unreadable"] {
        assert_eq!(merged[key], whole[key]);
    }
    scratch.shell("diff -r whole/bugs merged/bugs && diff whole/index.html merged/index.html").exits(0);
    scratch.run("triage found -o x --shard 0/3").exits(2).says("from 1 to N");
    scratch.run("triage --merge found -o x").exits(2).says("not the output of a finished triage");
}

#[test]
fn a_fuzzers_folders_and_one_bug_under_three_passes() {
    let scratch = Scratch::new();
    let ir = scratch.ir("testdata/findings/int-range.mlir");
    for name in [
        "afl/default/crashes/id:000000,sig:11",
        "afl/default/crashes/README.txt",
        "afl/default/queue/id:000001",
        "afl/default/fuzzer_stats",
        "libfuzzer/crash-0a1b",
    ] {
        scratch.write(name, &ir);
    }
    let index = scratch
        .run("triage afl libfuzzer -o out --json --no-reduce -- mlir-opt-22 --int-range-optimizations @@")
        .exits(0)
        .json();
    assert_eq!((&index["files"], counts(&index)), (&2.into(), vec![2]));
    scratch.run("triage afl -o none").exits(2).says("no RUN line");

    for pass in ["int-range-optimizations", "arith-int-range-narrowing", "arith-unsigned-when-equivalent"] {
        scratch.write(&format!("passes/{pass}.mlir"), format!("// RUN: mlir-opt-22 --{pass} %s\n{ir}"));
    }
    assert_eq!(counts(&scratch.run("triage passes -o one --json").exits(0).json()), [3]);
}

#[test]
fn reductions_that_are_cut_short_lose_nothing_and_are_finished_later() {
    let scratch = Scratch::new();
    let triage = |options: &str| {
        let index = scratch.run(&format!("triage in -o out --json {options}")).exits(0).json();
        index["buckets"][0].clone()
    };
    let finding = scratch.read("testdata/findings/gpu-to-llvm.mlir");
    scratch.write("in/a.mlir", format!("{finding}// longer\n"));
    assert_eq!(triage("--max-time 0.001")["count"], 1);
    assert_eq!(triage("")["ops_after"], 4);
    // The smallest member is the one to reduce.
    scratch.write("in/b.mlir", finding);
    for options in ["--no-reduce", "--max-time 0.001", ""] {
        let bucket = triage(options);
        assert_eq!((&bucket["count"], &bucket["ops_after"]), (&2.into(), &4.into()), "{options}");
    }
}

#[test]
fn a_bug_whose_id_has_changed_is_not_new() {
    let scratch = Scratch::new();
    scratch.write("in/a.mlir", scratch.read(TRANSFORM));
    let triage = |options: &str| scratch.run(&format!("triage in -o out --json {options}")).exits(0).json();
    let (before, after) = (triage(""), triage("--depth 2"));
    assert_ne!(before["buckets"][0]["groups"], after["buckets"][0]["groups"]);
    assert_eq!((counts(&after), &after["buckets"][0]["new"]), (vec![1], &false.into()));
}

#[test]
fn a_run_that_hangs_only_beside_others_gets_no_bucket() {
    let scratch = Scratch::new();
    // The first two runs never end, and all later ones do.
    let jam = "[ \"$(ls jammed-* | wc -l)\" -ge 2 ] || { touch jammed-$$; sleep 1000; }";
    scratch.script("jam-opt", &format!("for f; do :; done; grep -qs module \"$f\" || exit 0\n{jam}"));
    ["a", "b"].iter().for_each(|name| scratch.write(&format!("in/{name}.mlir"), "module {}\n"));
    let index = scratch.run("triage in -o out --json -j2 --timeout 2 --no-fork-server -- ./jam-opt").exits(0).json();
    assert_eq!((counts(&index), index["not_failing"].as_array().unwrap().len()), (vec![], 2));
}

#[test]
fn a_finding_that_looks_like_a_report_is_run_as_it_is() {
    let scratch = Scratch::new();
    let ir = scratch.ir(&kind("parser-linalg-reduce-bad-dims"));
    scratch.write("in/fence.md", format!("{ir}\n```\nmodule {{}}\n```\n"));
    scratch.write("in/header", format!("// mlir-crash-format: 99\n{ir}"));
    scratch.write("in/banner", format!("{ir}// -----// IR Dump Before CSE (cse) //----- //\nmodule {{\n}}\n"));
    assert_eq!(counts(&scratch.run("triage in -o out --json --no-reduce -- mlir-opt-19 @@").exits(0).json()), [3]);
}

/// The fold of this writes past the end of a small vector, on the stack or on the heap.
fn lane_past_the_end(pass: &str, lanes: usize, lane: usize) -> String {
    format!(
        "// RUN: mlir-opt-16 --{pass} %s
func.func @f() -> vector<{lanes}xi32> {{
  %at = arith.constant {lane} : index
  %one = arith.constant 1 : i32
  %all = arith.constant dense<7> : vector<{lanes}xi32>
  %0 = vector.insertelement %one, %all[%at : index] : vector<{lanes}xi32>
  return %0 : vector<{lanes}xi32>
}}
"
    )
}

#[test]
fn the_symptoms_of_one_bug_in_a_fold_are_one_bucket() {
    let scratch = Scratch::new();
    scratch.write("in/stack.mlir", lane_past_the_end("convert-math-to-llvm", 2, 7));
    scratch.write("in/far.mlir", lane_past_the_end("sccp", 3, 100_000_000));
    scratch.write("in/heap.mlir", lane_past_the_end("convert-index-to-llvm", 16, 200_000_000));
    let index = scratch.run("triage in -o out --json").exits(0).json();
    assert_eq!(counts(&index), [3], "{index}");
    let bucket = &index["buckets"][0];
    assert!(bucket["title"].as_str().unwrap().contains("The fold of `vector.insertelement`"), "{bucket}");
    assert!(bucket["fold_under"] == "canonicalize" || bucket["fold_under"] == "sccp", "{bucket}");
    assert!(scratch.by_hand(&format!("out/{}", bucket["output"].as_str().unwrap())).status > 128);
}

#[test]
fn two_bugs_on_one_operation_stay_two_and_one_under_two_passes_is_one() {
    let scratch = Scratch::new();
    let loop_of_stores = "func.func @f(%m: memref<10xi32>, %x: i32) {\naffine.for %i = 0 to 10 {\naffine.store %x, %m[%i] : memref<10xi32>\n}\nreturn\n}\n";
    let copy = "func.func @f(%t: tensor<2xf32>) -> tensor<2xf32> {\n%0 = linalg.copy ins(%t : tensor<2xf32>) outs(%t : tensor<2xf32>) -> tensor<2xf32>\nreturn %0 : tensor<2xf32>\n}\n";
    for (pass, ir) in [
        ("affine-loop-unroll=unroll-factor=0", loop_of_stores),
        ("affine-loop-unroll-jam=unroll-jam-factor=0", loop_of_stores),
        ("convert-linalg-to-loops", copy),
        ("convert-linalg-to-affine-loops", copy),
    ] {
        scratch.write(&format!("in/{pass}.mlir"), format!("// RUN: mlir-opt-16 --{pass} %s\n{ir}"));
    }
    let index = scratch.run("triage in -o out --json").exits(0).json();
    assert_eq!(counts(&index), [2, 1, 1], "{index}");
    assert_eq!(index["buckets"][0]["needs"][0]["change"], "fails on tensors, not on buffers");
}

#[test]
fn an_overflow_that_does_no_harm_when_it_is_small_is_made_to_go_further() {
    let scratch = Scratch::new();
    let additions = String::from_iter((0..300).map(|number| format!("%a{number} = arith.addi %one, %one : i32\n")));
    let crashes = |lane: &usize| {
        scratch
            .write("in.mlir", lane_past_the_end("sccp", 7, *lane).replace("  %all =", &format!("{additions}%all =")));
        (0..3).all(|_| scratch.by_hand("in.mlir").status > 128)
    };
    (14..60).find(crashes).unwrap();
    let result = scratch.reduce("in.mlir");
    assert!(result["ops_after"].as_u64().unwrap() <= 6, "{result}");
    assert!((0..5).any(|_| scratch.by_hand("out.mlir").status > 128));
}

#[test]
fn bugs_that_are_known_or_cured_come_last() {
    let scratch = Scratch::new();
    let cured = scratch.read(&kind("tosa-cast-drops-rank")).replace("mlir-opt ", "mlir-opt-19 ");
    let known = scratch.read("testdata/findings/int-range.mlir");
    for copy in ["a", "b"] {
        scratch.write(&format!("in/cured-{copy}.mlir"), &cured);
        scratch.write(&format!("in/known-{copy}.mlir"), &known);
    }
    scratch.write("in/new.mlir", scratch.read("testdata/findings/full-unroll.mlir"));
    scratch.write("filed/notes.txt", "Nothing here has a trace.");
    scratch.run("triage in -o out --known filed").exits(2).says("no file under --known");
    scratch.reduce("in/known-a.mlir --report filed/issue.md");

    let index = scratch.run("triage in -o out --json --also mlir-opt-22 --known filed").exits(0).json();
    let mut caveats = Vec::from_iter(index["buckets"].as_array().unwrap().iter().map(|it| it["caveats"].to_string()));
    assert_eq!((counts(&index), caveats.remove(0)), (vec![1, 2, 2], "[]".to_owned()), "{index}");
    caveats.sort();
    assert!(caveats[0].contains("diagnosed on mlir-opt-22") && caveats[1].contains("known from filed/issue.md"));
    assert!(scratch.read("out/index.html").contains("diagnosed on mlir-opt-22"));
}
