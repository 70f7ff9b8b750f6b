//! A check with the answers that it has given. A new check brings a new cache, so a late worker cannot leave a stale
//! answer.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;
use xxhash_rust::xxh3::Xxh3Default;

use crate::check::Check;
use crate::oracle::Answer;
use crate::support::cancel::Cancel;
use crate::support::{clock, lock};

/// A hash of a case's text and flags.
pub type Key = u128;

pub fn key(case: &Case) -> Key {
    let mut hasher = Xxh3Default::new();
    (case.text(), case.flags()).hash(&mut hasher);
    hasher.digest128()
}

pub struct Cache {
    pub check: Box<dyn Check>,
    answers: Mutex<HashMap<Key, Answer>>,
    last_test_time: Mutex<Duration>,
}

impl Cache {
    pub fn new(check: Box<dyn Check>) -> Arc<Self> {
        Arc::new(Self { check, answers: Mutex::default(), last_test_time: Mutex::default() })
    }

    pub fn last_test_time(&self) -> Duration {
        *lock(&self.last_test_time)
    }

    pub fn known(&self, key: Key) -> Option<Answer> {
        lock(&self.answers).get(&key).copied()
    }

    pub fn test(&self, case: &Case, key: Key, cancel: &Cancel) -> Result<Answer> {
        if let Some(answer) = self.known(key) {
            return Ok(answer);
        }
        let started = clock::now();
        let answer = self.check.test(case, cancel)?;
        *lock(&self.last_test_time) = clock::now() - started;
        // Two workers can race on one case. The search may already have acted on the first answer.
        Ok(*lock(&self.answers).entry(key).or_insert(answer))
    }
}
