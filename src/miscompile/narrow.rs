//! Fewer passes in both pipelines. Each step keeps what the program should print, and the manner in which it does not.

use anyhow::Result;
use reducer_passes::Case;

use super::difference::Difference;
use super::obstacle::unless_obstructed;
use super::trial::Trial;
use crate::model::{Pipe, Pipelines};
use crate::support::{encoding, first_where};

impl Trial<'_> {
    fn keeps(self, known: &Difference, pipelines: &Pipelines, case: &Case) -> Result<bool> {
        let found = unless_obstructed(self.compare(pipelines, &encoding::to_bytes(case.text())))?.ok().flatten();
        Ok(found.is_some_and(|found| found.expected == known.expected && found.manner == known.manner))
    }

    /// Runs the suspect's passes on the program for as long as the reference still makes the right thing of that.
    /// The next pass is then the one that goes wrong.
    pub fn advance(self, known: &Difference, pipelines: &Pipelines, case: &Case) -> Result<(Pipelines, Case)> {
        let ((first_shared, last_shared), suspect) = (pipelines.shared_passes(), &pipelines.suspect);
        let own_end = suspect.passes().len() - last_shared;
        let most = own_end.saturating_sub(1).min(suspect.leading_passes());
        let after = |count: usize| -> Result<Option<(Pipelines, Case)>> {
            let compiled = self.compile(&suspect.first_passes(count), &encoding::to_bytes(case.text()));
            let Ok(compiled) = unless_obstructed(compiled)? else { return Ok(None) };
            let rest = Pipelines {
                reference: pipelines.reference.retaining(|position| position >= count.min(first_shared)),
                suspect: suspect.retaining(|position| position >= count),
            };
            let advanced = case.with_text(&encoding::to_text(&compiled));
            Ok(self.keeps(known, &rest, &advanced)?.then_some((rest, advanced)))
        };
        let mut furthest = (pipelines.clone(), case.clone());
        first_where(most, |count| Ok(after(count + 1)?.map(|advanced| furthest = advanced).is_none()))?;
        Ok(furthest)
    }

    /// Drops those of the suspect's own passes that come after its first and are not needed. The rest then get a stage
    /// to themselves, before the lowering that both sides share.
    pub fn isolate(self, known: &Difference, pipelines: &Pipelines, case: &Case) -> Result<Pipelines> {
        let with = |suspect| Pipelines { suspect, ..pipelines.clone() };
        let own_end = |pipelines: &Pipelines| pipelines.suspect.passes().len() - pipelines.shared_passes().1;
        let mut best = with(pipelines.suspect.retaining(|position| !(1..own_end(pipelines)).contains(&position)));
        if !self.keeps(known, &best, case)? {
            best = pipelines.clone();
            for dropped in (1..own_end(pipelines)).rev() {
                let fewer = with(best.suspect.retaining(|position| position != dropped));
                if self.keeps(known, &fewer, case)? {
                    best = fewer;
                }
            }
        }
        let own = own_end(&best);
        if own == 0 || own >= best.suspect.leading_passes() {
            return Ok(best);
        }
        let shared = best.suspect.retaining(|position| position >= own);
        let split = with(Pipe { compilers: [best.suspect.first_passes(own), shared.compilers].concat(), ..shared });
        Ok(if self.keeps(known, &split, case)? { split } else { best })
    }

    /// Drops each pass that is not needed: from both sides at once where they share it.
    pub fn shrink_lowering(self, known: &Difference, pipelines: &Pipelines, case: &Case) -> Result<Pipelines> {
        let mut best = pipelines.clone();
        'smaller: loop {
            let (ours, theirs, shared) =
                (best.reference.passes().len(), best.suspect.passes().len(), best.shared_passes().1);
            let of_both = (1..=shared).map(|from_end| (Some(ours - from_end), Some(theirs - from_end)));
            let of_reference = (0..ours - shared).map(|position| (Some(position), None));
            let of_suspect = (0..theirs - shared).map(|position| (None, Some(position)));
            for (in_reference, in_suspect) in of_both.chain(of_reference).chain(of_suspect) {
                let fewer = Pipelines {
                    reference: best.reference.retaining(|position| Some(position) != in_reference),
                    suspect: best.suspect.retaining(|position| Some(position) != in_suspect),
                };
                // A lowering that only the suspect is left with would pass for a culprit.
                if fewer.extra_passes().len() <= best.extra_passes().len() && self.keeps(known, &fewer, case)? {
                    best = fewer;
                    continue 'smaller;
                }
            }
            return Ok(best);
        }
    }
}
