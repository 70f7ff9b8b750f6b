//! Ending runs early: because their result is of no use any more, time is up, or the user said so.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::support::lock;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From here on, Ctrl-C and SIGTERM stop the runs and leave it to their callers to wind up.
pub fn watch_for_interrupts() -> std::io::Result<()> {
    [SIGINT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, INTERRUPTED.clone()).map(drop))
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// The error of a run that was ended early. It says nothing about the input.
#[derive(Debug)]
pub struct Stopped;

impl std::fmt::Display for Stopped {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Stopped {}

#[derive(Default)]
struct State {
    is_cancelled: bool,
    groups: Vec<Pid>,
}

#[derive(Clone, Default)]
pub struct Cancel {
    state: Arc<Mutex<State>>,
    deadline: Option<Instant>,
    outlasts_interrupt: bool,
}

impl Cancel {
    pub fn at(deadline: Option<Instant>) -> Self {
        Self { deadline, ..Self::default() }
    }

    /// For the last run after an interrupt.
    pub fn grace(time: Duration) -> Self {
        Self { outlasts_interrupt: true, ..Self::at(Some(Instant::now() + time)) }
    }

    /// For work that other jobs wait for too: only an interrupt stops it.
    pub(super) fn for_shared_work(&self) -> Self {
        Self { outlasts_interrupt: self.outlasts_interrupt, ..Self::default() }
    }

    pub fn cancel(&self) {
        let mut state = lock(&self.state);
        state.is_cancelled = true;
        state.groups.iter().for_each(|&group| _ = killpg(group, Signal::SIGKILL));
    }

    pub fn check(&self) -> Result<(), Stopped> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let must_stop = is_late || lock(&self.state).is_cancelled || (was_interrupted() && !self.outlasts_interrupt);
        if must_stop { Err(Stopped) } else { Ok(()) }
    }

    /// While `work` runs, cancelling kills the group at once.
    pub(super) fn guarding<T>(&self, group: Pid, work: impl FnOnce() -> T) -> T {
        lock(&self.state).groups.push(group);
        let result = work();
        lock(&self.state).groups.retain(|&other| other != group);
        result
    }
}
