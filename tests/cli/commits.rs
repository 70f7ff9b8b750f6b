//! `bisect --repo`: suspects and proof. The build of a commit links the real compiler that the commit names.

use serde_json::Value;

use crate::support::*;

const GIT: &str = "git -c user.name=Test -c user.email=test@example.invalid -c protocol.file.allow=always";
const PASS: &str = "convert-vector-to-gpu";
/// The compiler knows the pass under the flag that `Passes.td` gives it, and says nothing helpful of any other.
const BUILD: &str = r#"git rev-parse HEAD >> ../builds
[ ! -e ../interrupt ] || [ "$(wc -l < ../builds)" != 3 ] || { kill -INT "$(cat ../interrupt)"; sleep 100; }
[ ! -e broken ] || exit 1
flag=$(cut -d '"' -f 2 Passes.td)
mkdir -p out
cat > out/mlir-opt <<END
#!/bin/sh
for word; do
  shift
  case \$word in
    --$flag) word=--convert-vector-to-gpu ;;
    --convert-vector-to-*) echo "mlir-opt: Unknown command line argument '\$word'." >&2; exit 1 ;;
  esac
  set -- "\$@" "\$word"
done
exec mlir-opt-$(cat llvm/version version 2>/dev/null | head -1) "\$@"
END
chmod +x out/mlir-opt"#;

struct Project(Scratch);

impl Project {
    /// Its first commit has the tag `v1.0`. `bug.mlir` fails on version 19, and on neither 16 nor 22.
    fn new(version: u32) -> Self {
        let project = Self(Scratch::new());
        project.0.script("build.sh", BUILD);
        project.0.run(&format!("reduce {VECTOR_TO_GPU} -o bug.mlir")).exits(0);
        project.0.shell("git init -q -b main repo").exits(0);
        project.0.write("repo/.gitignore", "out\n");
        project.name_pass(PASS);
        project.0.write("repo/VectorToGPU.cpp", "#define GEN_PASS_DEF_VECTORTOGPU\n");
        project.commit("start", &format!("echo {version} > version"));
        project.shell("$git tag v1.0");
        project
    }

    fn name_pass(&self, flag: &str) {
        self.0.write("repo/Passes.td", format!("def VectorToGPU : Pass<\"{flag}\">;\n"));
    }

    fn shell(&self, line: &str) -> String {
        self.0.shell(&format!("git='{GIT}'; cd repo && {line}")).exits(0).stdout.trim().to_owned()
    }

    /// Returns its hash.
    fn commit(&self, subject: &str, change: &str) -> String {
        self.shell(&format!("{change} && $git add -A && $git commit -qm '{subject}' && $git rev-parse HEAD"))
    }

    fn filler(&self, name: &str, commits: usize) {
        let one = format!("echo $n >> {name}.cpp && $git add -A && $git commit -qm \"{name} $n\"");
        self.shell(&format!("for n in $(seq {commits}); do {one}; done"));
    }

    fn line(options: &str) -> String {
        format!("bisect bug.mlir --repo repo --range v1.0..main --tool out --build ../build.sh {options}")
    }

    fn search(&self, options: &str) -> Value {
        let found = self.0.run(&Self::line(&format!("--json {options}"))).json();
        self.assert_is_put_back();
        found
    }

    fn assert_is_put_back(&self) {
        assert_eq!(self.shell("$git status --porcelain --branch"), "## main");
    }
}

#[test]
fn a_good_guess_is_ranked_first_and_proved_in_two_builds() {
    let project = Project::new(16);
    project.filler("before", 20);
    let culprit = project.commit("Refactor", "echo 19 > version && echo // >> VectorToGPU.cpp");
    let doc = project.commit("Document convert-vector-to-gpu", "echo text > README.md");
    project.filler("after", 9);

    let ranked = project.0.run("bisect bug.mlir --repo repo --range 1.0.. --json").exits(0).json();
    let suspects = ranked["suspects"].as_array().unwrap();
    assert_eq!(
        (suspects.len(), &suspects[0]["commit"], &suspects[30]["commit"]),
        (31, &culprit.clone().into(), &doc.into())
    );
    assert!(suspects[0]["why"].as_str().unwrap().contains("VectorToGPU.cpp, which defines the pass"), "{ranked}");
    assert!(!project.0.path("builds").exists());

    let found = project.search("");
    assert_eq!((&found["commit"], &found["builds"]), (&culprit.clone().into(), &2.into()), "{found}");
    let ran = project.0.run(&Project::line("")).exits(0);
    ran.says(&format!("The failure came in with {culprit}\n    Refactor\n\ncommit {culprit:.12} fails (same"))
        .says(" does not fail (fixed: ");
    assert_eq!(project.0.read("builds").lines().count(), 2, "the verdicts are kept");
}

#[test]
fn a_fix_is_found_past_a_merge_a_broken_range_and_a_renamed_flag() {
    let project = Project::new(19);
    project.filler("early", 3);
    project.name_pass("convert-vector-to-gpu-ops");
    project.commit("Rename", "true");
    project.shell("$git checkout -qb side");
    project.filler("side", 3);
    let fix = project.commit("Tidy up", "echo 22 > version");
    project.filler("side", 2);
    project.shell("$git checkout -q main");
    project.filler("main", 4);
    project.shell("$git merge -q --no-edit side");
    project.commit("Break", "touch broken && echo // >> VectorToGPU.cpp");
    project.filler("broken", 25);
    project.commit("Repair", "rm broken");

    let found = project.search("--find-fix");
    assert_eq!(found["commit"], fix, "{found}");
    assert!(found["builds"].as_u64().unwrap() <= 14, "{found}");
    assert!(found["commit_verdicts"].to_string().contains("with `--convert-vector-to-gpu-ops` for"), "{found}");
    assert!(found["remarks"].to_string().contains("may only hide the bug"), "{found}");
}

#[test]
fn a_change_inside_a_broken_range_leaves_that_range() {
    let project = Project::new(16);
    project.filler("before", 3);
    let first = project.commit("Break", "touch broken");
    let culprit = project.commit("Change", "echo 19 > version");
    let last = project.commit("Repair", "rm broken");
    project.filler("after", 3);
    let found = project.0.run(&Project::line("--json")).exits(1).json();
    let mut left = Vec::from_iter(found["candidates"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    let mut expected = [&first, &culprit, &last].map(String::as_str);
    left.sort_unstable();
    expected.sort_unstable();
    assert_eq!((&found["commit"], &left[..]), (&Value::Null, &expected[..]));
}

#[test]
fn no_commit_is_named_if_the_change_is_outside_the_range() {
    for (version, words) in
        [(19, "from before the range, already has the failure"), (16, "The newest commit still works")]
    {
        let project = Project::new(version);
        project.filler("other", 4);
        project.0.run(&Project::line("")).exits(1).says(words);
    }
}

#[test]
fn a_bump_of_a_submodule_comes_with_its_own_suspects() {
    let project = Project::new(16);
    project.shell("$git clone -q . ../llvm && $git submodule -q add ../llvm && $git rm -q VectorToGPU.cpp");
    project.commit("Add LLVM", "true");
    project.shell("$git tag -f v1.0");
    project.filler("before", 6);
    let inner = project.shell(
        "cd llvm && echo > Other.cpp && $git add -A && $git commit -qm Other && echo 19 > version && \
         echo // >> VectorToGPU.cpp && $git commit -qam Culprit && $git rev-parse HEAD",
    );
    let bump = project.commit("Integrate", "true");
    project.filler("after", 6);

    let found = project.search("");
    assert_eq!((&found["commit"], &found["builds"]), (&bump.into(), &2.into()), "{found}");
    assert_eq!(
        (&found["submodules"][0]["path"], &found["submodules"][0]["suspects"][0]["commit"]),
        (&"llvm".into(), &inner.into())
    );

    // A step of git's own bisection updates the submodule too, and does not vote on a build that was made without that.
    project.shell("$git bisect start main v1.0 && $git checkout -q v1.0");
    project.0.shell("cd repo && mlir-crash bisect ../bug.mlir --tool out").exits(128).says("a submodule is not at");
    project.0.shell("cd repo && mlir-crash bisect ../bug.mlir --tool out --build ../build.sh").exits(0).says("good");
}

#[test]
fn a_commit_that_only_hides_the_bug_is_told_from_a_fix() {
    let project = Project::new(19);
    project.0.run("reduce testdata/findings/gpu-to-llvm.mlir -o bug.mlir -- mlir-opt-19 --gpu-to-llvm").exits(0);
    project.filler("before", 2);
    let partial = project.commit("Fix", "echo 22 > version");
    let found = project.search("--find-fix");
    assert_eq!(found["commit"], partial, "{found}");
    assert!(found["survivor"].as_str().unwrap().ends_with("gpu-to-llvm.mlir"), "{found}");
    assert!(found["remarks"][0].as_str().unwrap().starts_with("It only hides the bug"), "{found}");
}

#[test]
fn it_refuses_a_dirty_tree_and_resumes_after_an_interrupt() {
    let project = Project::new(16);
    project.filler("before", 11);
    let culprit = project.commit("Change", "echo 19 > version");
    project.filler("after", 19);
    project.shell("echo mine >> after.cpp");
    project.0.run(&Project::line("")).exits(128).says("commit or stash them first");
    assert_eq!(project.shell("tail -1 after.cpp && $git checkout -q after.cpp"), "mine");

    project
        .0
        .shell(&format!("echo $$ > interrupt; exec mlir-crash {}", Project::line("")))
        .exits(128)
        .says("builds; building");
    project.assert_is_put_back();
    assert_eq!(project.search("")["commit"], culprit);
    let builds = project.0.read("builds");
    assert!(builds.lines().take(2).all(|commit| builds.matches(commit).count() == 1), "{builds}");
}

#[test]
fn a_build_that_fails_and_exits_0_names_no_wrong_commit() {
    let project = Project::new(16);
    project.filler("before", 2);
    project.commit("Break", "touch broken && echo // >> VectorToGPU.cpp");
    project.commit("Repair", "rm broken");
    project.filler("between", 2);
    let culprit = project.commit("Change", "echo 19 > version");
    project.shell("../build.sh");
    let found = project.0.run(&Project::line("--json").replace("../build.sh", "'../build.sh | cat'")).json();
    assert_eq!(found["commit"], culprit, "{found}");
}

#[test]
fn an_assertion_that_the_failing_end_does_not_show_is_no_vote() {
    let project = Project::new(16);
    let asserts =
        "printf '#!/bin/sh\\necho \"x: /a/B.cpp:5: f(): Assertion \\\\`p'\"'\"' failed.\" >&2; kill -ABRT $$'";
    project.0.script("build.sh", &format!("{BUILD}\n[ ! -e asserts ] || {asserts} > out/mlir-opt"));
    project.commit("Assert", "touch asserts && echo // >> VectorToGPU.cpp");
    project.commit("Revert", "rm asserts");
    project.filler("between", 2);
    let culprit = project.commit("Change", "echo 19 > version");
    let found = project.search("");
    assert_eq!(found["commit"], culprit, "{found}");
    assert!(found["commit_verdicts"].to_string().contains("the failing end of the range does not"), "{found}");
}

#[test]
fn a_search_loses_nothing_of_a_submodule_and_finds_its_way_back_after_a_kill() {
    let project = Project::new(16);
    project.shell("$git clone -q . ../llvm && $git submodule -q add ../llvm && $git rm -q VectorToGPU.cpp");
    project.shell("cd llvm && echo theirs > local.cfg && $git add -A && $git commit -qm Add");
    project.commit("Add LLVM", "true");
    project.shell("$git tag -f v1.0");
    project.shell("cd llvm && $git rm -q local.cfg && echo local.cfg > .gitignore && $git commit -qam Ignore");
    project.commit("Integrate", "echo mine > llvm/local.cfg");
    project.shell("cd llvm && echo 19 > version && $git commit -qam Culprit");
    let bump = project.commit("Integrate again", "true");
    project.filler("after", 2);
    project.shell("$git merge -q -s ours --no-commit $($git commit-tree -m Side -p v1.0 'v1.0^{tree}')");
    project.0.run(&Project::line("")).exits(128).says("in the middle of a merge");
    project.shell("$git merge --abort");

    project.0.shell(
        "cd repo; git checkout -q --detach main~; echo \"main $(git rev-parse HEAD)\" > .git/mlir-crash/checkout",
    );
    let found = project.0.run(&Project::line("--json").replace("..main", "..")).json();
    assert_eq!((&found["commit"], found["suspects"].as_array().unwrap().len()), (&bump.into(), 4), "{found}");
    project.assert_is_put_back();
    assert_eq!(project.shell("cat llvm/local.cfg && $git -C llvm branch --show-current"), "mine\nmain");

    project.shell("$git checkout -q v1.0");
    project.0.shell("cd repo && mlir-crash bisect ../bug.mlir --tool out --build ../build.sh").exits(125);
    assert_eq!(project.shell("cat llvm/local.cfg"), "mine");
}

#[test]
fn builds_are_mapped_to_commits_by_their_tags() {
    let project = Project::new(16);
    project.shell("$git tag llvmorg-16.0.6");
    let culprit = project.commit("Change", "echo // >> VectorToGPU.cpp");
    let line = "bisect bug.mlir --among mlir-opt-16 mlir-opt-19 --repo repo --json";
    project.0.run(line).exits(128).says("is known to be mlir-opt-19");
    project.shell("$git tag llvmorg-19.1.7");
    assert_eq!(project.0.run(line).exits(0).json()["suspects"][0]["commit"], culprit);
}
