//! The places and programs that a command's arguments name.

use std::path::Path;

use reducer_passes::Flag;

use super::command::{Command, INPUT, TEMPORARY};
use super::roles::{is_positional, loads_code};
use crate::support::{file_name, regex};

/// The value of a flag, or a positional argument itself.
fn value(flag: &Flag) -> Option<&str> {
    if is_positional(flag) { flag.words().next() } else { flag.value() }
}

fn with_value(flag: &Flag, value: &str) -> Flag {
    if is_positional(flag) { Flag::new(value) } else { flag.with_value(value) }
}

/// A value falls into pieces where a pass's options and lists do, unless all of it is one path.
fn pieces(value: &str) -> &'static regex::Regex {
    if Path::new(value).exists() { regex!(r"(?s).+") } else { regex!(r"[^=,{}() @]+") }
}

fn is_ours(piece: &str) -> bool {
    (piece == INPUT || piece.starts_with(TEMPORARY)) && !piece.contains("..")
}

fn looks_like_path(piece: &str) -> bool {
    let extension = regex!(r"\.(mlir|mlirbc|irdl|pdll|so|dylib|bc|ll|json|ya?ml|toml|cfg|txt|irpa|rsp)$");
    !is_ours(piece) && (extension.is_match(piece) || (piece.contains('/') && !piece.contains("://")))
}

/// Whether, to judge by its shape alone, an option names a program to start or a place to write.
fn may_reach_outside(name: &str, value: &str) -> bool {
    let is_only_read = matches!(name, "transform-library-paths" | "transform-library-file-name" | "irdl-file");
    if is_only_read || is_ours(value) || regex!(r"^(?i:true|false|[-0-9.,]*)$").is_match(value) {
        return false;
    }
    let by_name = regex!(r"(file(-?name)?|paths?|dir(ectory)?|folder|output|-to|-with|tool|linker|command|cmd)$");
    let by_value =
        |word: &str| regex!(r"/|\.[a-z]+$").is_match(word) || Path::new(word).is_file() || which::which(word).is_ok();
    by_name.is_match(name) || (!regex!(r"^[\w-]+=|\(").is_match(value) && value.split_whitespace().any(by_value))
}

impl Command {
    /// The pieces of its arguments' values, also among the options of a pass.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.flags.iter().filter_map(value).flat_map(|value| pieces(value).find_iter(value).map(|piece| piece.as_str()))
    }

    /// The files besides the input that its arguments name.
    pub fn side_files(&self) -> impl Iterator<Item = &Path> {
        self.values().map(Path::new).filter(|path| path.is_file())
    }

    fn with_paths(&self, mut change: impl FnMut(&str) -> Option<String>) -> Self {
        let mut changed = |flag: &Flag| {
            let Some(old) = value(flag) else { return flag.clone() };
            let new = pieces(old).replace_all(old, |piece: &regex::Captures| {
                Some(&piece[0])
                    .filter(|piece| looks_like_path(piece))
                    .and_then(&mut change)
                    .unwrap_or(piece[0].to_owned())
            });
            if new == old { flag.clone() } else { with_value(flag, &new) }
        };
        self.with_flags(&self.flags.iter().map(&mut changed).collect::<Vec<_>>())
    }

    /// With absolute paths for its side files, so that it runs from any folder.
    pub fn anchored(&self) -> Self {
        self.with_paths(|piece| {
            let path =
                std::path::absolute(piece).ok().filter(|path| path.exists())?.into_os_string().into_string().ok()?;
            // Among a pass's options, such a character would end the path.
            Some(path).filter(|path| !path.contains(['=', ',', '{', '}', '(', ')', ' ']))
        })
    }

    /// Takes side files that are not where it says from `folder`. Returns those that are not there either.
    pub fn find_side_files(&mut self, folder: &Path) -> Vec<String> {
        let mut missing = Vec::new();
        *self = self.with_paths(|piece| {
            let places = [piece.into(), folder.join(piece), folder.join(file_name(piece))];
            let found = places.into_iter().find(|path| path.exists() && path != folder);
            if found.is_none() {
                missing.push(piece.to_owned());
            }
            found.map(|path| path.to_string_lossy().into_owned())
        });
        missing
    }

    /// Takes out the values that may name a program or a place to write. A flag with such a value goes; an option of a
    /// pass is pointed at our own folder. Returns what was taken out.
    pub fn disarm(&mut self) -> Vec<String> {
        let (mut kept, mut taken) = (Vec::new(), Vec::new());
        for flag in &self.flags {
            match value(flag).filter(|_| !loads_code(flag)) {
                None => kept.push(flag.clone()),
                Some(value) if may_reach_outside(flag.name(), value) => {
                    taken.push(flag.words().collect::<Vec<_>>().join(" "))
                }
                Some(value) => {
                    let option = regex!(r#"([\w-]+)=("[^"]*"|'[^']*'|\{[^{}]*\}|[^ {}()]+)"#);
                    let new = option.replace_all(value, |found: &regex::Captures| {
                        if !may_reach_outside(&found[1], found[2].trim_matches(['"', '\'', '{', '}'])) {
                            return found[0].to_owned();
                        }
                        taken.push(found[0].to_owned());
                        format!("{}={TEMPORARY}.out", &found[1])
                    });
                    kept.push(if new == value { flag.clone() } else { with_value(flag, &new) });
                }
            }
        }
        self.flags = kept;
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::super::program::Program;
    use super::*;

    fn command(flags: &[&str]) -> Command {
        Command::new(Program::new("x"), flags.iter().copied().map(Flag::new).collect())
    }

    #[test]
    fn side_files_are_found_among_the_options_of_a_pass() {
        let mut command = command(&["--a=Cargo.toml", "-p=m(b{paths=/far/README.md,gone.mlir x=src})"]);
        assert_eq!(command.find_side_files(Path::new("testdata")), ["gone.mlir"]);
        assert_eq!(Vec::from_iter(command.side_files()), ["Cargo.toml", "testdata/README.md"].map(Path::new));
        assert!(command.anchored().side_files().all(Path::is_absolute));
    }

    #[test]
    fn a_value_that_names_a_program_or_a_place_is_taken_out() {
        let harmless =
            ["--cse", "--a=b=true c=4", "-p=m(f.f(a{b=c}))", "--lib=%s", "--b=filename=%t.x", "--irdl-file=a/b"];
        assert_eq!(command(&harmless).disarm(), [""; 0]);
        let mut armed = command(&[
            "--run=touch x",
            "--x-with=A=1 y",
            "--linker-path=z",
            "--s=filename=notes",
            "-p=m(d{to=%t/../x},e)",
        ]);
        assert_eq!(armed.disarm().len(), 5);
        assert_eq!(armed.line(INPUT), "x --s=filename=%t.out -p='m(d{to=%t.out},e)' %s");
    }
}
