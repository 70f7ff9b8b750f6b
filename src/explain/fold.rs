//! Whether it is a fold that fails. Nearly every pass folds, so the one that happened to run is not to blame.

use anyhow::Result;

use super::experiment::Experiment;
use crate::model::{FOLDING_PASSES, with_only_pass};
use crate::support::regex;

/// It folds whatever it cannot convert, and shares no other code with `--sccp`.
const CONVERSION: &str = "convert-cf-to-llvm";

/// The plainest pass that shows the failure, if that is one of a fold. `trace` has the names of its frames.
pub fn plainest_pass(experiment: &Experiment, trace: &[String]) -> Result<Option<String>> {
    let shows = |pass: &str| experiment.fails_under(&with_only_pass(&experiment.known.case.command.flags, pass));
    let [canonicalize, sccp] = FOLDING_PASSES;
    let is_named = trace.iter().any(|frame| regex!(r"::(fold|foldSingleResultHook|tryToFold)( at |$)").is_match(frame));
    // A stripped build has no such names. But passes that have only folding in common may agree.
    let under_sccp = shows(sccp)?;
    if (is_named || under_sccp) && shows(canonicalize)? {
        return Ok(Some(canonicalize.to_owned()));
    }
    Ok((under_sccp && (is_named || shows(CONVERSION)?)).then(|| sccp.to_owned()))
}
