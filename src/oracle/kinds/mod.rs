//! The list of the kinds of failure, and which of them a reproducer and the options ask for.

mod complaint;
mod crash;
mod diagnostic;
mod heap_misuse;
mod invalid_ir;
mod nondeterminism;
mod pipe;
mod round_trip;
mod script;
mod witness;
mod wrong_output;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use regex::Regex;

pub use self::crash::reported_failure;
use self::diagnostic::Diagnostic;
pub use self::diagnostic::reported_diagnostic;
pub use self::heap_misuse::HeapMisuse;
pub use self::pipe::whole_pipe;
pub(super) use self::script::prepare as prepare_script;
use super::case::{Oracle, Origin};
use crate::compiler::{Settings, Toolbox};
use crate::model::{Command, Pipelines, Record};
use crate::reproducer::Reproducer;
use crate::support::regex;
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
pub const KINDS: &[Entry] = &[
    Entry { name: CRASH, is_default: true, oracle: None },
    Entry { name: "invalid-ir", is_default: true, oracle: Some(invalid_ir) },
    Entry { name: "round-trip", is_default: false, oracle: Some(|| Arc::new(round_trip::RoundTrip::default())) },
    Entry {
        name: "nondeterminism",
        is_default: false,
        oracle: Some(|| Arc::new(nondeterminism::Nondeterminism::default())),
    },
];

pub(super) struct Chosen {
    pub first: Arc<dyn Oracle>,
    pub others: Vec<Arc<dyn Oracle>>,
    pub counts_crashes: bool,
}

/// The oracles for one stage of a reproducer's command.
pub(super) fn choose(
    reproducer: &Reproducer,
    command: &Command,
    origin: &Origin,
    settings: &Settings,
) -> Result<Chosen> {
    if reproducer.is_for_script {
        return Ok(Chosen {
            first: Arc::new(script::Script::new(reproducer)),
            others: Vec::new(),
            counts_crashes: true,
        });
    }
    // A stored failure counts whatever the options say, and is looked for first.
    let stored = reproducer.stated_kind().and_then(|name| name.parse::<Kind>().ok());
    let stored = stored.map(|kind| if kind.is_of_process() { CRASH } else { kind.row().outcome });
    let is_wanted = |entry: &&Entry| {
        let is_named = settings.kinds.iter().any(|name| name == entry.name);
        is_named || (settings.kinds.is_empty() && entry.is_default) || stored == Some(entry.name)
    };
    let mut wanted = Vec::from_iter(KINDS.iter().filter(is_wanted));
    wanted.sort_by_key(|entry| stored != Some(entry.name));

    let own = KINDS.iter().find(|entry| stored == Some(entry.name)).and_then(|entry| entry.oracle);
    let error = if own.is_some() && settings.error.is_none() { None } else { wanted_error(reproducer, settings)? };
    let mut oracles: Vec<Arc<dyn Oracle>> = match &error {
        Some(error) => own.map(|make| make()).into_iter().chain([Arc::new(error.clone()) as _]).collect(),
        None => wanted.iter().filter_map(|entry| entry.oracle).map(|make| make()).collect(),
    };
    let first = if oracles.is_empty() { crashes() } else { oracles.remove(0) };
    let feeds_compiler = origin.later_stages.first().is_some_and(|next| next.program.is_compiler());
    let is_only_for_crashes = wanted.iter().all(|entry| entry.name == CRASH);
    if feeds_compiler && !is_only_for_crashes && command.program.is_opt_tool() {
        let pattern = error.map_or_else(|| regex!("").clone(), |error| error.pattern);
        oracles.push(Arc::new(round_trip::RoundTrip::in_pipe(pattern)));
    }
    Ok(Chosen { first, others: oracles, counts_crashes: wanted.iter().any(|entry| entry.name == CRASH) })
}

/// The oracle for the error that `--error`, a header or a report names. It takes the place of those of `--kinds`.
fn wanted_error(reproducer: &Reproducer, settings: &Settings) -> Result<Option<Diagnostic>> {
    let pattern = match (&settings.error, &reproducer.record) {
        (Some(pattern), _) => pattern.clone(),
        // A header of an earlier release may have both a pattern and a hang, and then the hang is the failure.
        (None, Some(record)) if record.error.is_empty() || record.failure.kind == Kind::Hang.to_string() => {
            return Ok(None);
        }
        (None, Some(record)) => {
            Regex::new(&record.error).context("the header's `error` is not a regular expression")?
        }
        (None, None) => return reported_diagnostic(reproducer).map(|message| Diagnostic::like(&message)).transpose(),
    };
    Ok(Some(Diagnostic::new(pattern)))
}

pub fn crashes() -> Arc<dyn Oracle> {
    Arc::new(crash::Crash)
}

pub fn invalid_ir() -> Arc<dyn Oracle> {
    Arc::new(invalid_ir::InvalidIr::default())
}

/// For an error with this message, on any input.
pub fn for_message(message: &str) -> Result<Arc<dyn Oracle>> {
    Ok(Arc::new(Diagnostic::like(message)?))
}

pub(super) fn for_pipelines(
    pipelines: Pipelines,
    record: Option<&Record>,
    toolbox: &Toolbox,
) -> Result<Arc<dyn Oracle>> {
    Ok(Arc::new(wrong_output::WrongOutput::new(pipelines, record, toolbox)?))
}
