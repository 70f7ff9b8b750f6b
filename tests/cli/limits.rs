//! Time is counted fairly, and what the machine runs out of is never the compiler's answer.

use crate::support::*;

#[test]
fn a_compiler_that_is_slow_to_start_reduces_like_any_other() {
    let scratch = Scratch::new();
    scratch.script("slow-opt", "sleep 1.2; exec mlir-opt-19 \"$@\"");
    let ran = scratch.run(&format!("reduce {TRANSFORM} -o out.mlir --json --tool ./slow-opt")).exits(0);
    assert_eq!(ran.json()["ops_after"], 3);
    assert!(!ran.stderr.contains("starting over") && !ran.stderr.contains("spawning"), "{}", ran.stderr);
}

#[test]
fn max_time_ends_a_first_reproduction_that_would_never_end() {
    let scratch = Scratch::new();
    scratch.script("asleep-opt", "sleep 100000");
    let inputs = [
        format!("{TRANSFORM} --tool ./asleep-opt"),
        format!("{} --tool mlir-opt-22", kind("canonicalize-self-use-fold-hang")),
    ];
    for words in inputs {
        scratch
            .run(&format!("reduce {words} -o out.mlir --timeout 100000 --max-time 1"))
            .exits(2)
            .says("--max-time ran out");
        assert!(!scratch.path("out.mlir").exists());
        scratch.assert_nothing_is_left();
    }
}

#[test]
fn max_time_does_not_lose_a_failure_that_has_shown() {
    let scratch = Scratch::new();
    scratch.script("mute-opt", "[ \"$1\" != --version ] || sleep 100000; exec mlir-opt-19 \"$@\"");
    assert_eq!(
        scratch.reduce(&format!("{TRANSFORM} --tool ./mute-opt --no-fork-server --max-time 3"))["stopped_by"],
        "--max-time"
    );
    scratch.by_hand("out.mlir").exits(139);
}

#[test]
fn under_error_a_run_that_times_out_is_not_the_failure() {
    let scratch = Scratch::new();
    let words = format!("{} --tool mlir-opt-22 --error legalize --timeout 1", kind("canonicalize-self-use-fold-hang"));
    assert!(scratch.run(&format!("run {words} --json")).exits(1).json()["fingerprint"].is_null());
    scratch.run(&format!("reduce {words} -o out.mlir")).exits(1).says("raise --timeout");
    scratch.run(&format!("check {words}")).exits(3).says("times out");
    assert!(!scratch.path("out.mlir").exists());
}

#[test]
fn a_starved_run_is_no_hang() {
    let scratch = Scratch::new();
    // Each takes 0.7 s of a processor, and all share one.
    for number in 0..6 {
        scratch.write(
            &format!("found/{number}.mlir"),
            "func.func @f(%a: i8) {\n  %b = arith.muli %a, %a : i8\n  return\n}\n",
        );
    }
    let on_one = "taskset -c $(taskset -cp $$ | grep -o '[0-9]*$')";
    let line = format!("{on_one} mlir-crash triage found -o out --json -j6 --timeout 2 --no-reduce -- {}", bug("slow"));
    let index = scratch.shell(&line).exits(0).json();
    assert_eq!(index["not_failing"].as_array().unwrap().len(), 6, "{index}");
}

#[test]
fn a_suspended_compiler_is_no_hang() {
    let scratch = Scratch::new();
    scratch.script("paused-opt", "(sleep 3; kill -CONT $$) & kill -STOP $$; exec mlir-opt-19 \"$@\"");
    assert_eq!(
        scratch.run(&format!("run {TRANSFORM} --tool ./paused-opt --timeout 2 --json")).json()["outcome"],
        "crash"
    );
}

#[test]
fn running_out_of_descriptors_is_our_error() {
    let scratch = Scratch::new();
    scratch.write("found/a.mlir", scratch.read(TRANSFORM));
    let expected = scratch.run(&format!("run {TRANSFORM} --json")).json()["fingerprint"]["id"].to_string();
    let mut errors = 0;
    for limit in (8..32).step_by(2).chain([256]) {
        for words in ["triage found -o out --no-reduce -j2 --json", "check found --tool mlir-opt-19 --json"] {
            let ran = scratch.shell(&format!("rm -rf out; ulimit -n {limit}; mlir-crash {words}"));
            if ran.status == 2 && limit < 256 {
                ran.says("raise `ulimit -n`");
                errors += 1;
            } else {
                ran.says(&expected);
            }
        }
    }
    assert!(errors > 0);
}

#[test]
fn what_a_compiler_gives_up_for_is_no_finding_and_no_verdict() {
    let scratch = Scratch::new();
    scratch.write("found/a.mlir", scratch.read(TRANSFORM));
    let cases = [
        ("exec prlimit --nofile=3 mlir-opt-19 \"$@\"", "out of file descriptors"),
        ("exec mlir-opt-19 -o /dev/full /dev/null", "out of disk space"),
        // The limit on processes does not hold for root, so this stands in for it.
        (
            "echo 'LLVM ERROR: pthread_create failed: Resource temporarily unavailable' >&2; kill -ABRT $$",
            "out of processes",
        ),
    ];
    for (body, words) in cases {
        scratch.script("poor-opt", body);
        for (subcommand, status) in
            [("run found/a.mlir", 2), ("reduce found/a.mlir -o out.mlir", 2), ("check found", 3)]
        {
            scratch.run(&format!("{subcommand} --tool ./poor-opt")).exits(status).says(words);
        }
        // The file is tested again each time.
        for _ in 0..2 {
            let index = scratch.run("triage found -o out --json --tool ./poor-opt").exits(0).says(words).json();
            assert!(index["buckets"].as_array().unwrap().is_empty() && index["tested"] == 1, "{index}");
        }
    }
}

#[test]
fn words_on_stderr_end_the_job_only_if_the_machine_bears_them_out() {
    let scratch = Scratch::new();
    scratch.script("noisy-opt", "echo 'note: the cache says: File too large' >&2; exec mlir-opt-19 \"$@\"");
    let words = format!("run {TRANSFORM} --tool ./noisy-opt");
    scratch.run(&words).exits(0).says("SIGSEGV");
    scratch.shell(&format!("ulimit -f 20000; mlir-crash {words}")).exits(2).says("out of disk space");
}

#[test]
fn a_signal_from_outside_is_no_crash_and_no_cure() {
    let scratch = Scratch::new();
    for body in ["kill -TERM $$", "sh -c 'kill -KILL $$'"] {
        scratch.script("doomed-opt", body);
        scratch.run(&format!("run {TRANSFORM} --tool ./doomed-opt")).exits(2).says("something else ended the compiler");
        scratch.run(&format!("check {TRANSFORM} --tool ./doomed-opt")).exits(3);
    }
}
