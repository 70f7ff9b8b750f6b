//! The commands of a lit test. No shell sees them: pipes and temporary files become invocations, and whatever cannot
//! become one is listed as left out.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};

use super::directives::command_lines;
use crate::model::shell::{self, Stage};
use crate::model::{Command, INPUT, Input, Invocation, Language, Origin, Side, Source, TEMPORARY, printout};
use crate::support::{file_name, files, regex};

/// These only make room for other commands, or look at what they printed.
const WITHOUT_BEARING: [&str; 8] = ["rm", "mkdir", "touch", "echo", "true", ":", "ls", "FileCheck"];
/// These hand on what they read, unchanged.
pub const PASSING_ON: [&str; 4] = ["cat", "tee", "less", "more"];

/// `path` is the test's own, and `origin` tells a reduced file from any other.
pub fn invocations(text: &str, path: &Path, origin: Origin) -> Result<Vec<Invocation>> {
    let (pipes, first_idle, temporaries, variables, folder, left_out) = Default::default();
    let mut reader = Reader { text, path, origin, pipes, first_idle, temporaries, variables, folder, left_out };
    for line in command_lines(text)? {
        let mut piped = None;
        for mut stage in shell::stages(&line).with_context(|| format!("a quote is not closed in `RUN: {line}`"))? {
            let unknown = substitute(&mut stage, path);
            let before = piped.take().filter(|_| stage.is_piped_into);
            piped = reader.stage(&stage, unknown, before)?;
        }
    }
    Ok(reader.finish())
}

/// Puts in what lit's own substitutions stand for, but for `%s` and `%t`. Returns those that a project has added.
fn substitute(stage: &mut Stage, path: &Path) -> Vec<String> {
    let (folder, mut unknown) = (files::folder_of(path).to_string_lossy(), Vec::new());
    let own = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let pattern = regex!(r"%%|%\{/?([sSpt]):real\}|%/?(t|[sSpT]\b)|%\{[^}]*\}|%[A-Za-z_]\w*");
    for word in stage.words.iter_mut().chain(&mut stage.reads).chain(&mut stage.writes) {
        let replace = |found: &regex::Captures| {
            let goes_on = word[found.get_match().end()..].starts_with(['.', '/', '-']);
            match found.get(1).or(found.get(2)).map_or(&found[0], |letter| letter.as_str()) {
                "%%" => "%".to_owned(),
                // As in `%s.expected`, which is another file.
                "s" if goes_on => path.to_string_lossy().into_owned(),
                "s" => INPUT.to_owned(),
                "t" => TEMPORARY.to_owned(),
                "T" => format!("{TEMPORARY}.dir"),
                "S" | "p" => folder.clone().into_owned(),
                "%{s:basename}" | "%{t:stem}" | "%basename_t" => own(path.file_name()),
                "%{s:stem}" => own(path.file_stem()),
                "%{pathsep}" => ":".to_owned(),
                "%{fs-sep}" => "/".to_owned(),
                other => {
                    unknown.push(other.to_owned());
                    other.to_owned()
                }
            }
        };
        *word = pattern.replace_all(word, replace).into_owned();
    }
    unknown
}

struct Reader<'a> {
    text: &'a str,
    path: &'a Path,
    origin: Origin,
    pipes: Vec<Invocation>,
    /// The first command without bearing. If there is no other, it is the one to refuse.
    first_idle: Option<Invocation>,
    /// What makes each temporary file. One with no stages is a file as it is.
    temporaries: HashMap<String, Invocation>,
    /// From `export`.
    variables: Vec<(String, String)>,
    /// From `cd`, into a temporary folder.
    folder: String,
    /// Commands that are no part of any pipe, and may bear on all.
    left_out: Vec<String>,
}

impl Reader<'_> {
    /// Takes what is piped into a stage, and returns what comes out of it.
    fn stage(&mut self, stage: &Stage, unknown: Vec<String>, piped: Option<Invocation>) -> Result<Option<Invocation>> {
        if stage.words.is_empty() {
            return Ok(None);
        }
        let attached = stage.words.iter().find_map(|word| word.strip_prefix("-o="));
        let after_flag = stage.words.windows(2).find(|pair| pair[0] == "-o").map(|pair| pair[1].as_str());
        let writes = stage.writes.as_deref().or(after_flag).or(attached).filter(|&file| file != "-");
        let reads = self.input_word(stage, writes);
        let mut command = Command::parse(stage, self.origin, |word| Some(word) == reads || self.is_own(word));
        let name = command.program.plain_name();
        if self.has_prepared(name, &stage.words) || self.has_compared(name, &stage.words) {
            return Ok(None);
        }
        if WITHOUT_BEARING.contains(&name) {
            self.first_idle.get_or_insert_with(|| Invocation::from_file(vec![command.clone()]));
        }
        let is_first = piped.is_none();
        let mut pipe = match piped {
            Some(pipe) => pipe,
            None => self.source(reads)?,
        };
        if name == "FileCheck" {
            self.note_unchecked_output(&pipe);
            return Ok(None);
        }
        if name == "tee" {
            self.temporaries.extend(stage.words.last().map(|file| (file.clone(), pipe.clone())));
        } else if is_first && reads.is_none() && !command.program.is_compiler() {
            let line = stage.words.join(" ");
            if !WITHOUT_BEARING.contains(&name) {
                self.pipes.push(Invocation::from_file(vec![command]));
            }
            pipe.left_out.push(format!("what `{line}` prints is not available"));
        } else if !PASSING_ON.contains(&name) && !WITHOUT_BEARING.contains(&name) && !printout::is_filter(&stage.words)
        {
            command.program.variables.splice(..0, self.variables.iter().cloned());
            pipe.left_out.extend(unknown.iter().map(|name| format!("`{name}` is known only to the test suite")));
            let is_made_earlier = |piece: &&str| self.temporaries.contains_key(*piece);
            let made = command.values().filter(is_made_earlier);
            pipe.left_out.extend(made.map(|file| format!("{file}, which an earlier command makes, is not available")));
            self.pipes.retain(|known| !known.runs_as(&pipe));
            // What the stage before wrote to a file now goes through a pipe.
            if let Some(before) = pipe.stages.last_mut() {
                *before = before.printing();
            }
            pipe.stages.push(command);
            if !self.pipes.iter().any(|known| known.runs_as(&pipe)) {
                self.pipes.push(pipe.clone());
            }
        }
        self.temporaries.extend(writes.map(|file| (file.to_owned(), pipe.clone())));
        Ok(Some(pipe))
    }

    fn is_own(&self, word: &str) -> bool {
        word == INPUT || word == "@@" || files::is_same_file(Path::new(word), self.path)
    }

    /// The word for the file that a stage reads. Where the test itself is among them, the others are side files.
    fn input_word<'a>(&self, stage: &'a Stage, writes: Option<&str>) -> Option<&'a str> {
        let words =
            || stage.reads.iter().chain(&stage.words[1..]).map(String::as_str).filter(|&word| Some(word) != writes);
        let is_ir = |word: &str| self.origin == Origin::File && !word.starts_with('-') && Language::is_of_input(word);
        let is_made_earlier = |word: &str| self.temporaries.contains_key(word);
        let checked_file = words().find_map(|word| word.trim_start_matches('-').strip_prefix("input-file="));
        checked_file
            .or_else(|| words().find(|word| is_made_earlier(word) && stage.words[0].contains("FileCheck")))
            .or_else(|| words().find(|word| self.is_own(word)))
            .or_else(|| words().find(|word| is_made_earlier(word) || is_ir(word) || word.starts_with(TEMPORARY)))
    }

    /// A pipe that has no stage yet, or the one that makes this file.
    fn source(&self, word: Option<&str>) -> Result<Invocation> {
        let mut pipe = Invocation::from_file(Vec::new());
        let Some(word) = word.filter(|word| !self.is_own(word)) else { return Ok(pipe) };
        if let Some(maker) = self.temporaries.get(word).or(self.temporaries.get(&format!("{}/{word}", self.folder))) {
            return Ok(maker.clone());
        }
        let places = [Path::new(word).to_owned(), files::folder_of(self.path).join(word)];
        match places.into_iter().find(|path| path.is_file()) {
            Some(path) if files::is_same_file(&path, self.path) => {}
            Some(path) => {
                let input = Input::from_bytes(&files::read(&path)?);
                pipe.source = Some(Source { name: path.to_string_lossy().into_owned(), input });
            }
            // The test is run in its place, as it may be that file under a new name.
            None if self.path.ends_with(file_name(word)) => {}
            None => pipe.left_out.push(format!("it compiles {word}, which is not here")),
        }
        Ok(pipe)
    }

    /// Takes in a command that only sets the scene for later ones. Returns whether this is one.
    fn has_prepared(&mut self, name: &str, words: &[String]) -> bool {
        let operands: Vec<&str> = words[1..].iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
        match (name, &operands[..]) {
            ("export", _) => {
                let variables = operands.iter().filter_map(|word| word.split_once('='));
                self.variables.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            ("cd", [folder]) if folder.starts_with(TEMPORARY) => self.folder = (*folder).to_owned(),
            ("split-file", [INPUT, folder]) => {
                for (name, part) in parts(self.text) {
                    let name = format!("{folder}/{name}");
                    let source = Some(Source { name: name.clone(), input: Input::from_text(part) });
                    self.temporaries.insert(name, Invocation { source, ..Invocation::from_file(Vec::new()) });
                }
            }
            _ => return false,
        }
        true
    }

    /// Takes in a command that compares what a program prints under two pipelines. Returns whether this is one.
    fn has_compared(&mut self, name: &str, words: &[String]) -> bool {
        let is_output = |(file, pipe): &(&String, &Invocation)| {
            let is_named_so = file.ends_with(".reference") || file.ends_with(".suspect");
            pipe.source.is_none() && (pipe.ends_in_runner() || is_named_so)
        };
        let mut files =
            Vec::from_iter(words.iter().filter_map(|word| self.temporaries.get_key_value(word)).filter(is_output));
        let is_first_comparison = self.pipes.iter().all(|pipe| pipe.side.is_none());
        if !matches!(name, "diff" | "cmp") || files.len() != 2 || !is_first_comparison {
            return false;
        }
        files.sort_by_key(|(file, _)| file.ends_with(".suspect"));
        self.pipes.retain(|known| files.iter().all(|(_, pipe)| !known.runs_as(pipe)));
        for ((_, pipe), side) in files.into_iter().zip([Side::Reference, Side::Suspect]) {
            self.pipes.push(Invocation { side: Some(side), ..pipe.clone() });
        }
        true
    }

    /// FileCheck cannot see a compiler's crash. But what a compiled program prints may be the very failure.
    fn note_unchecked_output(&mut self, pipe: &Invocation) {
        let is_after_compiler = pipe.stages.iter().any(|stage| stage.program.is_compiler());
        if let Some(last) = pipe.stages.last().filter(|last| is_after_compiler && !last.program.is_compiler()) {
            self.left_out.push(format!("what `{}` prints is not checked", last.program.name));
        }
    }

    fn finish(mut self) -> Vec<Invocation> {
        if self.pipes.is_empty() {
            self.pipes.extend(self.first_idle.take());
        }
        // Other programs are only of interest where there is no compiler: for `--tool` to replace, or to be refused.
        let has_compiler =
            |pipe: &Invocation| pipe.side.is_some() || pipe.stages.iter().any(|stage| stage.program.is_compiler());
        if self.pipes.iter().any(has_compiler) {
            let others = self.pipes.extract_if(.., |pipe| !has_compiler(pipe));
            self.left_out.extend(others.map(|other| format!("its command `{}` is not run", other.stages[0].program)));
        }
        self.pipes.iter_mut().for_each(|pipe| pipe.left_out.extend(self.left_out.iter().cloned()));
        self.pipes
    }
}

/// The name and text of each file that `split-file` would write.
fn parts(text: &str) -> Vec<(&str, &str)> {
    let headings: Vec<_> = regex!(r"(?m)^(?://|.)--- +(\S+) *$\n?").captures_iter(text).collect();
    let ends = headings.iter().skip(1).map(|heading| heading.get_match().start()).chain([text.len()]);
    let name = |heading: &regex::Captures| &text[heading.get(1).map_or(0..0, |name| name.range())];
    headings.iter().zip(ends).map(|(heading, end)| (name(heading), &text[heading.get_match().end()..end])).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn all(text: &str) -> Vec<Invocation> {
        invocations(text, Path::new("dir/t.mlir"), Origin::File).unwrap()
    }

    fn read(text: &str) -> Vec<String> {
        let all = all(text);
        assert!(all.iter().all(|pipe| pipe.left_out.is_empty()), "{:?}", all[0].left_out);
        all.iter().map(Invocation::to_string).collect()
    }

    #[test]
    fn reads_continuations_pipes_and_substitutions() {
        let text = "// RUN: not --crash env A=1 a-opt %s \\\n//RUN:  --x='p|q' --lib=%S/l.mlir 2>&1 | b-opt -y|FileCheck %s\n\
                    // RUN: export B=2; (a-opt --z=%/s.1,%t.2 -p='m(a{l=%s})' < %s) | FileCheck %s";
        let second = "env B=2 a-opt --z=dir/t.mlir.1,%t.2 -p='m(a{l='%s'})' %s";
        assert_eq!(read(text), ["env A=1 a-opt --x='p|q' --lib=dir/l.mlir %s | b-opt -y", second]);
    }

    #[test]
    fn a_header_gives_back_the_command_that_was_written_into_it() {
        let words = shlex::split("A=%p%%S nice ./drive lib.mlir @@ '--b=5% \"c\"' --d=e=%t.f '-p=m(a{l=%s})'").unwrap();
        let typed = Invocation::typed(&words, Path::new("t.mlir")).stages;
        let read =
            invocations(&format!("// RUN: {}", typed[0].run_line()), Path::new("t.mlir"), Origin::Header).unwrap();
        assert_eq!((&read[0].stages, read[0].left_out.len()), (&typed, 0));
    }

    #[test]
    fn a_temporary_file_is_a_pipe() {
        let text = "// RUN: rm -f %t; a-opt %s -o %t && a-opt -b %t > %t.2\n// RUN: cat %t.2 | a-opt -c | tee %t3\n\
                    // RUN: FileCheck %s --input-file=%t3";
        assert_eq!(read(text), ["a-opt %s | a-opt -b | a-opt -c"]);
    }

    #[test]
    fn each_part_of_a_split_file_is_an_input() {
        let text = "// RUN: rm -rf %t && split-file %s %t && cd %t\n// RUN: a-opt %t/a.mlir\n// RUN: a-opt b.mlir\n\
                    //--- a.mlir\none\n//--- b.mlir\ntwo\n";
        assert_eq!(read(text), ["a-opt %t/a.mlir", "a-opt %t/b.mlir"]);
        let text_of = |pipe: &Invocation| pipe.source.as_ref().unwrap().input.text().unwrap().to_owned();
        assert_eq!(Vec::from_iter(all(text).iter().map(text_of)), ["one\n", "two\n"]);
    }

    /// Each has `N` for a number of its own, and whether that can bear on a failure.
    const COMMANDS: [(&str, bool); 15] = [
        ("a-opt %s --wN", true),
        ("a-opt %s | b-opt --wN | FileCheck %s", true),
        ("a-opt %s | sed s/wN// | b-opt", true),
        ("a-opt %s | wN-runner | FileCheck %s", true),
        ("a-opt %S/wN.mlir", true),
        ("a-opt %s %wN", true),
        ("./wN.py > %t && a-opt %t", true),
        ("echo wN | a-opt", true),
        ("a-opt %s -o %t.1 && diff %t.1 wN", true),
        ("ulimit -s wN", true),
        ("env LD_wN=1 a-opt %s", true),
        ("export wN=1; a-opt %s", true),
        ("%if x %{ wN a-opt %s %}", true),
        ("not a-opt %s -o wN 2>&1 | FileCheck wN", false),
        ("rm -f wN", false),
    ];

    proptest! {
        #![proptest_config(crate::support::seeded())]
        #[test]
        fn whatever_can_bear_on_a_failure_is_run_or_listed(
            commands in prop::collection::vec((prop::sample::select(&COMMANDS[..]), any::<bool>()), 1..5),
        ) {
            let mut text = "// RUN: a-opt %s --first".to_owned();
            for (number, ((command, _), is_on_new_line)) in commands.iter().enumerate() {
                text.extend([if *is_on_new_line { "\n// RUN: " } else { " ; " }, &command.replace('N', &number.to_string())]);
            }
            let mut pipes = all(&text);
            pipes.iter_mut().for_each(|pipe| pipe.restrict(|_| false));
            let is_whole = pipes.iter().all(|pipe| pipe.left_out.is_empty());
            let run: String = pipes.iter().map(Invocation::to_string).collect();
            for (number, ((_, has_bearing), _)) in commands.iter().enumerate() {
                prop_assert!(!has_bearing || !is_whole || run.contains(&format!("w{number}")), "{text}");
            }
            prop_assert!(is_whole || commands.iter().any(|((_, has_bearing), _)| *has_bearing), "{text}");
        }
    }
}
