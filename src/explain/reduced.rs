//! In a large input a bug may strike in many places, so that no small change cures it. In its reduced form one may.

use anyhow::Result;
use serde::Serialize;

use super::data::Need;
use super::observe::Explainer;
use crate::check::{Shown, Subjects};
use crate::reduce::{self, Ending, Options};
use crate::search::Observer;

#[derive(Serialize)]
pub struct ReducedNeeds {
    /// As `reduce` would write it. The diffs are of this.
    pub file: String,
    pub needs: Vec<Need>,
}

struct Unsaved;

impl Observer for Unsaved {
    fn wants_checkpoints(&self) -> bool {
        false
    }
}

/// `None` if there are none, and where a reduction takes minutes: under a driver, a script or two pipelines.
pub fn needs_of_reduced(subjects: Subjects, given: &Shown, explainer: &Explainer) -> Result<Option<ReducedNeeds>> {
    let (subject, toolbox) = (&given.subject, subjects.toolbox);
    if subject.command.program.is_driver() || !subject.criterion.runs_compiler() || subject.pipelines().is_some() {
        return Ok(None);
    }
    let Ending::Reduced(reduction) = reduce::reduce(subjects, &Options::default(), &Unsaved, None)? else {
        return Ok(None);
    };
    let result = &reduction.found.result;
    if !given.signature.is_same_bug(&result.signature, &toolbox.settings.rules) {
        return Ok(None);
    }
    let needs = explainer.explain(&Shown::of_result(&reduction.subject, result, toolbox)?, None)?.needs;
    Ok((!needs.is_empty()).then(|| ReducedNeeds { file: result.file(), needs }))
}
