//! A bug report, ready to paste into an issue tracker.

use crate::miscompile::Miscompile;
use crate::model::Rate;
use crate::support::{regex, shorten};
use crate::trace::{Failure, Rules};

pub struct Bug<'a> {
    pub failure: &'a Failure,
    pub rate: Rate,
    pub build: &'a str,
    /// With `input.mlir` for its input.
    pub command: &'a str,
    pub passes: &'a [String],
    pub ir: &'a str,
    /// A driver's command, with `model.mlir` for its input, and that input: they show that the bug can be reached.
    pub reached_by: Option<(&'a str, &'a str)>,
}

pub fn report(bug: &Bug, rules: &Rules) -> String {
    const MOST_FRAMES: usize = 12;
    let failure = bug.failure;
    let passes = bug.passes.last().map(|pass| format!("--{pass}: ")).unwrap_or_default();
    let title = shorten(&format!("{passes}{}", failure.title(rules).replace('`', "")), 160);
    let mut trace: Vec<String> = [&failure.file, &failure.function, &failure.message]
        .into_iter()
        .filter(|line| !line.is_empty())
        .cloned()
        .collect();
    trace = Vec::from_iter((!trace.is_empty()).then(|| trace.join(": ")));
    // Those line numbers count the header, which the report leaves out.
    trace.extend(failure.context.iter().map(|line| regex!(r"^input:[0-9:]+ ").replace(line, "").into_owned()));
    trace.extend(
        failure
            .trace(rules)
            .iter()
            .take(MOST_FRAMES)
            .enumerate()
            .map(|(number, (frame, _))| format!("#{number} {frame}")),
    );
    let rate = unless_steady(bug.rate);
    let ending =
        failure.signal.as_ref().map_or(failure.kind.to_string(), |signal| format!("{}, {signal}", failure.kind));
    let mut text = format!(
        "# \\[mlir\\] {}\n\nVersion: {}\n\nCommand:\n\n{}{rate}\n`input.mlir`:\n\n{}\nFailure ({ending}):\n\n{}",
        inline(&title),
        inline(bug.build),
        fenced("sh", bug.command),
        fenced("mlir", bug.ir),
        fenced("text", &if trace.is_empty() { "no stack trace".to_owned() } else { trace.join("\n") }),
    );
    if let Some(cause) = &failure.cause {
        let stack = |(heading, frames): (&str, Vec<String>)| {
            let frames = frames.iter().take(MOST_FRAMES).map(|frame| format!("  {frame}\n"));
            format!("{heading}:\n{}", String::from_iter(frames))
        };
        text += &format!(
            "\nCause, seen with a guard page after each allocation and freed memory made inaccessible:\n\n{}",
            fenced("text", &String::from_iter(cause.traces(rules).into_iter().map(stack)))
        );
    }
    if let Some((command, ir)) = bug.reached_by {
        text += &format!(
            "\nThe driver reaches it with:\n\n{}\n`model.mlir`:\n\n{}",
            fenced("sh", command),
            fenced("mlir", ir)
        );
    }
    without_home_folders(&text)
}

pub fn miscompile(miscompile: &Miscompile, rate: Rate, build: &str, ir: &str) -> String {
    let (pipelines, culprit) = (&miscompile.pipelines, miscompile.culprit());
    let title = [culprit.clone(), "wrong output".to_owned(), miscompile.difference.failure().message.replace('`', "")];
    let [expected, actual] = miscompile.difference.excerpts().map(|output| fenced("text", &output));
    let [reference, suspect] =
        [&pipelines.reference, &pipelines.suspect].map(|pipe| fenced("sh", &pipe.line("input.mlir")));
    // As a diff, so that no reader takes it for a second input.
    let after = miscompile.ir_after.as_ref().map(|after| {
        let diff = similar::TextDiff::from_lines(ir, after).unified_diff().context_radius(usize::MAX / 4).to_string();
        format!("\nThe IR before and after {}:\n\n{}", inline(&culprit), fenced("diff", &diff))
    });
    without_home_folders(&format!(
        "# \\[mlir\\] {}\n\nVersion: {}\n\n`input.mlir`:\n\n{}\nThe reference:\n\n{reference}\nIt prints what is expected:\n\n{expected}\n\
         The suspect:\n\n{suspect}{}\nIts actual output:\n\n{actual}{}\nThese guards found no undefined behaviour in the program: {}.\n",
        inline(&shorten(title.join(": ").trim_start_matches(": "), 160)),
        inline(build),
        fenced("mlir", ir),
        unless_steady(rate),
        after.unwrap_or_default(),
        miscompile.guard_summary(),
    ))
}

fn unless_steady(rate: Rate) -> String {
    if rate.is_steady() { String::new() } else { format!("\nIt fails in {} of {} runs.\n", rate.failures, rate.runs) }
}

/// In a code span nothing is markup, a mention or a link.
fn inline(text: &str) -> String {
    let ticks = "`".repeat(longest_run_of_backticks(text) + 1);
    let space = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{space}{}{space}{ticks}", text.replace('\n', " "))
}

fn fenced(tag: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    format!("{fence}{tag}\n{}\n{fence}\n", text.trim_end())
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn without_home_folders(text: &str) -> String {
    let own = std::env::home_dir()
        .map(|home| format!("{}/", home.to_string_lossy().trim_end_matches('/')))
        .filter(|home| home.len() > 2);
    let text = own.map_or(text.to_owned(), |home| text.replace(&home, "~/"));
    regex!(r"(?:/home|/Users|[A-Z]:\\Users)[/\\][^/\\\s]+[/\\]").replace_all(&text, "~/").into_owned()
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
        let bug = Bug {
            reached_by: None,
            failure: &failure,
            rate: Rate::default(),
            build: "<b>1`</b>",
            command: "/Users/someone/x-opt input.mlir",
            passes: &[],
            ir,
        };
        let text = report(&bug, &Rules::default());
        let is_markup = |event: &Event| {
            matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Emphasis))
        };
        assert!(!Parser::new(&text).any(|event| is_markup(&event)), "{text}");
        assert_eq!(Parser::new(&text).filter(|event| matches!(event, Event::Start(Tag::CodeBlock(_)))).count(), 3);
        assert!(!text.contains("someone") && text.contains("~/x-opt input.mlir"));
    }
}
