//! The boundary between our decisions and real processes.

use std::path::PathBuf;

use anyhow::Result;

use super::code_files::CodeFiles;
use super::job::{Job, Rigor, Run};
use super::limits::Limits;
use crate::support::cancel::Cancel;

/// One program that can be run. `Runner` starts real processes, and unit tests put a scripted fake in its place.
pub trait Execute: Send + Sync {
    /// Runs the job at this rigor, or at the next higher one that the program allows.
    fn run(&self, job: &Job, rigor: Rigor) -> Result<Run>;

    /// Makes the next forks come from new servers.
    fn stop_servers(&self);

    /// From here on every run is a new process, and the user is told why.
    fn stop_forking(&self, reason: &str);

    /// The files that the program is made of, as far as its runs have shown.
    fn code_files(&self) -> &CodeFiles;

    /// The binaries of the compiler's code, also behind a wrapper. The list is empty if no compiler is found there.
    fn modules(&self, limits: Limits, cancel: &Cancel) -> Result<Vec<PathBuf>>;

    /// Whether confinement takes hold. Behind a wrapper, the preloaded library may not get to the compiler.
    fn is_confined(&self, limits: Limits, cancel: &Cancel) -> Result<bool>;
}
