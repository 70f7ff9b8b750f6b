//! What the searches of one reduction share.

use std::time::Duration;

use anyhow::Result;

use super::data::Options;
use super::validity::keep_valid;
use crate::check::{self, Tester};
use crate::compiler::{Context, Printer};
use crate::descent;
use crate::oracle::TestCaseSource;
use crate::search::{self, Found, HeadStart, LLVM_REDUCE, Lead, Observer, Setup};
use crate::support::cancel::{Cancel, unless_stopped};
use crate::support::clock;

/// However short `--max-time` is, the first reproduction gets this long: without it there is no result at all.
const TIME_TO_REPRODUCE: Duration = Duration::from_secs(3);

pub struct Reducer<'a> {
    pub source: TestCaseSource<'a>,
    pub options: &'a Options,
    pub cancel: Cancel,
    /// For the first reproduction.
    pub reproducing: Cancel,
    started: Duration,
}

impl<'a> Reducer<'a> {
    pub fn new(source: TestCaseSource<'a>, options: &'a Options) -> Self {
        let started = clock::now();
        let cancel = Cancel::at(options.max_time.map(|time| started + time));
        let reproducing = Cancel::at(options.max_time.map(|time| started + time.max(TIME_TO_REPRODUCE)));
        Self { source, options, cancel, reproducing, started }
    }

    pub fn context(&self) -> Context<'_> {
        self.source.toolbox.until(&self.cancel)
    }

    pub fn context_to_reproduce(&self) -> Context<'_> {
        self.source.toolbox.until(&self.reproducing)
    }

    pub fn search(
        &self,
        tester: Tester,
        printer: &Option<Printer>,
        mut head_start: HeadStart,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Found> {
        let setup = Setup {
            passes: &self.options.passes,
            rewriter: printer,
            observer,
            pool: &self.source.toolbox.pool,
            cancel: cancel.clone(),
            started: self.started,
        };
        let given = tester.known.case.candidate();
        let cx = self.context_to_reproduce();
        let mut tester = check::prepare(tester, &|name| self.options.passes.has(name), cx)?;
        // From here on there is a result, which running out of time must not lose.
        let input = tester.known.clone().with_header(cx)?.with_details(cx)?;
        // Preparing may have advanced the IR. Then the generic form is good only for counting.
        let outdated = head_start.generic.take_if(|_| input.case.candidate().text() != given.text());
        if let Some(printer) = printer {
            unless_stopped(keep_valid(&mut tester, printer, &mut head_start, &setup))?;
        }
        let language = input.case.command.input_name.language;
        if language.is_llvm_ir() && input.case.traits().runs_compiler && self.options.passes.has(LLVM_REDUCE) {
            let reduced = descent::llvm_reduce(&tester, self.context())?;
            head_start.leads.extend(reduced.map(|case| Lead { name: LLVM_REDUCE, case }));
        }
        let found = search::search(&setup, Box::new(tester), input, head_start)?;
        if let Some(printer) = printer.as_ref().filter(|_| language.is_mlir() && found.ops_after.is_none())
            && unless_stopped(printer.works(cancel))? == Some(false)
        {
            cx.toolbox.notify_once(format!(
                "{} does not print the generic form, so only text passes ran; name an opt tool with --printer, or \
                 give its flag with --generic-flag",
                found.result.case.command.program.plain_name()
            ));
        }
        Ok(Found { ops_before: outdated.and_then(|generic| generic.operations()).or(found.ops_before), ..found })
    }
}
