//! Crashes that come of a misuse of the heap.

use serde_json::Value;

use crate::support::*;

const FORALL: &str = "testdata/findings/forall-no-trace.mlir";
const STALE: &str = "use after free in bugs::countOf, freed in bugs::retire";

fn cause(object: &Value) -> &str {
    object["fingerprint"]["cause"].as_str().unwrap_or_default()
}

/// The exit status that a shell gives for the signal in a file's header.
fn recorded_status(scratch: &Scratch) -> i32 {
    let header = scratch.read("out.mlir");
    let known = [("SIGSEGV", 139), ("SIGABRT", 134), ("SIGBUS", 135)];
    known.iter().find(|(name, _)| header.contains(&format!("// signal: {name}\n"))).unwrap().1
}

#[test]
fn real_memory_bugs_reduce_to_one_size_and_do_what_their_headers_say() {
    for name in ["double-free", "forall-no-trace", "flatten-memref"] {
        let scratch = Scratch::new();
        let size = |jobs| {
            let result = scratch.reduce(&format!("testdata/findings/{name}.mlir -j{jobs}"));
            let as_recorded = (0..5).filter(|_| scratch.by_hand("out.mlir").status == recorded_status(&scratch));
            assert!(as_recorded.count() >= 3 && result["fingerprint"]["weak"] == false, "{}", scratch.read("out.mlir"));
            result["ops_after"].as_u64().unwrap()
        };
        let sizes = [1, 2].map(size);
        assert!(sizes[0] == sizes[1] && sizes[0] <= 10, "{name}: {sizes:?}");
    }
}

#[test]
fn a_use_after_free_is_named_with_its_free() {
    let scratch = Scratch::new();
    let freed = ", freed in mlir::scf::forallToForLoop";
    scratch.run(&format!("run {FORALL} --attempts 20")).exits(0).says("use after free").says(freed);
    let words = cause(&scratch.reduce(&format!("{FORALL} --report issue.md"))).to_owned();
    assert!(words.starts_with("use after free in mlir::") && words.ends_with(freed), "{words}");
    assert!(scratch.read("issue.md").lines().next().unwrap().contains(&words));
    scratch.run("check out.mlir --tool mlir-opt-22").exits(1).says(&format!("same: {words}"));
    scratch.run("run issue.md --attempts 20").exits(0);
}

#[test]
fn the_result_crashes_in_plain_runs_and_a_misuse_that_does_no_harm_is_not_fixed() {
    let scratch = Scratch::new();
    assert_eq!(cause(&scratch.reduce(&format!("{ARITHMETIC} -- {}", bug("stale")))), STALE);
    let text = scratch.read("out.mlir");
    assert!(text.contains("arith.addi") && !text.contains("arith.subi"), "{text}");
    assert!(text.contains("// frame: bugs::clear\n"), "the header is the result's, not the input's: {text}");
    scratch.by_hand("out.mlir").exits(139);

    scratch.write("lucky.mlir", text.replace("arith.addi", "arith.xori"));
    scratch.by_hand("lucky.mlir").exits(0);
    scratch.run("check lucky.mlir --tool mlir-opt-22").exits(1).says(&format!("same: {STALE}"));
    scratch.write("gone.mlir", scratch.on_its_own("out.mlir").replace("arith.muli", "arith.xori"));
    scratch.run("check gone.mlir --tool mlir-opt-22").exits(0).says("fixed");
    scratch.shell("prlimit --as=6000000000 mlir-crash check lucky.mlir --tool mlir-opt-22").says(": inconclusive: ");
}

#[test]
fn a_harmless_misuse_is_not_blamed_for_another_crash() {
    let scratch = Scratch::new();
    let result = scratch.reduce(&format!("{ARITHMETIC} -- {}", bug("harmless")));
    assert_eq!((cause(&result), frames(&result)[0]), ("", "bugs::fault"));
}

#[test]
fn a_crash_after_a_harmless_misuse_is_never_saved_for_that_misuse() {
    let scratch = Scratch::new();
    for limit in ["--max-time 2", "--max-time 4", ""] {
        scratch.reduce(&format!("{ARITHMETIC} {limit} -- {}", bug("mixed")));
        assert!(scratch.ir("out.mlir").contains("arith.addi"), "{}", scratch.read("out.mlir"));
    }
}

#[test]
fn a_double_free_is_called_that() {
    let result = Scratch::new().reduce(&format!("{ARITHMETIC} -- {}", bug("twice")));
    assert_eq!(cause(&result), "double free in bugs::retire, freed in bugs::retire");
}

#[test]
fn an_overflow_that_glibc_notices_at_exit_is_found_where_it_happens() {
    let scratch = Scratch::new();
    let result = scratch.reduce(&format!("{ARITHMETIC} -- {} --mlir-disable-threading", bug("overrun")));
    assert_eq!((cause(&result), &result["ops_after"]), ("heap overflow in bugs::overrun", &3.into()));
    scratch.by_hand("out.mlir").exits(recorded_status(&scratch));
}

#[test]
fn triage_puts_one_memory_bug_in_one_bucket() {
    let scratch = Scratch::new();
    let program = scratch.ir(ARITHMETIC);
    scratch.write("found/bumps.mlir", &program);
    scratch.write("found/clears.mlir", program.replace("arith.subi", "arith.xori"));
    let index = scratch.run(&format!("triage found -o bugs --no-reduce --json -- {}", bug("stale"))).json();
    let buckets = index["buckets"].as_array().unwrap();
    assert_eq!((buckets.len(), &buckets[0]["count"]), (1, &2.into()), "{index}");
    assert!(buckets[0]["title"].as_str().unwrap().starts_with(&format!("[mlir] `--bug` has a {STALE}")), "{index}");
}

#[test]
fn the_guarded_heap_works_on_older_kernels_and_is_done_without_where_it_has_no_room() {
    let scratch = Scratch::new();
    compile("no_guard_pages.cpp", &scratch.path("old.so"), &["-shared", "-fPIC"]);
    let run = |launcher: &str| scratch.run(&format!("run {ARITHMETIC} --json -- {launcher} {}", bug("stale"))).json();
    assert_eq!(cause(&run(&format!("LD_PRELOAD={}", scratch.path("old.so").display()))), STALE);
    let cramped = run("prlimit --as=4000000000");
    assert_eq!((cause(&cramped), frames(&cramped)[0]), ("", "bugs::bump"));
}

#[test]
fn two_bugs_behind_one_harmless_misuse_stay_two_and_a_fix_of_one_shows() {
    let scratch = Scratch::new();
    let llvm = llvm_22().join("lib/libLLVM.so.22.1");
    let flags = ["-w", "-rdynamic", llvm.to_str().unwrap()];
    compile("two_bugs.cpp", &scratch.path("toy-opt"), &flags);
    compile("two_bugs.cpp", &scratch.path("cured-opt"), &[&flags[..], &["-DCURED"]].concat());
    scratch.write("in/add.mlir", "\"arith.addi\"() : () -> ()\n");
    scratch.write("in/mul.mlir", "\"arith.muli\"() : () -> ()\n");
    let index = scratch.run("triage in -o bugs --json -- ./toy-opt --cse").exits(0).json();
    let mut causes = Vec::from_iter(index["buckets"].as_array().unwrap().iter().map(cause));
    causes.sort_unstable();
    assert!(causes.len() == 2 && causes[0].contains("foldAdd") && causes[1].contains("lowerMul"), "{causes:?}");

    scratch.reduce("in/add.mlir -- ./toy-opt --cse");
    assert_ne!(scratch.run("check out.mlir --tool ./cured-opt --json").json()["verdict"], "same");
}

#[test]
fn a_small_misuse_is_made_to_crash_by_a_setting_of_the_allocator() {
    let scratch = Scratch::new();
    let additions = String::from_iter((0..50).map(|number| format!("%{number} = arith.addi %a, %a : i32\n")));
    scratch
        .write("in.mlir", format!("func.func @f(%a: i32) {{\n{additions}%b = arith.muli %a, %a : i32\nreturn\n}}\n"));
    let result = scratch.reduce(&format!("in.mlir -- {}", bug("dangling")));
    let text = scratch.read("out.mlir");
    assert!(cause(&result) == STALE && text.contains("MALLOC_PERTURB_") && !text.contains("arith.addi"), "{text}");
    scratch.by_hand("out.mlir").exits(139);
    scratch.run("check out.mlir --tool mlir-opt-22").exits(1).says(&format!("same: {STALE}"));
}
