//! Failures that are not a clean, repeatable crash.

use crate::support::*;

fn reduce_bug(scratch: &Scratch, kind: &str, options: &str) -> serde_json::Value {
    scratch.reduce(&format!("{ARITHMETIC} {options} -- {}", bug(kind)))
}

#[test]
fn each_kind_has_its_fingerprint_and_reduces() {
    let cases = [
        ("assert", "assertion", "bugs::checkOperands"),
        ("unreachable", "unreachable", "bugs::strike"),
        ("throw", "fatal-error", "bugs::strike"),
        ("deadlock", "deadlock", "bugs::loadModule"),
        ("overflow", "stack-overflow", "bugs::descend"),
        ("wild", "signal", "bugs::strike"),
        ("hoard", "out-of-memory", "bugs::hoard"),
    ];
    for (name, kind, top) in cases {
        let scratch = Scratch::new();
        // A deadlock must be seen without waiting for this timeout.
        let options = "--timeout 3600 --memory-limit 400";
        let run = scratch.run(&format!("run {ARITHMETIC} --json {options} -- {}", bug(name))).exits(0).json();
        assert_eq!((&run["fingerprint"]["kind"], frames(&run)[0]), (&kind.into(), top), "{run}");
        let result = reduce_bug(&scratch, name, options);
        assert_eq!((&result["fingerprint"]["kind"], &result["ops_after"]), (&kind.into(), &3.into()), "{result}");
        scratch.run("check out.mlir --tool mlir-opt-22").exits(1).says(": same: ");
        scratch.assert_nothing_is_left();
    }
}

#[test]
fn a_crash_has_its_frames_while_another_thread_holds_the_loaders_lock() {
    let run = Scratch::new().run(&format!("run {ARITHMETIC} --json -- {}", bug("loader"))).exits(0).json();
    assert_eq!(frames(&run)[..2], ["bugs::fault", "bugs::strike"]);
}

#[test]
fn an_uncaught_exception_has_its_message_while_another_thread_throws() {
    let run = Scratch::new().run(&format!("run {ARITHMETIC} --json -- {}", bug("throw-twice"))).exits(0).json();
    assert_eq!(run["fingerprint"]["message"], "uncaught bugs::Contested: the first");
    assert_eq!(frames(&run)[0], "bugs::strike");
}

#[test]
fn a_hang_spins_or_is_blocked() {
    let scratch = Scratch::new();
    let run = |words: String| scratch.run(&format!("run --json --timeout 1 {words}")).exits(0).json();
    let spinning = run(format!("{} --tool mlir-opt-22", kind("canonicalize-self-use-fold-hang")));
    assert_eq!([&spinning["outcome"], &spinning["fingerprint"]["message"]], ["hang", "spinning"]);
    assert!(frames(&spinning).contains(&"mlir::applyPatternsGreedily"));
    let blocked = run(format!("{ARITHMETIC} -- {}", bug("sleep")));
    assert_eq!((&blocked["fingerprint"]["message"], frames(&blocked)[0]), (&"blocked".into(), "bugs::strike"));
}

#[test]
fn a_real_hang_reduces_and_still_hangs() {
    let scratch = Scratch::new();
    let result = scratch.reduce("testdata/findings/canonicalize-hang.mlir --timeout 2");
    assert!(result["fingerprint"]["kind"] == "hang" && result["ops_after"].as_u64().unwrap() <= 15, "{result}");
    scratch.by_hand("out.mlir").exits(137);
}

#[test]
fn a_merely_slow_input_is_no_hang() {
    let scratch = Scratch::new();
    reduce_bug(&scratch, "slow", "--timeout 3 --passes delete-ops");
    assert!(
        scratch.ir("out.mlir").contains("arith.addi") && !scratch.ir("out.mlir").contains("arith.subi"),
        "{}",
        scratch.read("out.mlir")
    );
}

#[test]
fn a_flaky_failure_keeps_its_rate() {
    let scratch = Scratch::new();
    let result = reduce_bug(&scratch, "flaky", "--passes delete-ops");
    assert!(
        scratch.ir("out.mlir").contains("arith.addi") && result["ops_after"].as_u64().unwrap() < 10,
        "{}",
        scratch.read("out.mlir")
    );
    let rate = ["failures", "runs"].map(|key| result["rate_after"][key].as_u64().unwrap());
    assert!(scratch.read("out.mlir").contains(&format!("// rate: {}/{}\n", rate[0], rate[1])));
    // With the addition it fails in 60% of runs, and without in 3%.
    let failures = (0..60).filter(|_| scratch.by_hand("out.mlir").status == 139).count();
    assert!(rate[0] * 4 >= rate[1] && failures >= 15, "recorded {rate:?}, and {failures} of 60 by hand");
    scratch.run("run out.mlir --tool mlir-opt-22 --attempts 30").exits(0).says("bugs::fault");
}

#[test]
fn a_real_flaky_crash_reduces() {
    let scratch = Scratch::new();
    let result = scratch.reduce("testdata/findings/inline-flaky.mlir");
    assert!(result["ops_after"].as_u64().unwrap() <= 15 && result["fingerprint"]["weak"] == false, "{result}");
    assert!((0..30).any(|_| scratch.by_hand("out.mlir").status == 139), "{}", scratch.read("out.mlir"));
}

#[test]
fn a_crash_that_comes_late_is_not_taken_for_a_hang() {
    let scratch = Scratch::new();
    let ran = scratch.run(&format!("reduce {ARITHMETIC} -o out.mlir --json --passes comments -- {}", bug("late")));
    assert_eq!(frames(&ran.json())[0], "bugs::fault");
    assert!(!ran.stderr.contains("hang"), "{}", ran.stderr);
}

#[test]
fn a_crash_after_the_compiler_has_begun_to_print_reduces_in_forks() {
    let ran = Scratch::new().run(&format!("reduce {ARITHMETIC} -o out.mlir --json -- {}", bug("printed")));
    assert_eq!((frames(&ran.json())[0], &ran.json()["ops_after"]), ("bugs::fault", &3.into()));
    assert!(!ran.stderr.contains("spawning"), "{}", ran.stderr);
}

#[test]
fn threads_stay_where_the_failure_needs_them() {
    let scratch = Scratch::new();
    let result = reduce_bug(&scratch, "race", "--passes operations");
    assert!(!result["command"].as_str().unwrap().contains("threading"));
    assert_eq!(scratch.ir("out.mlir").matches("func.func").count(), 2);
}

#[test]
fn another_crash_is_kept_apart() {
    let scratch = Scratch::new();
    let result = reduce_bug(&scratch, "two", "");
    assert_eq!((frames(&result)[0], frames(&result["other_failures"][0])[0]), ("bugs::fault", "bugs::otherFault"));
    assert!(scratch.ir("out.mlir").contains("arith.addi"));
    let other = result["other_failures"][0]["output"].as_str().unwrap();
    scratch.run(&format!("run {other} --tool mlir-opt-22")).exits(0).says("bugs::otherFault");
}

#[test]
fn a_stack_overflow_has_one_id() {
    let scratch = Scratch::new();
    let run = |_| {
        scratch.run(&format!("run --json {} --tool mlir-opt-19", kind("conversion-self-use-stack-overflow"))).json()["fingerprint"].clone()
    };
    let all: Vec<_> = (0..10).map(run).collect();
    assert!(all.iter().all(|each| each["kind"] == "stack-overflow" && each["id"] == all[0]["id"]), "{all:?}");
}

#[test]
fn nesting_that_overflows_the_compilers_stack_reduces_as_text() {
    let scratch = Scratch::new();
    let depth = 60_000;
    scratch.write("in.mlir", format!("{}#a = {}{}\n", scratch.ir(ARITHMETIC), "[".repeat(depth), "]".repeat(depth)));
    let result = scratch.reduce("in.mlir -- mlir-opt-19");
    assert_eq!(result["fingerprint"]["kind"], "stack-overflow");
    assert!(scratch.ir("out.mlir").len() < depth * 2 && !scratch.ir("out.mlir").contains("arith"));
    scratch.by_hand("out.mlir").exits(139);
}

#[test]
fn static_and_sanitizer_builds_are_spawned() {
    let scratch = Scratch::new();
    for (flag, how, kind, is_weak) in
        [("-fsanitize=address", "--use-after-free", "sanitizer", false), ("-static", "--null", "signal", true)]
    {
        compile("toy.cpp", &scratch.path("toy-opt"), &["-g", "-pthread", flag]);
        let ran = scratch
            .run(&format!("reduce {ARITHMETIC} -o out.mlir --json --skip tokens -- ./toy-opt {how}"))
            .exits(0)
            .says("spawning");
        assert_eq!(
            (&ran.json()["fingerprint"]["kind"], &ran.json()["fingerprint"]["weak"]),
            (&kind.into(), &is_weak.into())
        );
        assert_eq!(ran.stderr.contains("the match is weak"), is_weak);
        assert!(
            scratch.ir("out.mlir").lines().count() == 1 && scratch.ir("out.mlir").contains("muli"),
            "{}",
            scratch.read("out.mlir")
        );
    }
}
