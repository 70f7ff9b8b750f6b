//! Words to a command. Typed commands, RUN lines, headers and reports all come through here.

use reducer_passes::Flag;

use super::command::{Command, INPUT, InputPlace};
use super::language::{InputName, LLVM_IR};
use super::program::{Program, is_compiler, is_interpreter};
use super::roles::{Role, is_positional, role, takes_next_word};
use super::shell::Stage;
use crate::support::{encoding, file_name, regex};

/// Programs that start another, which follows their own options.
const LAUNCHERS: [&str; 18] = [
    "env", "prlimit", "timeout", "nice", "ionice", "chrt", "taskset", "numactl", "setarch", "stdbuf", "nohup", "time",
    "valgrind", "gdb", "lldb", "strace", "ltrace", "sudo",
];

/// Who wrote a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// The user, on our command line.
    Typed,
    /// We did, into a reduced file: it is word for word what failed.
    Header,
    /// Anyone, in a test, a report or a log.
    File,
}

/// Whether a command that begins with this word has its program further on.
pub fn begins_command(word: &str) -> bool {
    variable(word).is_some() || LAUNCHERS.contains(&file_name(word))
}

impl Command {
    /// `is_input` tells the words that name the input, besides `%s`, `@@` and `-`.
    pub fn parse(stage: &Stage, origin: Origin, is_input: impl Fn(&str) -> bool) -> Self {
        let is_input = |word: &str| matches!(word, INPUT | "@@" | "-") || is_input(word);
        let (program, arguments) = split_program(&stage.words, origin, &is_input);
        // In a file, other words pass for the input too, such as any that ends in `.mlir`.
        let is_input_value =
            |value: &str| value == "@@" || (origin == Origin::Typed && value != "-" && is_input(value));
        let is_compiler = program.is_compiler();
        let (flags, position) = group(&with_response_files(arguments, 0), &is_input, &is_input_value);

        let comes_elsewhere = stage.is_piped_into
            || stage.reads.is_some()
            || flags.iter().flat_map(Flag::words).any(Command::names_input);
        // A compiler takes its input anywhere. A script may want it as `$1`, whatever it is called.
        let order_matters = || {
            !is_compiler
                || origin == Origin::Header
                || flags.iter().any(is_positional)
                || program.interpreter_line().is_some()
        };
        let input = match position {
            Some(at) if at < flags.len() && order_matters() => {
                InputPlace::After(flags[..at].iter().map(|flag| flag.name().to_owned()).collect())
            }
            None if stage.is_piped_into && !is_compiler => InputPlace::Filter,
            None if comes_elsewhere && !is_compiler => InputPlace::Elsewhere,
            _ => InputPlace::Last,
        };
        let imports_llvm_ir = flags.iter().any(|flag| flag.name() == "import-llvm");
        let language = if imports_llvm_ir { Some(&LLVM_IR) } else { program.profile().language };
        let input_name = language.map(InputName::in_language).unwrap_or_default();
        Self { program, flags, input_name, input }
    }
}

/// Puts the words of each `@file` in its place, so that an `-o` or a plugin among them is seen.
fn with_response_files(words: &[String], depth: usize) -> Vec<String> {
    const DEEPEST: usize = 4;
    const LARGEST: u64 = 1 << 20;
    let expand = |word: &String| {
        let path = word.strip_prefix('@').filter(|_| depth < DEEPEST)?;
        std::fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= LARGEST)?;
        let inner = response_file_words(&encoding::tidy(&std::fs::read(path).ok()?));
        // A file that names itself is left to the compiler to refuse.
        Some(with_response_files(&inner, depth + 1 + inner.iter().filter(|inner| *inner == word).count() * DEEPEST))
    };
    words.iter().flat_map(|word| expand(word).unwrap_or_else(|| vec![word.clone()])).collect()
}

/// Splits as LLVM does, and not as a shell would: `#` begins no comment, and a backslash escapes within any quotes.
fn response_file_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut open_quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.push(characters.next().unwrap_or('\\')),
            _ if open_quote == Some(character) => open_quote = None,
            '\'' | '"' if open_quote.is_none() => open_quote = Some(character),
            ' ' | '\t' | '\r' | '\n' if open_quote.is_none() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

fn variable(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    regex!(r"^[A-Za-z_][A-Za-z_0-9]*$").is_match(name).then(|| (name.to_owned(), value.to_owned()))
}

fn split_program<'a>(
    mut words: &'a [String],
    origin: Origin,
    is_input: &dyn Fn(&str) -> bool,
) -> (Program, &'a [String]) {
    let mut program = Program::mlir_opt();
    while let [word, rest @ ..] = words {
        let next = rest.first().map_or("", String::as_str);
        words = match (variable(word), file_name(word)) {
            (Some(variable), _) => {
                program.variables.push(variable);
                rest
            }
            // lit's `not` only turns the exit status round.
            (None, "not") if next == "--crash" => &rest[1..],
            (None, "not") => rest,
            (None, "env") if !next.starts_with('-') => rest,
            _ => break,
        };
    }
    let before_input = &words[..words.iter().position(|word| is_input(word)).unwrap_or(words.len())];
    // `-- --flag` leaves the program to `--tool`.
    if before_input.first().is_none_or(|word| word.starts_with('-')) {
        return (program, words);
    }
    let at = program_position(before_input, origin, |word| program.locate(word).is_some());
    (Program { launcher: words[..at].to_vec(), name: words[at].clone(), ..program }, &words[at + 1..])
}

/// Which of the words is the program. Those before it are its launcher.
fn program_position(words: &[String], origin: Origin, is_installed: impl Fn(&str) -> bool) -> usize {
    let after = |at: usize| at + 1..words.len();
    let mut at = 0;
    while LAUNCHERS.contains(&file_name(&words[at])) {
        let is_program = |&next: &usize| is_compiler(&words[next]) || is_installed(&words[next]);
        let could_be_program = |&next: &usize| regex!(r"^[a-z./%][^=]*$").is_match(&words[next]);
        match after(at).find(is_program).or_else(|| after(at).find(could_be_program)) {
            Some(next) => at = next,
            None => break,
        }
    }
    if is_compiler(&words[at]) {
        return at;
    }
    // A wrapper has a compiler among its arguments, but `--stage post-opt` and `./driver post-opt` have none. The
    // compiler need not be installed: `--tool` may replace it, and a file's may be on another machine.
    let is_wrapped_compiler = |&next: &usize| {
        let (word, follows_flag) = (&words[next], regex!(r"^--?[^-=][^=]*$").is_match(&words[next - 1]));
        let is_program =
            || origin == Origin::File || regex!(r"/|^(mlir|iree|circt)-").is_match(word) || is_installed(word);
        is_compiler(word) && !follows_flag && is_program()
    };
    let is_its_script = |&next: &usize| {
        is_interpreter(&words[at])
            && !words[next].starts_with('-')
            && !regex!(r"^-([a-z]*o|W|X)$").is_match(&words[next - 1])
    };
    after(at).find(is_wrapped_compiler).or_else(|| after(at).find(is_its_script)).unwrap_or(at)
}

/// The flags, and how many of them come before the input if it is among the words.
fn group(
    words: &[String],
    is_input: &dyn Fn(&str) -> bool,
    is_input_value: &dyn Fn(&str) -> bool,
) -> (Vec<Flag>, Option<usize>) {
    let (mut words, mut flags, mut position) = (words.iter().peekable(), Vec::new(), None);
    while let Some(word) = words.next() {
        if is_input(word) {
            position.get_or_insert(flags.len());
            continue;
        }
        let could_take_value = word.starts_with('-') && word != "--" && !word.contains('=');
        let value = words
            .next_if(|next| could_take_value && (takes_next_word(word) || !(next.starts_with('-') || is_input(next))));
        let flag = value.map_or_else(|| Flag::new(word), |value| Flag::with_separate_value(word, value));
        let names_input = role(&flag) != Role::Output && flag.value().is_some_and(is_input_value);
        flags.push(if names_input { flag.with_value(INPUT) } else { flag });
    }
    (flags, position)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::shell;
    use super::*;

    fn parse(line: &str, origin: Origin) -> Command {
        Command::parse(&shell::stages(line).unwrap()[0], origin, |word| word == "in.mlir")
    }

    fn typed(line: &str) -> String {
        parse(line, Origin::Typed).line(INPUT)
    }

    #[test]
    fn a_response_file_is_split_as_llvm_splits_it() {
        assert_eq!(response_file_words("#a 'b \\' c'd\n\"e\" f\\ g 'open"), ["#a", "b ' cd", "e", "f g", "open"]);
    }

    #[test]
    fn every_marker_is_the_input_and_outputs_stay() {
        for line in ["x-opt --a", "x-opt @@ --a", "x-opt in.mlir --a", "x-opt --a -"] {
            assert_eq!(typed(line), "x-opt --a %s");
        }
        assert_eq!(typed("x-opt in.mlir --a -o in.mlir"), "x-opt --a -o in.mlir %s");
        assert_eq!([typed("tool --input=@@"), typed("tool --input=in.mlir")], ["tool --input=%s"; 2]);
    }

    #[test]
    fn keeps_spelling_and_a_scripts_order() {
        assert_eq!(
            typed("not --crash A=1 env B='c d' x-opt -p 'm(a, b)' '--c=d e'"),
            "env A=1 B='c d' x-opt -p 'm(a, b)' --c='d e' %s"
        );
        for line in ["sh run.sh %s --a", "./drive build --fast %s out -- -x", "./filter -v < %s", "tool --lib=%s %s"] {
            assert_eq!(typed(line), line);
        }
    }

    #[test]
    fn finds_the_program_behind_its_launcher() {
        let cases = [
            ("prlimit --stack=65536 x-opt --a", "x-opt"),
            ("timeout -s KILL 10 nice -n 5 far/firtool --a", "far/firtool"),
            ("env -i A=1 valgrind -q x-opt", "x-opt"),
            ("python3 -u drive.py %s 'm(a)'", "drive.py"),
            ("./driver @@ --stage post-opt", "./driver"),
            ("./driver --stage post-opt @@", "./driver"),
            ("timeout 5 sh drive.sh --stage post-opt", "drive.sh"),
            ("./driver --stage mlir-opt-22 @@", "./driver"),
            ("./wrapper -v -- mlir-opt --a", "mlir-opt"),
            ("bash -eo pipefail drive.sh", "drive.sh"),
            ("--cse", "mlir-opt"),
        ];
        for (line, name) in cases {
            for origin in [Origin::Typed, Origin::Header, Origin::File] {
                assert_eq!(parse(line, origin).program.name, name, "{line}");
            }
        }
        assert_eq!(parse("./driver post-opt", Origin::Typed).program.name, "./driver");
        assert_eq!(parse("%run far/x-opt --a", Origin::File).program.name, "far/x-opt");
    }

    proptest! {
        #![proptest_config(crate::support::seeded())]
        #[test]
        fn a_typed_command_survives_its_line(
            value in r#"[a$'" =|;é]{0,6}"#,
            start in prop::sample::select(&["x-opt", "prlimit --as=9 x-opt", "python3 drive.py", "./driver"][..]),
            arguments in prop::collection::vec(r#"-[ab]|--[cd]=[a'" <>(){}]{0,4}|[ab]|--stage post-opt"#, 0..5),
            input_at in 0..6usize,
        ) {
            let mut arguments = arguments;
            arguments.insert(input_at.min(arguments.len()), "@@".to_owned());
            let mut words = vec![format!("A={value}")];
            words.extend(start.split(' ').map(String::from));
            for argument in arguments {
                words.extend(argument.splitn(if argument.contains('=') { 1 } else { 2 }, ' ').map(String::from));
            }
            let command = Command::parse(&Stage { words, ..Stage::default() }, Origin::Typed, |_| false);
            prop_assert_eq!(parse(&command.line(INPUT), Origin::Header), command);
        }
    }
}
