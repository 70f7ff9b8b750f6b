//! Compiler commands in prose and logs.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::lit::PASSING_ON;
use crate::model::shell::{self, Stage};
use crate::model::{
    Command, INPUT, Invocation, Language, Origin, Profile, Side, begins_command, is_compiler, is_main_output,
    pass_names, takes_next_word,
};
use crate::support::{file_name, quote, regex};

pub struct Mention {
    pub invocation: Invocation,
    /// The input that the command names, under the folder of a `cd` before it.
    pub input: Option<PathBuf>,
    pub line: String,
}

/// The distinct commands of the most telling sort: those that a build tool says failed, else those that the author
/// wrote, else those of a crash dump, which has lost its quotes.
pub fn commands(text: &str) -> Vec<Mention> {
    let text = text.replace("\\\n", " ");
    let lines: Vec<&str> = text.lines().collect();
    let (mut failed, mut written, mut dumped) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &line) in lines.iter().enumerate() {
        if let Some((_, arguments)) = line.split_once("Program arguments:") {
            dumped.extend(from_dump(arguments));
            continue;
        }
        let found = from_line(line);
        let follows_failure = index > 0 && lines[index - 1].starts_with("FAILED:");
        if follows_failure { failed.extend(found) } else { written.extend(found) }
    }
    // A build log shows the commands that worked too; its crash dump names the one that did not.
    let is_build_log = regex!(r"(?m)^(g?make(\[[0-9]+\])?: \*\*\*|# executed command:)").is_match(&text);
    if is_build_log {
        let crashes: HashSet<_> = dumped.iter().map(flags).collect();
        let crashed = |mention: &Mention| crashes.contains(&flags(mention));
        failed.extend(
            written.iter().position(crashed).or(written.len().checked_sub(1)).map(|at| written.swap_remove(at)),
        );
    }
    let mut best = [failed, written, dumped].into_iter().find(|mentions| !mentions.is_empty()).unwrap_or_default();
    let mut seen = HashSet::new();
    best.retain(|mention| seen.insert(flags(mention)));
    note_outputs(&mut best);
    best
}

/// People quote a pipe that goes on past the compiler for what comes out of it. Two that run the program are to be
/// compared, and the one with more passes is the suspect.
fn note_outputs(mentions: &mut [Mention]) {
    if let [first, second] = mentions
        && first.invocation.ends_in_runner()
        && second.invocation.ends_in_runner()
    {
        let mut both = [first, second].map(|mention| &mut mention.invocation);
        both.sort_by_key(|invocation| {
            invocation.stages.iter().map(|stage| pass_names(&stage.flags).len()).sum::<usize>()
        });
        (both[0].side, both[1].side) = (Some(Side::Reference), Some(Side::Suspect));
        return;
    }
    for Mention { invocation, .. } in mentions {
        let last = invocation.stages.last().filter(|last| !last.program.is_compiler());
        invocation.left_out.extend(last.map(|last| format!("what `{}` prints is not checked", last.program.name)));
    }
}

pub fn first_command_line(text: &str) -> Option<String> {
    commands(text).into_iter().next().map(|mention| mention.line)
}

/// Equal for two mentions of one command, however each spells it.
fn flags(mention: &Mention) -> Vec<(String, Option<String>)> {
    let all = mention.invocation.stages.iter().flat_map(|command| &command.flags).filter(|flag| !is_main_output(flag));
    all.map(|flag| (flag.name().to_owned(), flag.value().map(str::to_owned))).collect()
}

fn is_input(word: &str) -> bool {
    let is_other_input = regex!(r"\.(txt|ir)$|^(%s|<source>|input\.\w+)$").is_match(word);
    !word.starts_with('-') && (Language::is_of_input(word) || is_other_input)
}

fn from_line(line: &str) -> Vec<Mention> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let name = Profile::compiler_pattern(r#"[^ \t`'"(:]"#);
        Regex::new(&format!(r#"(?:^|[ \t`'"(])((?:{name})[-0-9.]*(?:[0-9][A-Za-z]+)?(?:\.exe)?)"?[ \t]+[^ \t]"#))
            .expect("the names are plain")
    });
    let start = &*START;
    let folder = regex!(r"\bcd +([^ ]+) +&&").captures(line).map(|found| PathBuf::from(&found[1]));
    // Editors and web pages make quotes and dashes typographic.
    let line = line.replace(['“', '”'], "\"").replace(['‘', '’'], "'").replace(" —", " --").replace(" –", " --");
    let line = with_home_expanded(&line);
    let mention = |part: &str| {
        let (before, from_program) =
            part.split_at(quoted_program(part).or_else(|| Some(start.captures(part)?.get(1)?.start()))?);
        // An apostrophe in the prose after a command opens a quote that never closes.
        let cuts = [from_program.len()].into_iter().chain(from_program.rmatch_indices(['\'', '"']).map(|(at, _)| at));
        let mut stages = cuts.take(4).find_map(|end| shell::stages(&from_program[..end]))?;
        stages[0].words.splice(..0, variables_and_launcher(before));
        let mut mention = from_stages(stages)?;
        mention.input = mention.input.map(|input| folder.clone().unwrap_or_default().join(input));
        Some(mention)
    };
    line.split('`').filter_map(mention).collect()
}

/// Where a compiler begins whose path is in quotes, as it has a space.
fn quoted_program(text: &str) -> Option<usize> {
    let words = regex!(r#"(?:^|\s)((?:[^\s'"]*(?:'[^']*'|"[^"]*"))+[^\s'"]*)\s+\S"#).captures_iter(text);
    let is_path_of_compiler = |word: &regex::Match| {
        let path = shlex::split(word.as_str()).unwrap_or_default().concat();
        regex!(r"^\.{0,2}/|^[\w. -]+/").is_match(&path) && !path.contains(" -") && is_compiler(&path)
    };
    words.filter_map(|found| found.get(1)).find(is_path_of_compiler).map(|word| word.start())
}

/// As a shell would have it. Our own reports name the home folder in these ways.
fn with_home_expanded(line: &str) -> String {
    let Some(home) = std::env::home_dir() else { return line.to_owned() };
    let home = quote(&home.to_string_lossy());
    let expand = |found: &regex::Captures| {
        format!(
            "{}{home}{}",
            found.get(1).map_or("", |space| space.as_str()),
            found.get(2).map_or("", |slash| slash.as_str())
        )
    };
    regex!(r#"(^|[ `])~(/)|"\$HOME"|\$HOME\b|\$\{HOME\}"#).replace_all(line, expand).into_owned()
}

/// What belongs to a command, of the text before its compiler.
fn variables_and_launcher(before: &str) -> Vec<String> {
    let after_prompt = regex!(r"[$#%>+;:] |&& ").split(before).last().unwrap_or("");
    let words = shlex::split(after_prompt).unwrap_or_default();
    // Prose may come before variables, but `time` or `nice` in a sentence is no launcher.
    let start = words.iter().enumerate().position(|(at, word)| begins_command(word) && (at == 0 || word.contains('=')));
    let is_prose = |word: &String| word.ends_with([',', '.']);
    start.map(|at| words[at..].to_vec()).filter(|words| !words.iter().any(is_prose)).unwrap_or_default()
}

fn from_stages(stages: Vec<Stage>) -> Option<Mention> {
    let (mut commands, mut input, mut lines, mut left_out) = (Vec::new(), None, Vec::new(), Vec::new());
    let stages = stages.into_iter().enumerate().take_while(|(index, stage)| *index == 0 || stage.is_piped_into);
    for (index, mut stage) in stages.filter(|(_, stage)| !stage.words.is_empty()) {
        let compiler = stage.words.iter().position(|word| is_compiler(word));
        let compiler = compiler.filter(|&at| at == 0 || begins_command(&stage.words[0]));
        let name = file_name(&stage.words[0]);
        let only_shows = PASSING_ON.contains(&name) || matches!(name, "head" | "tail") || name.starts_with("FileCheck");
        match compiler {
            None if index == 0 => return None,
            None if only_shows => continue,
            None => {}
            Some(at) => {
                let mut words = stage.words.split_off(at);
                // IREE's Python interface logs the tool's name, and then its path.
                if words.get(1).is_some_and(|path| file_name(path) == words[0]) {
                    words.remove(0);
                }
                let rest = cut_at_prose(&mut words);
                if rest.iter().any(|word| regex!(r"^--?[a-z]").is_match(word)) {
                    left_out.push(format!(
                        "`{}` could not be told from prose; give the command after `--`",
                        rest.join(" ")
                    ));
                }
                let named = words.windows(2).find(|pair| is_input(&pair[1]) && !takes_next_word(&pair[0]));
                // After prose, as in a frame's C++ name, a `<` is no redirection.
                let redirected = stage.reads.clone().filter(|_| rest.is_empty());
                input = input.or(named.map(|pair| pair[1].clone())).or(redirected);
                stage.words.extend(words);
            }
        }
        lines.push(stage.words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "));
        let mut command = Command::parse(&stage, Origin::File, is_input);
        // The path is from another machine, as a rule.
        let name = &mut command.program.name;
        if !std::path::Path::new(name).is_file() {
            *name = file_name(name).trim_end_matches(".exe").to_owned();
        }
        commands.push(command);
    }
    let flags = &commands.first()?.flags;
    let only_asks = commands[0].question().is_some() || flags.iter().any(|flag| flag.name().is_empty());
    let says_something = !flags.iter().all(is_main_output) || input.is_some();
    (says_something && !only_asks).then(|| Mention {
        invocation: Invocation { left_out, ..Invocation::from_file(commands) },
        input: input.map(PathBuf::from),
        line: lines.join(" | "),
    })
}

/// Cuts the words where the sentence goes on, and returns the rest.
fn cut_at_prose(words: &mut Vec<String>) -> Vec<String> {
    let is_argument = |word: &str| word.starts_with('-') || is_input(word);
    for at in 1..words.len() {
        let (before, bare) = (&words[at - 1], words[at].trim_end_matches(['.', ',', ':']));
        // A word between a flag and more arguments is that flag's value.
        let is_between = !before.contains('=') && words.get(at + 1).is_some_and(|next| is_argument(next));
        let is_value =
            before.starts_with('-') && (takes_next_word(before) || is_between || bare.parse::<f64>().is_ok());
        if !is_value && !is_argument(bare) {
            return words.split_off(at);
        }
        if bare != words[at] {
            words[at] = bare.to_owned();
            return words.split_off(at + 1);
        }
    }
    Vec::new()
}

/// LLVM escapes an argument as C would, and quotes one with a space. Older versions do neither, so a value with
/// spaces arrives in pieces, which are put together again.
fn from_dump(arguments: &str) -> Option<Mention> {
    let unescape = |text: &str| {
        let character = |found: &regex::Captures| match &found[1] {
            "n" | "t" => " ".to_owned(),
            other => other.to_owned(),
        };
        regex!(r#"\\(["\\nt])"#).replace_all(text, character).into_owned()
    };
    let (mut words, mut is_last_whole) = (Vec::<String>::new(), true);
    for found in regex!(r#""((?:[^"\\]|\\.)*)"(?:\s|$)|\S+"#).captures_iter(arguments) {
        let (quoted, word) = (found.get(1), &found[0]);
        let goes_on = |last: &&mut String| {
            last.matches('(').count() > last.matches(')').count()
                || (last.contains('=') && !word.starts_with('-') && !is_input(word) && !word.contains('/'))
        };
        match (quoted, words.last_mut().filter(|_| !is_last_whole).filter(goes_on)) {
            (Some(quoted), _) => words.push(unescape(quoted.as_str())),
            (None, Some(last)) => *last += &format!(" {word}"),
            (None, None) => words.push(word.replace("\\\"", "\"")),
        }
        is_last_whole = quoted.is_some();
    }
    // The input of a dump is a file of any name.
    let is_other_file =
        |pair: &[String]| !pair[1].starts_with('-') && !is_input(&pair[1]) && !takes_next_word(&pair[0]);
    let input = words.windows(2).position(is_other_file).map(|at| words.remove(at + 1));
    words.extend(input.as_ref().map(|_| INPUT.to_owned()));
    let mut mention = from_stages(vec![Stage { words, ..Stage::default() }])?;
    mention.input = input.map(PathBuf::from).or(mention.input);
    Some(mention)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        commands(text).iter().map(|mention| mention.invocation.to_string()).collect()
    }

    #[test]
    fn finds_a_command_however_it_is_written() {
        let forms = [
            "run `mlir-opt --a='b c' x.mlir` with `mlir-opt`",
            "me@box:~/llvm$ build/bin/mlir-opt x.mlir \\\n  \"--a=b c\" -o /dev/null",
            "$ '/far/My Tools/mlir-opt' --a='b c' x.mlir",
            "I ran mlir-opt --a=“b c” x.mlir, and it's dead",
            "0.\tProgram arguments: /far/bin/mlir-opt --a=b c /tmp/id:000,sig:11",
            "0.\tProgram arguments: /far/bin/mlir-opt \"--a=b c\" \"my case.mlir\"",
            "0.\tProgram arguments: mlir-opt \"--a=b c\" x.mlir\n4  mlir-opt 0x1 f(std::unique_ptr<a>) + 1",
            "Invoked with:\n mlir-opt /far/tools/../mlir-opt - '--a=b c'",
            "mlir-opt --version\nmlir-opt: x.cpp:1: Assertion\n4  mlir-opt 0x1 f\n$ mlir-opt --a='b c' x.mlir 2>&1 | less",
        ];
        for form in forms {
            let without_output = read(form).concat().replace(" -o /dev/null", "");
            assert_eq!(without_output, "mlir-opt --a='b c' %s", "{form}");
        }
    }

    #[test]
    fn variables_and_launchers_belong_to_the_command_and_prose_does_not() {
        assert_eq!(read("me@box:~$ A=1 valgrind -q bin/x-opt -a x.mlir"), ["env A=1 valgrind -q x-opt -a %s"]);
        assert_eq!(
            read("I ran A='b c' x-opt -a x.mlir | B=1 y-opt -b"),
            ["env A='b c' x-opt -a %s | env B=1 y-opt -b"]
        );
        for prose in ["each time x-opt -a x.mlir dies", "with N=4, I get x-opt -a x.mlir"] {
            assert_eq!(read(prose), ["x-opt -a %s"]);
        }
    }

    #[test]
    fn what_may_belong_to_a_command_is_kept_or_listed() {
        let whole = |text: &str| commands(text)[0].invocation.left_out.is_empty();
        assert_eq!(
            read("$ bin/firtool x.mlir --format mlir --verilog | tee a | head"),
            ["firtool --format mlir --verilog %s"]
        );
        assert_eq!(read(r#"0. Program arguments: x-opt "-a=\"b\" c\\d" x.mlir"#), [r#"x-opt -a='"b" c\d' %s"#]);
        assert_eq!(read("x-opt -a x.mlir | mlir-runner -e main"), ["x-opt -a %s | mlir-runner -e main"]);
        assert!(
            whole("x-opt -a x.mlir and it dies")
                && !whole("x-opt -a x.mlir | mlir-runner")
                && !whole("x-opt x.mlir b c --d")
        );
    }

    #[test]
    fn a_build_log_gives_the_command_that_failed() {
        let ninja = "[1/2] x-opt -a 1.mlir\nFAILED: out\ncd /b && x-opt -b 2.mlir -o out\nninja: build stopped";
        assert_eq!(commands(ninja)[0].input, Some("/b/2.mlir".into()));
        assert_eq!(read(ninja), ["x-opt -b -o out %s"]);
        let make = "x-opt -b 2.mlir\nx-opt -a 1.mlir\n0. Program arguments: x-opt -b 2.mlir\nmake: *** [all] Error 1";
        assert_eq!(read(make), ["x-opt -b %s"]);
    }
}
