//! Other spellings of a reproducer, for a build that does not take it as it is written.
//!
//! Each is a guess. It shows a cure only once some build has failed under it.

use anyhow::Result;
use reducer_passes::Flag;

use super::baseline::Baseline;
use super::rejection::Rejection;
use crate::compiler::{Context, Syntax};
use crate::exec::Rigor;
use crate::model::{Input, pass_names, retaining_passes};
use crate::oracle::{Observation, TestCase};
use crate::support::regex;

pub struct Port {
    pub case: TestCase,
    /// As in "with `--new` for `--old`".
    pub words: String,
}

pub fn of(case: &TestCase, seen: &Observation, by: Rejection, baseline: &Baseline, cx: Context) -> Result<Vec<Port>> {
    Ok(match by {
        Rejection::Command if cannot_schedule(seen) => Vec::from_iter(nested(case, cx)?),
        Rejection::Command => Vec::from_iter(renamed(case, seen)),
        Rejection::Parser => other_forms(case, baseline, cx)?,
        _ => Vec::new(),
    })
}

fn with_flags(case: &TestCase, flags: &[Flag]) -> TestCase {
    case.with_command(case.command.with_flags(flags))
}

fn cannot_schedule(seen: &Observation) -> bool {
    regex!("unable to schedule pass|trying to schedule a pass").is_match(seen.stderr())
}

/// The command with the flag that the compiler suggests for an unknown one.
fn renamed(case: &TestCase, seen: &Observation) -> Option<Port> {
    let hint = regex!(r"Unknown command line argument '-+([\w-]+)[^\n]*\n[^\n]*Did you mean '-+([\w-]+)");
    let (_, [old, new]) = hint.captures(seen.stderr())?.extract();
    let rename = |flag: &Flag| match flag.value() {
        _ if flag.name() != old => flag.clone(),
        Some(value) => Flag::new(format!("--{new}={value}")),
        None => Flag::new(format!("--{new}")),
    };
    let flags = Vec::from_iter(case.command.flags.iter().map(rename));
    Some(Port { case: with_flags(case, &flags), words: format!("with `--{new}` for `--{old}`") })
}

/// The command with `func.func` round each pass that no longer runs on a module.
fn nested(case: &TestCase, cx: Context) -> Result<Option<Port>> {
    let Some(printer) = case.printer(cx)?.filter(|printer| printer.runs_passes) else { return Ok(None) };
    let given = &case.command.flags;
    let mut flags = retaining_passes(given, |_| false);
    let mut steps = Vec::new();
    let mut moved = Vec::new();
    for (position, name) in pass_names(given).into_iter().enumerate() {
        let alone = retaining_passes(given, |other| other == position);
        // The compiler says in which operation the pass is nested already, and whether it is a pass at all.
        let Some(pipeline) = printer.expand(&alone, cx.cancel)? else { return Ok(None) };
        let pipeline = pipeline.to_string();
        let step = pipeline.split_once('(').and_then(|(_, inner)| inner.strip_suffix(')')).unwrap_or_default();
        if step.is_empty() {
            flags.extend(Vec::from_iter(alone.into_iter().filter(|flag| !flags.contains(flag))));
        } else if cannot_schedule(&with_flags(case, &alone).with_input(Input::from_text("")).observe(Rigor::Fork, cx)?)
        {
            steps.push(format!("func.func({step})"));
            moved.push(format!("`{name}`"));
        } else {
            steps.push(step.to_owned());
        }
    }
    flags.push(Flag::new(format!(
        "--pass-pipeline=builtin.module({})",
        without_default_options(&steps.join(","), given)
    )));
    let words = format!("with {} nested in `func.func`", moved.join(" and "));
    Ok((!moved.is_empty()).then(|| Port { case: with_flags(case, &flags), words }))
}

/// The compiler spells out every option, and the old build would not know the new ones.
fn without_default_options(pipeline: &str, given: &[Flag]) -> String {
    let given = Vec::from_iter(given.iter().filter_map(Flag::value)).join(" ");
    let names = Vec::from_iter(regex!(r"[\w-]+").find_iter(&given).map(|name| name.as_str()));
    let only_given = |options: &regex::Captures| {
        let is_given = |option: &&str| option.split('=').next().is_some_and(|name| names.contains(&name));
        let kept = Vec::from_iter(options[1].split_whitespace().filter(is_given)).join(" ");
        if kept.is_empty() { kept } else { format!("{{{kept}}}") }
    };
    regex!(r"\{((?:[^{}]|\{[^{}]*\})*)\}").replace_all(pipeline, only_given).into_owned()
}

/// The input as the old build prints it. Those forms change less between versions than custom syntax does.
fn other_forms(case: &TestCase, baseline: &Baseline, cx: Context) -> Result<Vec<Port>> {
    let Some(old) = baseline.on_old_build(case) else { return Ok(Vec::new()) };
    let Some(printer) = old.printer(cx)? else { return Ok(Vec::new()) };
    let given = case.input.bytes();
    let mut ports = Vec::new();
    for (syntax, name) in [(Syntax::Generic, "generic form"), (Syntax::Bytecode, "bytecode")] {
        if let Some(input) = printer.print(&case.command.flags, &[], &given, syntax, cx.cancel)? {
            ports.push(Port { case: case.with_input(input), words: format!("on the original build's {name}") });
        }
    }
    Ok(ports)
}
