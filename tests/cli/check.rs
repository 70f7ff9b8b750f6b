//! `check`, on three real builds.

use crate::support::*;

fn verdicts(ran: &Ran) -> Vec<String> {
    ran.objects().iter().map(|object| object["verdict"].as_str().unwrap().to_owned()).collect()
}

const ALL: &str = "--tool mlir-opt-16 --tool mlir-opt-19 --tool mlir-opt-22 --json";

#[test]
fn found_on_19_and_checked_on_16_19_and_22() {
    let cases = [
        (VECTOR_TO_GPU.to_owned(), ["fixed", "same", "fixed"], 0),
        (TRANSFORM.to_owned(), ["inconclusive", "same", "same"], 1),
        (kind("tosa-cast-drops-rank"), ["inconclusive", "same", "diagnosed"], 0),
        // 16 lacks the pass, and 19 overflows under the one that it suggests too.
        (kind("conversion-self-use-stack-overflow"), ["fixed", "same", "different"], 1),
        (kind("dead-values-declaration"), ["inconclusive", "same", "fixed"], 0),
        (kind("parser-linalg-reduce-bad-dims"), ["same", "same", "same"], 1),
    ];
    for (input, expected, status_on_22) in cases {
        let scratch = Scratch::new();
        scratch.reduce(&format!("{input} --tool mlir-opt-19 --timeout 3"));
        assert_eq!(verdicts(&scratch.run(&format!("check out.mlir {ALL}")).exits(1)), expected, "{input}");
        scratch.run("check out.mlir --tool mlir-opt-22").exits(status_on_22).says(expected[2]);
    }
}

#[test]
fn a_build_that_cannot_judge_is_never_a_fix() {
    let scratch = Scratch::new();
    scratch.write("op.mlir", "test.no_such_op\n");
    scratch.write("syntax.mlir", "func.func f()\n");
    let cases = [
        format!("{ARITHMETIC} -- x-opt --no-such-pass"),
        format!("{ARITHMETIC} -- x-opt --cse=no-such-option"),
        format!("{ARITHMETIC} -- x-opt '--pass-pipeline=builtin.module(no-such-pass)'"),
        format!("{ARITHMETIC} -- x-opt '--pass-pipeline=func.func(cse)'"),
        format!("{ARITHMETIC} -- x-opt --transform-interpreter"),
        "op.mlir -- x-opt".to_owned(),
        "syntax.mlir -- x-opt".to_owned(),
    ];
    for words in cases {
        scratch.run(&format!("check --tool mlir-opt-22 {words}")).exits(3).says("inconclusive");
    }
}

#[test]
fn an_assertion_is_not_fixed_by_a_build_without_assertions() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("{ARITHMETIC} -- {}", bug("assert")));
    scratch.write("out.mlir", scratch.read("out.mlir").replace("kind=assert", "kind=none"));
    // The assertion is the plugin's own, and is there whatever LLVM's `--version` says.
    scratch.run("check out.mlir --tool mlir-opt-22").exits(0).says("fixed").says("loads a plugin");
    std::fs::remove_file(scratch.path("out.mlir")).unwrap();
    scratch.reduce("testdata/kinds/flatten-memref-assertion.mlir --tool mlir-opt-22a");
    scratch.write("out.mlir", scratch.on_its_own("out.mlir").replace("--flatten-memref", "--cse"));
    scratch.run("check out.mlir --tool mlir-opt-22a").exits(0).says("fixed");
    scratch.run("check out.mlir --tool mlir-opt-22").exits(3).says("this build has no assertions");
    scratch.script(
        "checked-opt",
        "[ \"$1\" != --version ] || exec echo 'Optimized build with assertions.'\nexec mlir-opt-22 \"$@\"",
    );
    scratch.run("check out.mlir --tool ./checked-opt").exits(3).says("this build has no assertions");
}

#[test]
fn a_headers_assertion_counts_in_the_binary_of_the_code_that_failed() {
    let scratch = Scratch::new();
    let build = |name: &str, library: &str, flags: &[&str]| {
        let library = scratch.path(library);
        compile("downstream.cpp", &scratch.path(name), &[&[library.to_str().unwrap()], flags].concat());
    };
    compile("downstream.cpp", &scratch.path("checked.so"), &["-shared", "-fPIC", "-DLIBRARY"]);
    compile("downstream.cpp", &scratch.path("unchecked.so"), &["-shared", "-fPIC", "-DLIBRARY", "-DNDEBUG"]);
    build("found-opt", "checked.so", &["-rdynamic"]);
    build("release-opt", "checked.so", &["-DNDEBUG"]);
    build("fixed-opt", "unchecked.so", &["-DFIXED"]);
    scratch.write("in.mlir", "module {}\n");
    scratch.reduce("in.mlir -- ./found-opt");
    let ran = scratch.run("check out.mlir --json --tool ./found-opt --tool ./release-opt --tool ./fixed-opt");
    assert_eq!(verdicts(&ran), ["same", "inconclusive", "fixed"]);
}

#[test]
fn a_sanitizers_report_is_fixed_only_by_a_build_with_that_sanitizer() {
    let scratch = Scratch::new();
    compile("toy.cpp", &scratch.path("asan-opt"), &["-g", "-fsanitize=address"]);
    compile("toy.cpp", &scratch.path("ubsan-opt"), &["-fsanitize=undefined"]);
    compile("toy.cpp", &scratch.path("artisan-opt"), &[]);
    scratch.write("in.mlir", "muli\n");
    scratch.reduce("in.mlir -- ./asan-opt --use-after-free");
    scratch.write("out.mlir", scratch.on_its_own("out.mlir").replace("muli", "addi"));
    let ran = scratch.run("check out.mlir --json --tool ./asan-opt --tool ./ubsan-opt --tool ./artisan-opt");
    assert_eq!(verdicts(&ran), ["fixed", "inconclusive", "inconclusive"]);
}

#[test]
fn a_program_from_pips_target_folder_runs_with_that_folders_packages() {
    let scratch = Scratch::new();
    for (folder, tool) in [("installed", "mlir-opt-22"), ("target", "mlir-opt-19")] {
        scratch.write(
            &format!("{folder}/wheel.py"),
            format!("import os, sys\nos.execvp('{tool}', ['{tool}'] + sys.argv[1:])\n"),
        );
    }
    scratch.write("target/wheel-1.dist-info/RECORD", "");
    scratch.script("target/bin/mlir-opt", "exec python3 -c 'import wheel' \"$@\"");
    let line = format!("PYTHONPATH=installed mlir-crash check {VECTOR_TO_GPU} --tool target");
    scratch.shell(&line).exits(1).says(": same: ").says("LLVM version 19");
}

#[test]
fn a_rare_failure_needs_many_clean_runs() {
    let scratch = Scratch::new();
    scratch.reduce(VECTOR_TO_GPU);
    scratch.script(
        "rare-opt",
        "echo >> runs; [ $(wc -l < runs) = 15 ] && exec mlir-opt-19 \"$@\"; exec mlir-opt-22 \"$@\"",
    );
    scratch.run("check out.mlir --tool ./rare-opt").exits(0).says("fixed");
    scratch.write("out.mlir", scratch.read("out.mlir").replace("rate: 6/6", "rate: 3/20"));
    scratch.run("check out.mlir --tool ./rare-opt").exits(1).says(": same: ");
}

#[test]
fn a_steady_crash_takes_one_run_to_judge_and_its_fix_eight() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", scratch.read("testdata/formats/v1/reduced.mlir"));
    for (command, verdict, runs) in [("mlir-opt-19 \"$@\"", "same", 1), ("true", "fixed", 8)] {
        scratch.script("counting-opt", &format!("[ \"$1\" = --version ] || echo >> {verdict}; exec {command}"));
        assert_eq!(verdicts(&scratch.run("check in.mlir --tool ./counting-opt --json")), [verdict]);
        assert_eq!(scratch.read(verdict).len(), runs);
    }
}

#[test]
fn an_assertion_is_judged_on_a_real_build_with_assertions() {
    let scratch = Scratch::new();
    scratch.reduce(&kind("flatten-memref-assertion"));
    assert!(scratch.read("out.mlir").contains("// build: LLVM version 22.1.8, with assertions"));
    let check = |tool| verdicts(&scratch.run(&format!("check out.mlir --tool {tool} --json")));
    assert_eq!(check("mlir-opt-22a"), ["same"]);
    scratch.write("out.mlir", scratch.on_its_own("out.mlir").replace("--flatten-memref", "--cse"));
    assert_eq!([check("mlir-opt-22a"), check("mlir-opt-22")], [["fixed"], ["inconclusive"]]);
}

#[test]
fn old_syntax_is_retried_in_the_original_builds_generic_form() {
    let scratch = Scratch::new();
    // After 19, this operation's custom syntax gained its result type.
    let old = "%m = memref.alloc() : memref<2xi8>\n%t = bufferization.to_tensor %m : memref<2xi8>\n";
    scratch.write("in.mlir", format!("{}{old}", scratch.read(TRANSFORM)));
    scratch.run("check in.mlir --tool mlir-opt-22").exits(1).says("on the original build's generic form");
}

#[test]
fn folders_of_inputs_and_of_builds_with_junit() {
    let scratch = Scratch::new();
    scratch.write("known/a <&>.mlir", scratch.read(VECTOR_TO_GPU));
    scratch.write("known/deep/b.mlir", scratch.read(TRANSFORM));
    scratch.write("known/notes.txt", "no IR here");
    let ran = scratch.run(&format!("check known --tool '{}' --json --junit results.xml", llvm_22().display())).exits(1);
    assert_eq!(verdicts(&ran), ["fixed", "same", "inconclusive"]);
    let xml = scratch.read("results.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suite = document.descendants().find(|node| node.has_tag_name("testsuite")).unwrap();
    assert_eq!(["tests", "failures", "skipped"].map(|name| suite.attribute(name).unwrap()), ["3", "1", "1"]);
    assert_eq!(suite.first_element_child().unwrap().attribute("name"), Some("known/a <&>.mlir"));
    scratch.run("check known --tool no-such-opt").exits(2).says("not on PATH");
}

#[test]
fn a_regression_test_passes_lit_on_the_new_build_and_fails_on_the_old() {
    let scratch = Scratch::new();
    let config = "import lit.formats\nconfig.name = 't'\nconfig.suffixes = ['.mlir']\nconfig.test_format = lit.formats.ShTest()\n\
                  config.substitutions += [('mlir-opt', lit_config.params['opt']), ('FileCheck', lit_config.params['check'])]\n";
    scratch.write("suite/lit.cfg.py", config);
    for (input, expected, on_19) in [
        (VECTOR_TO_GPU.to_owned(), "FileCheck", "Stack dump"),
        (kind("tosa-cast-drops-rank"), "expected-error", "was not produced"),
    ] {
        scratch.reduce(&format!("{input} --tool mlir-opt-19"));
        let ran = scratch.run("check out.mlir --tool mlir-opt-22 --write-test suite/test.mlir").exits(0);
        ran.says("which fails on mlir-opt-19");
        assert!(scratch.read("suite/test.mlir").contains(expected));
        let lit = |tool| {
            scratch.shell(&format!(
                "{} -v suite -Dopt={} -Dcheck={}",
                need("lit").display(),
                need(tool).display(),
                need("FileCheck-22").display()
            ))
        };
        lit("mlir-opt-22").exits(0).says("PASS: t :: test.mlir");
        lit("mlir-opt-19").exits(1).says(on_19);
    }
}

#[test]
fn a_regression_test_has_only_the_pass_that_it_needs_and_fails_without_that() {
    let scratch = Scratch::new();
    let command = "mlir-opt-19 --mlir-disable-threading --symbol-dce --gpu-to-llvm";
    let input = "testdata/builds/async-argument.mlir";
    scratch.run(&format!("check {input} --tool mlir-opt-22 --write-test test.mlir -- {command}")).exits(0);
    assert!(scratch.read("test.mlir").starts_with("// RUN: mlir-opt --gpu-to-llvm %s | FileCheck %s\n"));
    scratch.shell("mlir-opt-22 --gpu-to-llvm test.mlir | FileCheck-22 test.mlir").exits(0);
    scratch.shell("mlir-opt-22 test.mlir | FileCheck-22 test.mlir").exits(1);
}

#[test]
fn every_released_format_still_opens() {
    let scratch = Scratch::new();
    let checked = |input| {
        verdicts(&scratch.run(&format!("check testdata/formats/{input} --tool mlir-opt-19 --tool mlir-opt-22 --json")))
    };
    assert_eq!(checked("v1/reduced.mlir"), ["same", "same"]);
    assert_eq!(checked("v1/triage"), ["same", "same", "same", "fixed"]);
    for memory_bug in ["memory-bug.mlir", "variants.mlir"] {
        scratch.run(&format!("check testdata/formats/v1/{memory_bug} --tool mlir-opt-22")).exits(1).says(": same: ");
    }
    scratch.run("check testdata/formats/v2/reduced.ll --tool mlir-translate-22").exits(1).says(": same: ");
    let extracted = "testdata/formats/extracted/report.mlir";
    scratch
        .run(&format!("check {extracted} --tool mlir-opt-19"))
        .exits(3)
        .says("what `mlir-runner` prints is not checked");
    scratch.run(&format!("extract {extracted}")).exits(0).says("reported-error: 'a.b' op is wrong");
    scratch.script("by-suffix-compile", "case \"$1\" in *.f90) grep -q needle \"$1\" && kill -SEGV $$;; esac");
    scratch.run("check testdata/formats/v4/reduced.txt --tool ./by-suffix-compile").exits(1).says(": same: ");
    let merged = scratch.run("triage --merge testdata/formats/v1/triage -o again --json").exits(0).json();
    let stored: serde_json::Value =
        serde_json::from_str(&scratch.read("testdata/formats/v1/triage/index.json")).unwrap();
    for bucket in 0..2 {
        assert!(
            ["inputs", "output", "command"]
                .iter()
                .all(|key| merged["buckets"][bucket][key] == stored["buckets"][bucket][key])
        );
    }
    scratch.write("newer.mlir", scratch.read("testdata/formats/v1/reduced.mlir").replace("format: 1", "format: 99"));
    scratch.run("check newer.mlir --tool mlir-opt-22").exits(2).says("upgrade");
}
