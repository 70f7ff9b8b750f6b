//! Keeps the best confirmed case on disk, while the search goes on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use reducer_passes::Case;

use super::cache::{Cache, key};
use super::setup::{Observer, Rewriter};
use crate::check::{Check, Effort};
use crate::oracle::KnownFailure;
use crate::support::cancel::{Cancel, Stopped};
use crate::support::{clock, lock};

/// Saving takes a plain run, so it waits at least this long after the last.
const SHORTEST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 2000 });

#[derive(Default)]
struct Mailbox {
    /// Better than what is saved, by the fast tests of this check.
    offered: Option<(Case, Arc<Cache>)>,
    confirming: Cancel,
    is_closed: bool,
    error: Option<anyhow::Error>,
}

pub struct Checkpoints<'a> {
    observer: &'a dyn Observer,
    rewriter: &'a dyn Rewriter,
    saved: Mutex<KnownFailure>,
    has_confirmed: AtomicBool,
    mailbox: Mutex<Mailbox>,
    closed: Condvar,
}

impl<'a> Checkpoints<'a> {
    /// Saves the input as it came, which is the one file that is known to fail. It has not been run under a header.
    pub fn new(observer: &'a dyn Observer, rewriter: &'a dyn Rewriter, input: &KnownFailure) -> Result<Self> {
        observer.save(input)?;
        Ok(Self {
            observer,
            rewriter,
            saved: input.clone().into(),
            has_confirmed: false.into(),
            mailbox: Mutex::default(),
            closed: Condvar::new(),
        })
    }

    pub fn while_saving<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        struct Close<'a, 'b>(&'a Checkpoints<'b>);
        impl Drop for Close<'_, '_> {
            fn drop(&mut self) {
                lock(&self.0.mailbox).is_closed = true;
                self.0.pause();
                self.0.closed.notify_all();
            }
        }
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .spawn_scoped(scope, || self.save_now_and_then())
                .context("cannot start a thread")?;
            let _close = Close(self);
            work()
        })
    }

    fn save_now_and_then(&self) {
        let (mut pause, began) = (SHORTEST_PAUSE, clock::now());
        while let Ok((mut mailbox, _)) =
            self.closed.wait_timeout_while(lock(&self.mailbox), pause, |mailbox| !mailbox.is_closed)
            && !mailbox.is_closed
        {
            let is_due = |(_, cache): &mut (Case, Arc<Cache>)| {
                self.observer.wants_checkpoints() && clock::now() - began >= cache.check.hints().checkpoint_time * 4
            };
            let Some((case, cache)) = mailbox.offered.take_if(is_due) else { continue };
            mailbox.confirming = Cancel::default();
            let (cancel, started) = (mailbox.confirming.clone(), clock::now());
            drop(mailbox);
            let error = self.try_to_keep(&case, &*cache.check, &cancel).err();
            lock(&self.mailbox).error = error.filter(|error| !error.is::<Stopped>());
            // Most is won early, so a long search can afford to save less often.
            let cost = clock::now() - started;
            pause = SHORTEST_PAUSE.max((clock::now() - began).clamp(cost * 4, cost * 9));
        }
    }

    pub fn offer(&self, case: &Case, cache: &Arc<Cache>) {
        lock(&self.mailbox).offered = Some((case.clone(), cache.clone()));
    }

    /// Hands on an error of saving in the background, so that the search does not go on in vain.
    pub fn take_error(&self) -> Result<()> {
        lock(&self.mailbox).error.take().map_or(Ok(()), Err)
    }

    /// Drops what was offered, and what is being confirmed.
    pub fn pause(&self) {
        let mut mailbox = lock(&self.mailbox);
        mailbox.offered = None;
        mailbox.confirming.cancel();
    }

    /// Saves the case if it is smaller than what is saved, and a quick confirmation holds.
    pub fn try_to_keep(&self, case: &Case, check: &dyn Check, cancel: &Cancel) -> Result<bool> {
        let saved = lock(&self.saved).case.candidate();
        let is_smaller = length(case) < length(&saved) && !self.has_more_operations(case, &saved, cancel)?;
        let gains_header = !self.has_confirmed.load(Relaxed) && key(case) == key(&saved);
        if !is_smaller && !gains_header {
            return Ok(false);
        }
        let Some(known) = check.confirm(case, Effort::Quick, cancel)? else { return Ok(false) };
        // Under the lock, so that a save that was cancelled cannot land after the final one.
        let mut saved = lock(&self.saved);
        cancel.check()?;
        self.observer.save(&known)?;
        *saved = known;
        self.has_confirmed.store(true, Relaxed);
        Ok(true)
    }

    /// Generic form is so wordy that a case in custom syntax can be shorter with three times the operations.
    fn has_more_operations(&self, case: &Case, saved: &Case, cancel: &Cancel) -> Result<bool> {
        let Some(saved_operations) = saved.operations() else { return Ok(false) };
        let operations = self.rewriter.count_operations(case, cancel)?;
        Ok(operations.is_some_and(|operations| operations > saved_operations))
    }

    pub fn keep(&self, known: &KnownFailure) -> Result<()> {
        let mut saved = lock(&self.saved);
        self.observer.save(known)?;
        *saved = known.clone();
        self.has_confirmed.store(true, Relaxed);
        Ok(())
    }

    pub fn saved(&self) -> KnownFailure {
        lock(&self.saved).clone()
    }
}

/// The bytes of the text, and then those of the flags.
fn length(case: &Case) -> (usize, usize) {
    let flag_bytes = case.flags().iter().flat_map(|flag| flag.words()).map(str::len).sum();
    (case.text().len(), flag_bytes)
}
