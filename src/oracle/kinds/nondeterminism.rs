//! Nondeterminism: one command on one input succeeds with different outputs.

use anyhow::Result;

use super::crash::{self, Crash};
use crate::compiler::Context;
use crate::exec::{Rigor, Run, Tuning};
use crate::model::{Details, Rate, Record, Section, Style, one_thread, pass_names, retaining_passes};
use crate::oracle::case::{Observation, Oracle, TestCase, Traits};
use crate::oracle::sampling::{DETERMINISTIC_RUNS, FLAKY_RUNS, Stakes};
use crate::support::{diff_lines, encoding, first_where};
use crate::trace::{Failure, Kind, Outcome};

#[derive(Default)]
pub struct Nondeterminism {
    /// Two outputs that differ, once they have been seen.
    found: Option<[Vec<u8>; 2]>,
}

/// How a series of runs ends.
enum Series {
    /// With the last run.
    Constant(Run),
    /// With an earlier output, and the run whose output differs from it.
    Varies(Vec<u8>, Run),
    /// With the run that did not succeed.
    Stops(Run),
}

#[derive(Clone, Copy, PartialEq)]
enum Addresses {
    NewForEachRun,
    /// This holds only for forks.
    Same,
}

/// Runs the case until its output differs, `count` times at most.
fn series(case: &TestCase, count: usize, addresses: Addresses, rigor: Rigor, cx: Context) -> Result<Series> {
    let run = |number: usize| {
        let offset = if addresses == Addresses::Same { 0 } else { number };
        let address_space = case.tuning.address_space * count + offset;
        case.with_tuning(Tuning { address_space, ..case.tuning }).output(rigor, cx)
    };
    let mut last = run(0)?;
    for number in 1..count {
        if !matches!(last.outcome, Outcome::Ok) {
            break;
        }
        let next = run(number)?;
        if matches!(next.outcome, Outcome::Ok) && next.stdout != last.stdout {
            return Ok(Series::Varies(last.stdout, next));
        }
        last = next;
    }
    Ok(if matches!(last.outcome, Outcome::Ok) { Series::Constant(last) } else { Series::Stops(last) })
}

/// We bisect for the shortest prefix of the pipeline whose output varies, and return its last pass.
fn first_varying_pass(case: &TestCase, rigor: Rigor, cx: Context) -> Result<Option<String>> {
    let flags = &case.command.flags;
    let passes = pass_names(flags);
    if passes.is_empty() || !case.command.program.is_opt_tool() {
        return Ok(None);
    }
    let varies_after = |last: usize| {
        let prefix = case.with_command(case.command.with_flags(&retaining_passes(flags, |position| position <= last)));
        Ok(matches!(series(&prefix, FLAKY_RUNS, Addresses::NewForEachRun, rigor, cx)?, Series::Varies(..)))
    };
    Ok(Some(passes[first_where(passes.len() - 1, varies_after)?].clone()))
}

/// What makes the output vary. We take away threads, and then ASLR, and see which of the two stops it.
fn cause(case: &TestCase, cx: Context) -> Result<&'static str> {
    let count = Stakes::Verdict.runs_to_rule_out(Rate::default());
    let on_one_thread = case.with_command(case.command.with_more_flags(&Vec::from_iter(one_thread().words())));
    match series(&on_one_thread, count, Addresses::NewForEachRun, Rigor::NewProcess, cx)? {
        Series::Constant(_) => return Ok("threads: the output does not vary with --mlir-disable-threading"),
        Series::Stops(_) => return Ok("unknown: the command does not succeed with --mlir-disable-threading"),
        Series::Varies(..) => {}
    }
    Ok(match series(&on_one_thread, count, Addresses::Same, Rigor::Fork, cx)? {
        Series::Constant(run) if run.rigor.is_fork() => {
            "addresses: the output varies on one thread too, and not between processes with the same addresses"
        }
        Series::Varies(_, run) if run.rigor.is_fork() => {
            "neither threads nor addresses: the output varies on one thread, between processes with the same addresses"
        }
        _ => "not threads: the output varies on one thread too",
    })
}

impl Oracle for Nondeterminism {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        // The series runs a command that prints. The first look is at the command as it was given.
        if self.found.is_none() {
            let seen = Crash.observe(case, rigor, cx)?;
            if !matches!(seen.outcome, Outcome::Ok) {
                return Ok(seen);
            }
        }
        Ok(match series(case, DETERMINISTIC_RUNS, Addresses::NewForEachRun, rigor, cx)? {
            Series::Constant(run) if run.stdout.is_empty() => {
                Observation { outcome: Outcome::CannotTell(crash::PRINTS_NOTHING.to_owned()), ..crash::read(run, case) }
            }
            Series::Constant(run) | Series::Stops(run) => crash::read(run, case),
            Series::Varies(earlier, mut run) => {
                let found = Some([earlier, std::mem::take(&mut run.stdout)]);
                // The message and the pass are what tells this bug from another.
                let mut failure = Failure::new(Kind::Nondeterminism, "the output differs from run to run");
                failure.pass = first_varying_pass(case, rigor, cx)?;
                crash::read(run, case).failing(failure, case, Self { found })
            }
        })
    }

    fn traits(&self) -> Traits {
        Traits { success: "its output stays the same", ..Traits::DEFAULT }
    }

    fn run_lines(&self, case: &TestCase) -> Vec<String> {
        let line = case.command.printing().run_line();
        let repeats = Stakes::Verdict.runs_to_rule_out(Rate { failures: DETERMINISTIC_RUNS, runs: DETERMINISTIC_RUNS });
        let mut lines = vec![case.command.run_line(), format!("{line} > %t")];
        lines.extend(vec![format!("{line} | diff %t -"); repeats]);
        lines
    }

    fn describe(&self, record: &mut Record) {
        record.is_command_first = true;
    }

    fn details(&self, case: &TestCase, cx: Context) -> Result<Details> {
        let Some([one, other]) = &self.found else { return Ok(Details::default()) };
        let mut sections = vec![Section::new("cause", "What makes it vary", Style::Phrase, cause(case, cx)?)];
        // Bytecode and object files have no lines to compare.
        if !one.contains(&0) {
            let diff = diff_lines(&encoding::to_text(one), &encoding::to_text(other), 3);
            sections.push(Section::new("change", "Two of its outputs", Style::Diff, diff));
        }
        Ok(sections.into())
    }
}

#[cfg(test)]
mod tests {
    use reducer_passes::Case;

    use super::*;
    use crate::exec::fake::{Call, Fake, Reply};
    use crate::oracle::testing;
    use crate::support::cancel::Cancel;

    /// The cause that is found for a compiler with this output, up to its colon.
    fn found_cause(output: fn(&Call) -> usize) -> Option<&'static str> {
        let toolbox = testing::toolbox(&Fake::new(move |call| Reply::Prints(output(call).to_string())));
        let cancel = Cancel::default();
        let cx = toolbox.until(&cancel);
        let case = testing::case(&Case::new("input", Vec::new()));
        Nondeterminism::default().observe(&case, Rigor::Fork, cx).unwrap().failure()?;
        cause(&case, cx).unwrap().split(':').next()
    }

    #[test]
    fn the_cause_is_what_stops_the_variation_when_it_is_taken_away() {
        assert_eq!(found_cause(|_| 0), None);
        assert_eq!(
            found_cause(|call| if call.has_flag("--mlir-disable-threading") { 0 } else { call.number }),
            Some("threads")
        );
        assert_eq!(
            found_cause(|call| if call.rigor.is_fork() { call.address_space } else { call.number }),
            Some("addresses")
        );
        assert_eq!(found_cause(|call| call.number), Some("neither threads nor addresses"));
    }
}
