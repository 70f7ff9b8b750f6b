//! The one owner of all that a job writes for the user.
//!
//! It knows the files that the job reads, and tells our own earlier output from what a person has written. So no output
//! replaces anything that cannot be made again, and none is more readable than what it was made from.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

use super::checksum;
use super::files::{self, folder_of, is_same_file, is_stream};
use super::permissions::Mode;
use super::text::regex;

/// Holds the checksum of an output that has no room for one, as a result without a header.
const ATTRIBUTE: &str = "user.mlir-crash.checksum";

pub struct Outputs {
    /// What is in them goes into the outputs.
    inputs: Vec<PathBuf>,
    /// Other files that the job reads, and the outputs that it has claimed.
    in_use: Vec<PathBuf>,
}

/// A file that we may write, as often as we like.
#[derive(Clone)]
pub struct Output {
    pub path: PathBuf,
    mode: Mode,
}

/// A folder of ours. People may edit the files in it, and those are then theirs.
#[derive(Clone)]
pub struct OutputFolder {
    pub path: PathBuf,
    mode: Mode,
}

#[derive(Debug, PartialEq)]
enum Author {
    /// The file is missing or empty.
    Nobody,
    Us,
    /// We wrote it, and somebody has edited it since.
    Editor,
    Stranger,
}

fn author(path: &Path) -> Result<Author> {
    if !path.is_file() {
        return Ok(Author::Nobody);
    }
    let bytes = files::read(path)?;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(64 << 10)]);
    // Reduced files and JUnit's XML can do without a checksum.
    let has_our_heading =
        regex!(r#"\A((//|;) RUN: .*\n)+(//|;) mlir-crash-format: |\A<\?xml.*\n<testsuites name="mlir-crash check""#);
    let by_attribute = || Some(xattr::get_deref(path, ATTRIBUTE).ok()?? == xxh3_64(&bytes).to_be_bytes());
    Ok(match by_attribute().filter(|&holds| holds).or_else(|| checksum::holds(&bytes)) {
        _ if bytes.is_empty() => Author::Nobody,
        Some(true) => Author::Us,
        Some(false) => Author::Editor,
        None if has_our_heading.is_match(&start) => Author::Us,
        None => Author::Stranger,
    })
}

impl Outputs {
    pub fn new(inputs: Vec<PathBuf>, also_read: Vec<PathBuf>) -> Self {
        Self { inputs, in_use: also_read }
    }

    /// Finds out before any work is done whether its result can be kept at `path`, which the user gave to `option`.
    pub fn claim(&mut self, path: &Path, option: &str) -> Result<Output> {
        let name = path.display();
        if is_stream(path) {
            return Ok(Output { path: path.to_owned(), mode: Mode::ANYONE });
        }
        let is_it = |other: &&PathBuf| {
            is_same_file(other, path) || std::path::absolute(other).ok() == std::path::absolute(path).ok()
        };
        if let Some(other) = self.inputs.iter().chain(&self.in_use).find(is_it) {
            bail!("{option} {name} would overwrite {}; choose another file", other.display());
        }
        ensure!(!path.is_dir(), "{option} {name} is a folder; name a file");
        match author(path)? {
            Author::Nobody | Author::Us => {}
            Author::Editor => {
                bail!(
                    "{name} has been edited since mlir-crash wrote it; delete it, or choose another file with {option}"
                )
            }
            Author::Stranger => {
                bail!(
                    "{name} is there, and mlir-crash did not write it; delete it, or choose another file with {option}"
                )
            }
        }
        // The error of a temporary file names that file, which would only confuse.
        if let Err(error) = temporary_beside(path, Mode::ANYONE) {
            bail!("cannot write {name}: {}; choose another place with {option}", error.kind());
        }
        self.in_use.push(path.to_owned());
        Ok(Output { path: path.to_owned(), mode: self.mode_at(path) })
    }

    /// It is made when its first file is written.
    pub fn folder(&self, path: &Path) -> OutputFolder {
        OutputFolder { path: path.to_owned(), mode: self.mode_at(&path.join("file")) }
    }

    fn mode_at(&self, path: &Path) -> Mode {
        self.inputs.iter().map(|input| Mode::for_copy(input, path)).fold(Mode::ANYONE, Mode::and)
    }
}

impl Output {
    /// The file is either as it was or complete, whenever we are killed and however full the disk is.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.replace(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn executable(self) -> Self {
        Self { mode: self.mode.executable(), ..self }
    }

    fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        if is_stream(&self.path) {
            return fs::write(&self.path, bytes);
        }
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        // A file that the user has made private stays so.
        let mut file = temporary_beside(&target, self.mode.and(Mode::for_copy(&target, &target).executable()))?;
        file.write_all(bytes)?;
        if checksum::holds(bytes) != Some(true) {
            // Where the file system has no attributes, the user has to delete the file before it can be replaced.
            _ = xattr::set(file.path(), ATTRIBUTE, &xxh3_64(bytes).to_be_bytes());
        }
        file.persist(&target).map(drop).map_err(|error| error.error)
    }
}

impl OutputFolder {
    /// For a file that only we ever edit.
    pub fn write_state(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        files::create_folder(folder_of(&path))?;
        Output { path, mode: self.mode }.write(bytes)
    }

    /// For a file that people work with. It stays as it is if one of them has edited it.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if self.is_edited(name) { Ok(()) } else { self.write_state(name, bytes) }
    }

    /// The same goes for removing one.
    pub fn remove(&self, name: &str) {
        if !self.is_edited(name) {
            _ = fs::remove_file(self.path.join(name));
        }
    }

    pub fn is_edited(&self, name: &str) -> bool {
        author(&self.path.join(name)).is_ok_and(|author| author == Author::Editor)
    }
}

fn temporary_beside(path: &Path, mode: Mode) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new()
        .prefix(".mlir-crash-")
        .permissions(PermissionsExt::from_mode(mode.0))
        .tempfile_in(folder_of(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_unedited_output_is_replaced() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("out");
        let ours = checksum::appended("report");
        let cases = [
            ("", None),
            (&ours, None),
            ("// RUN: x\n// mlir-crash-format: 1\n", None),
            (&ours.replace("report", "my report"), Some("has been edited")),
            ("notes on mlir-crash-format: 1", Some("did not write it")),
        ];
        for (content, refusal) in cases {
            fs::write(&path, content).unwrap();
            let error = Outputs::new(Vec::new(), Vec::new()).claim(&path, "-o").err().map(|error| error.to_string());
            assert_eq!(error.is_some(), refusal.is_some(), "{content}");
            assert!(error.unwrap_or_default().contains(refusal.unwrap_or_default()));
        }
    }

    #[test]
    fn one_path_is_claimed_once() {
        let scratch = tempfile::tempdir().unwrap();
        let mut outputs = Outputs::new(Vec::new(), Vec::new());
        outputs.claim(&scratch.path().join("out"), "-o").unwrap();
        assert!(outputs.claim(&scratch.path().join("./out"), "--report").is_err());
    }
}
