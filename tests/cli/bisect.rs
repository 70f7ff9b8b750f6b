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
fn the_default_script_builds_all_that_it_judges_and_keeps_a_configuration() {
    let scratch = Scratch::new();
    scratch.write("flags.rsp", "--convert-vector-to-gpu");
    scratch.script("bin/cmake", "echo \"cmake $*\" >> ../calls; mkdir -p out; touch out/build.ninja");
    scratch.script(
        "bin/ninja",
        "echo \"ninja $*\" >> ../calls; mkdir -p $2/bin; folder=$2; shift 2\n\
         for name; do ln -sf \"$(command -v $name-19)\" $folder/bin/$name; done",
    );
    scratch.script("bin/ccache", "");
    let command = "mlir-opt @flags.rsp '|' mlir-translate --mlir-to-llvmir";
    scratch.run(&format!("bisect {VECTOR_TO_GPU} --emit-script step.sh --tool out --timeout 5 -- {command}")).exits(0);
    scratch.shell("shellcheck step.sh && cat step.sh").exits(0).says("'--timeout=5'");
    for _ in 0..2 {
        scratch.shell("PATH=$PWD/bin:$PATH; mkdir -p checkout && cd checkout && ../step.sh").exits(1).says("bad: same");
    }
    let calls = scratch.read("calls");
    assert!(calls.matches("cmake").count() == 1 && calls.contains("-DLLVM_CCACHE_BUILD=ON"), "{calls}");
    assert_eq!(calls.matches("ninja -C out mlir-opt mlir-translate\n").count(), 2, "{calls}");

    scratch.run(&format!("bisect {TRANSFORM} --emit-script x.sh -- iree-opt")).exits(128).says("with --build");
    scratch
        .run(&format!("bisect {TRANSFORM} --emit-script x.sh --tool mlir-opt-19"))
        .exits(128)
        .says("would not build");
}

#[test]
fn a_missing_build_tool_stops_the_bisection() {
    let line = format!("bisect {TRANSFORM} --tool mlir-opt-19 --build 'no-such-ninja mlir-opt'");
    Scratch::new().run(&line).exits(128).says("the build cannot start");
}

#[test]
fn builds_are_put_in_order_and_a_pass_that_has_gone_is_told() {
    let scratch = Scratch::new();
    let ran = scratch.run(&format!("bisect {VECTOR_TO_GPU} --among mlir-opt-19 mlir-opt-16")).exits(0);
    ran.says("came in between mlir-opt-16 and mlir-opt-19");
    scratch.script("new-opt", "echo \"new-opt: Unknown command line argument '$1'.\" >&2; exit 1");
    let ran = scratch.run(&format!("bisect {VECTOR_TO_GPU} --find-fix --among mlir-opt-19 ./new-opt")).exits(1);
    ran.says("mlir-opt-19 is the last build that fails. ./new-opt, after it, cannot judge")
        .says("convert-vector-to-gpu");
}

#[test]
fn among_existing_builds() {
    let scratch = Scratch::new();
    scratch.script("old-opt", "exec mlir-opt-19 --no-such-flag \"$@\"");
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
