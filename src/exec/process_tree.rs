//! A process and its descendants, as Linux's `/proc` shows them. A process group would miss some: `timeout`, which
//! scripts often use, starts one of its own.

use nix::libc;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgid, getpgrp};
use procfs::process::{ProcState, Process, Syscall, Task};
use procfs::{Current, Meminfo, ProcError, ProcResult};

use super::snapshot::Snapshot;
use crate::support::resources;

/// A process can end at any moment, so what cannot be read is not there.
fn if_there<T>(result: ProcResult<T>) -> Option<T> {
    if let Err(ProcError::Io(error, _)) = &result {
        resources::notice(error);
    }
    result.ok()
}

/// One at a time, as each holds a descriptor.
fn threads_of(process: &Process) -> impl Iterator<Item = Task> {
    if_there(process.tasks()).into_iter().flatten().filter_map(if_there)
}

fn visit(leader: Pid, mut visit_process: impl FnMut(&Process), mut visit_thread: impl FnMut(&Task)) {
    let mut pending = vec![leader.as_raw()];
    while let Some(pid) = pending.pop() {
        let Some(process) = if_there(Process::new(pid)) else { continue };
        visit_process(&process);
        for thread in threads_of(&process) {
            pending.extend(if_there(thread.children()).into_iter().flatten().map(|child| child as i32));
            visit_thread(&thread);
        }
    }
}

pub fn snapshot(leader: Pid) -> Snapshot {
    let (mut ticks, mut pages, mut snapshot) = (0, 0, Snapshot::default());
    let count = |process: &Process| {
        let Some(stat) = if_there(process.stat()) else { return };
        ticks += stat.utime + stat.stime + (stat.cutime + stat.cstime) as u64;
        pages += stat.rss;
    };
    visit(leader, count, |thread| match state(thread) {
        Some(ProcState::Running | ProcState::Waiting) => snapshot.is_runnable = true,
        Some(ProcState::Stopped | ProcState::Tracing) => snapshot.is_suspended = true,
        _ => {}
    });
    snapshot.cpu_time = std::time::Duration::from_millis(ticks * 1000 / procfs::ticks_per_second());
    snapshot.mebibytes = (pages * procfs::page_size()) >> 20;
    if !snapshot.is_runnable && !snapshot.is_suspended {
        snapshot.blocked_since = switches_if_all_blocked(leader);
    }
    snapshot
}

fn state(thread: &Task) -> Option<ProcState> {
    if_there(thread.stat())?.state().ok()
}

fn switches_if_all_blocked(leader: Pid) -> Option<u64> {
    let (mut switches, mut waits_for_lock, mut can_wake) = (0, false, false);
    let visit_thread = |thread: &Task| {
        if can_wake || state(thread) == Some(ProcState::Zombie) {
            return;
        }
        match if_there(thread.syscall()) {
            Some(Syscall::Blocked {
                syscall_number: libc::SYS_futex, argument_registers: [_, _, _, 0, ..], ..
            }) => {
                waits_for_lock = true;
            }
            Some(Syscall::Blocked { syscall_number: libc::SYS_wait4 | libc::SYS_waitid, .. }) => {}
            _ => can_wake = true,
        }
        if let Some(status) = if_there(thread.status()) {
            switches += status.voluntary_ctxt_switches.unwrap_or(0) + status.nonvoluntary_ctxt_switches.unwrap_or(0);
        }
    };
    visit(leader, |_| {}, visit_thread);
    (waits_for_lock && !can_wake).then_some(switches)
}

/// Signals the leader's group, and every group that a descendant is in.
pub fn signal(leader: Pid, signal: Signal) {
    let mut groups = vec![leader];
    visit(leader, |process| groups.extend(getpgid(Some(Pid::from_raw(process.pid)))), |_| {});
    groups.dedup();
    groups.into_iter().filter(|&group| group != getpgrp()).for_each(|group| _ = killpg(group, signal));
}

/// A function that has the preloaded library write each thread's stack. Other programs ignore the signal.
#[allow(unsafe_code)]
pub fn stack_sampler(leader: Pid) -> impl Fn() {
    let mut threads = Vec::new();
    visit(leader, |_| {}, |thread| threads.push((thread.pid, thread.tid)));
    move || {
        for &(pid, thread) in &threads {
            // SAFETY: `tgkill` takes three integers and touches no memory. No crate that we use wraps it.
            unsafe { libc::syscall(libc::SYS_tgkill, pid, thread, libc::SIGURG) };
        }
    }
}

/// How many threads a process has, and how many arguments with its name.
pub fn threads_and_arguments(pid: i32) -> Option<(usize, usize)> {
    let process = if_there(Process::new(pid))?;
    Some((if_there(process.stat())?.num_threads as usize, if_there(process.cmdline())?.len()))
}

/// In MiB: a quarter of what the machine or its container has, so that a few runaways at once leave it usable.
pub fn default_memory_limit() -> u64 {
    let machine = if_there(Meminfo::current()).map(|memory| memory.mem_total);
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    machine.into_iter().chain(container).min().map_or(u64::MAX, |bytes: u64| ((bytes >> 20) / 4).max(1024))
}
