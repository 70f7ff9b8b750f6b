//! One program with its arguments: a stage of an invocation.

use std::path::Path;

use reducer_passes::Flag;

use super::program::Program;
use crate::support::quote;

/// Stands for the input in a list of arguments.
pub const INPUT: &str = "%s";

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub program: Program,
    /// All arguments in their order, but for the input and flags that write files.
    pub flags: Vec<Flag>,
    pub(super) input: InputPlace,
}

/// Where the input stands among the arguments. It is held apart from them, as a reduction drops and rewrites those.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum InputPlace {
    Last,
    /// After the flags of these names, as far as they are left.
    After(Vec<String>),
    /// It is no argument of its own: a flag names it, or else it is the standard input.
    Elsewhere,
}

impl Command {
    pub fn new(program: Program, flags: Vec<Flag>) -> Self {
        Self { program, flags, input: InputPlace::Last }
    }

    pub fn with_flags(&self, flags: &[Flag]) -> Self {
        Self { program: self.program.clone(), flags: flags.to_vec(), input: self.input.clone() }
    }

    pub fn with_program(&self, program: Program) -> Self {
        Self { program, ..self.clone() }
    }

    /// The words after the program. Unless one of them names `INPUT`, the input is read from standard input.
    pub fn arguments(&self) -> Vec<String> {
        let position = match &self.input {
            InputPlace::Last => Some(self.flags.len()),
            InputPlace::After(names) => {
                let mut names = names.iter();
                Some(self.flags.iter().take_while(|flag| names.any(|name| name == flag.name())).count())
            }
            InputPlace::Elsewhere => None,
        };
        let (before, after) = self.flags.split_at(position.unwrap_or(0));
        let words = before.iter().flat_map(Flag::words).chain(position.map(|_| INPUT));
        words.chain(after.iter().flat_map(Flag::words)).map(str::to_owned).collect()
    }

    /// What comes before the input's path in this argument, if it names the input: nothing, or `--flag=`.
    pub fn text_before_input(argument: &str) -> Option<&str> {
        argument.strip_suffix(INPUT).filter(|flag| flag.is_empty() || flag.ends_with('='))
    }

    /// The files besides the input that its arguments name, also among the options of a pass.
    pub fn side_files(&self) -> impl Iterator<Item = &Path> {
        let words = self.flags.iter().flat_map(Flag::words);
        let pieces = words.flat_map(|word| word.split(['=', ',', ' ', '{', '}', '@']));
        pieces.map(Path::new).filter(|path| path.is_file())
    }

    /// For a shell, with `input` in place of the marker. An empty `input` is that of a pipe's later stage.
    pub fn line(&self, input: &str) -> String {
        let arguments = self.arguments();
        let mut words = vec![self.program.to_string()];
        words.extend(arguments.iter().map(|word| match Self::text_before_input(word) {
            Some(flag) => format!("{flag}{input}"),
            None => quote(word),
        }));
        if !input.is_empty() && arguments.iter().all(|word| Self::text_before_input(word).is_none()) {
            words.push(format!("< {input}"));
        }
        words.join(" ").trim_end().to_owned()
    }

    /// For a RUN line, in which any other `%` must not be read as a substitution.
    pub fn run_line(&self) -> String {
        const MARK: &str = "\0";
        self.line(MARK).replace('%', "%%").replace(MARK, INPUT).replace('\n', " ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_input_keeps_its_place_while_flags_come_and_go() {
        let input = InputPlace::After(vec!["a".to_owned(), "b".to_owned()]);
        let command = Command { input, ..Command::new(Program::new("x"), Vec::new()) };
        let line =
            |flags: &[&str]| command.with_flags(&Vec::from_iter(flags.iter().copied().map(Flag::new))).line(INPUT);
        assert_eq!(line(&["-a", "-b=1", "-c"]), "x -a -b=1 %s -c");
        assert_eq!(line(&["-b", "-c", "--new"]), "x -b %s -c --new");
        assert_eq!(line(&["-c"]), "x %s -c");
    }

    #[test]
    fn side_files_are_found_among_the_options_of_a_pass() {
        let flags = ["--a=Cargo.toml", "-p=m(b{paths=build.rs,gone.mlir x=src})"].map(Flag::new).to_vec();
        let command = Command::new(Program::new("x"), flags);
        assert_eq!(Vec::from_iter(command.side_files()), ["Cargo.toml", "build.rs"].map(Path::new));
    }
}
