//! Reading inputs within a limit, and writing results whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

const LARGEST_INPUT: u64 = 2 << 30;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let too_large = || format!("{} is larger than the limit of 2 GiB; drop its constants or split it", path.display());
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        let file = File::open(path).with_context(cannot_read)?;
        let size = file.metadata().with_context(cannot_read)?.len();
        ensure!(size <= LARGEST_INPUT, too_large());
        bytes.reserve_exact(size as usize + 1);
        Box::new(file)
    };
    source.take(LARGEST_INPUT + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    ensure!(bytes.len() as u64 <= LARGEST_INPUT, too_large());
    Ok(bytes)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Devices and pipes, such as `/dev/null`, are written into. They must never be replaced.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn temporary_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new()
        .prefix(".mlir-crash-")
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder_of(path))
}

/// The file is either as it was or complete, whenever we are killed and however full the disk is.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || -> io::Result<()> {
        if is_stream(path) {
            return fs::write(path, bytes);
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| PathBuf::from(path));
        let mut file = temporary_beside(&target)?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()));
    a == b || identity(a).is_some_and(|a| Some(a) == identity(b))
}

/// Finds out before any work is done whether its result can be kept, and that it would not replace `kept`.
pub fn check_output(output: &Path, flag: &str, kept: &[&Path]) -> Result<()> {
    let name = output.display();
    if let Some(other) = kept.iter().find(|other| is_same_file(other, output) && !is_stream(output)) {
        bail!("{flag} {name} would overwrite {}; choose another file", other.display());
    }
    ensure!(!output.is_dir(), "{flag} {name} is a folder; name a file");
    if !is_stream(output) {
        // The error of a temporary file names that file, which would only confuse.
        let reason = temporary_beside(output).err().map(|error| error.kind());
        ensure!(
            reason.is_none(),
            "cannot write {name}: {}; choose another place with {flag}",
            reason.unwrap_or(io::ErrorKind::Other)
        );
    }
    Ok(())
}
