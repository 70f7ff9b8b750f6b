//! One program with its arguments: a stage of an invocation.

use reducer_passes::Flag;

use super::language::InputName;
use super::program::Program;
use super::roles::{is_main_output, output_place};
use crate::support::{file_name, quote, regex};

/// Stands for the input in a list of arguments.
pub const INPUT: &str = "%s";
/// Begins the name of a file that a run may write, as in lit.
pub const TEMPORARY: &str = "%t";
/// The folder in which a run's outputs land.
pub const OUTPUT_FOLDER: &str = "%t.dir";

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub program: Program,
    /// All arguments in their order, but for the input.
    pub flags: Vec<Flag>,
    pub input_name: InputName,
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
    /// The program is no compiler, and reads from the stage before it.
    Filter,
}

/// A flag that writes a file keeps that file's name, as a compiler may choose the format by it.
fn redirected(flag: &Flag) -> Flag {
    let Some(place) = output_place(flag) else { return flag.clone() };
    let name = file_name(place).replace('%', "");
    if matches!(name.as_str(), "" | "." | "..") || std::path::Path::new(place).is_dir() {
        return flag.with_value(OUTPUT_FOLDER);
    }
    flag.with_value(&format!("{OUTPUT_FOLDER}/{name}"))
}

impl Command {
    pub fn new(program: Program, flags: Vec<Flag>) -> Self {
        Self { program, flags, input_name: InputName::default(), input: InputPlace::Last }
    }

    pub fn with_flags(&self, flags: &[Flag]) -> Self {
        Self { flags: flags.to_vec(), ..self.clone() }
    }

    /// The same with each of these flags, unless it has one of that name.
    pub fn with_more_flags(&self, more: &[&str]) -> Self {
        let is_new = |flag: &Flag| self.flags.iter().all(|own| own.name() != flag.name());
        let more = more.iter().copied().map(Flag::new).filter(is_new);
        self.with_flags(&Vec::from_iter(self.flags.iter().cloned().chain(more)))
    }

    /// Whether it has a flag of this one's name, on its own or behind a word such as `-mmlir`.
    pub fn has_flag(&self, flag: &str) -> bool {
        let flag = Flag::new(flag);
        self.flags
            .iter()
            .flat_map(Flag::words)
            .any(|word| word.starts_with('-') && Flag::new(word).name() == flag.name())
    }

    pub fn with_program(&self, program: Program) -> Self {
        Self { program, ..self.clone() }
    }

    /// The flag that has a compiler answer a question and exit, without reading its input.
    pub fn question(&self) -> Option<&str> {
        let asks = |name: &&str| matches!(*name, "version" | "help" | "help-hidden" | "show-dialects" | "list-passes");
        self.flags.iter().map(Flag::name).find(asks)
    }

    /// The same with its result on standard output. An opt tool or a translator prints there unless told otherwise.
    pub fn printing(&self) -> Self {
        let mut command = self.clone();
        if self.program.is_driver() {
            let outputs = command.flags.iter_mut().filter(|flag| is_main_output(flag));
            outputs.for_each(|flag| *flag = flag.with_value("-"));
        } else {
            command.flags.retain(|flag| !is_main_output(flag));
        }
        command
    }

    /// The words after the program for one of our runs, which write only into our own folder. Unless one of them names
    /// `INPUT`, the input is read from standard input.
    pub fn arguments(&self) -> Vec<String> {
        // To a filter such as `grep`, `-o` means something else.
        if self.input == InputPlace::Filter {
            return self.words_as_given();
        }
        self.with_flags(&Vec::from_iter(self.flags.iter().map(redirected))).words_as_given()
    }

    fn words_as_given(&self) -> Vec<String> {
        let position = match &self.input {
            InputPlace::Last => Some(self.flags.len()),
            InputPlace::After(names) => {
                let mut names = names.iter();
                Some(self.flags.iter().take_while(|flag| names.any(|name| name == flag.name())).count())
            }
            InputPlace::Elsewhere | InputPlace::Filter => None,
        };
        let (before, after) = self.flags.split_at(position.unwrap_or(0));
        let words = before.iter().flat_map(Flag::words).chain(position.map(|_| INPUT));
        words.chain(after.iter().flat_map(Flag::words)).map(str::to_owned).collect()
    }

    /// An argument in pieces, with the input's path to go between them. `INPUT` counts as the whole argument, and as
    /// the value of a flag or an option.
    pub fn split_at_input(argument: &str) -> Vec<&str> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for marker in
            regex!(r"^(%s)$|[=,](%s)\b").captures_iter(argument).filter_map(|found| found.get(1).or(found.get(2)))
        {
            pieces.push(&argument[start..marker.start()]);
            start = marker.end();
        }
        pieces.push(&argument[start..]);
        pieces
    }

    pub fn names_input(argument: &str) -> bool {
        argument.contains(INPUT) && Self::split_at_input(argument).len() > 1
    }

    /// The argument with `path` for each `TEMPORARY` that begins a value.
    pub fn with_temporary(argument: &str, path: &str) -> String {
        if !argument.contains(TEMPORARY) {
            return argument.to_owned();
        }
        regex!(r"(^|[=,])%t")
            .replace_all(argument, |found: &regex::Captures| format!("{}{path}", &found[1]))
            .into_owned()
    }

    /// For a shell, with `input` in place of the marker. An empty `input` is that of a pipe's later stage.
    pub fn line(&self, input: &str) -> String {
        let arguments = self.words_as_given();
        let quoted = |word: &String| {
            if !Self::names_input(word) {
                return quote(word);
            }
            let piece = |piece: &str| {
                if piece.is_empty() || regex!(r"^-[\w-]+=$").is_match(piece) { piece.to_owned() } else { quote(piece) }
            };
            Self::split_at_input(word).into_iter().map(piece).collect::<Vec<_>>().join(input)
        };
        let mut words = vec![self.program.to_string()];
        words.extend(arguments.iter().map(quoted));
        if !input.is_empty() && !arguments.iter().any(|word| Self::names_input(word)) {
            words.push(format!("< {input}"));
        }
        words.join(" ").trim_end().to_owned()
    }

    pub fn run_line(&self) -> String {
        for_run_line(&self.line(INPUT_MARK))
    }
}

/// For a shell, with `input` in place of the marker.
pub fn pipe_line(stages: &[Command], input: &str) -> String {
    let stage = |(index, command): (usize, &Command)| command.line(if index == 0 { input } else { "" });
    stages.iter().enumerate().map(stage).collect::<Vec<_>>().join(" | ")
}

/// No argument can hold this.
pub(super) const INPUT_MARK: &str = "\0";

/// In a RUN line, a `%` of the command's own must not be read as a substitution.
pub(super) fn for_run_line(line: &str) -> String {
    let escaped = regex!(r"([=, ]'?)%%t").replace_all(&line.replace('%', "%%"), "$1%t").into_owned();
    escaped.replace(INPUT_MARK, INPUT).replace('\n', " ")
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
    fn outputs_are_shown_as_given_and_written_into_our_folder() {
        let flags = ["-o=/far/a.bin", "--log-actions-to=-", "--mlir-print-ir-tree-dir=..", "--output=%t/../b"];
        let command = Command::new(Program::new("x"), flags.map(Flag::new).to_vec());
        assert_eq!(command.line(INPUT), format!("x {} %s", flags.join(" ")));
        let run = "-o=%t.dir/a.bin --log-actions-to=- --mlir-print-ir-tree-dir=%t.dir --output=%t.dir/b %s";
        assert_eq!(command.arguments().join(" "), run);
    }
}
