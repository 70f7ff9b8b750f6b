//! The list of the kinds of failure, and which of them a reproducer and the options ask for.

mod crash;
mod diagnostic;
mod heap_misuse;
mod script;
mod wrong_output;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use regex::Regex;

pub use self::diagnostic::reported_diagnostic;
pub use self::heap_misuse::HeapMisuse;
pub(super) use self::script::prepare as prepare_script;
use super::case::{Oracle, Origin};
use crate::compiler::{Settings, Toolbox};
use crate::model::{Command, Pipelines};
use crate::reproducer::Reproducer;
use crate::trace::Kind;

/// A kind that `--kinds` can name.
pub struct Entry {
    pub name: &'static str,
    pub is_default: bool,
    /// A crash needs no oracle of its own, as every oracle sees it.
    oracle: Option<fn() -> Arc<dyn Oracle>>,
}

const CRASH: &str = "crash";

/// In the order in which they are looked for.
pub const KINDS: &[Entry] = &[Entry { name: CRASH, is_default: true, oracle: None }];

pub(super) struct Chosen {
    pub first: Arc<dyn Oracle>,
    pub others: Vec<Arc<dyn Oracle>>,
    pub counts_crashes: bool,
}

/// The oracles for one stage of a reproducer's command.
pub(super) fn choose(
    reproducer: &Reproducer,
    _command: &Command,
    _origin: &Origin,
    settings: &Settings,
) -> Result<Chosen> {
    let is_wanted = |entry: &&Entry| {
        let is_named = settings.kinds.iter().any(|name| name == entry.name);
        is_named || (settings.kinds.is_empty() && entry.is_default)
    };
    let wanted = Vec::from_iter(KINDS.iter().filter(is_wanted));
    let mut oracles = Vec::from_iter(particular(reproducer, settings)?);
    if oracles.is_empty() {
        oracles.extend(wanted.iter().filter_map(|entry| entry.oracle).map(|make| make()));
    }
    let first = if oracles.is_empty() { crashes() } else { oracles.remove(0) };
    Ok(Chosen { first, others: oracles, counts_crashes: wanted.iter().any(|entry| entry.name == CRASH) })
}

/// The oracle of a test script or of one error message. It takes the place of those that `--kinds` names.
fn particular(reproducer: &Reproducer, settings: &Settings) -> Result<Option<Arc<dyn Oracle>>> {
    if reproducer.is_for_script {
        return Ok(Some(Arc::new(script::Script::new(reproducer))));
    }
    let pattern = match (&settings.error, &reproducer.record) {
        (Some(pattern), _) => pattern.clone(),
        // A header of an earlier release may have both a pattern and a hang, and then the hang is the failure.
        (None, Some(record)) if record.error.is_empty() || record.failure.kind == Kind::Hang.to_string() => {
            return Ok(None);
        }
        (None, Some(record)) => Regex::new(&record.error).context("the header's `error` is no regular expression")?,
        (None, None) => return reported_diagnostic(reproducer).map(|message| for_message(&message)).transpose(),
    };
    Ok(Some(Arc::new(diagnostic::Diagnostic::new(pattern))))
}

pub fn crashes() -> Arc<dyn Oracle> {
    Arc::new(crash::Crash)
}

/// For an error with this message, on any input.
pub fn for_message(message: &str) -> Result<Arc<dyn Oracle>> {
    Ok(Arc::new(diagnostic::Diagnostic::like(message)?))
}

pub(super) fn for_pipelines(pipelines: Pipelines, toolbox: &Toolbox) -> Result<Arc<dyn Oracle>> {
    Ok(Arc::new(wrong_output::WrongOutput::new(pipelines, toolbox)?))
}
