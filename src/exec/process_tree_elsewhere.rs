//! `process_tree` on a system without Linux's `/proc`. All time counts, and only the timeout stops a run.

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::snapshot::Snapshot;

pub fn snapshot(_: Pid) -> Snapshot {
    Snapshot::default()
}

pub fn signal(leader: Pid, signal: Signal) {
    _ = killpg(leader, signal);
}

pub fn stack_sampler(_: Pid) -> impl Fn() {
    || {}
}

pub fn threads_and_arguments(_: i32) -> Option<(usize, usize)> {
    None
}

pub fn default_memory_limit() -> u64 {
    u64::MAX
}
