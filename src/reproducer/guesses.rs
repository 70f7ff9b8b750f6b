//! Commands that nobody has given as such: one in a plain comment, or a flag that a sentence names.
//!
//! A failure under such a command counts like any other. A success proves nothing, as the guess may be wrong.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};
use reducer_passes::Flag;

use super::mentions;
use crate::model::{Command, Invocation, Program, Role, comment, is_compiler, is_directive, role};
use crate::support::regex;

const MOST_GUESSES: usize = 8;

fn guessed(mut invocation: Invocation, source: &str) -> Invocation {
    invocation.left_out.push(format!("its command is a guess from {source}; give the right one after `--`"));
    invocation
}

/// For a file without a RUN line. People note the command at the top or at the end.
pub fn in_comments(text: &str) -> Vec<Invocation> {
    const LINES_AT_EACH_END: usize = 50;
    let lines = text.lines().take(LINES_AT_EACH_END).chain(text.lines().rev().take(LINES_AT_EACH_END));
    let comments = Vec::from_iter(lines.filter_map(comment)).join("\n");
    let found = mentions::commands(&comments).into_iter().take(MOST_GUESSES);
    let found = Vec::from_iter(found.map(|mention| guessed(mention.invocation, "a comment")));
    let is_remark = |line: &&str| !line.starts_with("mlir-crash-") && !is_directive().is_match(line);
    if found.is_empty() { in_sentences(&Vec::from_iter(comments.lines().filter(is_remark)).join("\n")) } else { found }
}

/// For a report without a command: `mlir-opt` with all the flags of its prose, and then with each alone.
pub fn in_sentences(report: &str) -> Vec<Invocation> {
    let mut flags: Vec<Flag> = Vec::new();
    let mut is_in_block = false;
    for event in TextMergeStream::new(Parser::new(report)) {
        let words = match event {
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                is_in_block = matches!(event, Event::Start(_));
                continue;
            }
            Event::Code(code) if code.starts_with('-') => shlex::split(&code).unwrap_or_default(),
            Event::Code(code) if regex!(r"^[a-z]+(-[a-z0-9]+)+$").is_match(&code) && !is_compiler(&code) => {
                vec![format!("--{code}")]
            }
            Event::Text(text) if !is_in_block => {
                let bare = regex!(r"(?:^|[ (])(--[a-z][\w-]*\w|-[a-z]+(?:-\w+)+)").captures_iter(&text);
                bare.map(|found| found[1].to_owned()).collect()
            }
            _ => continue,
        };
        for flag in words.iter().filter(|word| regex!(r"^--?[a-z][\w-]+(=|$)").is_match(word)).map(Flag::new) {
            if role(&flag) != Role::Output && !["version", "help"].contains(&flag.name()) && !flags.contains(&flag) {
                flags.push(flag);
            }
        }
    }
    flags.truncate(MOST_GUESSES);
    let (passes, others): (Vec<Flag>, Vec<Flag>) = flags.iter().cloned().partition(|flag| role(flag) == Role::Pass);
    let mut commands = Vec::from_iter((passes.len() > 1).then_some(flags));
    commands.extend(passes.into_iter().map(|pass| [&others[..], &[pass]].concat()));
    let invocation = |flags| Invocation::from_file(vec![Command::new(Program::mlir_opt(), flags)]);
    commands.into_iter().map(|flags| guessed(invocation(flags), "a sentence")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(invocations: Vec<Invocation>) -> Vec<String> {
        assert!(invocations.iter().all(|invocation| !invocation.left_out.is_empty()));
        invocations.iter().map(Invocation::to_string).collect()
    }

    #[test]
    fn a_comment_at_either_end_gives_a_command() {
        let filler = "%0 = a.b\n".repeat(200);
        for text in [format!("// dies under x-opt --a in.mlir\n{filler}"), format!("{filler}// $ x-opt in.mlir --a\n")]
        {
            assert_eq!(lines(in_comments(&text)), ["x-opt --a %s"]);
        }
        assert!(in_comments("\"x-opt --a\"() : () -> ()\n").is_empty());
    }

    #[test]
    fn the_flags_of_sentences_are_tried_together_and_alone() {
        let report = "After --one, the pass `-two='a b'` dies.\n\n```\n--no\n```\n";
        let wanted = ["mlir-opt --one -two='a b' %s", "mlir-opt --one %s", "mlir-opt -two='a b' %s"];
        assert_eq!(lines(in_sentences(report)), wanted);
    }
}
