//! Ending runs early: because their result is of no use any more, time is up, or the user said so.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::clock;
use super::sync::lock;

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

/// `None` for work that was ended early.
pub fn unless_stopped<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Stopped>() => Ok(None),
        result => result.map(Some),
    }
}

/// Tells the user what an interrupt means for their work. Any other error stays as it is.
pub fn if_stopped_say<T>(result: Result<T>, words: &'static str) -> Result<T> {
    result.map_err(|error| if error.is::<Stopped>() { error.context(words) } else { error })
}

type Hook = Arc<dyn Fn() + Send + Sync>;

#[derive(Default)]
struct State {
    is_cancelled: bool,
    hooks: Vec<Hook>,
}

#[derive(Clone, Default)]
pub struct Cancel {
    state: Arc<Mutex<State>>,
    /// A reading of `clock`.
    deadline: Option<Duration>,
    outlasts_interrupt: bool,
}

impl Cancel {
    pub fn at(deadline: Option<Duration>) -> Self {
        Self { deadline, ..Self::default() }
    }

    /// For the last run after an interrupt.
    pub fn grace(time: Duration) -> Self {
        Self { outlasts_interrupt: true, ..Self::at(Some(clock::now() + time)) }
    }

    /// One with the same deadline, that is cancelled on its own.
    pub fn detached(&self) -> Self {
        Self { state: Arc::default(), ..*self }
    }

    pub fn has_deadline(&self) -> bool {
        self.deadline.is_some()
    }

    pub fn cancel(&self) {
        let mut state = lock(&self.state);
        state.is_cancelled = true;
        state.hooks.iter().for_each(|hook| hook());
    }

    pub fn check(&self) -> Result<(), Stopped> {
        let is_late = self.deadline.is_some_and(|deadline| clock::now() >= deadline);
        let must_stop = is_late || lock(&self.state).is_cancelled || (was_interrupted() && !self.outlasts_interrupt);
        if must_stop { Err(Stopped) } else { Ok(()) }
    }

    /// While `work` runs, cancelling calls `hook` at once.
    pub fn with_hook<T>(&self, hook: impl Fn() + Send + Sync + 'static, work: impl FnOnce() -> T) -> T {
        let hook: Hook = Arc::new(hook);
        lock(&self.state).hooks.push(hook.clone());
        let result = work();
        lock(&self.state).hooks.retain(|other| !Arc::ptr_eq(other, &hook));
        result
    }
}
