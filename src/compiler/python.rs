//! A Python script as the compiler. Our helper in `python/` runs it for us, and steps in where it uses MLIR's bindings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::exec::Workspace;
use crate::model::Program;

const HELPER: (&str, &str) = ("mlir_crash_helper.py", include_str!("python/mlir_crash_helper.py"));
/// The helper imports these. Their names cannot be those of a user's modules.
const MODULES: [(&str, &str); 3] = [
    ("mlir_crash_request.py", include_str!("python/mlir_crash_request.py")),
    ("mlir_crash_triton.py", include_str!("python/mlir_crash_triton.py")),
    ("mlir_crash_upstream.py", include_str!("python/mlir_crash_upstream.py")),
];

/// What a script has imported of MLIR.
#[derive(Default, Deserialize)]
pub struct Bindings {
    /// Empty if it uses no package with bindings.
    pub libraries: Vec<PathBuf>,
    pub opt_tool: Option<String>,
    /// It has no opt tool, but the helper can write a program that runs one pass.
    pub can_replay: bool,
    /// Of those packages.
    pub version: String,
}

/// The script under our helper. `None` if the program is no Python script.
pub fn under_helper(program: &Program, workspace: &Workspace) -> Result<Option<Program>> {
    let Some(mut launcher) = program.python_launcher() else { return Ok(None) };
    for (name, text) in MODULES {
        workspace.fixed_file(name, || text.to_owned())?;
    }
    let helper = workspace.fixed_file(HELPER.0, || HELPER.1.to_owned())?;
    let at = launcher.len() - usize::from(launcher.last().is_some_and(|word| word == "-m" || word == "-c"));
    launcher.insert(at, helper.to_string_lossy().into_owned());
    // Python does not look for its script on PATH.
    let found = program.locate(&program.name).filter(|_| !program.name.contains('/') && at + 1 == launcher.len());
    let name = found.map_or(program.name.clone(), |path| path.to_string_lossy().into_owned());
    Ok(Some(Program { launcher, name, ..program.clone() }))
}

/// The script's own arguments, and then a request to the helper.
pub fn request(script_arguments: &[String], mode: &str, words: impl IntoIterator<Item = String>) -> Vec<String> {
    script_arguments.iter().cloned().chain(["--mlir-crash", mode].map(str::to_owned)).chain(words).collect()
}

/// The program that the helper has written beside a reproducer, under the script's own interpreter.
pub fn replay(script: &Program, reproducer: &Path) -> Result<Program> {
    let code = std::fs::read_to_string(reproducer.with_extension("py")).context("its bindings cannot run one pass")?;
    let mut launcher = script.python_launcher().context("it is not a Python script")?;
    launcher.pop_if(|word| word == "-m" || word == "-c");
    launcher.push("-c".to_owned());
    Ok(Program { launcher, name: code, ..script.clone() })
}
