//! What each pass has cost and won.

use std::time::Duration;

use reducer_passes::Case;
use serde::Serialize;

use crate::support::clock;

#[derive(Clone, Serialize)]
pub struct PassTally {
    pub name: &'static str,
    /// Candidates that it sent to the compiler.
    pub tests: usize,
    pub wins: usize,
    pub seconds: f64,
}

pub struct Progress {
    pub pass: &'static str,
    pub bytes: usize,
    /// While the text is in generic form.
    pub operations: Option<usize>,
    pub elapsed: Duration,
    /// Of the last test.
    pub test_time: Duration,
}

pub struct Tally {
    started: Duration,
    last: Duration,
    passes: Vec<PassTally>,
    history: Vec<(Duration, usize)>,
    pub operations: Option<usize>,
}

impl Tally {
    pub fn new(started: Duration) -> Self {
        Self { started, last: clock::now(), passes: Vec::new(), history: Vec::new(), operations: None }
    }

    fn of(&mut self, name: &'static str) -> &mut PassTally {
        let known = self.passes.iter().position(|pass| pass.name == name);
        self.passes.extend(known.is_none().then_some(PassTally { name, tests: 0, wins: 0, seconds: 0.0 }));
        let index = known.unwrap_or(self.passes.len() - 1);
        &mut self.passes[index]
    }

    pub fn test(&mut self, pass: &'static str) {
        self.of(pass).tests += 1;
    }

    /// The time since the last answer goes to this pass.
    pub fn answer(&mut self, pass: &'static str, has_won: bool) {
        let now = clock::now();
        let spent = now - std::mem::replace(&mut self.last, now);
        let tally = self.of(pass);
        tally.seconds += spent.as_secs_f64();
        tally.wins += usize::from(has_won);
    }

    pub fn size(&mut self, generic: &Case) {
        let has_root = generic.text().contains("\"builtin.module\"(");
        let operations = generic.size().generic_operations().saturating_sub(has_root.into());
        if self.operations.replace(operations) != Some(operations) {
            self.history.push((clock::now() - self.started, operations));
        }
    }

    pub fn progress(&self, pass: &'static str, best: &Case, test_time: Duration) -> Progress {
        Progress {
            pass,
            bytes: best.text().len(),
            operations: self.operations,
            elapsed: clock::now() - self.started,
            test_time,
        }
    }

    pub fn finish(self) -> (Vec<PassTally>, Vec<(Duration, usize)>) {
        (self.passes, self.history)
    }
}
