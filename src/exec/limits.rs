//! How long a run may take. Every timeout and cutoff is worked out here.
//!
//! The *timeout* is the user's: a run that reaches it is a hang. A *cutoff* is shorter, and is for candidates, of which
//! there are too many to wait for each.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use crate::model::Program;
use crate::support::lock;

/// Processor time is counted in steps of 10 ms, so no run is given less than this.
const SHORTEST_CUTOFF: Duration = Duration::from_millis(50);
/// An opt tool has finished with a test-sized input long before this, so a run that has not most likely hangs.
const LIKELY_HANG: Duration = Duration::from_millis(300);
const RECENT_RUNS: usize = 6;

/// Times leave out what a process spends suspended, or waiting for a processor or the disk.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// A shorter limit, learnt from runs at the lowest rigor. A new process gets its time to start on top.
    pub cutoff: Option<Duration>,
    pub mebibytes: u64,
}

impl Limits {
    /// For a question such as `--version`.
    pub const QUESTION: Self = Self { time: Duration::from_secs(5), cutoff: None, mebibytes: u64::MAX };
    /// A user's test script may have a timeout of its own to wait for.
    pub const SCRIPT_TIMEOUT: Duration = Duration::from_secs(300);

    pub fn default_timeout(program: &Program, input_bytes: usize) -> Duration {
        let kibibytes = input_bytes as u64 >> 10;
        Duration::from_secs(if program.is_driver() {
            // A whole compile takes seconds for a few lines, and many minutes for a model.
            (60 + kibibytes).min(1800)
        } else {
            // Ten seconds tell a hang from a healthy run on a test-sized input. A model needs longer just to parse.
            (10 + 2 * (kibibytes >> 10)).min(300)
        })
    }

    pub fn with_cutoff(self, cutoff: Option<Duration>) -> Self {
        Self { cutoff, ..self }
    }

    /// Where the failure ends by itself, a run that takes many times as long as a `typical` one is of no use.
    pub fn patient_beside(self, typical: Duration) -> Self {
        self.with_cutoff(Some(typical * 10 + SHORTEST_CUTOFF * 4))
    }

    /// Where the failure is that a run does not end, every success of ours costs the whole cutoff. So it is tight.
    pub fn tight_beside(self, healthy: Duration) -> Self {
        self.with_cutoff(Some((healthy * 3).max(SHORTEST_CUTOFF)))
    }

    /// The same where no healthy run has been timed.
    pub fn tight(self) -> Self {
        self.with_cutoff(Some((self.time / 20).max(SHORTEST_CUTOFF)))
    }

    /// For a first look at whether an opt tool hangs. `None` if the timeout is hardly longer.
    pub fn to_presume_hang(self) -> Option<Self> {
        (self.time > LIKELY_HANG * 2).then_some(self.with_cutoff(Some(LIKELY_HANG)))
    }

    /// For a run under something that makes it this many times as slow.
    pub fn slowed(self, factor: u32) -> Self {
        Self { time: self.time * factor, ..self.with_longer_cutoff(factor) }
    }

    pub fn with_longer_cutoff(self, factor: u32) -> Self {
        self.with_cutoff(self.cutoff.map(|cutoff| cutoff * factor))
    }

    /// Whether a run may be stopped before its timeout.
    pub fn cuts_off(self) -> bool {
        self.cutoff.is_some_and(|cutoff| cutoff < self.time)
    }
}

/// How long healthy runs take, as candidates shrink.
#[derive(Default)]
pub struct Pace(Mutex<VecDeque<Duration>>);

impl Pace {
    pub fn record(&self, time: Duration) {
        let mut times = lock(&self.0);
        times.push_front(time);
        times.truncate(RECENT_RUNS);
    }

    /// The tight limits that recent runs call for.
    pub fn limits(&self, whole: Limits) -> Limits {
        match lock(&self.0).iter().max() {
            Some(&longest) => whole.tight_beside(longest),
            None => whole.tight(),
        }
    }
}
