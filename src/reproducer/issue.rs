//! A saved issue or a log: finds its IR and its command.

use anyhow::{Context, Result};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::data::{Choices, Reproducer, choose};
use super::mentions::{self, Mention};
use super::{dumps, ir_text, lit};
use crate::model::{Command, Input, Invocation, Program, Record, Role, role};
use crate::support::{count, encoding, files, regex, shorten};

/// Whether text without fences is more than IR.
pub fn is_log(text: &str) -> bool {
    let sign = regex!(
        r"(?m)^[^/\n]*(Stack dump:|Program arguments:|PLEASE submit|FAILED: |#[0-9]+ +0x|-(opt|translate|compile)[-0-9.]* +[^ \n])|^[^ \n]*-(opt|translate|compile)[-0-9.]* "
    );
    dumps::has_banner(text) || sign.is_match(text)
}

pub fn read(reproducer: &mut Reproducer, text: String, choices: &Choices) -> Result<()> {
    let blocks = ir_blocks(&text);
    let dump = dumps::last(&text);
    let mut mentions = mentions::commands(&regex!(r"(?m)^[ \t]*// *RUN:.*").replace_all(&text, ""));
    let mention = if mentions.is_empty() {
        None
    } else if !choices.command.is_empty() {
        Some(mentions.swap_remove(0))
    } else {
        Some(
            choose(mentions, choices.command_number, "--command", |mention| mention.line.clone())
                .context("cannot tell the command")?,
        )
    };
    reproducer.invocations.extend(mention.iter().map(|mention| mention.invocation.clone()));

    let has_own_ir = !blocks.is_empty() && (dump.is_none() || text.contains("```"));
    if has_own_ir {
        let ir =
            choose(blocks, choices.block_number, "--block", |block| describe(block)).context("cannot tell the IR")?;
        reproducer.notes.push(format!("took {} of IR from the report", count(ir.lines().count(), "line")));
        reproducer.record = Record::parse(&ir)?;
        if reproducer.invocations.is_empty() {
            reproducer.invocations = lit::invocations(&ir, &reproducer.path, reproducer.record.is_some())?;
        }
        reproducer.input = Some(Input::from_text(&ir));
    } else if dump.as_ref().is_some_and(|dump| dump.pass.is_some()) || !read_named_file(reproducer, mention.as_ref())? {
        dump.into_iter().for_each(|dump| adopt_dump(reproducer, dump));
    }
    if let Some(invocation) = reproducer.invocations.first().filter(|_| choices.command.is_empty()) {
        reproducer.notes.push(format!("took the command `{invocation}` from the report"));
    }
    reproducer.report = Some(text);
    Ok(())
}

fn describe(block: &str) -> String {
    let telling = block.lines().find(|line| line.contains('@')).or(block.lines().next()).unwrap_or("");
    format!("{}, with `{}`", count(block.lines().count(), "line"), shorten(telling.trim(), 60))
}

fn ir_blocks(text: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(text) {
        match (event, &mut open) {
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

/// A build log holds no IR, but names the file. Returns whether that is at hand.
fn read_named_file(reproducer: &mut Reproducer, mention: Option<&Mention>) -> Result<bool> {
    let Some(named) = mention.and_then(|mention| mention.input.as_ref()) else { return Ok(false) };
    let folder = files::folder_of(&reproducer.path);
    let places = [folder.join(named), named.clone(), folder.join(named.file_name().unwrap_or_default())];
    let Some(path) = places.iter().find(|path| path.is_file()) else {
        reproducer
            .notes
            .push(format!("its command reads {}, which is not here; copy it beside the log", named.display()));
        return Ok(false);
    };
    let bytes = files::read(path)?;
    let input = Input::from_bytes(&bytes);
    reproducer.input = Some(if input.text().is_some() { Input::from_text(&encoding::tidy(&bytes)) } else { input });
    reproducer.notes.push(format!("took the IR from {}, which the log names", path.display()));
    reproducer.named_file = Some(path.clone());
    Ok(true)
}

fn adopt_dump(reproducer: &mut Reproducer, dump: dumps::Dump) {
    reproducer.notes.push(format!("took the last IR dump of the log: {}", dump.title));
    reproducer.input = Some(Input::from_text(&dump.ir));
    let Some(pass) = dump.pass else { return };
    let logged = reproducer.invocations.pop().and_then(|mut invocation| invocation.stages.pop());
    let mut command = logged.unwrap_or_else(|| Command::new(Program::mlir_opt(), Vec::new()));
    // A driver such as iree-compile takes no single pass.
    command.program = command.program.sibling("opt").unwrap_or(command.program);
    // The logged flag has the pass's options, which the banner lacks.
    let pass = command.flags.iter().rfind(|flag| flag.name() == pass.name()).cloned().unwrap_or(pass);
    command.flags.retain(|flag| role(flag) == Role::Context);
    command.flags.push(pass);
    reproducer.invocations = vec![Invocation::from_file(vec![command])];
}
