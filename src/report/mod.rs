//! Views of results: for a terminal, and as JSON, Markdown, JUnit XML, HTML and a shell script.

pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod progress;
pub mod script;
pub mod terminal;

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};

/// Writes a result to stdout. A reader that has gone away, as `head` does, is no error: the work is done.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    finish(std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()))
}

/// The same for text with styles, which are dropped for a pipe and under NO_COLOR.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    finish(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

fn finish(written: std::io::Result<()>) -> Result<()> {
    written
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
        .context("cannot write to standard output")
}

/// One line on stderr.
pub fn note(text: &str) {
    _ = writeln!(std::io::stderr(), "{}", terminal::harmless(text));
}
