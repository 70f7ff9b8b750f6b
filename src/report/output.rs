//! Writing to stdout and stderr.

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
    _ = writeln!(std::io::stderr(), "{}", harmless(text));
}

/// Inputs and logs are not to move the cursor or recolour the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{FFFD}")
}
