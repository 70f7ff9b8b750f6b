//! The RUN lines of a lit test. No shell sees them: pipes and temporary files become invocations.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};

use crate::model::shell::{self, Stage};
use crate::model::{Command, INPUT, Invocation, Origin};
use crate::support::{files, regex};

/// The text of each `// RUN:` line.
fn run_lines(text: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text.as_bytes(), "RUN:").filter_map(|at| {
        let before = text[..at].trim_end_matches([' ', '\t']).strip_suffix("//")?.trim_end_matches(['/', ' ', '\t']);
        (before.is_empty() || before.ends_with('\n')).then(|| text[at + 4..].lines().next().unwrap_or("").trim())
    })
}

pub fn has_run_line(text: &str) -> bool {
    run_lines(text).next().is_some()
}

pub fn invocations(text: &str, path: &Path, has_header: bool) -> Result<Vec<Invocation>> {
    let lines = run_lines(text).collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let folder = files::folder_of(path).to_string_lossy();
    let definitions = if lines.contains("%{") { definitions(text) } else { Vec::new() };
    let origin = if has_header { Origin::Header } else { Origin::File };
    let mut reader = Reader { path, origin, pipes: Vec::new(), others: Vec::new(), temporaries: HashMap::new() };
    for line in lines.lines() {
        let line = definitions.iter().rev().fold(line.to_owned(), |line, (name, value)| line.replace(name, value));
        let mut piped = None;
        for mut stage in shell::stages(&line).with_context(|| format!("a quote is not closed in `RUN: {line}`"))? {
            for word in stage.words.iter_mut().filter(|word| word.contains('%')) {
                let parts = word.split("%%").map(|part| part.replace("%S", &folder).replace("%p", &folder));
                *word = parts.collect::<Vec<_>>().join("%");
            }
            let before = piped.take().filter(|_| stage.is_piped_into);
            piped = reader.stage(&stage, before);
        }
    }
    // Another program is only of interest for the message that refuses it, or for `--tool` to replace.
    let pipes = if reader.pipes.is_empty() { reader.others } else { reader.pipes };
    Ok(pipes.into_iter().map(Invocation::from_file).collect())
}

/// lit's `DEFINE: %{name} = value`.
fn definitions(text: &str) -> Vec<(String, String)> {
    let joined = regex!(r"\\\n[ \t]*// *(?:RE)?DEFINE:").replace_all(text, " ");
    let found = regex!(r"(?m)^[ \t]*// *DEFINE: *(%\{[^}]+\}) *= *(.*)$").captures_iter(&joined);
    found.map(|found| (found[1].to_owned(), found[2].to_owned())).collect()
}

struct Reader<'a> {
    path: &'a Path,
    origin: Origin,
    pipes: Vec<Vec<Command>>,
    others: Vec<Vec<Command>>,
    /// The compilers that make each `%t` file.
    temporaries: HashMap<String, Vec<Command>>,
}

impl Reader<'_> {
    /// Returns the compilers whose output this stage prints.
    fn stage(&mut self, stage: &Stage, piped: Option<Vec<Command>>) -> Option<Vec<Command>> {
        let is_own = |word: &str| word == INPUT || word == "@@" || files::is_same_file(Path::new(word), self.path);
        let is_other_ir = |word: &str| self.origin == Origin::File && word.ends_with(".mlir");
        let is_input = |word: &str| is_own(word) || word.starts_with("%t") || is_other_ir(word);
        if stage.words.is_empty() {
            return None;
        }
        let command = Command::parse(stage, self.origin, |word| is_input(word) && !word.starts_with('-'));
        let after = |flag: &str| stage.words.windows(2).find(|pair| pair[0] == flag).map(|pair| &pair[1]);
        let attached = stage.words.iter().find_map(|word| word.strip_prefix("-o="));
        let writes = stage.writes.as_deref().or(after("-o").map(String::as_str)).or(attached);
        let mut sources = stage.words.iter().chain(&stage.reads).filter(|word| Some(word.as_str()) != writes);
        let temporary = sources.find(|word| word.starts_with("%t"));
        let mut commands = match (piped, temporary) {
            (Some(commands), _) => commands,
            (None, Some(file)) => self.temporaries.get(file)?.clone(),
            (None, None) if stage.is_piped_into => return None,
            (None, None) => Vec::new(),
        };
        if command.program.name == "cat" {
            return Some(commands);
        }
        if command.program.family().is_none() {
            if commands.is_empty() && command.program.plain_name() != "FileCheck" {
                self.others.push(vec![command]);
            }
            return None;
        }
        self.pipes.retain(|pipe| *pipe != commands);
        commands.push(command);
        if !self.pipes.contains(&commands) {
            self.pipes.push(commands.clone());
        }
        self.temporaries.extend(writes.map(|file| (file.to_owned(), commands.clone())));
        Some(commands)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        invocations(text, Path::new("dir/t.mlir"), false).unwrap().iter().map(Invocation::to_string).collect()
    }

    #[test]
    fn reads_continuations_pipes_and_substitutions() {
        let text = "// RUN: not --crash env A=1 a-opt %s \\\n//RUN:  --x='p|q' --lib=%S/l.mlir 2>&1 | b-opt -y|FileCheck %s\n\
                    // RUN: a-opt --z < %s\nx // RUN: no";
        assert_eq!(read(text), ["env A=1 a-opt --x='p|q' --lib=dir/l.mlir %s | b-opt -y", "a-opt --z %s"]);
    }

    #[test]
    fn a_header_gives_back_the_command_that_was_written_into_it() {
        let words = shlex::split("A=%p%%S nice ./drive lib.mlir @@ '--b=5% \"c\"'").unwrap();
        let typed = Invocation::typed(&words, Path::new("t.mlir")).stages;
        let read = invocations(&format!("// RUN: {}", typed[0].run_line()), Path::new("t.mlir"), true).unwrap();
        assert_eq!(read[0].stages, typed);
    }

    #[test]
    fn a_temporary_file_is_a_pipe() {
        let text = "// RUN: rm -f %t; a-opt %s -o %t && a-opt -b %t > %t.2\n// RUN: cat %t.2 | a-opt -c";
        assert_eq!(read(text), ["a-opt %s | a-opt -b | a-opt -c"]);
    }

    #[test]
    fn expands_definitions() {
        assert_eq!(read("// DEFINE: %{go} = a-opt \\\n// DEFINE: -x\n// RUN: %{go} %s"), ["a-opt -x %s"]);
    }
}
