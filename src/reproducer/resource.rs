//! The `mlir_reproducer` block that MLIR writes into its crash reproducers.
//!
//! Versions disagree on when they replay it, so it becomes ordinary flags.

use reducer_passes::Flag;

use super::data::Reproducer;
use super::ir_text;
use crate::model::{Command, Input, Invocation, Program, Role, role};
use crate::support::regex;

/// Whether the text has a block, and other things round the IR that it belongs to.
pub fn is_in_log(text: &str) -> bool {
    if !has_block(text) {
        return false;
    }
    let first = text.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with("//"));
    let after = text.rsplit_once("#-}").map_or("", |(_, after)| after);
    let is_other =
        |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with("//") && !ir_text::starts_ir(line);
    (first.is_some_and(is_other) || after.lines().any(is_other)) && ir_text::runs(text).iter().any(|run| has_block(run))
}

pub fn has_block(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), b"mlir_reproducer").is_some()
}

/// The block does not name its tool, but the passes of some projects tell it.
fn tool_for(pipeline: &Flag) -> Program {
    const TOOLS: [(&str, &str); 4] =
        [("triton", "triton-opt"), ("iree-", "iree-opt"), ("torch-", "torch-mlir-opt"), ("firrtl", "circt-opt")];
    let found = TOOLS.iter().find(|(sign, _)| pipeline.value().is_some_and(|passes| passes.contains(sign)));
    found.map_or_else(Program::mlir_opt, |(_, tool)| Program::new(*tool))
}

pub fn adopt_pipeline(reproducer: &mut Reproducer) {
    let Some((ir, flags)) = reproducer.input.as_ref().and_then(Input::text).and_then(split_reproducer) else { return };
    if reproducer.invocations.is_empty() {
        let is_triton = regex!(r#"(?m)^ *"?tt\.func"#).is_match(&ir);
        let tool = if is_triton { Program::new("triton-opt") } else { tool_for(&flags[0]) };
        reproducer.invocations.push(Invocation::from_file(vec![Command::new(tool, Vec::new())]));
    }
    let asks_for_it = |flag: &Flag| flag.name() == "run-reproducer";
    let mut was_taken = false;
    for invocation in reproducer.invocations.iter_mut().filter(|invocation| invocation.source.is_none()) {
        // MLIR 16 replays the block unasked, whatever else the command says.
        invocation.has_flags_from_file = true;
        let own = &mut invocation.stages[0].flags;
        if own.iter().any(asks_for_it) || own.iter().all(|flag| role(flag) != Role::Pass) {
            own.retain(|flag| !asks_for_it(flag));
            own.extend(flags.iter().cloned());
            was_taken = true;
        }
    }
    if was_taken {
        reproducer.notes.push("took the pipeline from the mlir_reproducer block".to_owned());
        (reproducer.input, reproducer.verbatim) = (Some(Input::from_text(&ir)), None);
    }
}

/// The IR without its block, and the flags that the block stands for.
pub fn split_reproducer(text: &str) -> Option<(String, Vec<Flag>)> {
    if !has_block(text) {
        return None;
    }
    let found = regex!(r#"(?:,\s*)?mlir_reproducer\s*:\s*\{((?:[^"{}]|"(?:[^"\\]|\\.)*")*)\}"#).captures(text)?;
    let pipeline = regex!(r#"pipeline\s*:\s*"((?:[^"\\]|\\.)*)""#).captures(&found[1])?;
    let pipeline = regex!(r"\\([0-9A-Fa-f]{2}|.)").replace_all(&pipeline[1], |escape: &regex::Captures| {
        let byte = u8::from_str_radix(&escape[1], 16).ok().filter(|_| escape[1].len() == 2);
        byte.map_or(escape[1].to_owned(), |byte| char::from(byte).to_string())
    });
    let mut flags = vec![Flag::new(format!("--pass-pipeline={}", pipeline.replace('\n', " ")))];
    let says = |setting: &str| found[1].replace(' ', "").contains(setting);
    flags.extend(says("disable_threading:true").then(|| Flag::new("--mlir-disable-threading")));
    flags.extend(says("verify_each:false").then(|| Flag::new("--verify-each=false")));

    let mut rest = text.to_owned();
    rest.replace_range(found.get(0)?.range(), "");
    let rest =
        regex!(r"(?:,\s*)?external_resources\s*:\s*\{\s*\}|(external_resources\s*:\s*\{)\s*,").replace(&rest, "$1");
    Some((regex!(r"\s*\{-#\s*#-\}").replace(&rest, "").into_owned(), flags))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_becomes_flags_and_other_resources_stay() {
        let block =
            r#"external_resources: { mlir_reproducer: { pipeline: "m(a{b=\22c\22})", disable_threading: true } }"#;
        let flags = vec![Flag::new("--pass-pipeline=m(a{b=\"c\"})"), Flag::new("--mlir-disable-threading")];
        assert_eq!(split_reproducer(&format!("ir\n{{-# {block} #-}}\n")), Some(("ir\n".to_owned(), flags)));
        assert_eq!(split_reproducer(&format!("{{-# blobs: {{}}, {block} #-}}")).unwrap().0, "{-# blobs: {} #-}");
    }
}
