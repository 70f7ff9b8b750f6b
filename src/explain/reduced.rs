//! In a large input a bug may strike in many places, so that no small change cures it. In its reduced form one may.

use anyhow::Result;
use serde::Serialize;

use super::data::Need;
use super::observe::Explainer;
use crate::oracle::{KnownFailure, TestCaseSource};
use crate::reduce::{self, Ending, Options};
use crate::search::Unsaved;

#[derive(Serialize)]
pub struct ReducedNeeds {
    /// As `reduce` would write it. The diffs are of this.
    pub file: String,
    pub needs: Vec<Need>,
}

/// `None` if there are none, and where a reduction takes minutes: under a driver, a script or two pipelines.
pub fn needs_of_reduced(
    source: TestCaseSource,
    given: &KnownFailure,
    explainer: &Explainer,
) -> Result<Option<ReducedNeeds>> {
    if given.case.command.program.is_driver() || !given.case.traits().has_one_command {
        return Ok(None);
    }
    let Ending::Reduced(reduction) = reduce::reduce(source, &Options::default(), &Unsaved, None)? else {
        return Ok(None);
    };
    let result = &reduction.found.result;
    if !given.signature.is_same_bug(&result.signature, &source.toolbox.settings.rules) {
        return Ok(None);
    }
    let needs = explainer.explain(&result.as_saved(), None)?.needs;
    Ok((!needs.is_empty()).then(|| ReducedNeeds { file: result.file(), needs }))
}
