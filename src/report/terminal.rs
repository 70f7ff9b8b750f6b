//! Results for people. Each function returns text with styles in it, for `report::print`.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::HumanBytes;

use super::output::harmless;
use crate::explain::{Explanation, Need, ReducedNeeds};
use crate::model::{self, Section, body_lines};
use crate::reduce::{Level, LevelKind, Reduction};
use crate::search::{PassTally, Progress};
use crate::support::{count, quote, shorten};
use crate::trace::{Failure, Fingerprint, Rules};
use crate::triage::Index;
use crate::verdict::{Judgement, Verdict};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// A result that is still this long is for an editor, not for the screen.
const MOST_IR_LINES: usize = 60;

pub fn field(name: &str, value: impl std::fmt::Display) -> String {
    format!("{DIM}{name:<12}{DIM:#}{}\n", harmless(&value.to_string()))
}

/// The kind, the id and the frames that matter, with `*` on those of the fingerprint.
pub fn failure(failure: &Failure, rules: &Rules) -> String {
    const MOST_FRAMES: usize = 10;
    let fingerprint = Fingerprint::of(failure, rules);
    let mut text = field("failure", failure.headline(rules));
    if !failure.message.is_empty() && !text.contains(&failure.message) {
        text += &field("message", &failure.message);
    }
    text += &context(failure, rules);
    if !failure.function.is_empty() {
        text += &field("function", &failure.function);
    }
    if !failure.file.is_empty() {
        text += &field("file", &failure.file);
    }
    text += &field(
        "fingerprint",
        format!("{}{}", fingerprint.id, if fingerprint.weak { " (weak: there are no frames)" } else { "" }),
    );
    fingerprint.notes.iter().for_each(|note| text += &field("note", note));
    for (index, (frame, is_core)) in failure.trace(rules).into_iter().take(MOST_FRAMES).enumerate() {
        text += &field(if index == 0 { "frames" } else { "" }, format!("{} {frame}", if is_core { '*' } else { ' ' }));
    }
    text
}

fn context(failure: &Failure, rules: &Rules) -> String {
    let cause = failure.cause.as_ref().map(|cause| field("cause", cause.headline(rules)));
    let line = |(index, line): (usize, &String)| field(if index == 0 { "context" } else { "" }, shorten(line, 300));
    cause.into_iter().chain(failure.context.iter().enumerate().map(line)).collect()
}

pub fn progress(progress: &Progress, tests: usize) -> String {
    let operations = progress.operations.map(|number| format!("{}, ", count(number, "operation"))).unwrap_or_default();
    let pace = if progress.test_time >= Duration::from_millis(100) {
        format!("{:.1} s a test", progress.test_time.as_secs_f64())
    } else {
        format!("{:.0} a second", tests as f64 / progress.elapsed.as_secs_f64().max(0.001))
    };
    format!("{}: {operations}{}, {}, {pace}", progress.pass, HumanBytes(progress.bytes as u64), count(tests, "test"))
}

fn listing(ir: &str) -> String {
    let mut text: String =
        harmless(&ir.split_inclusive('\n').take(MOST_IR_LINES).map(|line| shorten(line, 2000)).collect::<String>());
    if let Some(more) = ir.lines().count().checked_sub(MOST_IR_LINES).filter(|&more| more > 0) {
        _ = writeln!(text, "{DIM}... and {} more{DIM:#}", count(more, "line"));
    }
    let end = if text.is_empty() || text.ends_with('\n') { "\n" } else { "\n\n" };
    text + end
}

/// What goes before the driver's own result. `output` is `None` if it is not saved.
pub fn level(level: &Level, output: Option<&Path>) -> String {
    let case = &level.result.case;
    let mut text = listing(&level.result.ir());
    let size = level.ops_after.map(|number| count(number, "operation"));
    let size = size.unwrap_or_else(|| count(level.result.ir().lines().count(), "line"));
    text += &match level.kind {
        LevelKind::SinglePass => field("single pass", size),
        LevelKind::BackEnd => field("back end", size),
    };
    let name = output.map_or(case.command.input_name.with_stem("input"), |output| quote(&output.to_string_lossy()));
    text + &field("run", case.line(&name)) + "\n"
}

pub fn reduction(reduction: &Reduction, output: &Path, tests: usize, elapsed: Duration, rules: &Rules) -> String {
    let result = &reduction.found.result;
    let ir = result.ir();
    let mut text = listing(&ir);
    text += &field("failure", result.failure().headline(rules));
    text += &context(result.failure(), rules);
    text += &sections(&result.details.sections);
    let operations = reduction
        .found
        .ops_before
        .zip(reduction.found.ops_after)
        .map(|(before, after)| format!("{before} -> {}, ", count(after, "operation")));
    let bytes = format!("{} -> {}", HumanBytes(reduction.original.text().len() as u64), HumanBytes(ir.len() as u64));
    text += &field("size", format!("{}{bytes}", operations.unwrap_or_default()));
    text += &field("took", format!("{:.1} s, {}", elapsed.as_secs_f64(), count(tests, "test")));
    if !reduction.found.input_rate.is_deterministic() || !result.rate.is_deterministic() {
        text += &field("rate", format!("failed in {} runs before, {} after", reduction.found.input_rate, result.rate));
    }
    if result.failure().is_weak() {
        text += &field("note", "there are no frames, so the match is weak");
    }
    if reduction.found.is_unconfirmed {
        text += &field(
            "note",
            "no smaller file failed when it was run again, so this is the input, which may no longer fail either",
        );
    }
    if let Some(cause) = reduction.stopped_by() {
        let caveat = if result.failure().was_stopped() { ", and not confirmed under the full timeout" } else { "" };
        text += &field("note", format!("stopped by {cause}{caveat}; reduce the output to continue"));
    }
    text += &field("output", output.display());
    let input = quote(&output.to_string_lossy());
    text + &String::from_iter(result.case.shell_lines(&input).iter().map(|(label, line)| field(label, line)))
}

/// For a reduction that was cut short before it had caught up with an earlier one.
pub fn earlier_result(ir: &str, reduction: &Reduction, output: &Path) -> String {
    let why = reduction
        .stopped_by()
        .map_or("no new result could be confirmed".to_owned(), |cause| format!("stopped by {cause}"));
    let note = format!("{why}, so the output keeps the smaller result of an earlier run");
    listing(ir) + &field("note", note) + &field("output", output.display())
}

/// Each is a field, with its label on its first line.
pub fn sections(sections: &[Section]) -> String {
    let mut text = String::new();
    for section in sections {
        for (index, line) in section.text.lines().take(MOST_IR_LINES).enumerate() {
            let label = harmless(if index == 0 { &section.label } else { "" });
            let line = shorten(line, 2000);
            text += &match section.style {
                model::Style::Diff => format!("{DIM}{label:<12}{DIM:#}{}", diff_line(&line)),
                _ => field(&label, line),
            };
        }
        text.extend(section.text.lines().nth(MOST_IR_LINES).map(|_| field("", "...")));
    }
    text
}

pub fn explanation(found: &Explanation, failure: &Failure, builds: &[Judgement], rules: &Rules) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n\n", harmless(&found.title)) + &field("failure", failure.headline(rules));
    let facts = [
        ("cause", failure.cause.as_ref().map(|cause| cause.headline(rules))),
        ("pass", found.pass.as_ref().map(|pass| format!("--{pass}"))),
        ("fold", found.fold_under.as_ref().map(|pass| format!("any pass may trigger it, such as --{pass}"))),
        ("pattern", found.pattern.clone()),
        ("operation", found.operation.clone()),
        ("source", found.source.clone()),
        ("input", found.verifies.map(|verifies| if verifies { "verifies" } else { "does not verify" }.to_owned())),
    ];
    text.extend(facts.into_iter().filter_map(|(name, value)| Some(field(name, value?))));
    text += &sections(&found.details);
    text.extend(found.llvm_passes.iter().map(|line| field("in LLVM", line)));
    text.extend(found.diagnostics.iter().map(|line| field("diagnostic", line)));
    text.extend(
        builds.iter().map(|build| field("also", format!("{}: {}: {}", build.tool, build.verdict, build.reason))),
    );
    text + &needs(&found.needs)
}

pub fn reduced_needs(reduced: &ReducedNeeds) -> String {
    let run_line = reduced.file.split_inclusive('\n').take(1);
    let ir = listing(&String::from_iter(run_line.chain(body_lines(&reduced.file))));
    format!(
        "\nNo small change to the input makes the failure go away. It reduces to:\n\n{}\n{}",
        ir.trim_end(),
        needs(&reduced.needs)
    )
}

fn needs(needs: &[Need]) -> String {
    let mut text = String::new();
    for need in needs {
        _ = writeln!(text, "\nIt {}:", harmless(&need.change));
        text.extend(need.changed_lines().iter().map(|line| format!("  {}", diff_line(line))));
    }
    text
}

fn diff_line(line: &str) -> String {
    let style = match line.chars().next() {
        Some('-') => AnsiColor::Red.on_default(),
        Some('+') => AnsiColor::Green.on_default(),
        _ => Style::new(),
    };
    format!("{style}{}{style:#}\n", harmless(line))
}

pub fn diff(diff: &str) -> String {
    diff.lines().map(diff_line).collect::<String>() + "\n"
}

pub fn tallies(passes: &[PassTally]) -> String {
    let row = |pass: &PassTally| format!("{:<20}{:>7}{:>7}{:>9.3}\n", pass.name, pass.tests, pass.wins, pass.seconds);
    format!(
        "\n{BOLD}{:<20}{:>7}{:>7}{:>9}{BOLD:#}\n{}",
        "pass",
        "tests",
        "wins",
        "seconds",
        passes.iter().map(row).collect::<String>()
    )
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Fixed | Verdict::Diagnosed => AnsiColor::Green.on_default(),
        Verdict::Inconclusive => AnsiColor::Yellow.on_default(),
        Verdict::Same | Verdict::Different | Verdict::Incomplete => AnsiColor::Red.on_default(),
    }
}

/// A table of reproducers by builds, then the reason for each cell. Each row has one judgement for each tool.
pub fn verdicts(rows: &[Vec<Judgement>], tools: &[String]) -> String {
    let names = rows.iter().filter_map(|row| row.first()).map(|judgement| judgement.input.chars().count());
    let first = names.max().unwrap_or(0) + 2;
    let width = |tool: &str| tool.chars().count().max("inconclusive".len()) + 2;
    let headings: String = tools.iter().map(|tool| format!("{:<1$}", harmless(tool), width(tool))).collect();
    let mut text = format!("{BOLD}{:first$}{}{BOLD:#}\n", "", headings.trim_end());
    for row in rows {
        _ = write!(text, "{:first$}", harmless(row.first().map_or("", |judgement| &judgement.input)));
        for (index, cell) in row.iter().enumerate() {
            let (style, width) = (style(cell.verdict), if index + 1 < row.len() { width(&cell.tool) } else { 0 });
            _ = write!(text, "{style}{:width$}{style:#}", cell.verdict);
        }
        text.push('\n');
    }
    text.push('\n');
    text + &rows.iter().flatten().map(judgement).collect::<String>()
}

pub fn judgement(judgement: &Judgement) -> String {
    let (style, Judgement { input, tool, verdict, reason, .. }) = (style(judgement.verdict), judgement);
    let id =
        judgement.fingerprint.as_ref().filter(|_| *verdict == Verdict::Different).map(|new| format!(" [{}]", new.id));
    format!(
        "{} on {}: {style}{verdict}{style:#}: {}{}{}\n",
        harmless(input),
        harmless(tool),
        harmless(reason),
        id.unwrap_or_default(),
        judgement.version.as_ref().map(|version| format!(" {DIM}({}){DIM:#}", harmless(version))).unwrap_or_default()
    )
}

pub fn triage(index: &Index, output: &Path) -> String {
    const MOST_LISTED: usize = 10;
    let mut text = String::new();
    for bucket in &index.buckets {
        let new = if bucket.new { "new" } else { "" };
        _ = writeln!(text, "{BOLD}{:>6}{BOLD:#} {new:<4}{}", bucket.count, harmless(&bucket.explanation.title));
        if !bucket.filing.caveats.is_empty() {
            _ = writeln!(text, "{:11}{}", "", harmless(&bucket.filing.caveats.join("; ")));
        }
        _ = writeln!(text, "{:11}{DIM}{}{DIM:#}", "", harmless(&output.join(&bucket.output).to_string_lossy()));
    }
    for (name, files) in [("no failure", &index.not_failing), ("unreadable", &index.unreadable)] {
        for file in files.iter().take(MOST_LISTED) {
            let detail = if file.detail.contains(&file.input) {
                file.detail.clone()
            } else {
                [file.input.as_str(), &file.detail].join(": ")
            };
            text += &field(name, detail.trim_end_matches(": "));
        }
        if files.len() > MOST_LISTED {
            text += &field(name, format!("and {} more, which the index lists", files.len() - MOST_LISTED));
        }
    }
    let (bugs, new) = (count(index.buckets.len(), "bug"), index.buckets.iter().filter(|bucket| bucket.new).count());
    _ = writeln!(
        text,
        "\n{bugs} ({new} new) in {} ({} tested now): {}",
        count(index.files, "file"),
        index.tested,
        harmless(&output.join("index.html").to_string_lossy())
    );
    text
}
