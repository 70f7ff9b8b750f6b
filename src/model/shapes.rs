//! Which arguments are harmless by their shape alone.
//!
//! Any flag may start a program or write a file, and no list of such flags stays complete. So where there is no sandbox,
//! a file's command keeps only the values that can name neither.

use std::path::Path;

use reducer_passes::Flag;

use super::command::{Command, TEMPORARY};
use super::paths::{is_ours, value, with_value};
use super::roles::{Role, is_positional, loads_code, output_place, role};
use crate::support::regex;

/// From the most harmless to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Numbers, truth values, the names of passes, and files of ours.
    Inert,
    /// A word that names no file and no program. At worst it becomes a new file in the working folder.
    Word,
    Other,
}

/// These only ever read the file that they name.
const READ_ONLY: [&str; 3] = ["transform-library-paths", "transform-library-file-name", "irdl-file"];

/// Matches `NAME=VALUE` among the options of a pass.
fn option() -> &'static regex::Regex {
    regex!(r#"([\w-]+)=("[^"]*"|'[^']*'|\{[^{}]*\}|[^ {}()]+)"#)
}

fn shape_of_word(word: &str) -> Shape {
    if regex!(r"^(?i:true|false|-?[0-9][0-9.e]*|)$").is_match(word) {
        return Shape::Inert;
    }
    let is_plain = regex!(r"^[A-Za-z0-9_+-][A-Za-z0-9_.:+-]*$").is_match(word);
    let is_in_use = Path::new(word).symlink_metadata().is_ok() || which::which(word).is_ok();
    if is_plain && !is_in_use { Shape::Word } else { Shape::Other }
}

fn shape_of_value(name: &str, value: &str) -> Shape {
    let is_our_file = is_ours(value) && regex!(r"^%[\w./-]+$").is_match(value);
    let is_read = READ_ONLY.contains(&name) && regex!(r"^[\w./,+-]+$").is_match(value);
    if is_our_file || is_read {
        return Shape::Inert;
    }
    value.split([',', ' ']).map(shape_of_word).max().unwrap_or(Shape::Inert)
}

fn shape_of_option(found: &regex::Captures) -> Shape {
    shape_of_value(&found[1], found[2].trim_matches(['"', '\'', '{', '}']))
}

/// The shape of a flag apart from its `NAME=VALUE` options.
fn shape_without_options(flag: &Flag) -> Shape {
    let has_plain_name = is_positional(flag) || regex!(r"^[A-Za-z0-9][\w+-]*$").is_match(flag.name());
    if loads_code(flag) || !has_plain_name {
        return Shape::Other;
    }
    let rest = option().replace_all(value(flag).unwrap_or_default(), "");
    let names_only_passes = flag.pipeline().is_some() && regex!(r"^[\w.,(){}\s-]*$").is_match(&rest);
    if names_only_passes { Shape::Inert } else { shape_of_value(flag.name(), &rest) }
}

fn shape_of_flag(flag: &Flag) -> Shape {
    // Every run points these at our own folder.
    if output_place(flag).is_some() || (role(flag) == Role::Output && matches!(flag.value(), Some("-" | "/dev/null"))) {
        return Shape::Inert;
    }
    let options = option().captures_iter(value(flag).unwrap_or_default());
    options.map(|found| shape_of_option(&found)).fold(shape_without_options(flag), Shape::max)
}

impl Command {
    /// The least harmless shape among its arguments.
    pub fn shape(&self) -> Shape {
        self.flags.iter().map(shape_of_flag).max().unwrap_or(Shape::Inert)
    }

    /// Takes out the values of `Shape::Other`, and returns them. A flag with such a value goes, and an option of a pass
    /// is pointed at our own folder.
    pub fn keep_harmless_values(&mut self) -> Vec<String> {
        let mut kept = Vec::new();
        let mut taken = Vec::new();
        for flag in &self.flags {
            if shape_of_flag(flag) != Shape::Other {
                kept.push(flag.clone());
            } else if shape_without_options(flag) == Shape::Other {
                taken.push(flag.words().collect::<Vec<_>>().join(" "));
            } else {
                let new = option().replace_all(value(flag).unwrap_or_default(), |found: &regex::Captures| {
                    if shape_of_option(found) != Shape::Other {
                        return found[0].to_owned();
                    }
                    taken.push(found[0].to_owned());
                    format!("{}={TEMPORARY}.out", &found[1])
                });
                kept.push(with_value(flag, &new));
            }
        }
        self.flags = kept;
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::super::command::INPUT;
    use super::super::program::Program;
    use super::*;

    fn command(flags: &[&str]) -> Command {
        Command::new(Program::new("x"), flags.iter().copied().map(Flag::new).collect())
    }

    #[test]
    fn only_known_shapes_are_allowed() {
        let inert =
            ["--cse", "--a=b=true c=4,-1", "-p=m(f.f(test{b=1.5}))", "--lib=%s", "--b=to=%t.x", "--irdl-file=a/b"];
        let words = ["--target=hip", "--a=mode=fast", "--features=+avx2,-fma", "--a=first-switch second-switch"];
        let others = [
            "--run=touch x",
            "--a=Cargo.toml",
            "--a=$(id)",
            "--a=x;y",
            "--a=x>y",
            "--a=~",
            "--a=source %s",
            "--a=b=%t;id",
            "--a=\nid",
            "-I/usr/include",
            "--load-pass-plugin=libx",
            "-p=m(d{to=%t/../x})",
            "../up",
        ];
        for (flags, shape) in [(&inert[..], Shape::Inert), (&words, Shape::Word), (&others, Shape::Other)] {
            for flag in flags {
                assert_eq!(command(&[flag]).shape(), shape, "{flag}");
            }
        }
    }

    #[test]
    fn a_flag_goes_and_an_option_of_a_pass_is_pointed_at_our_folder() {
        let mut given = command(&["--run=touch x", "--s=filename=a/b n=1", "-p=m(d{to=/x},e)", "--target=hip"]);
        assert_eq!(given.keep_harmless_values(), ["--run=touch x", "filename=a/b", "to=/x"]);
        assert_eq!(given.line(INPUT), "x --s='filename=%t.out n=1' -p='m(d{to=%t.out},e)' --target=hip %s");
    }
}
