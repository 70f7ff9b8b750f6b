//! The failure that a text states, with no run.

use anyhow::Result;

use super::log::read_log;
use super::signature::Signature;
use crate::model::Record;

/// From the header of a reduced file, or else from the trace in a report or a log.
pub fn stated_failure(text: &str) -> Result<Option<Signature>> {
    let recorded = Record::parse(text)?.map(|record| Signature::load(&record.failure)).transpose()?;
    Ok(recorded.or_else(|| read_log(text).as_ref().map(Signature::of)))
}
