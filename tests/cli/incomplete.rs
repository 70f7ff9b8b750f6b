//! Fixes that cure the reproducer, and not the findings that it stands for. MLIR 22 has one for `--gpu-to-llvm`.

use crate::support::*;

const CURED: &str = "testdata/builds/async-argument.mlir";
const SURVIVOR: &str = "testdata/builds/async-made-inside.mlir";

#[test]
fn the_finding_is_run_when_its_reduction_is_cured() {
    let scratch = Scratch::new();
    scratch.write("found/in.mlir", scratch.read(SURVIVOR));
    scratch.reduce("found/in.mlir -- mlir-opt-19 --symbol-dce --gpu-to-llvm");
    assert!(scratch.read("out.mlir").contains("// finding: found/in.mlir\n"));
    let verdict = scratch.run("check out.mlir --tool mlir-opt-22 --json --junit results.xml").exits(1).json();
    assert!(verdict["verdict"] == "incomplete" && verdict["survivor"] == "found/in.mlir", "{verdict}");
    assert!(scratch.read("results.xml").contains("<failure"));
    let (_, command) = verdict["reason"].as_str().unwrap().split_once("To reduce that: ").unwrap();
    scratch.shell(command).exits(0);
    scratch.run("check found/in.reduced.mlir --tool mlir-opt-22").exits(1).says(": same: ");
    scratch.run("bisect out.mlir --tool mlir-opt-22").exits(0);
    let explanation = scratch.run("explain out.mlir --also mlir-opt-22 --json").exits(0).json();
    assert_eq!(explanation["builds"][0]["verdict"], "incomplete");
    scratch.write("collection/copy.mlir", scratch.read("out.mlir"));
    scratch.run("check collection --tool mlir-opt-22").exits(1).says("found/in.mlir still fails");

    scratch.run("reduce out.mlir -o found/again.mlir").exits(0);
    scratch.run("check found/again.mlir --tool mlir-opt-22").exits(1).says("found/in.mlir still fails");

    scratch.write("found/in.mlir", scratch.read(CURED));
    let verdict = scratch.run("check out.mlir --tool mlir-opt-22 --json").exits(0).json();
    assert!(
        verdict["survivor"].is_null() && verdict["reason"].as_str().unwrap().contains("gone or changed"),
        "{verdict}"
    );
}

#[test]
fn a_bug_whose_fix_is_incomplete_is_still_worth_filing() {
    let scratch = Scratch::new();
    scratch.write("found/in.mlir", scratch.read(SURVIVOR));
    let line = "triage found -o bugs --also mlir-opt-22 --json -- mlir-opt-19 --gpu-to-llvm";
    let bucket = &scratch.run(line).exits(0).json()["buckets"][0];
    assert!(bucket["builds"][0]["verdict"] == "incomplete" && bucket["caveats"][0].is_null(), "{bucket}");
}

#[test]
fn a_whole_fix_says_what_it_covers() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("{CURED} -- mlir-opt-19 --gpu-to-llvm"));
    scratch.run("check out.mlir --tool mlir-opt-22").exits(0).says("the finding that it came from succeeds too");
}

#[test]
fn the_members_of_a_bucket_are_run_from_any_folder() {
    let scratch = Scratch::new();
    scratch.write("campaign/a.mlir", scratch.read(CURED));
    scratch.write("campaign/b.mlir", scratch.read(SURVIVOR));
    scratch.run("triage campaign -o bugs -- mlir-opt-19 --gpu-to-llvm").exits(0);
    scratch.shell("cd bugs && mlir-crash check . --tool mlir-opt-22").exits(1).says("campaign/b.mlir still fails");
    std::fs::remove_file(scratch.path("campaign/b.mlir")).unwrap();
    scratch.run("check bugs --tool mlir-opt-22").exits(0).says("of its 2 findings, 1 succeeds too, 1 is gone");
}

#[test]
fn a_secret_of_the_findings_command_is_not_stored() {
    let scratch = Scratch::new();
    scratch.script("my-opt", "for word; do shift; case $word in --api-token=*) ;; *) set -- \"$@\" \"$word\";; esac; done; exec mlir-opt-19 \"$@\"");
    scratch.reduce(&format!("{CURED} -- env COLOUR=magenta ./my-opt --api-token=swordfish123 --gpu-to-llvm"));
    assert!(!scratch.read("out.mlir").contains("swordfish") && !scratch.read("out.mlir").contains("magenta"));
}

#[test]
fn a_finding_is_found_in_its_block_of_a_report_and_through_a_link() {
    let scratch = Scratch::new();
    let fence = |name| format!("```mlir\n{}```\n", scratch.read(name));
    scratch.write("issue.md", format!("`mlir-opt-19 --gpu-to-llvm a.mlir`\n{}{}", fence(ARITHMETIC), fence(SURVIVOR)));
    scratch.reduce("issue.md --block 2");
    scratch.shell("mkdir known && ln -s ../out.mlir known/link.mlir").exits(0);
    scratch.run("check known/link.mlir --tool mlir-opt-22").exits(1).says("issue.md still fails").says("--block 2");
}
