//! Only Linux has Landlock.

use std::io;
use std::path::{Path, PathBuf};

pub fn is_available() -> bool {
    false
}

pub fn confine(_: &Path, _: &[PathBuf]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
