//! Releases from pip and conda. The real pip installs wheels that the tests make, and each of those starts a real compiler.

use crate::support::*;

const SETTINGS: &str = "PATH=$PWD/env/bin:$PATH XDG_CACHE_HOME=$PWD/cache PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD/wheels";

/// Release `N.0` has the Nth of these compilers, deep inside its package and without permission to run.
fn registry(compilers: &[u32]) -> Scratch {
    let scratch = Scratch::new();
    scratch.shell("python3 -m venv env && mkdir wheels").exits(0);
    for (compiler, number) in compilers.iter().zip(1..) {
        let info = format!("{number}/toy_mlir-{number}.0.dist-info");
        scratch.write(
            &format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: toy-mlir\nVersion: {number}.0\n"),
        );
        scratch.write(&format!("{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n");
        scratch.write(&format!("{info}/RECORD"), "");
        let real = need(&format!("mlir-opt-{compiler}"));
        scratch.write(
            "start.cpp",
            format!("#include <unistd.h>\nint main(int, char **words) {{ return execv({real:?}, words); }}"),
        );
        let pack =
            format!("cd {number} && mkdir -p toy/libs && g++ ../start.cpp -o toy/libs/mlir-opt && chmod -x toy/libs/*");
        scratch
            .shell(&format!("{pack} && python3 -m zipfile -c ../wheels/toy_mlir-{number}.0-py3-none-any.whl *"))
            .exits(0);
    }
    scratch.run(&format!("reduce {VECTOR_TO_GPU} -o bug.mlir")).exits(0);
    scratch
}

#[test]
fn releases_are_searched_from_the_newest_and_only_those_that_are_judged_are_fetched() {
    let scratch = registry(&[16, 16, 16, 16, 16, 16, 16, 19, 19, 22]);
    // A confined program could not start the real compiler.
    let run = |words: &str| scratch.shell(&format!("{SETTINGS} mlir-crash {words} --trust"));
    let sides = |words: &str| {
        let found = run(&format!("bisect bug.mlir --json --releases pip:toy-mlir {words}")).exits(0).json();
        ["before", "after"].map(|key| found[key].as_str().unwrap().replace("pip:toy-mlir==", ""))
    };
    assert_eq!(sides(""), ["7.0", "8.0"]);
    assert_eq!(scratch.shell("ls cache/mlir-crash/pip/toy-mlir | xargs").stdout, "10.0 6.0 7.0 8.0 9.0\n");
    assert_eq!(sides("--find-fix"), ["9.0", "10.0"]);
    assert_eq!(sides("--range 6..9"), ["7.0", "8.0"]);
    run("bisect bug.mlir --releases pip:toy-mlir --range 11..12").exits(128).says("it has 1.0, 2.0");

    // The cache serves without the registry.
    scratch.shell("rm wheels/*").exits(0);
    run("check bug.mlir --tool pip:toy-mlir==9.0").exits(1).says("on pip:toy-mlir==9.0: same");
    run("run bug.mlir --tool pip:toy-mlir==9.0").exits(0);
    run("check bug.mlir --tool pip:toy-mlir==2.0").exits(2).says("cannot fetch pip:toy-mlir==2.0");
    assert!(!scratch.path("cache/mlir-crash/pip/toy-mlir/2.0").exists());
}

#[test]
fn a_file_cannot_have_a_release_fetched() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", "// RUN: pip:toy-mlir==1.0 %s\n");
    scratch.shell(&format!("{SETTINGS} mlir-crash run in.mlir")).exits(2);
    assert!(!scratch.path("cache").exists());
}

#[test]
fn conda_is_asked_for_its_versions_and_for_an_environment() {
    let scratch = Scratch::new();
    scratch.script(
        "env/bin/micromamba",
        r#"case $1 in
search) echo '{"result": {"pkgs": [{"version": "19.1.7"}, {"version": "16.0.6"}, {"version": "19.1.7"}, {"version": "22.1.0"}]}}' ;;
create)
  [ "$2 $3" = "--yes --prefix" ] || exit 1
  version=${5#mlir=}
  [ "$version" != 22.1.0 ] || { echo "it requires libmlir22, which does not exist" >&2; exit 1; }
  mkdir -p "$4/bin"
  ln -s "$(command -v "mlir-opt-${version%%.*}")" "$4/bin/mlir-opt" ;;
esac"#,
    );
    let ran = scratch.shell(&format!("{SETTINGS} mlir-crash bisect {VECTOR_TO_GPU} --releases conda:mlir")).exits(0);
    let ran = ran.says("came in between conda:mlir=16.0.6 and conda:mlir=19.1.7");
    // The newest release does not install. It is skipped, with the installer's reason.
    ran.says("conda:mlir=22.1.0: inconclusive").says("it requires libmlir22");
    let mistyped = format!("{SETTINGS} mlir-crash bisect {VECTOR_TO_GPU} --releases conda:mlir -- mlir-oppt --cse");
    scratch.shell(&mistyped).exits(128).says("mlir-oppt");
}

#[test]
fn a_file_runs_the_release_that_it_was_reduced_on_and_its_report_names_that() {
    let scratch = Scratch::new();
    let release = "cache/mlir-crash/pip/toy-mlir/1.0";
    // As in a real wheel, a script starts the compiler.
    scratch.script(&format!("{release}/bin/mlir-opt"), r#"exec mlir-opt-19 "$@""#);
    scratch.write(&format!("{release}/.complete"), "");
    let run = |words: &str| scratch.shell(&format!("{SETTINGS} mlir-crash {words}"));
    run(&format!("reduce {VECTOR_TO_GPU} -o bug.mlir --report issue.md --tool pip:toy-mlir==1.0")).exits(0);
    let report = scratch.read("issue.md");
    assert!(report.contains("Version: `pip:toy-mlir==1.0; Debian LLVM version 19"), "{report}");
    assert!(report.contains("\nmlir-opt --convert-vector-to-gpu input.mlir"), "{report}");

    let ran = run("run bug.mlir").exits(0);
    assert!(!ran.stderr.contains("runs confined"), "{}", ran.stderr);
    scratch.shell("cp -r cache other && sed s,/cache/,/other/, bug.mlir > elsewhere.mlir").exits(0);
    run("run elsewhere.mlir").says("runs confined");

    scratch.shell("rm -r cache").exits(0);
    run("run bug.mlir").exits(2).says("pass --tool pip:toy-mlir==1.0");
}
