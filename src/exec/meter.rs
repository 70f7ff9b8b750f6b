//! Counts a run's time fairly, and holds it to its limits.
//!
//! A run is charged for the processor time that it uses and for the time that it sleeps of its own accord, but never
//! for more than the clock shows. So a busy machine or a suspension makes no hang of a healthy run.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::limits::Limits;
use super::snapshot::Snapshot;
use crate::trace::Ending;

/// How often a run is looked at: at first, and once it has gone on for long. Most end before the first look.
const SHORTEST_TICK: Duration = Duration::from_millis(25);
const LONGEST_TICK: Duration = Duration::from_millis(100);

/// Each `now` is a reading of one clock.
pub struct Meter {
    started: Duration,
    last_look: Duration,
    before: Snapshot,
    latest: Snapshot,
    cpu_time: Duration,
    asleep: Duration,
    suspended: Duration,
}

impl Meter {
    pub fn new(now: Duration) -> Self {
        let (before, latest, cpu_time, asleep, suspended) = Default::default();
        Self { started: now, last_look: now, before, latest, cpu_time, asleep, suspended }
    }

    fn tick(&self) -> Duration {
        ((self.last_look - self.started) / 16).clamp(SHORTEST_TICK, LONGEST_TICK)
    }

    pub fn until_next_look(&self, now: Duration) -> Duration {
        (self.last_look + self.tick()).saturating_sub(now)
    }

    /// Of the time since the last look, what can be put down to the run: we may have been held up ourselves.
    fn since_last_look(&self, now: Duration) -> Duration {
        (now - self.last_look).min(self.tick() * 2)
    }

    pub fn look(&mut self, now: Duration, snapshot: Snapshot) {
        let worked = snapshot.cpu_time.saturating_sub(self.cpu_time);
        if snapshot.is_suspended {
            self.suspended += self.since_last_look(now);
        } else if !snapshot.is_runnable {
            self.asleep += self.since_last_look(now).saturating_sub(worked);
        }
        self.cpu_time += worked;
        (self.before, self.latest, self.last_look) = (self.latest, snapshot, now);
    }

    pub fn time(&self, now: Duration) -> Duration {
        (self.cpu_time + self.asleep).min(self.last_look - self.started) + self.since_last_look(now)
    }

    /// That is no hang, but nor can it be waited for without end: nobody may know of it.
    pub fn ensure_not_suspended_for_good(&self, limits: &Limits) -> Result<()> {
        ensure!(
            self.suspended < limits.time.max(Duration::from_secs(30)),
            "the program has been suspended for {} s. If it asks for something on the terminal, it cannot have that here",
            self.suspended.as_secs()
        );
        Ok(())
    }

    /// Why the run must be stopped, as of the last look.
    pub fn exceeded(&self, limits: &Limits) -> Option<Ending> {
        let (before, latest) = (&self.before, &self.latest);
        let time_limit = limits.cutoff.map_or(limits.time, |cutoff| cutoff.min(limits.time));
        if latest.mebibytes > limits.mebibytes {
            Some(Ending::OverMemoryLimit { mebibytes: limits.mebibytes })
        } else if latest.blocked_since.is_some() && latest.blocked_since == before.blocked_since {
            Some(Ending::Deadlocked)
        } else if self.time(self.last_look) >= time_limit {
            Some(Ending::TimedOut { was_spinning: latest.is_runnable || latest.cpu_time > before.cpu_time })
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After how many seconds a limit of one second stops a run that gets `share` of a processor, in this state.
    fn stopped_after(share: f64, state: Snapshot) -> Option<u64> {
        let limits = Limits { time: Duration::from_secs(1), cutoff: None, mebibytes: u64::MAX };
        let (mut meter, mut now) = (Meter::new(Duration::ZERO), Duration::ZERO);
        while meter.exceeded(&limits).is_none() && now.as_secs() < 100 {
            now += meter.until_next_look(now);
            meter.look(now, Snapshot { cpu_time: now.mul_f64(share), ..state });
        }
        meter.exceeded(&limits).map(|_| now.as_secs())
    }

    #[test]
    fn work_and_sleep_count_and_starvation_and_suspension_do_not() {
        let runnable = Snapshot { is_runnable: true, ..Snapshot::default() };
        assert_eq!([1.0, 8.0, 1.0 / 32.0].map(|share| stopped_after(share, runnable)), [Some(1), Some(1), Some(32)]);
        assert_eq!(stopped_after(0.0, Snapshot::default()), Some(1));
        assert_eq!(stopped_after(0.0, Snapshot { is_suspended: true, ..Snapshot::default() }), None);
    }

    #[test]
    fn a_long_suspension_is_an_error() {
        let limits = Limits { time: Duration::from_secs(1), cutoff: None, mebibytes: u64::MAX };
        let (mut meter, mut now) = (Meter::new(Duration::ZERO), Duration::ZERO);
        while meter.ensure_not_suspended_for_good(&limits).is_ok() {
            now += meter.until_next_look(now);
            meter.look(now, Snapshot { is_suspended: true, ..Snapshot::default() });
        }
        assert_eq!(now.as_secs(), 30);
    }
}
