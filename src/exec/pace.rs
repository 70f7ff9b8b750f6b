//! How long healthy runs take, as candidates shrink.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use crate::support::lock;

const RECENT_RUNS: usize = 6;

#[derive(Default)]
pub struct Pace(Mutex<VecDeque<Duration>>);

impl Pace {
    pub fn record(&self, time: Duration) {
        let mut times = lock(&self.0);
        times.push_front(time);
        times.truncate(RECENT_RUNS);
    }

    pub fn longest_recent(&self) -> Option<Duration> {
        lock(&self.0).iter().max().copied()
    }
}
