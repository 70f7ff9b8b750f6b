//! The order of the search, as a value: given the answers so far, the next candidate is fixed.
//!
//! The scheduler copies a cursor to look ahead. That only fills the cache early, so the result does not depend on
//! how many tests run at once.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use reducer_passes::{Case, Level, Odds, Pass, Proposals};

use super::keep::Keep;
use crate::check::Hints;
use crate::model::LARGE_BYTES;
use crate::oracle::Answer;

/// Up to this many edits with poor odds are tried one by one from the start.
const FEW_EDITS: usize = 12;

#[derive(Clone)]
pub struct Cursor {
    pub best: Case,
    passes: Arc<[&'static Pass]>,
    pass: usize,
    round: usize,
    work: Option<Work>,
    pass_has_won: bool,
    /// Passes in a row that have won nothing. When that is all of them, the search is at its fixed point.
    quiet_passes: usize,
    operations_at_sweep_start: usize,
    /// The pass before which the first sweep has been.
    swept: usize,
    pauses: bool,
    has_paused: bool,
    pub memory: Memory,
    hints: Hints,
    keep: Keep,
}

/// What one cursor hands on to the next.
#[derive(Clone, Default)]
pub struct Memory {
    /// For each pass, the outline of the case on which it last won nothing.
    pub exhausted: Arc<HashMap<&'static str, Outline>>,
}

/// The numbers of operations, of values and of flags. Types, attributes and names leave them as they are.
type Outline = [usize; 3];

fn outline(case: &Case) -> Outline {
    [case.size().generic_operations(), memchr::memchr_iter(b'%', case.text().as_bytes()).count(), case.flags().len()]
}

/// One round of a pass. Each candidate is the round's base with the accepted edits and one more chunk.
#[derive(Clone)]
struct Work {
    proposals: Arc<Proposals>,
    edits: Arc<[usize]>,
    accepted: Arc<Vec<usize>>,
    /// Largest first. The front is being tested.
    chunks: VecDeque<Chunk>,
    /// Some took off too little of a large case to be worth a test yet.
    has_put_off_edits: bool,
}

#[derive(Clone)]
struct Chunk {
    edits: Range<usize>,
    /// The next chunk is the rest of a whole that failed. So if this one wins, that one is known to fail.
    is_first_half: bool,
}

pub struct Candidate {
    pub case: Case,
    pub pass: &'static Pass,
    /// Such candidates win more often than not, and the others about one time in eight.
    pub is_promising: bool,
}

impl Cursor {
    pub fn new(best: Case, passes: Vec<&'static Pass>, memory: Memory, hints: Hints) -> Self {
        let operations_at_sweep_start = usize::MAX;
        Self {
            best,
            passes: passes.into(),
            pass: 0,
            round: 0,
            work: None,
            pass_has_won: false,
            quiet_passes: 0,
            operations_at_sweep_start,
            swept: 0,
            pauses: false,
            has_paused: false,
            memory,
            hints,
            keep: Keep::default(),
        }
    }

    pub fn keeping(self, keep: &Keep) -> Self {
        Self { keep: keep.clone(), ..self }
    }

    /// It stops after each sweep through all passes that is not the last.
    pub fn pausing(self) -> Self {
        Self { pauses: true, ..self }
    }

    pub fn has_paused(&self) -> bool {
        self.has_paused
    }

    /// With the case that has won in the meantime, if one has.
    pub fn resume(&mut self, winner: Option<Case>) {
        self.has_paused = false;
        if let Some(winner) = winner {
            (self.best, self.quiet_passes) = (winner, 0);
        }
    }

    /// The next candidate, or `None` at a pause or the fixed point. Follow it with `record`.
    pub fn next(&mut self) -> Option<Candidate> {
        loop {
            let Some(work) = self.work.as_mut().filter(|work| !work.chunks.is_empty()) else {
                self.next_round()?;
                continue;
            };
            let chunk = work.chunks[0].edits.clone();
            let case = work.proposals.apply(&[&work.accepted[..], &work.edits[chunk]].concat());
            let bytes = self.best.text().len();
            let is_first_sweep = self.pass >= self.swept;
            // A test of a large case takes long, so the first sweep tries only what takes off a tenth.
            let can_wait = |case: &Case| {
                is_first_sweep && bytes > LARGE_BYTES && (bytes / 10 * 9..bytes).contains(&case.text().len())
            };
            match case {
                Some(case) if can_wait(&case) => {
                    work.chunks.pop_front();
                    work.has_put_off_edits = true;
                    // So that there is another sweep.
                    self.pass_has_won = true;
                }
                Some(case) if case.size() < self.best.size() && self.keep.allows(&self.best, &case) => {
                    let (pass, keeps_most) = (self.passes[self.pass], case.text().len() > bytes / 2);
                    let is_promising =
                        is_first_sweep && keeps_most && pass.odds() == Odds::Good && pass.level() != Level::Command;
                    return Some(Candidate { case, pass, is_promising });
                }
                // What these edits touch is gone already.
                Some(case) if case.size() == self.best.size() => _ = work.chunks.pop_front(),
                _ => work.split_front(self.hints),
            }
        }
    }

    pub fn record(&mut self, candidate: &Case, answer: Answer) {
        let Some(work) = &mut self.work else { return };
        let chunk = work.chunks[0].clone();
        if answer == Answer::Interesting {
            Arc::make_mut(&mut work.accepted).extend(&work.edits[chunk.edits]);
            work.chunks.pop_front();
            if chunk.is_first_half {
                work.split_front(self.hints);
            }
            (self.best, self.pass_has_won) = (candidate.clone(), true);
            return;
        }
        work.split_front(self.hints);
    }

    fn next_round(&mut self) -> Option<()> {
        // Edits that were put off may be most of what is left, and would slow down every test until the next sweep.
        let is_through = |work: Work| !work.has_put_off_edits || work.accepted.is_empty();
        self.round += usize::from(self.work.take().is_some_and(is_through));
        while self.quiet_passes < self.passes.len() && !self.has_paused {
            let pass = self.passes[self.pass];
            let is_exhausted = self.memory.exhausted.get(pass.name()).is_some_and(|last| *last == outline(&self.best));
            let Some(proposals) = (!is_exhausted).then(|| pass.propose(&self.best, self.round)).flatten() else {
                self.next_pass();
                continue;
            };
            // Later edits first: users come after what they use.
            let edits: Arc<[usize]> = (0..proposals.len()).rev().collect();
            let is_hopeful = pass.odds() == Odds::Together || (pass.odds() == Odds::Good && self.pass >= self.swept);
            let chunk = |edits| Chunk { edits, is_first_half: false };
            let chunks = if is_hopeful || edits.len() > FEW_EDITS {
                VecDeque::from_iter((!edits.is_empty()).then(|| chunk(0..edits.len())))
            } else {
                (0..edits.len()).map(|edit| chunk(edit..edit + 1)).collect()
            };
            let (proposals, accepted) = (Arc::new(proposals), Arc::default());
            self.work = Some(Work { proposals, edits, accepted, chunks, has_put_off_edits: false });
            return Some(());
        }
        None
    }

    fn next_pass(&mut self) {
        // A change of detail seldom opens the way for these passes, and their candidates take a whole compile.
        let pass = self.passes[self.pass];
        if self.hints.has_slow_tests && !self.pass_has_won && matches!(pass.level(), Level::Structure | Level::Command)
        {
            Arc::make_mut(&mut self.memory.exhausted).insert(pass.name(), outline(&self.best));
        }
        self.quiet_passes = if std::mem::take(&mut self.pass_has_won) { 0 } else { self.quiet_passes + 1 };
        let was_structure = pass.level() == Level::Structure;
        (self.pass, self.round) = ((self.pass + 1) % self.passes.len(), 0);
        self.swept = self.swept.max(if self.pass == 0 { self.passes.len() } else { self.pass });
        self.has_paused = self.pauses && self.pass == 0 && self.quiet_passes < self.passes.len();
        if was_structure && self.passes[self.pass].level() != Level::Structure {
            let operations = self.best.size().generic_operations();
            // While a sweep over the structure still removes operations, details can wait.
            if operations < self.operations_at_sweep_start {
                (self.pass, self.quiet_passes) = (0, 0);
            }
            self.operations_at_sweep_start = operations;
        }
    }
}

impl Work {
    fn split_front(&mut self, hints: Hints) {
        let most_chunks = if hints.needs_sheer_size { 16 } else { usize::MAX };
        let Some(Chunk { edits, .. }) = self.chunks.pop_front() else { return };
        if edits.len() <= 1 || (self.edits.len() > 256 && edits.len() <= self.edits.len() / most_chunks) {
            return;
        }
        if edits.len() == 3 {
            self.chunks.extend(edits.map(|edit| Chunk { edits: edit..edit + 1, is_first_half: false }));
        } else {
            let middle = edits.start.midpoint(edits.end);
            self.chunks.push_back(Chunk { edits: edits.start..middle, is_first_half: true });
            self.chunks.push_back(Chunk { edits: middle..edits.end, is_first_half: false });
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Searches for a text with all of `needed` in it. Returns the result and the number of tests.
    fn search(text: &str, passes: Vec<&'static Pass>, needed: &[String]) -> (String, usize) {
        let (mut cursor, mut tests) =
            (Cursor::new(Case::new(text, Vec::new()), passes, Memory::default(), Hints::default()), 0);
        while let Some(Candidate { case, .. }) = cursor.next() {
            assert!(case.size() < cursor.best.size());
            tests += 1;
            cursor.record(
                &case,
                if needed.iter().all(|word| case.text().contains(word)) {
                    Answer::Interesting
                } else {
                    Answer::Uninteresting
                },
            );
        }
        (cursor.best.text().to_owned(), tests)
    }

    fn lines(count: usize) -> String {
        (0..count).map(|line| format!("w{line}x\n")).collect()
    }

    #[test]
    fn one_line_of_a_thousand_takes_few_tests() {
        let (result, tests) = search(&lines(1000), vec![Pass::named("lines").unwrap()], &["w617x".to_owned()]);
        assert_eq!(result, "w617x\n");
        assert!(tests <= 20, "{tests}");
    }

    #[test]
    fn on_a_large_case_small_edits_wait_but_are_made() {
        let text = format!("w0x\nbig {{\n{}}}\nw1x\nw2x\n", "ballast ballast ballast\n".repeat(6000) + "needle\n");
        let passes = vec![Pass::named("lines").unwrap()];
        let mut cursor = Cursor::new(Case::new(&text, Vec::new()), passes.clone(), Memory::default(), Hints::default());
        while let Some(Candidate { case, .. }) = cursor.next().filter(|_| cursor.best.text().len() > LARGE_BYTES) {
            assert!(case.text().len() < cursor.best.text().len() / 10 * 9);
            cursor.record(
                &case,
                if case.text().contains("needle") { Answer::Interesting } else { Answer::Uninteresting },
            );
        }
        let solid = format!("w0x\n{}\nw1x\n", "needle ".repeat(LARGE_BYTES / 6));
        assert!(!search(&solid, passes, &["needle".to_owned()]).0.contains('w'));
    }

    proptest! {
        #![proptest_config(crate::support::seeded())]
        #[test]
        fn every_step_is_smaller_and_the_end_is_minimal(needed in prop::collection::btree_set(0..40usize, 1..5)) {
            let needed: Vec<String> = needed.iter().map(|line| format!("w{line}x")).collect();
            let (result, _) = search(&format!("f {{\n{}}}\n", lines(40)), Pass::all().iter().collect(), &needed);
            prop_assert_eq!(result.split_whitespace().collect::<Vec<_>>(), needed);
        }
    }
}
