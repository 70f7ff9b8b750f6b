//! The RUN lines of a lit test. No shell sees them: pipes and temporary files become chains of compilers.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};

use super::command::{Chain, Command, INPUT, Program};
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

/// One program of a command line, with its redirections.
#[derive(Default)]
pub struct Stage {
    pub words: Vec<String>,
    pub reads: Option<String>,
    pub writes: Option<String>,
    pub is_piped_into: bool,
}

/// Splits a line at `|`, `&&`, `||` and `;`. `None` if a quote is left open.
pub fn stages(line: &str) -> Option<Vec<Stage>> {
    let token = regex!(
        r#"(\|\||&&|\|&?|;|[0-9&]?>>?(?:&[0-9])?|<)|((?:[^ \t'"\\|;<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)|(['"])"#
    );
    let (mut stages, mut stage, mut redirection) = (Vec::new(), Stage::default(), None);
    for found in token.captures_iter(line) {
        found.get(3).is_none().then_some(())?;
        match found.get(1).map(|operator| operator.as_str()) {
            Some(operator @ ("|" | "|&" | "&&" | "||" | ";")) => {
                let is_piped_into = matches!(operator, "|" | "|&");
                stages.push(std::mem::replace(&mut stage, Stage { is_piped_into, ..Stage::default() }));
            }
            Some(operator) => redirection = Some(operator).filter(|operator| !operator.contains(">&")),
            None => match (redirection.take(), shlex::split(&found[0])?.concat()) {
                (Some("<"), word) => stage.reads = Some(word),
                (Some(">" | "1>"), word) => stage.writes = Some(word),
                (Some(_), _) => {}
                (None, word) => stage.words.push(word),
            },
        }
    }
    stages.push(stage);
    Some(stages)
}

pub fn chains(text: &str, path: &Path) -> Result<Vec<Chain>> {
    let lines = run_lines(text).collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let folder = files::folder_of(path).to_string_lossy();
    let definitions = if lines.contains("%{") { definitions(text) } else { Vec::new() };
    let mut reader = Reader { path, chains: Vec::new(), others: Vec::new(), temporaries: HashMap::new() };
    for line in lines.lines() {
        let line = definitions.iter().rev().fold(line.to_owned(), |line, (name, value)| line.replace(name, value));
        let mut piped = None;
        for mut stage in stages(&line).with_context(|| format!("a quote is not closed in `RUN: {line}`"))? {
            for word in stage.words.iter_mut().filter(|word| word.contains('%') && *word != INPUT) {
                *word = word.replace("%S", &folder).replace("%p", &folder).replace("%%", "%");
            }
            let before = piped.take().filter(|_| stage.is_piped_into);
            piped = reader.stage(&stage, before);
        }
    }
    // Another program is only of interest for the message that refuses it, or for `--tool` to replace.
    Ok(if reader.chains.is_empty() { reader.others } else { reader.chains })
}

/// lit's `DEFINE: %{name} = value`.
fn definitions(text: &str) -> Vec<(String, String)> {
    let joined = regex!(r"\\\n[ \t]*// *(?:RE)?DEFINE:").replace_all(text, " ");
    let found = regex!(r"(?m)^[ \t]*// *DEFINE: *(%\{[^}]+\}) *= *(.*)$").captures_iter(&joined);
    found.map(|found| (found[1].to_owned(), found[2].to_owned())).collect()
}

struct Reader<'a> {
    path: &'a Path,
    chains: Vec<Chain>,
    others: Vec<Chain>,
    /// The compilers that make each `%t` file.
    temporaries: HashMap<String, Vec<Command>>,
}

impl Reader<'_> {
    /// Returns the compilers whose output this stage prints.
    fn stage(&mut self, stage: &Stage, piped: Option<Vec<Command>>) -> Option<Vec<Command>> {
        let is_own = |word: &str| word == INPUT || word == "@@" || files::is_same_file(Path::new(word), self.path);
        let is_input = |word: &str| is_own(word) || word.starts_with("%t") || word.ends_with(".mlir");
        let command = Command::quoted(&stage.words, |word| is_input(word) && !word.starts_with('-'))?;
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
        if command.program.name() == "cat" {
            return Some(commands);
        }
        if Program::family(command.program.name()).is_none() {
            self.others
                .extend((commands.is_empty() && command.program.name() != "FileCheck").then(|| Chain(vec![command])));
            return None;
        }
        self.chains.retain(|chain| chain.0 != commands);
        commands.push(command);
        if self.chains.iter().all(|chain| chain.0 != commands) {
            self.chains.push(Chain(commands.clone()));
        }
        self.temporaries.extend(writes.map(|file| (file.to_owned(), commands.clone())));
        Some(commands)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        chains(text, Path::new("dir/t.mlir")).unwrap().iter().map(Chain::to_string).collect()
    }

    #[test]
    fn reads_continuations_pipes_and_substitutions() {
        let text = "// RUN: not --crash env A=1 a-opt %s \\\n//RUN:  --x='p|q' --lib=%S/l.mlir 2>&1 | b-opt -y|FileCheck %s\n\
                    // RUN: a-opt --z < %s\nx // RUN: no";
        assert_eq!(read(text), ["a-opt --x='p|q' --lib=dir/l.mlir %s | b-opt -y", "a-opt --z %s"]);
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
