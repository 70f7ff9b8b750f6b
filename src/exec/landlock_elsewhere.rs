//! Only Linux has Landlock.

use std::io;
use std::path::Path;

pub fn is_available() -> bool {
    false
}

pub fn confine(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
