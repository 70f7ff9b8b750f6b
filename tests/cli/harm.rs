//! Nothing of the user's is lost, nothing is left behind, and nothing private gets into what is meant for the public.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

fn mode(scratch: &Scratch, name: &str) -> u32 {
    fs::metadata(scratch.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn no_output_replaces_what_a_person_wrote_or_edited() {
    let scratch = Scratch::new();
    let bug = format!("{} --tool mlir-opt-19", kind("tosa-cast-drops-rank"));
    scratch.run(&format!("reduce {bug} -o bug.mlir")).exits(0);
    let cases = [
        (format!("reduce {bug} -o a.mlir"), "a.mlir"),
        (format!("reduce {bug} -o b.mlir --report b.md"), "b.md"),
        ("check bug.mlir --tool mlir-opt-22 --write-test c.mlir".to_owned(), "c.mlir"),
        ("extract bug.mlir -o d.mlir".to_owned(), "d.mlir"),
        ("bisect bug.mlir --emit-script e.sh".to_owned(), "e.sh"),
    ];
    for (words, file) in cases {
        scratch.run(&words).exits(0);
        scratch.run(&words).exits(0);
        let edited = scratch.read(file) + "// my note\n";
        for (content, why) in [(edited.as_str(), "has been edited"), ("mine", "did not write it")] {
            scratch.write(file, content);
            assert_ne!(scratch.run(&words).says(why).status, 0);
            assert_eq!(scratch.read(file), content);
        }
    }
    for (words, file) in [
        ("reduce bug.mlir -o f.mlir -- iree-compile".to_owned(), "f.single-pass.mlir"),
        (format!("check {bug} --junit g.xml"), "g.xml"),
    ] {
        scratch.write(file, "mine");
        scratch.run(&words).exits(2).says("did not write it");
    }
}

#[test]
fn triage_leaves_an_edited_report_as_it_is() {
    let scratch = Scratch::new();
    let index = scratch.run(&format!("triage {TRANSFORM} -o out --json")).exits(0).json();
    let report = format!("out/{}", index["buckets"][0]["report"].as_str().unwrap());
    let edited = scratch.read(&report) + "My analysis.\n";
    scratch.write(&report, &edited);
    scratch.run(&format!("triage {TRANSFORM} -o out")).exits(0).says("has been edited");
    assert_eq!(scratch.read(&report), edited);
}

#[test]
fn a_reduction_that_is_cut_short_keeps_the_earlier_result_of_the_same_bug_only() {
    let scratch = Scratch::new();
    scratch.reduce(&format!("{VECTOR_TO_GPU} --report issue.md"));
    let earlier = [scratch.read("out.mlir"), scratch.read("issue.md")];
    assert_eq!(scratch.reduce(&format!("{VECTOR_TO_GPU} --report issue.md --max-time 0.001"))["kept_earlier"], true);
    assert_eq!([scratch.read("out.mlir"), scratch.read("issue.md")], earlier);

    assert_eq!(scratch.reduce(&format!("{VECTOR_TO_GPU} --passes comments"))["kept_earlier"], false);
    assert!(scratch.read("out.mlir").len() > earlier[0].len());
    scratch.reduce(VECTOR_TO_GPU);
    assert_eq!(scratch.reduce(&format!("{TRANSFORM} --max-time 0.001"))["kept_earlier"], false);
    assert!(scratch.read("out.mlir").contains("transform."));
}

#[test]
fn a_driver_leaves_nothing_in_the_users_folder_and_still_reads_from_it() {
    let scratch = Scratch::new();
    scratch.write("settings", "");
    scratch.write("work/prog.src", "hay\nneedle\nhay\n");
    scratch.write("work/prog.o", "precious");
    let body = "test -e ../settings || exit 3
case \"$*\" in *--dry-run*) ;; *) echo x > a.out; echo x > prog.o; mktemp;; esac
grep -qs needle \"$1\" && kill -SEGV $$";
    scratch.script("my-compile", body);
    scratch.shell("cd work && mlir-crash reduce prog.src -o ../out.src -- ../my-compile %s --dry-run").exits(0);
    assert_eq!(scratch.ir("out.src").trim(), "needle");
    assert_eq!(scratch.shell("ls -A work").stdout, "prog.o\nprog.src\n");
    assert_eq!(scratch.read("work/prog.o"), "precious");
    scratch.assert_nothing_is_left();
}

#[test]
fn triage_notices_a_new_plugin_or_library_behind_a_wrapper() {
    let scratch = Scratch::new();
    scratch.write(
        "main.c",
        "#include <dlfcn.h>\nvoid pass();\nint main(int n, char **words) { dlopen(words[1] + 7, RTLD_NOW); pass(); }",
    );
    let build = |library: &str, body: &str| {
        scratch.write("library.c", body);
        scratch.shell(&format!("cc -shared -fPIC library.c -o {library}")).exits(0);
    };
    build("libpass.so", "void pass() { __builtin_trap(); }");
    build("plugin.so", "");
    scratch.shell("cc main.c -o real -L. -lpass").exits(0);
    scratch.script("my-opt", "name=real; LD_LIBRARY_PATH=$PWD exec ./$name \"$@\"");
    let bugs = || {
        let index = scratch
            .run(&format!("triage {ARITHMETIC} -o out --no-reduce --json -- ./my-opt --load=./plugin.so"))
            .exits(0)
            .json();
        index["buckets"].as_array().unwrap().len()
    };
    assert_eq!(bugs(), 1);
    build("libpass.so", "void pass() {}");
    assert_eq!(bugs(), 0);
    build("plugin.so", "__attribute__((constructor)) void load() { __builtin_trap(); }");
    assert_eq!(bugs(), 1);
}

#[test]
fn a_reduction_under_a_script_notices_that_its_compiler_is_rebuilt() {
    let scratch = Scratch::new();
    scratch.script("real-opt", "grep -q muli \"$1\"");
    let (compiler, count) = (scratch.path("real-opt"), scratch.path("count"));
    // The sixth run stands in for a build that ends meanwhile.
    let body = format!("echo >> {count:?}; [ $(wc -l < {count:?}) != 6 ] || touch {compiler:?}\n{compiler:?} \"$1\"");
    scratch.script("test.sh", &body);
    scratch.run(&format!("reduce {ARITHMETIC} -j1 -o out.mlir --test ./test.sh")).exits(2).says("real-opt changed");
}

#[test]
fn a_needless_variable_goes_and_a_needed_secret_is_masked() {
    let scratch = Scratch::new();
    scratch.script("login-opt", "[ -n \"$SERVICE_PASSWORD\" ] && [ -n \"$MODE\" ] && exec mlir-opt-19 \"$@\"");
    let command = "env SPARE=made-up-1 SERVICE_PASSWORD=made-up-2 MODE=strict ./login-opt --transform-interpreter";
    let result = scratch.reduce(&format!("{TRANSFORM} --report issue.md -- {command}"));
    assert_eq!(result["command"], command.replace("SPARE=made-up-1 ", "") + " %s");
    scratch.run(&format!("triage {TRANSFORM} -o out --no-reduce -- {command}")).exits(0);
    let public = scratch.read("issue.md") + &scratch.shell("cat out/index.html out/bugs/*/report.md").stdout;
    assert!(!public.contains("made-up-2") && public.contains("SERVICE_PASSWORD=REDACTED MODE=strict"), "{public}");
}

#[test]
fn a_report_takes_in_no_private_file_and_no_weights() {
    let scratch = Scratch::new();
    let weights = Vec::from_iter((0..2000).map(|number| format!("7{number}.25"))).join(", ");
    let constant = format!("memref.global @w : memref<2000xf32> = dense<[{weights}]>\n");
    scratch.write("in.mlir", constant + &scratch.ir(&kind("int-range-div-zero-sigfpe")));
    scratch.write("keys/site.cfg", "made-up");
    scratch.script("drive", "[ -e \"$2\" ] && exec mlir-opt-22 --int-range-optimizations \"$1\"");
    scratch.shell("chmod 700 keys").exits(0);
    let words = "in.mlir --passes comments --printer mlir-opt-22 --report issue.md -- ./drive %s keys/site.cfg";
    scratch.run(&format!("reduce {words}")).exits(0).says("leaves out site.cfg");
    let report = scratch.read("issue.md");
    assert!(
        !report.contains("made-up") && !report.contains("71999.25") && report.contains("constants left out"),
        "{report}"
    );
}

#[test]
fn an_output_is_no_more_readable_than_its_input() {
    let scratch = Scratch::new();
    scratch.write("found/a.mlir", scratch.read(&kind("tosa-cast-drops-rank")));
    scratch.shell("chmod 600 found/a.mlir").exits(0);
    scratch.reduce("found/a.mlir --tool mlir-opt-19 --report issue.md");
    scratch.run("check out.mlir --tool mlir-opt-22 --write-test test.mlir --junit results.xml").exits(0);
    scratch.run("triage found -o bugs --tool mlir-opt-19").exits(0);
    assert_eq!(["out.mlir", "issue.md", "test.mlir", "results.xml"].map(|name| mode(&scratch, name)), [0o600; 4]);
    assert_eq!(scratch.shell("find bugs -type f -size +0 -perm /077").stdout, "");
}

#[test]
fn triage_notices_a_new_module_of_a_python_driver() {
    let scratch = Scratch::new();
    scratch.write("drive.py", "import sys, passes\npasses.run(open(sys.argv[1]).read())\n");
    for (body, bugs) in [("text and os.abort()", 1), ("pass", 0)] {
        scratch.write("passes.py", format!("import os\ndef run(text): {body}\n"));
        let index =
            scratch.run(&format!("triage {ARITHMETIC} -o out --no-reduce --json -- python3 drive.py")).exits(0).json();
        assert_eq!(index["buckets"].as_array().unwrap().len(), bugs);
    }
}
