//! A lit test that passes on a build with the fix, and fails on one with the bug.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use reducer_passes::Flag;

use super::judgement::Verdict;
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::model::{Command, Input, Program, body_lines, is_directive};
use crate::oracle::TestCase;
use crate::support::{checksum, regex, secrets};
use crate::trace::{Outcome, diagnostics};

/// `title` says what the bug was. The test is tried on the case's build before it is returned.
pub fn regression_test(case: &TestCase, verdict: Verdict, title: &str, cx: Context) -> Result<String> {
    ensure!(case.traits().runs_compiler, "it is judged by a script, and a lit test needs the compiler's command");
    ensure!(case.command.input_name.comment_mark == "//", "only an input with `//` comments can become a test");
    let text = case.input.text().context("the input is bytecode on this build, which a lit test cannot hold")?;
    let ir: String = body_lines(text).filter_map(without_directive).collect();
    let title = is_directive().replace_all(&title.replace('\n', " "), "...").into_owned();
    // Where the command alone does not show the failure, the oracle's own lines are the test.
    let for_test = case.with_commands(&for_lit);
    let lines = for_test.oracle.run_lines(&for_test);
    if lines.len() > 1 && verdict == Verdict::Fixed {
        let lines = String::from_iter(lines.iter().map(|line| format!("// RUN: {line}\n")));
        return Ok(test_file(&lines, &title, &ir));
    }
    let mut flags = case.command.printing().flags;
    flags.retain(|flag| flag.name() != "verify-diagnostics");
    let run = |flags: &[Flag], text: &str| {
        case.with_command(case.command.with_flags(flags)).with_input(Input::from_text(text)).output(Rigor::Plain, cx)
    };
    let first = run(&flags, &ir)?;

    let (body, pipe) = if verdict == Verdict::Diagnosed {
        flags.push(Flag::new("--verify-diagnostics"));
        (with_expectations(&ir, &first.stderr), "")
    } else {
        (format!("{}{ir}", checks(&String::from_utf8_lossy(&first.stdout))), " | FileCheck %s")
    };
    let command = for_lit(&case.command.with_flags(&flags));
    let pipe = if body.starts_with("// CHECK") { pipe } else { "" };
    let test = test_file(&format!("// RUN: {}{pipe}\n", command.run_line()), &title, &body);
    let trial = run(&flags, &test)?;
    ensure!(matches!(trial.outcome, Outcome::Ok), "the test would not pass: {}", trial.complaint());
    Ok(test)
}

fn test_file(run_lines: &str, title: &str, body: &str) -> String {
    checksum::between(&format!("{run_lines}\n// This used to end in {title}.\n// "), &format!("\n\n{body}"))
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

/// Enough to show that the passes ran to the end, and nothing that a harmless change to them would break.
fn checks(output: &str) -> String {
    let symbols = regex!(r"(?m)^ *([a-z_]+\.[a-z_]+)[^@\n%]* (@[A-Za-z_0-9.$]+)[( ]").captures_iter(output);
    let labels: String = symbols
        .filter(|found| found[1].ends_with("func"))
        .take(4)
        .map(|found| format!("// CHECK: {}\n", &found[2]))
        .collect();
    if labels.is_empty() && output.contains("module") { "// CHECK: module\n".to_owned() } else { labels }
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
