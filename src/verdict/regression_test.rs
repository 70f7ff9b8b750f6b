//! A lit test that passes on a build with the fix, and fails on one with the bug.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use reducer_passes::Flag;

use super::baseline::Baseline;
use super::file_check;
use super::judgement::Verdict;
use crate::compiler::Context;
use crate::exec::{Rigor, Run};
use crate::model::{Command, Input, Program, Role, body_lines, is_directive, pass_names, retaining_passes, role};
use crate::oracle::sampling::Stakes;
use crate::oracle::{TestCase, repeat};
use crate::support::{checksum, encoding, regex, secrets};
use crate::trace::{Outcome, diagnostics};

pub struct RegressionTest {
    pub text: String,
    /// The build on which it has been seen to fail, if that is at hand.
    pub fails_on: Option<String>,
}

/// The test is tried on the case's build, and on the old build where that is at hand, before it is returned.
pub fn regression_test(case: &TestCase, verdict: Verdict, baseline: &Baseline, cx: Context) -> Result<RegressionTest> {
    ensure!(case.traits().runs_compiler, "it is judged by a script, and a lit test needs the compiler's command");
    ensure!(case.command.input_name.comment_mark == "//", "only an input with `//` comments can become a test");
    let text = case.input.text().context("the input is bytecode on this build, which a lit test cannot hold")?;
    let ir: String = body_lines(text).filter_map(without_directive).collect();
    let title = baseline.failure().map_or("a failure".to_owned(), |failure| failure.headline(cx.rules()));
    let title = is_directive().replace_all(&title.replace('\n', " "), "...").into_owned();
    let case = case.with_input(Input::from_text(&ir));
    let old = baseline.failing_on_old_build(&case, cx)?;
    let fails_on = old.as_ref().map(|old| old.command.program.name.clone());

    // Where the command alone does not show the failure, the oracle's own lines are the test.
    let for_test = case.with_commands(&for_lit);
    let lines = for_test.oracle.run_lines(&for_test);
    if lines.len() > 1 && verdict == Verdict::Fixed {
        let lines = String::from_iter(lines.iter().map(|line| format!("// RUN: {line}\n")));
        return Ok(RegressionTest { text: test_file(&lines, &title, &ir), fails_on });
    }

    let writer = Writer { case: &case, baseline, has_old_build: old.is_some(), cx };
    let (flags, body) = if verdict == Verdict::Diagnosed { writer.for_error(&ir)? } else { writer.for_output(&ir)? };
    let pipe = if body.starts_with("// CHECK") { " | FileCheck %s" } else { "" };
    let command = case.command.with_flags(&flags);
    let text = test_file(&format!("// RUN: {}{pipe}\n", for_lit(&command).run_line()), &title, &body);
    let test = case.with_command(command).with_input(Input::from_text(&text));
    let trial = test.output(Rigor::Plain, cx)?;
    ensure!(matches!(trial.outcome, Outcome::Ok), "the test would not pass: {}", trial.complaint());
    if let Some(old) = old.and(baseline.on_old_build(&test)) {
        let attempts = Stakes::Reproduction.runs_to_rule_out(baseline.rate(cx.toolbox)?);
        let has_passed = matches!(repeat::provoke(&old, attempts, cx)?.outcome, Outcome::Ok);
        ensure!(!has_passed, "the test would pass on `{}` too, which has the bug", old.command.program);
    }
    Ok(RegressionTest { text, fails_on })
}

/// Finds the flags and the body of a test.
struct Writer<'a> {
    case: &'a TestCase,
    baseline: &'a Baseline,
    has_old_build: bool,
    cx: Context<'a>,
}

impl Writer<'_> {
    fn under(&self, flags: &[Flag]) -> TestCase {
        self.case.with_command(self.case.command.with_flags(flags))
    }

    fn run(&self, flags: &[Flag]) -> Result<Run> {
        self.under(flags).output(Rigor::Plain, self.cx)
    }

    fn given_flags(&self) -> Vec<Flag> {
        let mut flags = self.case.command.printing().flags;
        flags.retain(|flag| flag.name() != "verify-diagnostics");
        flags
    }

    /// Only the old build can tell that the failure does without a flag.
    fn still_fails(&self, flags: &[Flag]) -> Result<bool> {
        Ok(self.has_old_build && self.baseline.failing_on_old_build(&self.under(flags), self.cx)?.is_some())
    }

    /// Drops each pass, and each flag that is no pass, without which the test `holds`.
    fn fewest_flags(&self, holds: impl Fn(&[Flag]) -> Result<bool>) -> Result<Vec<Flag>> {
        let mut flags = self.given_flags();
        for dropped in (0..pass_names(&flags).len()).rev() {
            let fewer = retaining_passes(&flags, |position| position != dropped);
            if holds(&fewer)? {
                flags = fewer;
            }
        }
        for dropped in flags.clone().iter().filter(|flag| matches!(role(flag), Role::Context | Role::Driver)) {
            let fewer = Vec::from_iter(flags.iter().filter(|flag| *flag != dropped).cloned());
            if holds(&fewer)? {
                flags = fewer;
            }
        }
        Ok(flags)
    }

    /// A test of the error needs only the flags that bring the error about. It fails wherever that does not come.
    fn for_error(&self, ir: &str) -> Result<(Vec<Flag>, String)> {
        let complaint = self.run(&self.given_flags())?.complaint();
        let mut flags = self.fewest_flags(|fewer| Ok(self.run(fewer)?.complaint() == complaint))?;
        let mut ir = ir.to_owned();
        let mut stderr = self.run(&flags)?.stderr;
        // No comment can expect an error at the module that the parser adds, so we have the module printed.
        if diagnostics(&stderr).any(|found| found.line == Some(0) && found.whole.starts_with("input:")) {
            ir = format!("{}\n", encoding::to_text(&self.run(&retaining_passes(&flags, |_| false))?.stdout).trim_end());
            stderr = self.under(&flags).with_input(Input::from_text(&ir)).output(Rigor::Plain, self.cx)?.stderr;
        }
        let body = with_expectations(&ir, &stderr);
        flags.push(Flag::new("--verify-diagnostics"));
        Ok((flags, body))
    }

    fn for_output(&self, ir: &str) -> Result<(Vec<Flag>, String)> {
        let holds = |fewer: &[Flag]| Ok(self.still_fails(fewer)? && matches!(self.run(fewer)?.outcome, Outcome::Ok));
        let flags = self.fewest_flags(holds)?;
        let after = self.run(&flags)?.stdout;
        // Bytecode and object files have no lines to check.
        if after.contains(&0) {
            return Ok((flags, ir.to_owned()));
        }
        let before = self.run(&retaining_passes(&flags, |_| false))?.stdout;
        let checks = file_check::lines(&encoding::to_text(&before), &encoding::to_text(&after));
        Ok((flags, format!("{checks}{ir}")))
    }
}

fn test_file(run_lines: &str, title: &str, body: &str) -> String {
    checksum::between(&format!("{run_lines}\n// The failure before the fix: {title}.\n// "), &format!("\n\n{body}"))
}

/// lit puts the build's own program in place of the plain name.
fn for_lit(command: &Command) -> Command {
    let mut program = Program { name: command.program.plain_name().to_owned(), ..command.program.clone() };
    // A test is for committing. If it needs a secret, that has to come from the test suite's environment.
    program.variables.retain(|(name, value)| !secrets::is_secret_name(name) && secrets::mask_by_shape(value) == *value);
    command.with_program(program)
}

/// A comment that would instruct a tool goes, and so does its line if nothing else is on it.
fn without_directive(line: &str) -> Option<String> {
    let comment = regex!(r#"^((?:[^"/]|"(?:[^"\\]|\\.)*"|/[^/])*)//(.*)"#).captures(line);
    match comment.filter(|found| is_directive().is_match(&found[2]) && found[2].trim() != "-----") {
        Some(found) => Some(found[1].trim_end()).filter(|code| !code.is_empty()).map(|code| format!("{code}\n")),
        None => Some(line.to_owned()),
    }
}

fn with_expectations(ir: &str, stderr: &str) -> String {
    let mut by_line = BTreeMap::<usize, Vec<String>>::new();
    // The verifier of diagnostics turns off the note that prints the operation.
    for found in diagnostics(stderr).filter(|found| !found.message.starts_with("see current operation")) {
        // A part of the message is enough to match it.
        let parts = found.message.split("}}").flat_map(|part| is_directive().split(part));
        let message = parts.max_by_key(|part| part.len()).unwrap_or("").trim_end_matches('}').trim();
        let line = found.line.filter(|_| found.whole.starts_with("input:")).unwrap_or(0);
        let place = if line == 0 { "@unknown" } else { "@below" };
        by_line
            .entry(line.clamp(1, ir.lines().count().max(1)))
            .or_default()
            .push(format!("// expected-{} {place} {{{{{message}}}}}\n", found.severity));
    }
    let annotate = |(index, line): (usize, &str)| {
        let indent = &line[..line.len() - line.trim_start().len()];
        let expectations =
            by_line.get(&(index + 1)).into_iter().flatten().map(|expectation| format!("{indent}{expectation}"));
        expectations.chain([format!("{line}\n")]).collect::<String>()
    };
    ir.lines().enumerate().map(annotate).collect()
}
