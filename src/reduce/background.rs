//! A search that begins before a slow test of the input has finished: the whole timeout of a hang, or Valgrind. Nothing
//! is saved until it has.

use std::sync::Mutex;

use anyhow::{Result, anyhow};
use reducer_passes::Case;

use super::reducer::Reducer;
use crate::check::BackgroundCheck;
use crate::oracle::KnownFailure;
use crate::search::{Found, Observer, Progress};
use crate::support::cancel::Cancel;
use crate::support::lock;

/// Holds saves back until it is opened.
struct Gate<'a> {
    observer: &'a dyn Observer,
    state: Mutex<State>,
}

enum State {
    /// With the last save.
    Closed(Option<Box<KnownFailure>>),
    Open,
}

impl Gate<'_> {
    fn open(&self) -> Result<()> {
        let mut state = lock(&self.state);
        match std::mem::replace(&mut *state, State::Open) {
            State::Closed(Some(known)) => self.observer.save(&known),
            _ => Ok(()),
        }
    }
}

impl Observer for Gate<'_> {
    fn progress(&self, progress: &Progress) {
        self.observer.progress(progress);
    }

    fn improve(&self, case: &Case) {
        self.observer.improve(case);
    }

    fn wants_checkpoints(&self) -> bool {
        matches!(*lock(&self.state), State::Open)
    }

    fn save(&self, known: &KnownFailure) -> Result<()> {
        match &mut *lock(&self.state) {
            State::Closed(last) => *last = Some(Box::new(known.clone())),
            State::Open => self.observer.save(known)?,
        }
        Ok(())
    }
}

/// `None` if the input turns out not to be as was presumed. `search` takes its observer and what cancels it.
pub fn search_while_testing(
    check: BackgroundCheck,
    observer: &dyn Observer,
    reducer: &Reducer,
    search: impl FnOnce(&dyn Observer, &Cancel) -> Result<Found>,
) -> Result<Option<Found>> {
    let testing = reducer.reproducing.detached();
    let searching = reducer.cancel.detached();
    let gate = Gate { observer, state: Mutex::new(State::Closed(None)) };
    let test_input = || {
        let holds = check(&testing).and_then(|holds| if holds { gate.open().map(|()| true) } else { Ok(false) });
        if !matches!(holds, Ok(true)) {
            searching.cancel();
        }
        holds
    };
    std::thread::scope(|scope| {
        let tester = std::thread::Builder::new().spawn_scoped(scope, test_input)?;
        let found = search(&gate, &searching).inspect_err(|_| testing.cancel())?;
        let holds = tester.join().map_err(|_| anyhow!("the thread that tests the input has panicked"))??;
        Ok(holds.then_some(found))
    })
}
