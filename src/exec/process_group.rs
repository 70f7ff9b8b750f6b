//! What `/proc` tells of a running process group. Without `/proc` it is all empty, and only the timeout holds.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::unistd::{Pid, SysconfVar, getpgid, sysconf};

#[derive(Default)]
pub struct Snapshot {
    pub cpu_time: Duration,
    pub mebibytes: u64,
    pub is_runnable: bool,
    /// If every thread waits with no timeout for a lock or a child: the context switches so far. While that number
    /// stays, none of them has woken.
    pub blocked_since: Option<u64>,
}

fn numbered_entries(folder: &str) -> Vec<i32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub fn threads(pid: i32) -> Vec<i32> {
    numbered_entries(&format!("/proc/{pid}/task"))
}

fn members(group: Pid) -> impl Iterator<Item = i32> {
    numbered_entries("/proc").into_iter().filter(move |&pid| getpgid(Some(Pid::from_raw(pid))) == Ok(group))
}

/// The fields of a `stat` file from the state on. The name before it may hold anything.
fn stat(path: &str) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.rsplit(") ").next().unwrap_or("").split(' ').map(str::to_owned).collect()
}

fn system_value(name: SysconfVar) -> u64 {
    sysconf(name).ok().flatten().unwrap_or(1).max(1) as u64
}

impl Snapshot {
    pub fn of(group: Pid) -> Self {
        let (mut ticks, mut pages, mut folders) = (0, 0, Vec::new());
        for pid in members(group) {
            let fields = stat(&format!("/proc/{pid}/stat"));
            let number = |index: usize| fields.get(index).and_then(|field| field.parse::<u64>().ok()).unwrap_or(0);
            ticks += (11..=14).map(number).sum::<u64>();
            pages += number(21);
            folders.extend(threads(pid).into_iter().map(|thread| format!("/proc/{pid}/task/{thread}")));
        }
        let states: Vec<String> = folders.iter().map(|folder| stat(&format!("{folder}/stat")).swap_remove(0)).collect();
        let is_runnable = states.iter().any(|state| state == "R" || state == "D");
        folders = folders.into_iter().zip(states).filter(|(_, state)| state != "Z").map(|(folder, _)| folder).collect();
        Self {
            cpu_time: Duration::from_millis(ticks * 1000 / system_value(SysconfVar::CLK_TCK)),
            mebibytes: (pages * system_value(SysconfVar::PAGE_SIZE)) >> 20,
            is_runnable,
            blocked_since: if is_runnable { None } else { switches_if_all_blocked(&folders) },
        }
    }
}

#[cfg(target_os = "linux")]
fn switches_if_all_blocked(threads: &[String]) -> Option<u64> {
    use nix::libc::{SYS_futex, SYS_wait4, SYS_waitid};
    let (mut switches, mut waits_for_lock) = (0, false);
    for folder in threads {
        let call = fs::read_to_string(format!("{folder}/syscall")).ok()?;
        let words: Vec<&str> = call.split(' ').collect();
        let number: nix::libc::c_long = words[0].parse().ok()?;
        let has_no_timeout = number == SYS_futex && words.get(4) == Some(&"0x0");
        (has_no_timeout || number == SYS_wait4 || number == SYS_waitid).then_some(())?;
        waits_for_lock |= has_no_timeout;
        let status = fs::read_to_string(format!("{folder}/status")).ok()?;
        switches += status
            .lines()
            .filter_map(|line| line.split_once("ctxt_switches:")?.1.trim().parse::<u64>().ok())
            .sum::<u64>();
    }
    waits_for_lock.then_some(switches)
}

#[cfg(not(target_os = "linux"))]
fn switches_if_all_blocked(_: &[String]) -> Option<u64> {
    None
}

/// Has the preloaded library write each thread's stack to `report`, several times. Other programs ignore the signal.
pub fn sample(group: Pid, report: &Path, times: u32) {
    /// Shared among the samples: the fewer there are, the longer each waits for slow threads.
    const PAUSES: Duration = Duration::from_millis(10);
    /// Threads answer in microseconds once they get a processor.
    const PATIENCE: Duration = Duration::from_millis(150);
    let length = || fs::metadata(report).map_or(0, |metadata| metadata.len());
    let threads: Vec<(i32, i32)> =
        members(group).flat_map(|pid| threads(pid).into_iter().map(move |thread| (pid, thread))).collect();
    for _ in 0..times {
        let (before, asked) = (length(), Instant::now());
        threads.iter().for_each(|&(pid, thread)| ask_for_stack(pid, thread));
        let mut last = before;
        // Until the report has grown and stopped growing, so that no stack is cut short.
        loop {
            std::thread::sleep(PAUSES / times);
            let now = length();
            if now > before && now == last {
                break;
            } else if asked.elapsed() > PATIENCE {
                return;
            }
            last = now;
        }
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_stack(pid: i32, thread: i32) {
    // SAFETY: `tgkill` takes three integers and touches no memory. No crate that we use wraps it.
    unsafe { nix::libc::syscall(nix::libc::SYS_tgkill, pid, thread, nix::libc::SIGURG) };
}

#[cfg(not(target_os = "linux"))]
fn ask_for_stack(_: i32, _: i32) {}

/// In MiB: a quarter of what the machine or its container has, so that a few runaways at once leave it usable.
pub fn default_memory_limit() -> u64 {
    let first_number =
        |path| fs::read_to_string(path).ok()?.split_whitespace().find_map(|word| word.parse::<u64>().ok());
    let machine = first_number("/proc/meminfo").map(|kibibytes| kibibytes >> 10);
    let container = first_number("/sys/fs/cgroup/memory.max").map(|bytes| bytes >> 20);
    machine.into_iter().chain(container).min().map_or(u64::MAX, |total| (total / 4).max(1024))
}
