//! Nothing is lost, and nothing is left behind.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::*;

const FINDING: &str = "testdata/findings/gpu-to-llvm.mlir";

/// A reduction that is slow enough to be caught in the middle, once it has saved something smaller than its input.
fn reduction_under_way(scratch: &Scratch) -> Child {
    scratch.script("slow-opt", "sleep 0.2; exec mlir-opt-19 \"$@\"");
    let mut command = scratch.prepare(&format!("reduce {FINDING} -o out.mlir --tool ./slow-opt --no-fork-server -j2"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let input = scratch.read(FINDING).len() as u64;
    eventually("a smaller result", || scratch.path("out.mlir").metadata().is_ok_and(|file| file.len() < input));
    child
}

fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

#[test]
fn an_interrupt_ends_with_the_best_result_and_its_summary() {
    for interrupt in [Signal::SIGINT, Signal::SIGTERM] {
        let scratch = Scratch::new();
        let child = reduction_under_way(&scratch);
        signal(&child, interrupt);
        Ran::from(child.wait_with_output().unwrap()).exits(0).says("stopped by an interrupt");
        scratch.by_hand("out.mlir").says("TypeConverter::isLegal");
        scratch.assert_nothing_is_left();
    }
}

#[test]
fn after_sigkill_the_file_fails_and_reducing_it_carries_on() {
    let scratch = Scratch::new();
    let mut child = reduction_under_way(&scratch);
    let private = std::fs::read_dir(scratch.path("tmp")).unwrap().next().unwrap().unwrap();
    assert_eq!(private.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    child.kill().and_then(|()| child.wait()).unwrap();
    scratch.assert_nothing_is_left();
    std::fs::rename(scratch.path("out.mlir"), scratch.path("half.mlir")).unwrap();
    assert_eq!(scratch.reduce("half.mlir --tool mlir-opt-19")["ops_after"], 4);
}

#[test]
fn sigkill_leaves_no_hung_compiler_or_fork_server() {
    let scratch = Scratch::new();
    let mut child = scratch
        .prepare(&format!(
            "reduce {} --tool mlir-opt-22 -o out.mlir --timeout 3600 -j2",
            kind("canonicalize-self-use-fold-hang")
        ))
        .spawn()
        .unwrap();
    // We, the janitor, a plain run, two servers with their lanes, and a fork.
    eventually("the compilers to start", || scratch.processes().len() >= 8);
    child.kill().and_then(|()| child.wait()).unwrap();
    scratch.assert_nothing_is_left();
}

#[test]
fn max_time_ends_with_a_result() {
    let scratch = Scratch::new();
    let result = scratch.reduce(&format!("{FINDING} --max-time 0.01"));
    assert_eq!(result["stopped_by"], "--max-time");
    scratch.by_hand("out.mlir").says("TypeConverter::isLegal");
}

#[test]
fn a_compiler_that_is_rebuilt_ends_the_reduction() {
    let scratch = Scratch::new();
    let child = reduction_under_way(&scratch);
    scratch.script("new-opt", "exec mlir-opt-22 \"$@\"");
    std::fs::rename(scratch.path("new-opt"), scratch.path("slow-opt")).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(2).says("changed during the run");
    scratch.run("run out.mlir --tool mlir-opt-19 --expect out.mlir").exits(0);
}

#[test]
fn a_fork_server_that_dies_is_replaced() {
    let scratch = Scratch::new();
    // The first compiler to be started as a server is ended a moment later, by its own wrapper.
    scratch.script("mortal-opt", "if [ \"$MLIR_CRASH_PROBE_OPTIONS\" = m ] && mkdir once 2>/dev/null; then\n(until [ -e out.mlir ]; do sleep 0.01; done; kill -KILL $$) &\nfi\nexec mlir-opt-19 \"$@\"");
    let ran = scratch
        .run(&format!("reduce {FINDING} -o out.mlir --json --tool ./mortal-opt"))
        .exits(0)
        .says("a fork server died");
    assert_eq!(ran.json()["ops_after"], 4);
    scratch.assert_nothing_is_left();
}

#[test]
fn an_output_that_cannot_be_had_is_refused_before_any_work() {
    let scratch = Scratch::new();
    scratch.write("in.mlir", scratch.read(TRANSFORM));
    std::os::unix::fs::symlink("in.mlir", scratch.path("link.mlir")).unwrap();
    scratch.script("noting-opt", "touch started");
    for (output, cause) in [
        ("in.mlir", "would overwrite"),
        ("./link.mlir", "would overwrite"),
        ("tmp", "is a folder"),
        ("no/out.mlir", "cannot write"),
    ] {
        scratch.run(&format!("reduce in.mlir -o {output} --tool ./noting-opt")).exits(2).says(cause);
    }
    assert_eq!(scratch.read("in.mlir"), scratch.read(TRANSFORM));
    assert!(!scratch.path("started").exists());
}

#[test]
fn a_full_disk_and_a_closed_pipe() {
    let scratch = Scratch::new();
    scratch.run(&format!("reduce {TRANSFORM} -o /dev/full")).exits(2).says("No space left");
    scratch.shell(&format!("mlir-crash run {TRANSFORM} > /dev/full")).exits(2).says("No space left");
    scratch.write("out.mlir", "// RUN: x\n// mlir-crash-format: 1\n");
    // A limit on the size of files fails a write in the middle, as a full disk does.
    scratch
        .shell(&format!("trap '' XFSZ; ulimit -f 8; mlir-crash reduce {FINDING} -o out.mlir"))
        .exits(2)
        .says("cannot write");
    assert_eq!(scratch.read("out.mlir"), "// RUN: x\n// mlir-crash-format: 1\n");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = scratch
        .prepare(&format!("reduce {TRANSFORM} -o out.mlir"))
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .status();
    assert!(status.unwrap().success() && scratch.ir("out.mlir").lines().count() < 8);
    scratch.assert_nothing_is_left();
}

#[test]
fn a_compiler_that_floods_or_leaves_children() {
    let scratch = Scratch::new();
    scratch
        .run(&format!("run {ARITHMETIC} -- {} --mlir-disable-threading", bug("flood")))
        .exits(0)
        .says("expected a unary operation");
    assert_eq!(scratch.reduce(&format!("{ARITHMETIC} -- {}", bug("litter")))["ops_after"], 3);
    scratch.assert_nothing_is_left();
}

#[test]
fn an_input_over_the_limit_is_refused_unread() {
    let scratch = Scratch::new();
    std::fs::File::create(scratch.path("huge.mlir")).unwrap().set_len(3 << 30).unwrap();
    // There is no memory to read it into.
    scratch.shell("ulimit -v 1000000; mlir-crash reduce huge.mlir -- mlir-opt-19").exits(2).says("limit of 2 GiB");
}
