//! A clock that stands still while this process is suspended, so that Ctrl-Z uses up no time limit.

use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use super::sync::lock;

/// A thread reads the clock this often. So a much longer gap between two readings is time in which we did not run.
const TICK: Duration = Duration::from_millis(50);
const LONGEST_GAP: Duration = Duration::from_millis(250);

struct Clock {
    last_reading: Instant,
    time: Duration,
    longest_gap: Duration,
}

static CLOCK: LazyLock<Mutex<Clock>> = LazyLock::new(|| {
    let ticker = std::thread::Builder::new().spawn(|| {
        loop {
            std::thread::sleep(TICK);
            now();
        }
    });
    let longest_gap = if ticker.is_ok() { LONGEST_GAP } else { Duration::MAX };
    Mutex::new(Clock { last_reading: Instant::now(), time: Duration::ZERO, longest_gap })
});

/// The time since the first reading.
pub fn now() -> Duration {
    let mut clock = lock(&CLOCK);
    let reading = Instant::now();
    let gap = (reading - clock.last_reading).min(clock.longest_gap);
    (clock.last_reading, clock.time) = (reading, clock.time + gap);
    clock.time
}
