//! Invalid IR: the input verifies, a pass succeeds, and its output does not verify.
//!
//! The compiler then exits with an error, as it does for a bad input and for a pass that gives up. What sets this error
//! apart is that it goes away when the verifier does not run after passes. A driver or a script cannot be told to
//! leave the verifier out. There it takes an error that only a verifier reports, on an input that verifies.

use anyhow::Result;

use super::complaint::Complaint;
use super::crash::Crash;
use crate::compiler::Context;
use crate::exec::{Rigor, Run, Stdout};
use crate::model::{Details, Section, Style, pass_names};
use crate::oracle::case::{Observation, Oracle, TestCase};
use crate::support::{code, regex};
use crate::trace::{
    Failure, Kind, Outcome, Stage, errors, is_about_command, python_exception, verifier_complaint, without_particulars,
};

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
    pass: Option<String>,
    complaint: Complaint,
}

fn run_with(case: &TestCase, flags: &[&str], rigor: Rigor, cx: Context) -> Result<Run> {
    let mut command = case.command.clone();
    // The user's own flags for dumps could send the banner elsewhere.
    command.flags.retain(|flag| flag.name() != "verify-each" && !flag.name().starts_with("mlir-print-ir-"));
    // Our own handlers make a new process quicker, and these runs only explain the one that the user would make.
    case.with_command(command.with_more_flags(flags)).run(Stdout::Discarded, rigor.min(Rigor::NewProcess), cx)
}

/// Whether the program may take `mlir-opt`'s flags for the verifier, as an opt tool and a wrapper of one do.
fn may_skip_verifier(case: &TestCase, seen: &Observation) -> bool {
    !case.command.program.compiles_whole_programs() && python_exception(seen.stderr()).is_none()
}

fn has_error(run: &Run, gist: &str) -> bool {
    errors(&run.stderr).any(|error| without_particulars(error.message) == gist)
}

impl InvalidIr {
    /// The pass after which the error comes. `None` if it is no pass's, as for an invalid input or an unknown flag.
    fn failed_pass(&self, case: &TestCase, gist: &str, rigor: Rigor, cx: Context) -> Result<Option<String>> {
        if let Some(found) = &self.found
            && pass_names(&case.command.flags) == found.pass.as_slice()
        {
            return Ok(found.pass.clone());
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

    fn by_wording(&self, case: &TestCase, seen: Observation, cx: Context) -> Result<Observation> {
        let Some(message) = verifier_complaint(seen.stderr()).map(str::to_owned) else { return Ok(seen) };
        if self.found.as_ref().is_some_and(|found| found.gist != without_particulars(&message)) {
            return Ok(seen);
        }
        let language = case.command.input_name.language;
        // A front end has checked its source before it makes any IR.
        let is_valid = match case.printer(cx)? {
            Some(printer) if language.is_mlir() => {
                printer.verifies(&case.command.flags, &case.input.bytes(), cx.cancel)? == Some(true)
            }
            _ => language.is_source(),
        };
        Ok(if is_valid { self.failing(case, seen, &message, None) } else { seen })
    }

    fn failing(&self, case: &TestCase, seen: Observation, message: &str, pass: Option<String>) -> Observation {
        let failure =
            Failure { pass: pass.clone(), stage: Some(Stage::Pass), ..Failure::new(Kind::InvalidIr, message) };
        let complaint = Complaint::new(case, seen.stderr(), self.found.as_ref().map(|found| &found.complaint));
        seen.failing(failure, case, Self { found: Some(Found { gist: without_particulars(message), pass, complaint }) })
    }
}

impl Oracle for InvalidIr {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        let seen = Crash.observe(case, rigor, cx)?;
        if !matches!(seen.outcome, Outcome::Error) {
            return Ok(seen);
        }
        if !may_skip_verifier(case, &seen) {
            return self.by_wording(case, seen, cx);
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
        Ok(self.failing(case, seen, &message, Some(pass)))
    }

    fn details(&self, case: &TestCase, cx: Context) -> Result<Details> {
        let Some(Found { pass, complaint, .. }) = &self.found else { return Ok(Details::default()) };
        let Some(pass) = pass else { return Ok(complaint.sections(case, "The invalid operation").into()) };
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
