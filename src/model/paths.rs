//! The files that a command's arguments name.

use std::path::Path;

use reducer_passes::Flag;

use super::command::{Command, INPUT, TEMPORARY};
use super::program::Program;
use super::roles::{Role, is_positional, role};
use crate::support::{file_name, regex};

/// The value of a flag, or a positional argument itself.
pub(super) fn value(flag: &Flag) -> Option<&str> {
    if is_positional(flag) { flag.words().next() } else { flag.value() }
}

pub(super) fn with_value(flag: &Flag, value: &str) -> Flag {
    if is_positional(flag) { Flag::new(value) } else { flag.with_value(value) }
}

/// A value falls into pieces where a pass's options and lists do, unless all of it is one path.
fn pieces(value: &str) -> &'static regex::Regex {
    if Path::new(value).exists() { regex!(r"(?s).+") } else { regex!(r"[^=,{}() @]+") }
}

pub(super) fn is_ours(piece: &str) -> bool {
    (piece == INPUT || piece.starts_with(TEMPORARY)) && !piece.contains("..")
}

fn looks_like_path(piece: &str) -> bool {
    let extension = regex!(r"\.(mlir|mlirbc|irdl|pdll|so|dylib|bc|ll|json|ya?ml|toml|cfg|txt|irpa|rsp)$");
    !is_ours(piece) && (extension.is_match(piece) || (piece.contains('/') && !piece.contains("://")))
}

/// A word of a command as it was typed, with absolute paths for the files that it names.
pub fn anchored_word(word: &str) -> String {
    let (mark, name) = word.strip_prefix('@').map_or(("", word), |name| ("@", name));
    // A bare word such as `build` is no file, even if one has that name.
    if (mark == "@" || name.contains(['.', '/'])) && Path::new(name).is_file() {
        return std::path::absolute(name).map_or(word.to_owned(), |path| format!("{mark}{}", path.display()));
    }
    let command = Command::new(Program::mlir_opt(), vec![Flag::new(word)]).anchored();
    command.flags.iter().flat_map(Flag::words).collect()
}

impl Command {
    /// The pieces of its arguments' values, also among the options of a pass. Outputs are not among them.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        let read = self.flags.iter().filter(|flag| role(flag) != Role::Output);
        read.filter_map(value).flat_map(|value| pieces(value).find_iter(value).map(|piece| piece.as_str()))
    }

    /// The files besides the input that its arguments name.
    pub fn side_files(&self) -> impl Iterator<Item = &Path> {
        self.values().map(Path::new).filter(|path| path.is_file())
    }

    fn with_paths(&self, mut change: impl FnMut(&str) -> Option<String>) -> Self {
        let mut changed = |flag: &Flag| {
            let Some(old) = value(flag).filter(|_| role(flag) != Role::Output) else { return flag.clone() };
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
}

#[cfg(test)]
mod tests {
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
}
