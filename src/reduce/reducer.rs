//! What the searches of one reduction share.

use std::time::Duration;

use anyhow::Result;

use super::data::Options;
use crate::check::{Reproduced, Subjects};
use crate::compiler::Printer;
use crate::search::{self, Found, HeadStart, Observer, Setup};
use crate::support::cancel::Cancel;
use crate::support::clock;

/// However short `--max-time` is, the first reproduction gets this long: without it there is no result at all.
const TIME_TO_REPRODUCE: Duration = Duration::from_secs(3);

pub struct Reducer<'a> {
    pub subjects: Subjects<'a>,
    pub options: &'a Options,
    pub cancel: Cancel,
    /// For the first reproduction.
    pub reproducing: Cancel,
    started: Duration,
}

impl<'a> Reducer<'a> {
    pub fn new(subjects: Subjects<'a>, options: &'a Options) -> Self {
        let started = clock::now();
        let cancel = Cancel::at(options.max_time.map(|time| started + time));
        let reproducing = Cancel::at(options.max_time.map(|time| started + time.max(TIME_TO_REPRODUCE)));
        Self { subjects, options, cancel, reproducing, started }
    }

    pub fn search(
        &self,
        reproduced: Reproduced,
        printer: &Option<Printer>,
        mut head_start: HeadStart,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Found> {
        let setup = Setup {
            passes: &self.options.passes,
            rewriter: printer,
            observer,
            pool: &self.subjects.toolbox.pool,
            cancel: cancel.clone(),
            started: self.started,
        };
        let given = reproduced.input.case.clone();
        let (check, input) =
            reproduced.into_check(&|name| self.options.passes.has(name), self.subjects.toolbox, &self.reproducing)?;
        // The check may have advanced the IR. Then the generic form is good only for counting.
        let outdated = head_start.generic.take_if(|_| input.case.text() != given.text());
        let found = search::search(&setup, check, input, head_start)?;
        Ok(Found { ops_before: outdated.and_then(|generic| generic.operations()).or(found.ops_before), ..found })
    }
}
