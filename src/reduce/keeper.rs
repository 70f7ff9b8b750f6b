//! Keeps the best result so far on disk, while the search goes on.

use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use reducer_passes::Case;

use super::Observer;
use super::confirm::Confirmed;
use super::oracle::Oracle;
use crate::exec::{Cancel, Limits, Stopped};
use crate::support::lock;

/// Saving takes a plain run, so it waits this long after the last, or four times as long as that took.
const SHORTEST_PAUSE: Duration = Duration::from_millis(700);

#[derive(Default)]
struct Mailbox {
    /// Better than what is saved, by the fast tests.
    offered: Option<Case>,
    confirming: Cancel,
    is_closed: bool,
    error: Option<anyhow::Error>,
}

pub struct Keeper<'a> {
    oracle: &'a Oracle,
    observer: &'a dyn Observer,
    /// Of the compiler's files when the failure was found.
    stamp: u64,
    original: Confirmed,
    saved: Mutex<Confirmed>,
    mailbox: Mutex<Mailbox>,
    closed: Condvar,
}

impl<'a> Keeper<'a> {
    /// Saves the original, which is known to fail.
    pub fn new(oracle: &'a Oracle, observer: &'a dyn Observer, original: &Case) -> Result<Self> {
        let target = oracle.target();
        let original = Confirmed::new(oracle, original, &oracle.flags(original), &target.failure, target.rate)?;
        observer.save(&original.file())?;
        let (stamp, saved) = (oracle.subject.compiler.stamp(), Mutex::new(original.clone()));
        Ok(Self { oracle, observer, stamp, original, saved, mailbox: Mutex::default(), closed: Condvar::new() })
    }

    pub fn while_saving<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Close<'a, 'b>(&'a Keeper<'b>);
        impl Drop for Close<'_, '_> {
            fn drop(&mut self) {
                lock(&self.0.mailbox).is_closed = true;
                self.0.pause();
                self.0.closed.notify_all();
            }
        }
        std::thread::scope(|scope| {
            scope.spawn(|| self.save_now_and_then());
            let _close = Close(self);
            work()
        })
    }

    fn save_now_and_then(&self) {
        let mut pause = SHORTEST_PAUSE;
        while let Ok((mut mailbox, _)) =
            self.closed.wait_timeout_while(lock(&self.mailbox), pause, |mailbox| !mailbox.is_closed)
        {
            if mailbox.is_closed {
                return;
            }
            mailbox.confirming = Cancel::default();
            let (offered, cancel, started) = (mailbox.offered.take(), mailbox.confirming.clone(), Instant::now());
            drop(mailbox);
            let kept = offered.map_or_else(|| self.check_compiler(), |case| self.try_to_keep(&case, &cancel).map(drop));
            lock(&self.mailbox).error = kept.err().filter(|error| !error.is::<Stopped>());
            pause = SHORTEST_PAUSE.max(started.elapsed() * 4);
        }
    }

    pub fn offer(&self, case: &Case) {
        lock(&self.mailbox).offered = Some(case.clone());
    }

    /// Hands on an error of saving in the background, so that the search does not go on in vain.
    pub fn check(&self) -> Result<()> {
        lock(&self.mailbox).error.take().map_or(Ok(()), Err)
    }

    /// Drops what was offered, and what is being confirmed.
    pub fn pause(&self) {
        let mut mailbox = lock(&self.mailbox);
        mailbox.offered = None;
        mailbox.confirming.cancel();
    }

    /// Saves the case if a plain run bears it out. A hang gets a few times the search's limit, not the whole timeout.
    pub fn try_to_keep(&self, case: &Case, cancel: &Cancel) -> Result<bool> {
        let (oracle, target) = (self.oracle, self.oracle.target());
        let claim = Confirmed::new(oracle, case, &oracle.flags(case), &target.failure, target.rate)?;
        let limits = Limits { cpu_time: oracle.limits().cpu_time.map(|limit| limit * 4), ..oracle.limits() };
        let fails = claim.fails_once(oracle, limits, cancel);
        self.check_compiler()?;
        // Under the lock, so that a save that was cancelled cannot land after the final one.
        let mut saved = lock(&self.saved);
        let is_kept = fails? && cancel.check().is_ok();
        if is_kept {
            self.observer.save(&claim.file())?;
            *saved = claim;
        }
        Ok(is_kept)
    }

    pub fn keep(&self, result: Confirmed) -> Result<()> {
        self.check_compiler()?;
        let mut saved = lock(&self.saved);
        self.observer.save(&result.file())?;
        *saved = result;
        Ok(())
    }

    /// What was saved under a short limit may be as slow as the result that turned out not to hang.
    pub fn roll_back(&self) -> Result<()> {
        if self.oracle.target().failure.was_stopped() {
            self.keep(self.original.clone())
        } else {
            self.check_compiler()
        }
    }

    pub fn saved(&self) -> Confirmed {
        lock(&self.saved).clone()
    }

    pub fn check_compiler(&self) -> Result<()> {
        let compiler = &self.oracle.subject.compiler;
        ensure!(
            compiler.stamp() == self.stamp,
            "{} changed during the reduction. The output holds the best result for the old build; reduce that again",
            compiler.program
        );
        Ok(())
    }
}
