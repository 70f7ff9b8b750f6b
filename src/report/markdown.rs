//! A bug report, ready to paste into an issue tracker.

use super::public;
use crate::explain::{Explanation, Need};
use crate::model::{InputName, Rate, Section, Style};
use crate::reproducer::EXPLANATION_HEADING;
use crate::support::secrets::{Secrets, mask_by_shape};
use crate::support::{checksum, code, regex};
use crate::trace::{Failure, Rules, wording};

/// A block with more is folded.
const MOST_OPEN_LINES: usize = 12;

pub struct Bug<'a> {
    pub failure: &'a Failure,
    pub explanation: &'a Explanation,
    pub rate: Rate,
    pub build: &'a str,
    /// As `TestCase::shell_lines`, with `name` for their input.
    pub commands: &'a [(&'a str, String)],
    /// `input.mlir`, or the like in the input's language.
    pub name: &'a str,
    /// The reduced file, which the explanation is of, and the same without its header.
    pub file: &'a str,
    pub ir: &'a str,
    /// The levels above the one that the report is about, the nearest first.
    pub reached_by: &'a [Driver],
    /// The name and the text of the other files that the commands need.
    pub side_files: &'a [(String, String)],
}

/// A driver's command and its input, which show that the bug can be reached.
pub struct Driver {
    pub command: String,
    pub name: String,
    pub ir: String,
}

/// A report in the making. Each sort of part loses what is private in its own way.
struct Page {
    text: String,
    secrets: Secrets,
}

impl Page {
    fn new<'a>(commands: impl IntoIterator<Item = &'a str>, side_files: &[(String, String)]) -> Self {
        let mut secrets = Secrets::of_environment();
        commands.into_iter().for_each(|line| secrets.learn_from_command(line));
        side_files.iter().for_each(|(_, content)| secrets.learn_from_file(content));
        Self { text: String::new(), secrets }
    }

    fn prose(&mut self, markdown: &str) {
        self.text += &public::without_home_folders(&public::without_quoted_weights(&self.secrets.mask(markdown)));
    }

    /// It still has to run.
    fn command(&mut self, line: &str) {
        self.text += &fenced("sh", &public::command_without_home(&self.secrets.mask(line)));
    }

    /// It still has to fail, so a word in it that happens to equal a secret stays.
    fn input(&mut self, name: &str, ir: &str) {
        let light = public::without_weights(ir);
        let caveat =
            if light.is_some() { ", with its large constants left out, which the failure may need" } else { "" };
        let ir = public::without_home_folders(&mask_by_shape(light.as_deref().unwrap_or(ir)));
        let tag = InputName::new(name, &ir).language.fence_tags[0];
        self.text += &format!("{}{caveat}:\n\n{}", code(name), fenced(tag, &ir));
    }

    fn section(&mut self, section: &Section) {
        let Section { heading, text, .. } = section;
        let tag = match section.style {
            Style::Phrase => return self.prose(&format!("\n{heading}: {text}.\n")),
            Style::Output => "text",
            Style::Ir => "mlir",
            Style::Diff => "diff",
            Style::Command => "sh",
        };
        let text = public::without_weights(text).unwrap_or_else(|| text.clone());
        self.prose(&format!("\n{heading}:\n\n{}", fenced(tag, &text)));
    }

    fn finish(self) -> String {
        checksum::appended(&self.text)
    }
}

pub fn report(bug: &Bug, rules: &Rules) -> String {
    let header_lines = bug.file.lines().count().saturating_sub(bug.ir.lines().count());
    let failure = bug.failure;
    let found = &renumbered(bug.explanation, bug.name, header_lines);
    let commands = bug
        .reached_by
        .iter()
        .map(|driver| driver.command.as_str())
        .chain(bug.commands.iter().map(|(_, line)| line.as_str()));
    let mut page = Page::new(commands, bug.side_files);
    page.prose(&top(found, bug.build));
    for (number, (label, line)) in bug.commands.iter().enumerate() {
        let heading = if bug.commands.len() == 1 { "Command".to_owned() } else { format!("The {label}") };
        page.prose(&format!("{}{heading}:\n\n", if number > 0 { "\n" } else { "" }));
        page.command(line);
    }
    page.prose(&(unless_deterministic(bug.rate) + "\n"));
    page.input(bug.name, bug.ir);
    page.prose(&explanation(found));
    let signal = failure.signal.as_ref().map(|signal| format!(", {signal}")).unwrap_or_default();
    page.prose(&format!("\n## The failure ({}{signal})\n\n{}", failure.kind, last_words_and_trace(failure, found)));
    found.details.iter().for_each(|section| page.section(section));
    if let Some(cause) = &failure.cause {
        page.prose("\nIts cause, seen with a guard page after each allocation and freed memory made inaccessible:\n");
        for (heading, frames) in cause.traces(rules) {
            let frames = String::from_iter(frames.iter().take(MOST_OPEN_LINES - 1).map(|frame| format!("  {frame}\n")));
            page.prose(&format!("\n{}", fenced("text", &format!("{heading}:\n{frames}"))));
        }
    }
    if !bug.reached_by.is_empty() {
        page.prose("\n## How the driver reaches it\n");
    }
    for driver in bug.reached_by {
        page.prose("\n");
        page.command(&driver.command);
        page.prose("\n");
        page.input(&driver.name, &driver.ir);
    }
    for (name, content) in bug.side_files {
        let content = public::without_weights(content).unwrap_or_else(|| content.clone());
        page.prose(&format!("\n{}:\n\n{}", code(name), folded_if_long("The file", "", &content)));
    }
    page.finish()
}

/// With the places in its diagnostics as they are in the IR that the report shows.
fn renumbered(found: &Explanation, name: &str, header_lines: usize) -> Explanation {
    let place = |found: &regex::Captures| {
        let line = found["line"].parse().unwrap_or(0usize).saturating_sub(header_lines);
        format!("{}{name}{}:{line}", &found["open"], &found["close"])
    };
    // Flang writes a location as MLIR prints one.
    let pattern = regex!(r#"(?<open>^|loc\(")input(?<close>"?):(?<line>[0-9]+)"#);
    let moved = |line: &String| pattern.replace(line, place).into_owned();
    Explanation {
        diagnostics: found.diagnostics.iter().map(moved).collect(),
        error: found.error.as_ref().map(moved),
        ..found.clone()
    }
}

fn top(found: &Explanation, build: &str) -> String {
    let version = if build.is_empty() { String::new() } else { format!("Version: {}\n\n", code(build)) };
    format!("# {}\n\n{version}", found.title)
}

fn explanation(found: &Explanation) -> String {
    let facts = [
        ("Pass", found.pass.as_ref().map(|pass| format!("--{pass}"))),
        ("Pattern", found.pattern.clone()),
        ("Operation", found.operation.clone()),
        ("Source", found.source.clone()),
    ];
    let mut text = format!("\n## {EXPLANATION_HEADING}\n\n");
    text.extend(facts.into_iter().filter_map(|(name, value)| Some(format!("- {name}: {}\n", code(&value?)))));
    text.extend(found.verifies.map(|is| if is { "- The input verifies.\n" } else { "- The input does not verify.\n" }));
    if !found.diagnostics.is_empty() {
        let lines = found.diagnostics.join("\n");
        text += &format!("\nBefore it fails, the compiler says:\n\n{}", fenced("text", &lines));
    }
    if text.trim_end().ends_with(EXPLANATION_HEADING) && found.needs.is_empty() {
        text += "Nothing more than the failure.\n";
    }
    let need = |need: &Need| format!("\nIt {}:\n\n{}", need.change, fenced("diff", &need.changed_lines().join("\n")));
    text + &String::from_iter(found.needs.iter().map(need))
}

/// In the words of the compiler and of gdb, which people search for.
fn last_words_and_trace(failure: &Failure, found: &Explanation) -> String {
    let place = found.source.as_ref().unwrap_or(&failure.file);
    let as_printed = wording::as_printed(failure, place);
    // Our readers take a trace in gdb's form for that of a crash, and for where it always is.
    let is_plain_crash = as_printed.is_some() && failure.cause.is_none();
    let last_words = as_printed.unwrap_or_else(|| found.error.as_ref().unwrap_or(&failure.message).clone());
    let frame = |(number, frame): (usize, &String)| {
        let (function, place) = frame.split_at(frame.find(" at ").unwrap_or(frame.len()));
        match function.strip_prefix("? ") {
            _ if !is_plain_crash => format!("{number:<2} {frame}"),
            Some(module) => format!("#{number:<2} ?? () from {}", module.replace("@+", "+")),
            None => format!("#{number:<2} {function} (){place}"),
        }
    };
    let (head, trace) = (
        [&[last_words], &found.llvm_passes[..]].concat().join("\n"),
        Vec::from_iter(found.trace.iter().enumerate().map(frame)),
    );
    let whole = format!("{head}\n{}", trace.join("\n"));
    match (head.trim(), whole.trim()) {
        (_, "") => "There is no stack trace.\n".to_owned(),
        (_, whole) if trace.len() <= MOST_OPEN_LINES => fenced("text", whole),
        ("", whole) => folded_if_long("Stack trace", "text", whole),
        (head, _) => fenced("text", head) + "\n" + &folded_if_long("Stack trace", "text", &trace.join("\n")),
    }
}

fn folded_if_long(summary: &str, tag: &str, text: &str) -> String {
    if text.lines().count() <= MOST_OPEN_LINES {
        return fenced(tag, text);
    }
    format!("<details><summary>{summary}</summary>\n\n{}\n</details>\n", fenced(tag, text))
}

fn unless_deterministic(rate: Rate) -> String {
    if rate.is_deterministic() {
        String::new()
    } else {
        format!("\nIt fails in {} of {} runs.\n", rate.failures, rate.runs)
    }
}

fn fenced(tag: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    format!("{fence}{tag}\n{}\n{fence}\n", text.trim_end())
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;
    use crate::trace::Kind;

    #[test]
    fn users_text_stays_text_and_homes_are_left_out() {
        let failure = Failure::new(Kind::FatalError, "<img src=x> *a* `b` @c [d](e)");
        let ir = "// ```\n// # heading\nloc(\"/home/someone/a.mlir\")";
        let bug =
            Bug {
                reached_by: &[],
                failure: &failure,
                rate: Rate::default(),
                build: "<b>1`</b>",
                commands: &[("run", "x-opt input.mlir".into())],
                name: "input.mlir",
                explanation: &Explanation { diagnostics: vec!["```\n<b>".into()], ..Explanation::default() }
                    .with_title(&failure, "", "", &Rules::default()),
                file: ir,
                side_files: &[("`<b>".into(), "```\n<b>".into())],
                ir,
            };
        let text = report(&bug, &Rules::default());
        let is_markup = |event: &Event| {
            matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Emphasis))
        };
        let (text, _checksum) = text.rsplit_once("<!--").unwrap();
        assert!(!Parser::new(text).any(|event| is_markup(&event)), "{text}");
        assert_eq!(Parser::new(text).filter(|event| matches!(event, Event::Start(Tag::CodeBlock(_)))).count(), 5);
        assert!(!text.contains("someone") && text.contains("loc(\"~/a.mlir"));
    }
}
