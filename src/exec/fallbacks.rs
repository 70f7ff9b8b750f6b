//! Which ways of starting one program still work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::support::Notify;

/// A server that keeps dying is not worth starting again.
const MAX_SERVER_DEATHS: usize = 3;

pub struct Fallbacks {
    program: String,
    notify: Notify,
    may_fork: AtomicBool,
    may_preload: AtomicBool,
    server_deaths: AtomicUsize,
}

impl Fallbacks {
    pub fn new(program: String, may_fork: bool, notify: Notify) -> Self {
        Self { program, notify, may_fork: may_fork.into(), may_preload: true.into(), server_deaths: 0.into() }
    }

    pub(super) fn may_fork(&self) -> bool {
        self.may_preload() && self.may_fork.load(Relaxed)
    }

    pub(super) fn may_preload(&self) -> bool {
        self.may_preload.load(Relaxed)
    }

    pub(super) fn stop_preloading(&self) {
        self.may_preload.store(false, Relaxed);
    }

    pub(super) fn count_server_death(&self) {
        if self.server_deaths.fetch_add(1, Relaxed) < MAX_SERVER_DEATHS {
            (self.notify)("a fork server died; starting another");
        } else {
            self.stop_forking("its fork server keeps dying");
        }
    }

    pub(super) fn stop_forking(&self, reason: &str) {
        if self.may_fork.swap(false, Relaxed) {
            (self.notify)(&format!("spawning {} for each test, which is slower: {reason}", self.program));
        }
    }
}
