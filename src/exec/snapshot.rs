//! The state of a process and its descendants at one moment.

use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub struct Snapshot {
    pub cpu_time: Duration,
    pub mebibytes: u64,
    /// A thread runs, or waits for a processor or the disk.
    pub is_runnable: bool,
    /// A signal or a debugger has stopped a thread.
    pub is_suspended: bool,
    /// If every thread waits with no timeout for a lock or a child: the context switches so far. While that number
    /// stays, none of them has woken.
    pub blocked_since: Option<u64>,
}
