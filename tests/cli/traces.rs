//! `fingerprint`, on the traces of real runs.

use crate::support::*;

fn fingerprint(scratch: &Scratch, log: &str) -> serde_json::Value {
    scratch.write("trace.log", log);
    scratch.run("fingerprint trace.log --json").exits(0).json()
}

#[test]
fn llvm_with_and_without_a_symbolizer_gives_the_id_of_run() {
    let scratch = Scratch::new();
    need("llvm-symbolizer-19");
    for input in [TRANSFORM, VECTOR_TO_GPU] {
        let run = scratch.run(&format!("run {input} --json")).json();
        for setting in ["", "LLVM_DISABLE_SYMBOLIZATION=1"] {
            let log =
                scratch.shell(&format!("{setting} {}", run["command"].as_str().unwrap().replace("%s", input))).stderr;
            assert_eq!(log.contains("without symbol names"), !setting.is_empty());
            assert_eq!(fingerprint(&scratch, &log)["fingerprint"]["id"], run["fingerprint"]["id"], "{log}");
        }
    }
}

#[test]
fn a_return_address_after_an_assertion_names_the_function_that_asserts() {
    let (scratch, input) = (Scratch::new(), kind("flatten-memref-assertion"));
    let run = scratch.run(&format!("run {input} --json")).exits(0).json();
    assert_eq!(frames(&run)[0], "mlir::AffineMap::getMinorIdentityMap");
    for setting in ["", "LLVM_DISABLE_SYMBOLIZATION=1"] {
        let log = scratch.shell(&format!("{setting} mlir-opt-22a --flatten-memref {input}")).stderr;
        assert!(log.contains("isMinorIdentity"), "LLVM names the next function:\n{log}");
        assert_eq!(fingerprint(&scratch, &log)["fingerprint"]["id"], run["fingerprint"]["id"], "{log}");
        scratch.write("far.log", log.replace("mlir-opt-22a", "far-opt").replace("(/", "(/far/"));
        assert_eq!(scratch.run("fingerprint --json far.log trace.log").objects()[0]["same_as"][0], "trace.log");
    }
    let ran = scratch.run(&format!("reduce {input} -o out.mlir --json")).exits(0);
    assert_eq!((&ran.json()["fingerprint"], &ran.json()["ops_after"]), (&run["fingerprint"], &3.into()));
    assert!(!ran.stderr.contains("spawning"), "{}", ran.stderr);
}

#[test]
fn a_trace_survives_what_is_wrapped_around_it() {
    let scratch = Scratch::new();
    let log = scratch.shell(&format!("{} {ARITHMETIC} --mlir-disable-threading", bug("assert"))).stderr;
    let expected = fingerprint(&scratch, &log)["fingerprint"].clone();
    assert_eq!((&expected["kind"], &expected["frames"][0]), (&"assertion".into(), &"bugs::checkOperands".into()));
    let each = |wrap: &dyn Fn(&str) -> String| log.lines().map(|line| wrap(line) + "\n").collect::<String>();
    let forms = [
        each(&|line| format!("# | {line}")),
        each(&|line| format!("2026-03-04T05:06:07.8901234Z \x1b[0;1;31m{line}\x1b[0m\r")),
        each(&|line| format!("| {line} | |")),
        each(&|line| format!("> {line}\0")),
        each(&|line| format!("<tr><td class=\"code\">{}</td></tr>", html_escape::encode_text(line))) + "</table>",
        each(&|line| line.as_bytes().chunks(80).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n")),
    ];
    for form in forms {
        let found = fingerprint(&scratch, &form)["fingerprint"].clone();
        assert_eq!((&found["id"], &found["message"]), (&expected["id"], &expected["message"]), "{form}");
    }
    scratch.shell("mlir-crash fingerprint < trace.log").exits(0).says("bugs::checkOperands");
}

#[test]
fn debuggers_show_the_same_failure_as_llvm() {
    let scratch = Scratch::new();
    let command = format!("{} --transform-interpreter {TRANSFORM}", need("mlir-opt-19").display());
    scratch.shell(&format!("{command} 2> llvm.log"));
    scratch.shell(&format!("{} -batch -nx -ex run -ex bt --args {command} > gdb.log 2>&1", need("gdb").display()));
    scratch.shell(&format!(
        "{} -b -x -O 'settings set target.disable-aslr false' -o run -k bt -k quit -- {command} > lldb.log 2>&1",
        need("lldb-19").display()
    ));
    for log in scratch.run("fingerprint llvm.log gdb.log lldb.log --json").exits(0).objects() {
        assert_eq!(
            frames(&log)[..2],
            ["mlir::transform::TransformState::applyTransform", "mlir::transform::NamedSequenceOp::apply"],
            "{log}"
        );
        assert_eq!(log["same_as"].as_array().unwrap().len(), 2, "{log}");
    }
}

#[test]
fn gdbs_dump_of_all_threads_shows_a_deadlock() {
    let scratch = Scratch::new();
    // Once the lock is about to be taken twice, an interrupt is sent after the threads.
    let script = "set breakpoint pending on\ntbreak bugs::loadImports\nrun\n\
                  python import os; os.system(f'(sleep 2; kill -INT {gdb.selected_inferior().pid}) &')\n\
                  continue\nthread apply all bt\nkill\n";
    scratch.write("script.gdb", script);
    let log = scratch
        .shell(&format!(
            "{} -batch -nx -x script.gdb --args {} {ARITHMETIC} 2>&1",
            need("gdb").display(),
            bug("deadlock")
        ))
        .stdout;
    let result = fingerprint(&scratch, &log);
    assert_eq!((&result["fingerprint"]["kind"], frames(&result)[0]), (&"deadlock".into(), "bugs::loadModule"), "{log}");
    assert!(result["fingerprint"]["notes"][0].as_str().unwrap().contains("twice"));
}

#[test]
fn sanitizers_and_valgrind() {
    let scratch = Scratch::new();
    let valgrind = format!("{} -q", need("valgrind").display());
    let cases = [
        ("-fsanitize=address", "", "--use-after-free", "heap-use-after-free"),
        ("-fsanitize=undefined", "UBSAN_OPTIONS=print_stacktrace=1", "--overflow", "signed integer overflow"),
        // TSan's memory layout does not allow for the address randomization of newer kernels.
        ("-fsanitize=thread", "setarch -R", "--race", "data race"),
        ("-O0", &valgrind, "--use-after-free", "Invalid read"),
    ];
    for (flag, launcher, how, message) in cases {
        compile("toy.cpp", &scratch.path("toy"), &["-g", "-pthread", flag]);
        let log = scratch.shell(&format!("{launcher} ./toy {how} {ARITHMETIC}")).stderr;
        let result = fingerprint(&scratch, &log);
        assert_eq!(result["fingerprint"]["kind"], "sanitizer");
        assert!(
            result["fingerprint"]["message"].as_str().unwrap().contains(message)
                && frames(&result)[0].starts_with("toy::"),
            "{result}\n{log}"
        );
    }
}

#[test]
fn formats_of_other_systems() {
    let scratch = Scratch::new();
    let logs = ["macos", "windows", "glog"].map(|name| format!("testdata/traces/{name}.log")).join(" ");
    for log in scratch.run(&format!("fingerprint {logs} --json")).exits(0).objects() {
        assert_eq!(
            (&log["fingerprint"]["kind"], frames(&log)),
            (&"assertion".into(), vec!["tile::split", "tile::TilePass::runOnOperation"]),
            "{log}"
        );
        assert_eq!(log["same_as"].as_array().unwrap().len(), 2, "{log}");
    }
}

#[test]
fn one_bug_matches_across_builds_and_two_under_one_accessor_do_not() {
    let scratch = Scratch::new();
    let mut logs = Vec::new();
    for tool in ["mlir-opt-19", "mlir-opt-22"] {
        for name in ["one-worker-thread", "two-workers-race", "unreachable-alloc"] {
            logs.push(format!("{tool}-{name}.mlir"));
            scratch
                .run(&format!(
                    "reduce {} --tool {tool} --passes comments -o {tool}-{name}.mlir",
                    kind(&format!("loop-hoisting-{name}"))
                ))
                .exits(0);
        }
    }
    let results = scratch.run(&format!("fingerprint --json {}", logs.join(" "))).objects();
    assert!(results.iter().all(|result| result["same_as"].as_array().unwrap().len() == 5), "{results:?}");

    scratch.shell(&format!("mlir-opt-19 {} 2> parser.log", kind("parser-linalg-reduce-bad-dims")));
    scratch
        .shell(&format!("mlir-opt-19 --sparse-tensor-codegen {} 2> sparse.log", kind("sparse-codegen-dense-convert")));
    for result in scratch.run("fingerprint --json parser.log sparse.log").objects() {
        assert_eq!(frames(&result)[0], "mlir::Attribute::getContext");
        assert_eq!((result["same_as"].to_string(), result["cannot_tell_from"].to_string()), ("[]".into(), "[]".into()));
    }
}

#[test]
fn a_log_without_a_failure() {
    let result = Scratch::new().run(&format!("fingerprint {ARITHMETIC} --json")).exits(1).json();
    assert!(result["fingerprint"].is_null());
}
