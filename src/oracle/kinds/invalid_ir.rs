//! Invalid IR: the input verifies, a pass succeeds, and its output does not verify.
//!
//! The compiler then exits with an error, as it does for a bad input and for a pass that gives up. What sets this error
//! apart is that it goes away when the verifier does not run after passes.

use anyhow::Result;

use super::complaint::Complaint;
use super::crash::Crash;
use crate::compiler::Context;
use crate::exec::{Rigor, Run, Stdout};
use crate::model::{Details, Section, Style, pass_names};
use crate::oracle::case::{Observation, Oracle, TestCase};
use crate::support::{code, regex};
use crate::trace::{Failure, Kind, Outcome, Stage, errors, is_about_command, without_particulars};

/// The input is still verified when it is parsed. The printer is kept from verifying, and from relying on valid IR.
const UNVERIFIED: [&str; 3] = ["--verify-each=0", "--mlir-print-assume-verified", "--mlir-print-op-generic"];
/// On one thread, the banner that follows an error names the pass after which that comes.
const NAME_FAILED_PASS: [&str; 3] =
    ["--mlir-print-ir-after-failure", "--mlir-disable-threading", "--mlir-print-op-generic"];

#[derive(Default)]
pub struct InvalidIr {
    found: Option<Found>,
}

struct Found {
    /// The verifier's message without what changes from input to input.
    gist: String,
    pass: String,
    complaint: Complaint,
}

fn run_with(case: &TestCase, flags: &[&str], rigor: Rigor, cx: Context) -> Result<Run> {
    let mut command = case.command.clone();
    // The user's own flags for dumps could send the banner elsewhere.
    command.flags.retain(|flag| flag.name() != "verify-each" && !flag.name().starts_with("mlir-print-ir-"));
    // Our own handlers make a new process quicker, and these runs only explain the one that the user would make.
    case.with_command(command.with_more_flags(flags)).run(Stdout::Discarded, rigor.min(Rigor::NewProcess), cx)
}

fn has_error(run: &Run, gist: &str) -> bool {
    errors(&run.stderr).any(|error| without_particulars(error.message) == gist)
}

impl InvalidIr {
    /// The pass after which the error comes. `None` if it is no pass's, as for an invalid input or an unknown flag.
    fn failed_pass(&self, case: &TestCase, gist: &str, rigor: Rigor, cx: Context) -> Result<Option<String>> {
        if let Some(found) = &self.found
            && pass_names(&case.command.flags) == [found.pass.as_str()]
        {
            return Ok(Some(found.pass.clone()));
        }
        let run = run_with(case, &NAME_FAILED_PASS, rigor, cx)?;
        let banner = regex!(r"IR Dump After .* Failed \(([^ ()]+)\)");
        let error = errors(&run.stderr).find(|error| without_particulars(error.message) == gist);
        let found = match error.and_then(|error| run.stderr.split_once(error.whole)) {
            Some((before, after)) => banner.captures(after).or_else(|| banner.captures_iter(before).last()),
            // Printing the invalid IR may crash before the error is out.
            None if run.failure().is_some() => banner.captures_iter(&run.stderr).last(),
            None => None,
        };
        Ok(found.map(|banner| banner[1].to_owned()))
    }
}

impl Oracle for InvalidIr {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        let seen = Crash.observe(case, rigor, cx)?;
        // A driver has its own flags for the verifier, and would take a whole compile to say so.
        if !matches!(seen.outcome, Outcome::Error) || case.command.program.compiles_whole_programs() {
            return Ok(seen);
        }
        let is_wanted = |gist: &str| self.found.as_ref().is_none_or(|found| found.gist == gist);
        let all = errors(seen.stderr()).map(|error| (error.message.to_owned(), without_particulars(error.message)));
        let suspects = Vec::from_iter(all.filter(|(_, gist)| is_wanted(gist)));
        if suspects.is_empty() {
            return Ok(seen);
        }
        // A later pass may crash on the invalid IR. A run that ends before the pass shows nothing, though.
        let unverified = run_with(case, &UNVERIFIED, rigor, cx)?;
        if is_about_command(&unverified.stderr) || matches!(unverified.outcome, Outcome::CannotTell(_)) {
            return Ok(seen);
        }
        // In a split file, other chunks may end in orderly errors.
        let Some((message, gist)) = suspects.into_iter().find(|(_, gist)| !has_error(&unverified, gist)) else {
            return Ok(seen);
        };
        let Some(pass) = self.failed_pass(case, &gist, rigor, cx)? else { return Ok(seen) };
        let failure =
            Failure { pass: Some(pass.clone()), stage: Some(Stage::Pass), ..Failure::new(Kind::InvalidIr, message) };
        let complaint = Complaint::new(case, seen.stderr(), self.found.as_ref().map(|found| &found.complaint));
        Ok(seen.failing(failure, case, Self { found: Some(Found { gist, pass, complaint }) }))
    }

    fn details(&self, case: &TestCase, cx: Context) -> Result<Details> {
        let Some(Found { pass, complaint, .. }) = &self.found else { return Ok(Details::default()) };
        let flag = code(&format!("--{pass}"));
        let mut sections = complaint.sections(case, &format!("The invalid operation after {flag}"));
        // Otherwise the input is the IR before the pass.
        if pass_names(&case.command.flags).first() != Some(pass) {
            let dump = format!("--mlir-print-ir-before={pass}");
            let run = run_with(case, &[&dump, "--mlir-disable-threading"], Rigor::Fork, cx)?;
            let before_error = errors(&run.stderr).next().and_then(|error| run.stderr.split(error.whole).next());
            if let Some((_, ir)) = before_error.and_then(|dumps| dumps.rsplit_once("//----- //\n")) {
                sections.insert(0, Section::new("before", format!("The IR before {flag}"), Style::Ir, ir.trim_end()));
            }
        }
        Ok(sections.into())
    }
}
