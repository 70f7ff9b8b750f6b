//! A round trip: valid IR does not come back the same from custom syntax or from bytecode.
//!
//! We compare generic forms ourselves. MLIR's `--verify-roundtrip` misses what its own printer leaves out.

use anyhow::{Result, bail};
use reducer_passes::Flag;
use regex::Regex;

use super::crash::{self, Crash};
use crate::compiler::Context;
use crate::exec::{Rigor, Run};
use crate::model::{Command, Details, Input, Invocation, Record, Role, Section, Style, role};
use crate::oracle::case::{Observation, Oracle, TestCase, Traits};
use crate::support::{code, diff_lines, encoding, regex, shorten};
use crate::trace::{Failure, Kind, Outcome, Stage, errors, is_about_command};

const GENERIC: &str = "--mlir-print-op-generic";
/// Without aliases, the first line that differs is that of the operation that has changed. It leaves out resources.
const WITHOUT_ALIASES: [&str; 2] = [GENERIC, "--mlir-print-local-scope"];

#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Form {
    #[strum(to_string = "custom syntax")]
    Custom,
    #[strum(to_string = "bytecode")]
    Bytecode,
}

impl Form {
    fn flags(self) -> &'static [&'static str] {
        if self == Self::Bytecode { &["--emit-bytecode"] } else { &[] }
    }
}

#[derive(Default)]
pub struct RoundTrip {
    /// For a stage of a pipe: only a print that the next stage could not parse counts, and only with an error that matches.
    in_pipe: Option<Regex>,
    found: Option<Found>,
}

struct Found {
    form: Form,
    /// The command's output in generic form.
    ir: Input,
    section: Section,
}

impl RoundTrip {
    pub fn in_pipe(pattern: Regex) -> Self {
        Self { in_pipe: Some(pattern), found: None }
    }

    fn forms(&self, case: &TestCase) -> Vec<Form> {
        // Bytecode has no place for the chunks of a split file.
        let is_split = case.command.flags.iter().any(|flag| flag.name() == "split-input-file");
        match &self.found {
            Some(found) => vec![found.form],
            None if is_split || self.in_pipe.is_some() => vec![Form::Custom],
            None => vec![Form::Custom, Form::Bytecode],
        }
    }
}

/// The command with its result in generic form. The verifier runs, so that result is valid.
fn producer(case: &TestCase) -> Command {
    let mut command = case.command.printing();
    // Under some flags of the printer, the print is for people only.
    let is_in_the_way =
        |flag: &Flag| regex!("^(verify-each$|emit-bytecode|mlir-(print|pretty|elide)-)").is_match(flag.name());
    command.flags.retain(|flag| !is_in_the_way(flag));
    command.with_more_flags(&[GENERIC])
}

/// The same tool with no passes, to read IR and print it under these flags.
fn converter(case: &TestCase, flags: &[&str]) -> Command {
    let context = case.command.flags.iter().filter(|flag| role(flag) == Role::Context).cloned().collect();
    Command::new(case.command.program.clone(), context).with_more_flags(flags)
}

fn convert(case: &TestCase, input: &Input, flags: &[&str], rigor: Rigor, cx: Context) -> Result<Run> {
    // Our own handlers make a new process quicker, and a crash on the way back is then named by its frames.
    case.with_command(converter(case, flags)).with_input(input.clone()).output(rigor.min(Rigor::NewProcess), cx)
}

/// Why IR that the compiler has printed is not read back, in words that end a sentence. `None` if it is.
fn why_unread(run: &Run, cx: Context) -> Option<String> {
    let error = || errors(&run.stderr).next().map_or_else(|| run.complaint(), |error| error.message.to_owned());
    match &run.outcome {
        Outcome::Error => Some(format!("does not parse: {}", code(&shorten(&error(), 200)))),
        Outcome::Failed(failure) => Some(format!("is read back with {}", code(&failure.headline(cx.rules())))),
        _ => None,
    }
}

/// The name of the operation on the first line of `before` that differs.
fn first_changed_operation<'a>(before: &'a str, after: &str) -> Option<&'a str> {
    let same = before.lines().zip(after.lines()).take_while(|(before, after)| before == after).count();
    let lines = Vec::from_iter(before.lines().take(same + 1));
    let indent = |line: &str| line.len() - line.trim_start().len();
    // An operation with regions has its attributes after them, as far in as its name.
    let depth = indent(lines.last()?);
    let mut outward = lines.iter().rev().filter(|line| indent(line) <= depth);
    outward.find_map(|line| Some(regex!(r#""([\w$]+\.[\w.$-]+)"\("#).captures(line)?.get(1)?.as_str()))
}

/// What goes wrong when the IR makes the trip, with a section that shows it. `None` if it comes back the same.
fn trip(case: &TestCase, ir: &Input, form: Form, rigor: Rigor, cx: Context) -> Result<Option<(String, Section)>> {
    let unread = |what: &str, why: String, text: &Input, run: &Run| {
        let mut section = Section::new("printed", format!("Its {what}"), Style::Ir, text.text().unwrap_or_default());
        if text.text().is_none() {
            section = Section::new("error", format!("Reading its {what}"), Style::Output, run.complaint());
        }
        Some((format!("the {what} {why}"), section))
    };
    let before = convert(case, ir, &[GENERIC], rigor, cx)?;
    if let Some(why) = why_unread(&before, cx) {
        return Ok(unread("generic form", why, ir, &before));
    }
    let written = convert(case, ir, form.flags(), rigor, cx)?;
    // A tool need not have both forms.
    if is_about_command(&written.stderr) {
        return Ok(None);
    }
    if let Outcome::CannotTell(why) = written.outcome {
        bail!(why);
    }
    if !matches!(written.outcome, Outcome::Ok) {
        let section = Section::new("error", format!("Writing its {form}"), Style::Output, written.complaint());
        let how = written.failure().map(|failure| format!(": {}", code(&failure.headline(cx.rules()))));
        return Ok(Some((format!("the {form} cannot be written{}", how.unwrap_or_default()), section)));
    }
    let written = Input::from_bytes(&written.stdout);
    let after = convert(case, &written, &[GENERIC], rigor, cx)?;
    if let Some(why) = why_unread(&after, cx) {
        return Ok(unread(&form.to_string(), why, &written, &after));
    }
    if before.stdout == after.stdout || !matches!((&before.outcome, &after.outcome), (Outcome::Ok, Outcome::Ok)) {
        return Ok(None);
    }
    let before_alone = convert(case, ir, &WITHOUT_ALIASES, rigor, cx)?;
    let after_alone = convert(case, &written, &WITHOUT_ALIASES, rigor, cx)?;
    let is_in_operation = before_alone.stdout != after_alone.stdout;
    let [before, after] = if is_in_operation { [before_alone, after_alone] } else { [before, after] };
    let [before, after] = [&before.stdout, &after.stdout].map(|bytes| encoding::to_text(bytes));
    let operation = if is_in_operation { first_changed_operation(&before, &after) } else { None };
    let operation = operation.map_or("the IR".to_owned(), code);
    let heading = format!("The generic form before and after the trip through {form}");
    let section = Section::new("change", heading, Style::Diff, diff_lines(&before, &after, 3));
    Ok(Some((format!("{operation} changes in {form}"), section)))
}

impl Oracle for RoundTrip {
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation> {
        if let Some(pattern) = &self.in_pipe {
            let printed = case.output(rigor, cx)?;
            let is_unread = matches!(printed.outcome, Outcome::Ok) && {
                let read = convert(case, &Input::from_bytes(&printed.stdout), &[GENERIC], rigor, cx)?;
                errors(&read.stderr).any(|error| pattern.is_match(error.whole))
            };
            if !is_unread {
                return Ok(crash::read(printed, case));
            }
        } else if self.found.is_none() {
            let seen = Crash.observe(case, rigor, cx)?;
            let program = &case.command.program;
            if !matches!(seen.outcome, Outcome::Ok) {
                return Ok(seen);
            } else if program.is_compiler() && !program.is_opt_tool() {
                let why = format!("a round trip needs an opt tool, and `{}` is not one", program.name);
                return Ok(Observation { outcome: Outcome::CannotTell(why), ..seen });
            }
        }

        let mut produced = case.with_command(producer(case)).output(rigor, cx)?;
        let ir = Input::from_bytes(&std::mem::take(&mut produced.stdout));
        let seen = crash::read(produced, case);
        if !matches!(seen.outcome, Outcome::Ok) {
            return Ok(seen);
        }
        if ir.bytes().is_empty() {
            return Ok(Observation { outcome: Outcome::CannotTell(crash::PRINTS_NOTHING.to_owned()), ..seen });
        }
        for form in self.forms(case) {
            if let Some((message, section)) = trip(case, &ir, form, rigor, cx)? {
                let failure = Failure { stage: Some(Stage::Print), ..Failure::new(Kind::RoundTrip, message) };
                return Ok(seen.failing(
                    failure,
                    case,
                    Self { in_pipe: None, found: Some(Found { form, ir, section }) },
                ));
            }
        }
        Ok(seen)
    }

    fn traits(&self) -> Traits {
        Traits { success: "its IR comes back the same", ..Traits::DEFAULT }
    }

    fn run_lines(&self, case: &TestCase) -> Vec<String> {
        let pipe = |later: &[&[&str]]| {
            let stages = [producer(case)].into_iter().chain(later.iter().map(|flags| converter(case, flags)));
            Invocation::from_file(stages.collect()).run_line()
        };
        let mut first = vec![case.command.clone()];
        // Where the print does not parse, the plainest pipe shows it, and that is what a maintainer tries first.
        if self.found.as_ref().is_some_and(|found| found.form == Form::Custom && found.section.style == Style::Ir) {
            first = vec![case.command.printing(), converter(case, &[])];
        }
        let mut lines = vec![Invocation::from_file(first).run_line(), format!("{} > %t", pipe(&[&[GENERIC]]))];
        lines.extend(self.forms(case).iter().map(|form| format!("{} | diff %t -", pipe(&[form.flags(), &[GENERIC]]))));
        lines
    }

    fn describe(&self, record: &mut Record) {
        record.is_command_first = true;
    }

    fn details(&self, case: &TestCase, _: Context) -> Result<Details> {
        let Some(found) = &self.found else { return Ok(Details::default()) };
        let stages = vec![producer(case), converter(case, found.form.flags()), converter(case, &[GENERIC])];
        let pipe = Section::new("trip", "The trip", Style::Command, Invocation::from_file(stages).to_string());
        Ok(vec![found.section.clone(), pipe].into())
    }

    /// The passes only make the IR, so their output is a simpler input.
    fn narrow(&self, case: &TestCase, is_chosen: &dyn Fn(&str) -> bool, _: Context) -> Result<Option<TestCase>> {
        let has_passes = case.command.flags.iter().any(|flag| role(flag) == Role::Pass);
        let Some(found) = self.found.as_ref().filter(|_| has_passes && is_chosen("advance-ir")) else {
            return Ok(None);
        };
        Ok(Some(case.with_command(case.command.with_flags(&converter(case, &[]).flags)).with_input(found.ir.clone())))
    }
}

#[cfg(test)]
mod tests {
    use reducer_passes::Case;

    use super::*;
    use crate::exec::fake::{Fake, Reply};
    use crate::oracle::testing;
    use crate::support::cancel::Cancel;

    #[test]
    fn bytecode_is_tried_where_custom_syntax_comes_back_the_same() {
        let toolbox = testing::toolbox(&Fake::new(|call| {
            let loses_attribute = call.has_flag("--emit-bytecode");
            Reply::Prints(if loses_attribute { call.text.replace("{x} ", "") } else { call.text.clone() })
        }));
        let message = |text: &str| {
            let case = testing::case(&Case::new(text, Vec::new()));
            let seen = RoundTrip::default().observe(&case, Rigor::Fork, toolbox.until(&Cancel::default())).unwrap();
            seen.failure().map(|failure| failure.message.clone())
        };
        assert_eq!(message("\"a.b\"() {x} : () -> ()\n").unwrap(), "`a.b` changes in bytecode");
        assert_eq!(message("\"a.b\"() : () -> ()\n"), None);
    }

    #[test]
    fn an_attribute_after_a_region_is_of_the_operation_before_it() {
        let ir = |attributes| format!("\"a.outer\"() ({{\n  \"a.inner\"() : () -> ()\n}}) {attributes}: () -> ()\n");
        assert_eq!(first_changed_operation(&ir("{x} "), &ir("")), Some("a.outer"));
        assert_eq!(first_changed_operation(&ir(""), &ir("").replace("inner", "other")), Some("a.inner"));
    }
}
