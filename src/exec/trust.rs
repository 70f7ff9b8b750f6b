//! How far the fast modes of running one program can be believed. This is the only place that keeps track of it.
//!
//! A fork server is believed about a failure once a plain run has shown that failure too. It is believed that there
//! is none once it has been right about any: behind a wrapper that reads the input, it may not be the compiler at all.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::job::{ExecMode, Run};
use crate::support::{Notify, lock};
use crate::trace::{Closeness, Rules, Signature};

/// A server that keeps dying is not worth starting again.
const MAX_SERVER_DEATHS: usize = 3;

pub struct Trust {
    program: String,
    notify: Notify,
    may_fork: AtomicBool,
    may_preload: AtomicBool,
    server_deaths: AtomicUsize,
    /// The ids of the failures that forks and plain runs have agreed on.
    confirmed: Mutex<HashSet<String>>,
}

impl Trust {
    pub fn new(program: String, may_fork: bool, notify: Notify) -> Self {
        let (server_deaths, confirmed) = Default::default();
        Self { program, notify, may_fork: may_fork.into(), may_preload: true.into(), server_deaths, confirmed }
    }

    /// Whether two runs of one job show the same failure. If so, forks are believed about it from now on.
    pub fn compare(&self, fast: &Run, plain: &Run, rules: &Rules) -> bool {
        let (Some(failure), Some(plainly)) = (fast.failure(), plain.failure()) else { return false };
        let agree = Signature::of(failure).matches(plainly, Closeness::PlainRun, rules);
        if agree && fast.mode == ExecMode::Forked {
            lock(&self.confirmed).insert(failure.fingerprint(rules).id);
        }
        agree
    }

    /// Whether a run counts with no plain run beside it.
    pub fn covers(&self, run: &Run, rules: &Rules) -> bool {
        match run.failure() {
            _ if run.mode != ExecMode::Forked => true,
            // A plain run would take another whole timeout, and show no frames.
            Some(failure) if failure.was_stopped() => true,
            Some(failure) => lock(&self.confirmed).contains(&failure.fingerprint(rules).id),
            None => self.has_been_right(),
        }
    }

    /// A fork has shown the same failure as a plain run, so it is of the compiler that the command runs.
    pub fn has_been_right(&self) -> bool {
        !lock(&self.confirmed).is_empty()
    }

    pub fn stop_forking(&self, reason: &str) {
        if self.may_fork.swap(false, Relaxed) {
            (self.notify)(&format!("spawning {} for each test, which is slower: {reason}", self.program));
        }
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
}
