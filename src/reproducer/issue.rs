//! A saved issue or a log: finds its IR and its command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::data::{Choices, Reproducer, choose};
use super::mentions::{self, Mention};
use super::{dumps, guesses, ir_text, lit, resource};
use crate::model::{Input, Invocation, Language, Origin, Record, is_main_output};
use crate::support::{count, encoding, files, regex, shorten};

/// In a report of ours, the reproducer comes before this. The IR and the commands after it only add to that.
pub const EXPLANATION_HEADING: &str = "What mlir-crash observed";

/// Whether text without fences is more than IR.
pub fn is_log(text: &str) -> bool {
    let sign = regex!(
        r"(?m)^[^/\n]*(Stack dump:|Program arguments:|PLEASE submit|FAILED: |#[0-9]+ +0x|-(opt|translate|compile)[-0-9.]*([0-9][a-z]+)? +[^ \n])|^[^ \n]*-(opt|translate|compile)[-0-9.]*([0-9][a-z]+)? "
    );
    dumps::has_banner(text) || sign.is_match(text) || compiler_explorer_link(text).is_some()
}

pub fn read(reproducer: &mut Reproducer, text: String, choices: &Choices) -> Result<()> {
    let is_chosen = choices.block_number.is_some() || choices.command_number.is_some();
    let front = text.split(EXPLANATION_HEADING).next().filter(|_| !is_chosen).unwrap_or(&text);
    let mut mentions = mentions::commands(&regex!(r"(?m)^[ \t]*(//|[;!#]) *RUN:.*").replace_all(front, ""));
    let named_language = mentions.iter().find_map(|mention| Language::of_file(mention.input.as_ref()?.to_str()?));
    let (mut blocks, language) = input_blocks(front, front.len() < text.len(), named_language);
    // A log may print much IR, but only the reproducer says what to run on it.
    if blocks.iter().any(|block| resource::has_block(block)) && !text.contains("```") {
        blocks.retain(|block| resource::has_block(block));
    }
    let dump = dumps::last(&text);
    let mut rivals = Vec::new();
    let mention = if mentions.is_empty() {
        None
    } else if choices.has_command() {
        Some(mentions.swap_remove(0))
    } else if mentions[0].invocation.side.is_some() && choices.command_number.is_none() {
        reproducer.invocations.extend(mentions.pop().map(|second| second.invocation));
        Some(mentions.swap_remove(0))
    } else if choices.command_number.is_none() && dump.is_none() && are_rivals(&mentions, front, blocks.len()) {
        rivals = mentions.split_off(1);
        mentions.pop()
    } else {
        Some(
            choose(mentions, choices.command_number, "--command", |mention| mention.line.clone())
                .context("cannot tell the command")?,
        )
    };
    reproducer.invocations.extend(mention.iter().chain(&rivals).map(|mention| mention.invocation.clone()));
    let named = mention.as_ref().and_then(|mention| mention.input.as_ref()?.to_str());
    // Trackers refuse most extensions, so people add `.txt`.
    let stated = named.map(|name| name.trim_end_matches(".txt")).filter(|name| Path::new(name).extension().is_some());
    reproducer.stated_name = stated.map(str::to_owned).or(language.map(Language::default_name));

    let has_own_ir = !blocks.is_empty() && (dump.is_none() || text.contains("```"));
    if has_own_ir {
        let ir =
            choose(blocks, choices.block_number, "--block", |block| describe(block)).context("cannot tell the IR")?;
        reproducer.notes.push(format!("took {} of IR from the report", count(ir.lines().count(), "line")));
        reproducer.record = Record::parse(&ir)?;
        if reproducer.invocations.is_empty() {
            let origin = if reproducer.record.is_some() { Origin::Header } else { Origin::File };
            reproducer.invocations = lit::invocations(&ir, &reproducer.path, origin)?;
        }
        if reproducer.invocations.is_empty() && !resource::has_block(&ir) {
            reproducer.invocations = guesses::in_sentences(front);
        }
        reproducer.input = Some(Input::from_text(&ir));
    } else {
        read_ir_from_elsewhere(reproducer, &text, dump, mention.as_ref())?;
    }
    if let Some(name) = named.filter(|name| has_own_ir && is_written_in(&text, name)) {
        let part = format!("its command reads {name}, which another command of the report makes");
        reproducer.invocations.iter_mut().for_each(|invocation| invocation.left_out.push(part.clone()));
    }
    // A crash dump names the program that has failed. Without one, the complaint may be of a later step.
    if !front.contains("Program arguments:") {
        for invocation in &mut reproducer.invocations {
            let reader = later_reader(front, invocation);
            invocation.left_out.extend(reader.map(|name| format!("the report's next step, `{name}`, is not run")));
        }
    }
    let taken = match reproducer.sides() {
        Some([reference, suspect]) => vec![("reference", reference), ("suspect", suspect)],
        None => Vec::from_iter(reproducer.invocations.first().map(|first| ("command", first))),
    };
    let notes = taken.iter().map(|(what, invocation)| format!("took the {what} `{invocation}` from the report"));
    reproducer.notes.extend(Vec::from_iter(notes.filter(|_| !choices.has_command())));
    reproducer.report = Some(text);
    Ok(())
}

fn describe(block: &str) -> String {
    let telling = block.lines().find(|line| line.contains('@')).or(block.lines().next()).unwrap_or("");
    format!("{}, with `{}`", count(block.lines().count(), "line"), shorten(telling.trim(), 60))
}

/// Commands on one input are rivals, as a lit test's are: beside the one that fails, a report often shows one that works.
/// They are not if one reads what another has written.
fn are_rivals(mentions: &[Mention], text: &str, blocks: usize) -> bool {
    const MOST_RIVALS: usize = 8;
    let inputs = BTreeSet::from_iter(mentions.iter().filter_map(|mention| mention.input.as_ref()?.to_str()));
    let have_one_input = inputs.len() <= 1 || (blocks == 1 && !inputs.iter().any(|name| is_written_in(text, name)));
    have_one_input && mentions.len() <= MOST_RIVALS
}

/// The program of another command in the text that reads the file which this one writes.
fn later_reader<'a>(text: &'a str, invocation: &Invocation) -> Option<&'a str> {
    let last = invocation.stages.last()?;
    let output = last.flags.iter().find(|flag| is_main_output(flag))?.value().filter(|name| name.contains('.'))?;
    let is_reader =
        |line: &&str| line.contains(output) && !is_written_in(line, output) && !line.contains(&format!("-o={output}"));
    let program = |line: &'a str| Some(regex!(r"^(?:\S*[$%>] )?([a-z./][\w./+-]*) ").captures(line)?.get(1)?.as_str());
    text.lines().filter(is_reader).filter_map(program).find(|name| !lit::PASSING_ON.contains(name))
}

fn is_written_in(text: &str, file: &str) -> bool {
    ["-o ", "> "].iter().any(|sign| text.contains(&format!("{sign}{file}")))
}

/// The pieces of code that may be the input, and their language if that is not MLIR. `named` is the language of the file
/// that the report's command reads.
fn input_blocks(
    text: &str,
    is_ours: bool,
    named: Option<&'static Language>,
) -> (Vec<String>, Option<&'static Language>) {
    let fences = fences(text);
    // In a report of ours the input is the whole of its fence, however little it looks like code.
    if is_ours && let Some((tag, code)) = fences.iter().find(|(tag, _)| Language::of_fence(tag).is_some()) {
        return (vec![code.clone()], Language::of_fence(tag));
    }
    let mlir = ir_blocks(text);
    let source_language = |(tag, code): &(String, String)| {
        let by_text = || Language::of_text(code).filter(|_| !code.lines().any(ir_text::is_tool_output));
        Language::of_fence(tag).or_else(by_text).filter(|language| language.is_source())
    };
    // A report that shows source code beside MLIR is about the MLIR, unless its command reads the source.
    let language =
        fences.iter().filter_map(source_language).find(|language| mlir.is_empty() || named == Some(language));
    if language.is_none() {
        return (mlir, None);
    }
    let in_language = fences.iter().filter(|fence| source_language(fence) == language);
    (in_language.map(|(_, code)| code.clone()).collect(), language)
}

/// The tag and the content of each fence.
fn fences(text: &str) -> Vec<(String, String)> {
    let events = Vec::from_iter(pulldown_cmark::TextMergeStream::new(Parser::new(text)));
    let fence = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))), Event::Text(code)] => {
            Some((tag.to_string(), code.to_string()))
        }
        _ => None,
    };
    events.windows(2).filter_map(fence).collect()
}

fn ir_blocks(text: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(text) {
        match (event, &mut open) {
            // A diff shows a change to the IR or to the compiler, and is no input.
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))), _) if &*tag == "diff" => {}
            // People start their IR on the line of the fence, where Markdown expects a tag.
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))), _) => {
                open = Some(if tag.contains(['{', '=', '@']) && !tag.starts_with('{') {
                    format!("{tag}\n")
                } else {
                    String::new()
                });
            }
            (Event::Text(part), Some(block)) => block.push_str(&part),
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(
                open.take().filter(|block| !dumps::has_banner(block)).iter().flat_map(|block| ir_text::in_block(block)),
            ),
            _ => {}
        }
    }
    if blocks.is_empty() && !dumps::has_banner(text) {
        // A lone line outside a fence is a quote from a message.
        blocks = ir_text::runs(text).into_iter().filter(|run| run.lines().count() > 1 || run.contains('@')).collect();
    }
    blocks.dedup();
    blocks
}

/// For a report with no IR of its own: a dump that replays faithfully, a file that it names, or any dump.
fn read_ir_from_elsewhere(
    reproducer: &mut Reproducer,
    text: &str,
    dump: Option<dumps::Dump>,
    mention: Option<&Mention>,
) -> Result<()> {
    let logged = mention.and_then(|mention| mention.invocation.stages.last());
    let replays = dump.as_ref().and_then(|dump| Some(dump.replays(dump.pass.as_ref()?, logged)));
    let is_faithful = replays.as_ref().is_some_and(|replays| replays[0].left_out.is_empty());
    let named = mention.and_then(|mention| mention.input.as_deref()).filter(|name| !name.starts_with("<source>"));
    let named = named.or(compiler_explorer_link(text).map(|_| Path::new("example.mlir")));
    let attachments = attachments(text);
    let folder = files::folder_of(&reproducer.path);
    if let Some(path) = file_at_hand(folder, named, &attachments).filter(|_| !is_faithful) {
        let bytes = files::read(&path)?;
        let input = Input::from_bytes(&bytes);
        reproducer.input = Some(if input.text().is_some() { Input::from_text(&encoding::tidy(&bytes)) } else { input });
        reproducer.notes.push(format!("took the IR from {}, which the log names", path.display()));
        let name = path.to_string_lossy();
        reproducer.stated_name = Some(name.strip_suffix(".txt").unwrap_or(&name).to_owned());
        reproducer.named_file = Some(path);
    } else if let Some(dump) = dump {
        reproducer.notes.push(format!("took the last IR dump of the log: {}", dump.title));
        reproducer.input = Some(Input::from_text(&dump.ir));
        let unnamed = "the log does not name the pass that failed, so its whole command runs on IR from half way";
        reproducer.invocations.iter_mut().for_each(|invocation| invocation.left_out.push(unnamed.to_owned()));
        reproducer.invocations = replays.unwrap_or(std::mem::take(&mut reproducer.invocations));
    } else {
        let notes = &mut reproducer.notes;
        notes.extend(
            named
                .filter(|_| compiler_explorer_link(text).is_none())
                .map(|name| format!("its command reads {}, which is not here; copy it beside the log", name.display())),
        );
        notes.extend(
            attachments
                .iter()
                .map(|name| format!("its IR may be in the attachment {name}; save or unpack that beside it")),
        );
        notes.extend(compiler_explorer_link(text).map(|link| {
            format!("its IR is on Compiler Explorer, at {link}; save the source beside it as example.mlir")
        }));
    }
    Ok(())
}

fn compiler_explorer_link(text: &str) -> Option<&str> {
    Some(
        regex!(r"(?m)^[^/\n]*(https?://[a-z.]*(?:godbolt\.org|compiler-explorer\.com)/z/\w+)")
            .captures(text)?
            .get(1)?
            .as_str(),
    )
}

/// The names of the linked files that may hold IR.
fn attachments(text: &str) -> Vec<&str> {
    let link = regex!(
        r"\[([\w.-]+\.(?:mlir|mlirbc|mlir\.txt|zip|gz|tgz|xz))\]\(|https?://\S+/([\w.-]+\.(?:mlir|mlirbc|mlir\.txt|zip))\b"
    );
    let mut names: Vec<&str> =
        link.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect();
    names.dedup();
    names
}

fn file_at_hand(folder: &Path, named: Option<&Path>, attachments: &[&str]) -> Option<PathBuf> {
    let beside = |named: &Path| folder.join(named.file_name().unwrap_or_default());
    let mut places: Vec<PathBuf> =
        named.iter().flat_map(|named| [folder.join(named), named.into(), beside(named)]).collect();
    // Trackers refuse the ending `.mlir`, so people add `.txt`.
    places.extend(named.map(|named| beside(named).with_added_extension("txt")));
    if let [only] =
        attachments.iter().filter(|name| regex!(r"\.(mlir|mlirbc|txt)$").is_match(name)).collect::<Vec<_>>()[..]
    {
        places.push(folder.join(only));
    }
    places.into_iter().find(|path| path.is_file())
}
