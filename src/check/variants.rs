//! Memory bugs that crash wherever the layout of the heap takes them.
//!
//! Two fingerprints count as one bug only when one and the same IR is seen to give both.

use anyhow::Result;
use reducer_passes::Flag;

use super::sampling::{self, FLAKY_RUNS};
use super::target::{ONE_THREAD, Target};
use crate::exec::{ExecMode, Limits, Run};
use crate::support::cancel::Cancel;
use crate::trace::{Closeness, Failure, Signature};

impl Target {
    /// The signature with the further forms that the failure takes on this IR, if there are any. `texts` are
    /// spellings of one IR, and the first is known to show the failure.
    pub fn learn_variants(
        &self,
        flags: &[Flag],
        texts: &[&str],
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Option<Signature>> {
        let (failure, rules) = (self.failure(), &self.shared.rules);
        if !failure.kind.is_memory_fault() || texts.is_empty() {
            return Ok(None);
        }
        let mut one_thread = flags.to_vec();
        if flags.iter().all(|flag| flag.name() != ONE_THREAD) {
            one_thread.push(Flag::new(format!("--{ONE_THREAD}")));
        }
        let faults = |flags: &[Flag], count| -> Result<Vec<Failure>> {
            // A comment of another length moves all that is allocated after the input.
            let text = |number: usize| format!("{}\n// {}\n", texts[number % texts.len()], " ".repeat(number * 48));
            let run = |number| self.run(flags, &text(number), ExecMode::SpawnWithProbe, limits, cancel);
            let runs = sampling::survey(&self.shared.pool, count, run)?;
            let is_telling = |seen: &&Failure| seen.kind.is_memory_fault() && !seen.is_weak();
            Ok(runs.iter().filter_map(Run::failure).filter(is_telling).cloned().collect())
        };
        let (alone, as_given) = (faults(&one_thread, FLAKY_RUNS / 2)?, faults(flags, FLAKY_RUNS / 4)?);
        // With threads, two bugs can race to crash first. Without them, only the layout can make runs differ.
        let follows_layout =
            alone.iter().any(|seen| !Signature::of(&alone[0]).matches(seen, Closeness::SameBug, rules));

        let mut learnt = self.signature.clone();
        for seen in alone.iter().chain(&as_given) {
            let is_form_of_it =
                failure.has_callers_of(seen, rules) || (follows_layout && failure.shares_a_caller_with(seen, rules));
            if is_form_of_it && !learnt.matches(seen, Closeness::Exact, rules) {
                learnt.add_variant(seen, rules);
            }
        }
        Ok((learnt != self.signature).then_some(learnt))
    }
}
