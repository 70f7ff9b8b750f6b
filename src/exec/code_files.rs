//! The files that a compiler is made of: its program and libraries, its plugins, and what its wrapper starts.
//!
//! Answers from two builds must never be mixed, so a run fails if one of these has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::model::{Confine, Program, is_compiler};
use crate::support::resources::Rebuilt;
use crate::support::{lock, regex};
use crate::trace::is_binary;

/// A file's size, and when it was written.
type Stamp = (u64, SystemTime);

pub fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// An update of these makes no other compiler.
pub fn is_system_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["libc.", "libm.", "libstdc++", "libgcc", "libz.", "libzstd.", "ld-linux"]
        .iter()
        .any(|start| name.starts_with(start))
}

pub struct CodeFiles {
    stamps: Mutex<BTreeMap<PathBuf, Stamp>>,
    /// A file that has been written since may be what the wrapper itself makes in each run.
    made_before: SystemTime,
}

impl Default for CodeFiles {
    fn default() -> Self {
        Self { stamps: Mutex::default(), made_before: SystemTime::now() }
    }
}

impl CodeFiles {
    /// Takes in those of the files that hold code.
    pub fn add(&self, files: impl IntoIterator<Item = PathBuf>) {
        for path in BTreeSet::from_iter(files).into_iter().filter(|path| !is_system_library(path) && is_code(path)) {
            if let Some(stamp) =
                stamp(&path).filter(|(_, written)| !(self.made_before..SystemTime::now()).contains(written))
            {
                lock(&self.stamps).entry(path).or_insert(stamp);
            }
        }
    }

    /// Takes in a file that is surely the compiler's, whenever it was written.
    pub fn add_own(&self, path: &Path) {
        if let Some(stamp) = stamp(path).filter(|_| !is_system_library(path)) {
            lock(&self.stamps).entry(path.to_owned()).or_insert(stamp);
        }
    }

    pub fn list(&self) -> Vec<PathBuf> {
        lock(&self.stamps).keys().cloned().collect()
    }

    pub fn ensure_unchanged(&self) -> Result<(), Rebuilt> {
        let stamps = lock(&self.stamps);
        let changed = stamps.iter().find(|(path, known)| stamp(path).as_ref() != Some(known));
        changed.map_or(Ok(()), |(path, _)| Err(Rebuilt(path.clone())))
    }
}

/// For a line of the preloaded library's listing. Python opens only the cached form of a module.
pub fn source_of(listed: &str) -> PathBuf {
    regex!(r"__pycache__/([^/.]+)\.[^/]*pyc$").replace(listed, "$1.py").into_owned().into()
}

fn is_code(path: &Path) -> bool {
    let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return false };
    // Python's own modules and the installed ones are hundreds, and change together with a native library.
    let is_installed = path.to_string_lossy().contains("/lib/python");
    let is_script = path.extension().is_some_and(|extension| extension == "py" || extension == "sh") && !is_installed;
    let is_program = metadata.permissions().mode() & 0o111 != 0 && starts_with_interpreter(path);
    is_script || is_program || is_binary(path)
}

fn starts_with_interpreter(path: &Path) -> bool {
    std::path::absolute(path).is_ok_and(|path| Program::new(path.to_string_lossy()).interpreter_line().is_some())
}

/// The files and the compilers that a wrapper or a test script names, in its text or in its variables. That finds what
/// the preloaded library cannot: a static program, and the compiler of a test script.
pub fn named_by_wrapper(program: &Program) -> Vec<PathBuf> {
    let scripts = program.words().map(|word| program.locate(word).unwrap_or_else(|| word.into()));
    let mut texts = Vec::from_iter(scripts.filter_map(|script| script_text(&script)));
    // A file may set variables for the user's wrapper, and must not get to name a program that way.
    if program.confine == Confine::Nothing {
        texts.extend(program.variables.iter().map(|(_, value)| value.clone()));
    }
    texts.iter().flat_map(|text| named_in(text, program)).collect()
}

/// The files and the compilers among the words of a text.
pub fn named_in(text: &str, program: &Program) -> Vec<PathBuf> {
    let without_outputs = regex!(r"( -o |>) *\S+").replace_all(text, "");
    let find = |word: &str| {
        if is_compiler(word) { program.locate(word) } else { word.contains(['/', '.']).then(|| word.into()) }
    };
    regex!(r"[\w./+-]+").find_iter(&without_outputs).filter_map(|word| find(word.as_str())).collect()
}

fn script_text(path: &Path) -> Option<String> {
    const LONGEST_SCRIPT: u64 = 64 << 10;
    stamp(path).filter(|(size, _)| *size <= LONGEST_SCRIPT)?;
    fs::read_to_string(path).ok()
}
