//! Hangs and deadlocks, from the stacks of all threads.

use std::collections::{BTreeMap, BTreeSet};

use super::failure::Failure;
use super::frame::Frame;
use super::kind::Kind;
use super::rules::{Rules, Weight};
use super::stage::Stage;
use crate::support::count;

/// One thread's own frames, at one or more moments.
pub struct Thread {
    pub name: String,
    pub samples: Vec<Vec<Frame>>,
}

impl Thread {
    /// A worker without work, or the main thread while it waits for the workers.
    pub fn is_idle(&self) -> bool {
        let waits = |frames: &Vec<Frame>| {
            // On a stripped build the pool has no names, but it is only a few frames deep.
            let first = frames.iter().find(|frame| Rules::default().weight(frame) != Weight::Plumbing);
            first.is_none_or(|frame| frame.name().map_or(frames.len() <= 3, |name| name.contains("ThreadPool")))
        };
        self.samples.iter().all(waits)
    }

    fn shared(&self) -> Vec<Frame> {
        let samples: Vec<&Vec<Frame>> = self.samples.iter().filter(|frames| !frames.is_empty()).collect();
        // A sample that the unwinder gave up on says nothing about the outer frames.
        let mut bottoms = BTreeMap::<_, usize>::new();
        samples.iter().for_each(|frames| *bottoms.entry(frames.last()).or_default() += 1);
        let usual = bottoms.into_iter().find(|(_, count)| count * 2 > samples.len()).map(|(bottom, _)| bottom);
        let whole: Vec<_> =
            samples.iter().filter(|frames| usual.is_none_or(|bottom| frames.last() == bottom)).collect();
        let Some(shortest) = whole.iter().min_by_key(|frames| frames.len()) else { return Vec::new() };
        shortest.iter().filter(|frame| whole.iter().all(|frames| frames.contains(frame))).cloned().collect()
    }

    /// How many different stacks it showed: a thread that spins shows many, one that waits shows one.
    fn restlessness(&self) -> usize {
        self.samples.iter().collect::<BTreeSet<_>>().len()
    }
}

pub fn hang(threads: &[Thread], kind: Kind) -> Failure {
    let mut failure = Failure::new(kind, "");
    let busy = threads.iter().filter(|thread| !thread.is_idle());
    if let Some(thread) = busy.max_by_key(|thread| (thread.restlessness() > 1, thread.shared())) {
        failure.frames = thread.shared();
        failure.also_seen = thread.samples.iter().flatten().cloned().collect::<BTreeSet<_>>().into_iter().collect();
        failure.stage = Stage::of(&failure.frames);
    }
    failure
}

pub fn deadlock(threads: &[Thread]) -> Failure {
    let rules = Rules::default();
    let top = |frames: &[Frame]| frames.iter().position(|frame| rules.weight(frame) != Weight::Plumbing);
    let blocked: Vec<(&Thread, Vec<Frame>)> =
        threads.iter().filter(|thread| !thread.is_idle()).map(|thread| (thread, thread.shared())).collect();
    let enters_twice = |frames: &[Frame]| {
        top(frames).is_some_and(|at| {
            frames[at..].iter().skip_while(|frame| **frame == frames[at]).any(|frame| *frame == frames[at])
        })
    };
    let mut failure = Failure::new(Kind::Deadlock, "");
    // The others only queue behind the thread that took the lock twice.
    let Some((thread, frames)) = blocked.iter().min_by_key(|(_, frames)| (!enters_twice(frames), frames)) else {
        return failure;
    };
    let place = top(frames).map(|at| &frames[at]);
    let name = place.map_or("the same function".to_owned(), Frame::to_string);
    let alike = blocked.iter().filter(|(_, frames)| top(frames).map(|at| &frames[at]) == place).count();
    failure.message = format!("{} blocked in {name}", count(alike, "thread"));
    if blocked.len() > alike {
        failure.notes.push(format!("{} blocked elsewhere", count(blocked.len() - alike, "thread")));
    }
    if enters_twice(frames) {
        failure
            .notes
            .push(format!("thread {} entered {name} twice, so it waits for a lock that it holds", thread.name));
    }
    Failure { stage: Stage::of(frames), frames: frames.clone(), ..failure }
}
