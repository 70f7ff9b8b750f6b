//! A compiler's command line, taken apart.

use std::fmt;
use std::path::Path;

use reducer_passes::Flag;

use super::roles::{Role, loads_code, role, takes_next_word};
use crate::support::{file_name, files, quote, regex};

/// Stands for the input in a list of arguments.
pub const INPUT: &str = "%s";

/// The words that start a compiler, as the user wrote them: most often one, else such as `env A=1 mlir-opt`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Program(pub Vec<String>);

impl Program {
    pub fn new(name: impl Into<String>) -> Self {
        Self(vec![name.into()])
    }

    pub fn name(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// `opt`, `translate` or `compile`, for a program that is named like a compiler.
    pub fn family(name: &str) -> Option<&str> {
        let pattern = regex!(r"^[A-Za-z0-9_.+-]+-(opt|translate|compile)(-?[0-9][0-9A-Za-z.]*)?(\.exe)?$");
        Some(pattern.captures(file_name(name))?.get(1)?.as_str()).filter(|_| !name.starts_with('-'))
    }

    /// The name without folder and version, as a build folder and lit know it.
    pub fn plain_name(&self) -> &str {
        let name = file_name(self.name());
        Self::family(name).and_then(|family| Some(&name[..name.rfind(family)? + family.len()])).unwrap_or(name)
    }

    /// The compiler of another family from the same build: `iree-opt` for `iree-compile`.
    pub fn sibling(&self, family: &str) -> Option<String> {
        let (name, own) = (self.name(), Self::family(self.name())?);
        let at = name.rfind(own)?;
        Some(format!("{}{family}{}", &name[..at], &name[at + own.len()..]))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub program: Program,
    /// Without the input, and without flags that write files.
    pub flags: Vec<Flag>,
    /// Compilers take their input anywhere, but a script may want it as `$1`.
    pub input_comes_first: bool,
    /// The user typed it, so it may run any program. A command from a file may not.
    pub is_typed: bool,
}

/// Compilers joined by pipes: each reads what the one before it printed.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain(pub Vec<Command>);

impl Command {
    pub fn new(program: Program, flags: Vec<Flag>) -> Self {
        Self { program, flags, input_comes_first: false, is_typed: false }
    }

    /// From the words after `--`.
    pub fn typed(words: &[String], input: &Path) -> Self {
        let is_input = |word: &str| files::is_same_file(Path::new(word), input);
        let compiler = words.iter().position(|word| Program::family(word).is_some()).map(|at| at + 1);
        let first_argument = words.iter().position(|word| word.starts_with('-') || is_marker(word) || is_input(word));
        let (program, arguments) = words.split_at(compiler.or(first_argument).unwrap_or(words.len()));
        let flags = group(arguments, is_input);
        let starts_with_input = arguments.first().is_some_and(|word| is_marker(word) || is_input(word));
        // `-- --flag` leaves the program to `--tool`.
        let program = if program.is_empty() { Program::new("mlir-opt") } else { Program(program.to_vec()) };
        Self { program, flags, input_comes_first: compiler.is_none() && starts_with_input, is_typed: true }
    }

    /// From words in a file. What comes before the compiler (`not --crash`, `env`, a debugger) is never run.
    pub fn quoted(words: &[String], is_input: impl Fn(&str) -> bool) -> Option<Self> {
        let is_prefix = |word: &String| matches!(word.as_str(), "not" | "--crash" | "env") || word.contains('=');
        let compiler = words.iter().position(|word| Program::family(word).is_some());
        let at = compiler.or_else(|| words.iter().position(|word| !is_prefix(word)))?;
        let mut command = Self::new(Program::new(&words[at]), group(&words[at + 1..], &is_input));
        command.input_comes_first = compiler.is_none() && words.get(at + 1).is_some_and(|word| is_marker(word));
        Some(command)
    }

    /// Why this command is not run on the word of a file alone.
    pub fn objection(&self) -> Option<String> {
        if self.is_typed {
            None
        } else if Program::family(self.program.name()).is_none() {
            Some(format!("`{}` is not named like a compiler (*-opt, *-translate, *-compile)", self.program))
        } else {
            let flag = self.flags.iter().find(|flag| loads_code(flag))?;
            Some(format!("`{}` can load a plugin", flag.words().collect::<Vec<_>>().join(" ")))
        }
    }

    pub fn with_flags(&self, flags: &[Flag]) -> Self {
        Self { flags: flags.to_vec(), ..self.clone() }
    }

    /// The words after the program, with `INPUT` among them.
    pub fn arguments(&self) -> Vec<String> {
        let mut words: Vec<String> = self.flags.iter().flat_map(Flag::words).map(str::to_owned).collect();
        // A compiler's flag may name the input too, as a library; a script may take it only that way.
        if Program::family(self.program.name()).is_some() || !words.iter().any(|word| word.ends_with("=%s")) {
            words.insert(if self.input_comes_first { 0 } else { words.len() }, INPUT.to_owned());
        }
        words
    }

    /// For a shell, with `input` in place of the marker.
    pub fn line(&self, input: &str) -> String {
        let word = |word: &String| match word.strip_suffix(INPUT) {
            Some(flag) if flag.is_empty() || flag.ends_with('=') => format!("{flag}{input}"),
            _ => quote(word),
        };
        let words: Vec<String> =
            std::iter::once(self.program.to_string()).chain(self.arguments().iter().map(word)).collect();
        words.join(" ").trim_end().to_owned()
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let stage = |(index, command): (usize, &Command)| command.line(if index == 0 { INPUT } else { "" });
        f.write_str(&self.0.iter().enumerate().map(stage).collect::<Vec<_>>().join(" | "))
    }
}

fn is_marker(word: &str) -> bool {
    matches!(word, INPUT | "@@" | "-")
}

fn group(words: &[String], is_input: impl Fn(&str) -> bool) -> Vec<Flag> {
    let is_input = |word: &str| is_marker(word) || is_input(word);
    let (mut words, mut flags) = (words.iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        if is_input(word) {
            continue;
        }
        let could_take_value = word.starts_with('-') && !word.contains('=');
        let value = words
            .next_if(|next| could_take_value && (takes_next_word(word) || !(next.starts_with('-') || is_input(next))));
        let flag = value.map_or_else(|| Flag::new(word), |value| Flag::with_separate_value(word, value));
        let names_input = value.is_none() && flag.value() == Some("@@");
        flags.push(if names_input { flag.with_value(INPUT) } else { flag });
    }
    flags.retain(|flag| role(flag) != Role::Output);
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(line: &str) -> String {
        Command::typed(&shlex::split(line).unwrap(), Path::new("in.mlir")).line(INPUT)
    }

    #[test]
    fn every_marker_is_the_input_and_outputs_go() {
        for line in
            ["x-opt --a", "x-opt @@ --a", "x-opt in.mlir --a -o in.mlir", "x-opt -o=y --a %s", "x-opt --a - -o -"]
        {
            assert_eq!(typed(line), "x-opt --a %s");
        }
    }

    #[test]
    fn keeps_launchers_spelling_and_a_scripts_order() {
        assert_eq!(typed("env A=1 x-opt -p 'm(a, b)' '--c=d e'"), "env A=1 x-opt -p 'm(a, b)' --c='d e' %s");
        assert_eq!(typed("sh run.sh %s --a"), "sh run.sh %s --a");
        assert_eq!(typed("tool --input=@@"), "tool --input=%s");
    }

    #[test]
    fn knows_a_compilers_name() {
        let program = Program::new("/a-opt/mlir-translate-19");
        assert_eq!(
            (program.plain_name(), program.sibling("opt")),
            ("mlir-translate", Some("/a-opt/mlir-opt-19".into()))
        );
        assert!(["rm", "opt", "--x-opt", "x-options", "x-opt.sh"].iter().all(|name| Program::family(name).is_none()));
    }
}
