//! The `mlir_reproducer` block that MLIR writes into its crash reproducers.
//!
//! Versions disagree on when they replay it, so it becomes ordinary flags.

use reducer_passes::Flag;

use super::data::Reproducer;
use crate::model::{Command, Input, Invocation, Program, Role, role};
use crate::support::regex;

pub fn adopt_pipeline(reproducer: &mut Reproducer) {
    let Some((ir, flags)) = reproducer.input.as_ref().and_then(Input::text).and_then(take_block) else { return };
    if reproducer.invocations.is_empty() {
        reproducer.invocations.push(Invocation::from_file(vec![Command::new(Program::mlir_opt(), Vec::new())]));
    }
    let asks_for_it = |flag: &Flag| flag.name() == "run-reproducer";
    let replays = |command: &&mut Command| {
        command.flags.iter().any(asks_for_it) || command.flags.iter().all(|flag| role(flag) != Role::Pass)
    };
    let commands: Vec<_> = reproducer
        .invocations
        .iter_mut()
        .filter_map(|invocation| invocation.stages.first_mut())
        .filter(replays)
        .collect();
    if !commands.is_empty() {
        reproducer.notes.push("took the pipeline from the mlir_reproducer block".to_owned());
        (reproducer.input, reproducer.untidied) = (Some(Input::from_text(&ir)), None);
    }
    for command in commands {
        command.flags.retain(|flag| !asks_for_it(flag));
        command.flags.extend(flags.iter().cloned());
    }
}

fn take_block(text: &str) -> Option<(String, Vec<Flag>)> {
    memchr::memmem::find(text.as_bytes(), b"mlir_reproducer")?;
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
        assert_eq!(take_block(&format!("ir\n{{-# {block} #-}}\n")), Some(("ir\n".to_owned(), flags)));
        assert_eq!(take_block(&format!("{{-# blobs: {{}}, {block} #-}}")).unwrap().0, "{-# blobs: {} #-}");
    }
}
