//! Tests a cursor's candidates in parallel, by guessing the answers that are still out.
//!
//! Where a win is guessed, the next candidate holds both edits, so parallel wins merge. A wrong guess cancels the
//! tests that rested on it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rayon::ThreadPool;

use super::cache::{self, Cache, Key};
use super::cursor::{Candidate, Cursor};
use crate::oracle::Answer;
use crate::support::cancel::{Cancel, Stopped};

pub enum Event<'a> {
    Started(&'a Candidate),
    /// In the order of the search, whatever the order of the tests.
    Answered(&'a Candidate, Answer),
    /// Nothing has happened for a moment.
    Waiting,
}

struct Step {
    cursor: Cursor,
    candidate: Candidate,
    key: Key,
    /// The answer that the steps after this one rest on.
    guess: Answer,
}

impl Step {
    fn after(&self, answer: Answer) -> Cursor {
        let mut cursor = self.cursor.clone();
        cursor.record(&self.candidate.case, answer);
        cursor
    }
}

pub struct Scheduler {
    cache: Arc<Cache>,
    pool: Arc<ThreadPool>,
    cancel: Cancel,
    /// For each pass, and separately for its promising candidates, how its last answers lean: up for wins.
    trends: HashMap<(&'static str, bool), i8>,
}

/// Cancels its tests when it is dropped.
#[derive(Default)]
struct Running(HashMap<Key, (u64, Cancel)>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.values().for_each(|(_, cancel)| cancel.cancel());
    }
}

impl Scheduler {
    pub fn new(cache: Arc<Cache>, pool: Arc<ThreadPool>, cancel: Cancel) -> Self {
        Self { cache, pool, cancel, trends: HashMap::new() }
    }

    /// Drives the cursor until it has no more candidates, and returns it there.
    pub fn run(&mut self, mut settled: Cursor, mut on_event: impl FnMut(Event) -> Result<()>) -> Result<Cursor> {
        let (sender, receiver) = mpsc::channel();
        let (mut steps, mut running, mut serial) = (VecDeque::<Step>::new(), Running::default(), 0);
        // The cursor after all steps, once it has no more candidates.
        let mut end = None;
        loop {
            self.cancel.check()?;
            // An answer that is in can refute a guess before those ahead of it are.
            let refutes = |step: &Step| self.cache.known(step.key).filter(|&answer| answer != step.guess);
            if let Some((index, answer)) =
                steps.iter().enumerate().find_map(|(index, step)| Some((index, refutes(step)?)))
            {
                steps.truncate(index + 1);
                (steps[index].guess, end) = (answer, None);
            }
            while let Some(step) = steps.pop_front_if(|step| self.cache.known(step.key) == Some(step.guess)) {
                self.learn(&step.candidate, step.guess);
                on_event(Event::Answered(&step.candidate, step.guess))?;
                settled = step.after(step.guess);
            }
            if let Some(end) = end.take_if(|_| steps.is_empty()) {
                return Ok(end);
            }

            let jobs = self.pool.current_num_threads();
            let open = steps.iter().filter(|step| self.cache.known(step.key).is_none()).count();
            let may_extend = end.is_none() && open < jobs && steps.len() < jobs * 16;
            if may_extend {
                let mut cursor = steps.back().map_or_else(|| settled.clone(), |last| last.after(last.guess));
                match cursor.next() {
                    None => end = Some(cursor),
                    Some(candidate) => {
                        let key = cache::key(&candidate.case);
                        let guess = self.cache.known(key).unwrap_or_else(|| self.guess(&candidate));
                        steps.push_back(Step { cursor, candidate, key, guess });
                    }
                }
            }
            if let Some(step) =
                steps.iter().find(|step| self.cache.known(step.key).is_none() && !running.0.contains_key(&step.key))
            {
                on_event(Event::Started(&step.candidate))?;
                serial += 1;
                let (cache, sender, case, key, cancel) =
                    (self.cache.clone(), sender.clone(), step.candidate.case.clone(), step.key, self.cancel.detached());
                running.0.insert(key, (serial, cancel.clone()));
                self.pool.spawn_fifo(move || _ = sender.send((key, serial, cache.test(&case, key, &cancel))));
                continue;
            }
            if may_extend {
                continue;
            }
            let useless = running.0.extract_if(|key, _| steps.iter().all(|step| step.key != *key));
            useless.for_each(|(_, (_, cancel))| cancel.cancel());
            if steps.front().is_none_or(|step| self.cache.known(step.key).is_some()) {
                continue;
            }
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok((key, serial, result)) if running.0.get(&key).is_some_and(|(own, _)| *own == serial) => {
                    running.0.remove(&key);
                    result?;
                }
                Ok((.., Err(error))) if !error.is::<Stopped>() => return Err(error),
                Ok(_) => {}
                Err(mpsc::RecvTimeoutError::Timeout) => on_event(Event::Waiting)?,
                Err(error) => return Err(anyhow!(error)),
            }
        }
    }

    fn trend(&mut self, candidate: &Candidate) -> &mut i8 {
        let at_first = if candidate.is_promising { 2 } else { -2 };
        self.trends.entry((candidate.pass.name(), candidate.is_promising)).or_insert(at_first)
    }

    fn guess(&mut self, candidate: &Candidate) -> Answer {
        if *self.trend(candidate) > 0 { Answer::Interesting } else { Answer::Uninteresting }
    }

    fn learn(&mut self, candidate: &Candidate, answer: Answer) {
        let trend = self.trend(candidate);
        *trend = (*trend + if answer == Answer::Interesting { 1 } else { -1 }).clamp(-3, 3);
    }
}
