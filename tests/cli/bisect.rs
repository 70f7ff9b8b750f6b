//! `bisect`, under the real `git bisect run`.

use crate::support::*;

const GIT: &str = "git -c user.name=Test -c user.email=test@example.invalid -C repo";
/// The build of a commit links the compiler that its file names, and fails if there is none.
const BUILD: &str = "echo building; mkdir -p out && ln -sf \"$(command -v \"$(head -1 compiler)\")\" out/mlir-opt && test -x out/mlir-opt";

/// One commit for each version, tagged `c0`, `c1` and so on.
fn history(versions: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    need("git");
    scratch.shell("git init -q repo").exits(0);
    for (index, version) in versions.iter().enumerate() {
        scratch.write("repo/compiler", format!("mlir-opt-{version}\n{index}\n"));
        scratch.shell(&format!("{GIT} add compiler && {GIT} commit -qm c{index} && {GIT} tag c{index}")).exits(0);
    }
    scratch.run(&format!("reduce {VECTOR_TO_GPU} -o \"it's \\$a bug.mlir\"")).exits(0);
    scratch
}

#[test]
fn git_finds_the_regression_and_the_fix_directly_and_through_the_script() {
    let regression = ["16", "16", "broken", "broken", "16", "19", "19", "19"];
    let fix = ["19", "19", "broken", "broken", "19", "22", "22", "22"];
    for (versions, option) in [(regression, ""), (fix, "--find-fix")] {
        let scratch = history(&versions);
        let quoted = |text: &str| shlex::try_quote(text).unwrap().into_owned();
        let input = quoted(scratch.path("it's $a bug.mlir").to_str().unwrap());
        let words = format!("bisect {input} --tool out/mlir-opt --build {} {option}", quoted(BUILD));
        scratch.run(&format!("{words} --emit-script step.sh")).exits(0);
        scratch.shell(&format!("{} step.sh", need("shellcheck").display())).exits(0);
        for step in [format!("mlir-crash {words}"), "../step.sh".to_owned()] {
            let ran = scratch
                .shell(&format!("{GIT} bisect start c7 c0 && {GIT} bisect run {step}"))
                .exits(0)
                .says("skip: inconclusive: the build failed");
            assert_eq!(
                scratch.shell(&format!("{GIT} describe --tags refs/bisect/bad")).stdout,
                "c5\n",
                "{}",
                ran.stdout
            );
            scratch.shell(&format!("{GIT} bisect reset; cat repo/.git/mlir-crash/build-*.log")).says("building");
        }
    }
}

#[test]
fn a_step_maps_verdicts_to_gits_statuses() {
    let scratch = Scratch::new();
    let step = |words: String| scratch.run(&format!("bisect {words}")).status;
    let steps = |option| {
        [(VECTOR_TO_GPU, 19), (VECTOR_TO_GPU, 22), (TRANSFORM, 16)]
            .map(|(input, tool)| step(format!("{input} --tool mlir-opt-{tool} {option}")))
    };
    assert_eq!((steps(""), steps("--find-fix")), ([1, 0, 125], [0, 1, 125]));
    for words in [
        "gone.mlir --tool mlir-opt-19".to_owned(),
        format!("{TRANSFORM} --tool no-such-opt"),
        TRANSFORM.to_owned(),
        "--nonsense".to_owned(),
    ] {
        assert_eq!(step(words), 128);
    }
}

#[test]
fn a_tool_that_did_not_change_is_pointed_out() {
    let scratch = history(&["19", "19", "22"]);
    let step = |tag| {
        scratch.shell(&format!(
            "cd repo && git checkout -q {tag} && mlir-crash bisect ../it*.mlir --tool out/mlir-opt --build '{BUILD}'"
        ))
    };
    assert_eq!(["c0", "c1", "c2"].map(|tag| step(tag).stderr.contains("did not change")), [false, true, false]);
}

#[test]
fn the_default_script_builds_llvm_project() {
    let scratch = Scratch::new();
    scratch.run(&format!("bisect {TRANSFORM} --emit-script step.sh --timeout 5")).exits(0);
    scratch.shell("shellcheck step.sh && cat step.sh").exits(0).says("ninja -C build mlir-opt").says("'--timeout=5'");
}

#[test]
fn among_existing_builds() {
    let scratch = Scratch::new();
    scratch.script("old-opt", "exec mlir-opt-16 --no-such-flag \"$@\"");
    let among = |words: &str| scratch.run(&format!("bisect {VECTOR_TO_GPU} --json --among {words}"));
    let found = |ran: Ran| ["before", "after", "skipped"].map(|key| ran.json()[key].to_string().replace('"', ""));
    assert_eq!(found(among("mlir-opt-16 mlir-opt-19").exits(0)), ["mlir-opt-16", "mlir-opt-19", "[]"]);
    assert_eq!(
        found(among("mlir-opt-19 ./old-opt mlir-opt-22 --find-fix").exits(0).says("that is a range")),
        ["mlir-opt-19", "mlir-opt-22", "[./old-opt]"]
    );
    assert_eq!(found(among("mlir-opt-16 mlir-opt-22").exits(1).says("the ends do not differ")), ["null", "null", "[]"]);
    among("mlir-opt-16 mlir-opt-19 mlir-opt-22").exits(0).says("comes and goes");
    among("mlir-opt-19 mlir-opt-22").exits(1).says("use --find-fix");
    among("mlir-opt-16 no-such-opt mlir-opt-19").exits(128);
}
