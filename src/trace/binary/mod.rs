//! What the file of a program or a library says about it, on Linux and on macOS.

mod elf;
mod formats;
mod functions;
mod image;
mod macho;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use elf::loader;
pub use formats::is_binary;
use formats::read;
pub use functions::Functions;
pub use macho::dylibs;

pub fn build_id(path: &Path) -> Option<String> {
    read(path, |image| image.build_id())?
}

pub fn has_symbol_starting(path: &Path, start: &str) -> bool {
    read(path, |image| image.has_symbol_starting(start)) == Some(true)
}

/// Whether it has the code of a function with this normalized name, as far as its symbols tell.
pub fn defines_function(path: &Path, name: &str) -> bool {
    Functions::of(path).is_some_and(|functions| functions.has(name))
}

/// Whether its constants name this source file, as they do for each assertion in it. libc++ goes on with the line.
pub fn holds_file_name(path: &Path, name: &str) -> bool {
    // A name such as `optional` is a word too, so it counts only as the end of a path.
    let start = if name.contains('.') { r"(?-u:\b)" } else { "/" };
    has_constant(path, &format!(r"{start}{}(\x00|:[0-9]+: )", regex::escape(name)))
}

pub fn holds_text(path: &Path, text: &str) -> bool {
    has_constant(path, &regex::escape(text))
}

pub fn is_for_x86(path: &Path) -> bool {
    read(path, |image| image.is_for_x86()) == Some(true)
}

fn has_constant(path: &Path, pattern: &str) -> bool {
    let Ok(pattern) = regex::bytes::Regex::new(pattern) else { return false };
    read(path, |image| image.constants().iter().any(|section| pattern.is_match(section))) == Some(true)
}
