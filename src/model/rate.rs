//! How often a failure showed.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub failures: usize,
    pub runs: usize,
}

impl Rate {
    pub const ONCE: Self = Self { failures: 1, runs: 1 };

    pub fn is_deterministic(self) -> bool {
        self.failures == self.runs
    }

    pub fn share(self) -> f64 {
        self.failures as f64 / self.runs.max(1) as f64
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.failures, self.runs)
    }
}
