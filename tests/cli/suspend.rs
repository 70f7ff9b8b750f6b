//! Ctrl-Z. The test reads the state of each process from `/proc`.

use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::*;

#[test]
fn ctrl_z_pauses_the_compilers_and_changes_no_result() {
    let scratch = Scratch::new();
    scratch.script("slow-opt", "touch started; sleep 0.1; exec mlir-opt-19 \"$@\"");
    let words = format!("{TRANSFORM} --tool ./slow-opt --timeout 2 --no-fork-server -j4");
    let child = scratch
        .prepare(&format!("reduce -o paused.mlir {words}"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let pid = child.id() as i32;
    let is_running = |pid: &i32| {
        procfs::process::Process::new(*pid)
            .and_then(|process| process.stat())
            .is_ok_and(|stat| matches!(stat.state, 'R' | 'S'))
    };
    for file in ["started", "paused.mlir"] {
        eventually(file, || scratch.path(file).exists());
        kill(Pid::from_raw(pid), Signal::SIGTSTP).unwrap();
        eventually("all but the janitor to stop", || {
            !is_running(&pid) && scratch.processes().into_iter().filter(is_running).count() <= 1
        });
        std::thread::sleep(Duration::from_millis(2500));
        kill(Pid::from_raw(pid), Signal::SIGCONT).unwrap();
    }
    Ran::from(child.wait_with_output().unwrap()).exits(0);
    scratch.reduce(&words);
    let without_rate =
        |name| Vec::from_iter(scratch.read(name).lines().filter(|line| !line.contains("rate:")).map(String::from));
    assert_eq!(without_rate("paused.mlir"), without_rate("out.mlir"));
}
