//! Memory bugs that crash wherever the layout of the heap takes them.
//!
//! Two fingerprints count as one bug only when one and the same IR is seen to give both.

use anyhow::Result;
use reducer_passes::Flag;

use super::target::{ONE_THREAD, survey};
use crate::compiler::{Run, Subject};
use crate::exec::{Cancel, ExecMode, Limits};
use crate::support::encoding;
use crate::trace::{Failure, Rules};

const RUNS: usize = 16;

/// The failure with the further forms that it takes on this IR, if there are any. `texts` are spellings of one IR,
/// and the first is known to show the failure.
pub fn learn(
    subject: &Subject,
    flags: &[Flag],
    texts: &[&str],
    failure: &Failure,
    rules: &Rules,
    limits: Limits,
    cancel: &Cancel,
) -> Result<Option<Failure>> {
    if !failure.kind.is_memory_fault() {
        return Ok(None);
    }
    let mut one_thread = flags.to_vec();
    one_thread.extend(flags.iter().all(|flag| flag.name() != ONE_THREAD).then(|| Flag::new(format!("--{ONE_THREAD}"))));
    // A comment of another length moves all that is allocated after the input.
    let runs = |flags: &[Flag], count| {
        let text = |index: usize| format!("{}\n// {}\n", texts[index % texts.len()], " ".repeat(index * 48));
        survey(count, |index| {
            subject.run_on(flags, &encoding::to_bytes(&text(index)), ExecMode::SpawnWithProbe, limits, cancel)
        })
    };
    let (alone, as_given) = (runs(&one_thread, RUNS * 2 / 3)?, runs(flags, RUNS / 3)?);
    let faults = |runs: &[Run]| -> Vec<Failure> {
        runs.iter()
            .filter_map(Run::failure)
            .filter(|seen| seen.kind.is_memory_fault() && !seen.is_weak())
            .cloned()
            .collect()
    };
    let (alone, as_given) = (faults(&alone), faults(&as_given));
    // With threads, two bugs can race to crash first. Without them, only the layout can make runs differ.
    let follows_layout = alone.iter().any(|seen| !alone[0].is_same_bug(seen, rules));

    let mut learnt = failure.clone();
    for seen in alone.iter().chain(&as_given) {
        let is_form_of_it =
            failure.has_callers_of(seen, rules) || (follows_layout && failure.shares_a_caller_with(seen, rules));
        if is_form_of_it && !learnt.is_exactly(seen, rules) {
            learnt.add_variant(seen, rules);
        }
    }
    Ok((learnt != *failure).then_some(learnt))
}
