//! A Python script as the compiler. `bindings.py` runs it for us, and steps in where it uses MLIR's bindings.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use crate::exec::Workspace;
use crate::model::Program;

/// What a script has imported of MLIR.
#[derive(Default, Deserialize)]
pub struct Bindings {
    /// Empty if it uses no package with bindings.
    pub libraries: Vec<PathBuf>,
    pub opt_tool: Option<String>,
    /// Of those packages.
    pub version: String,
}

/// The script under our helper. `None` if the program is no Python script.
pub fn under_helper(program: &Program, workspace: &Workspace) -> Result<Option<Program>> {
    let Some(mut launcher) = program.python_launcher() else { return Ok(None) };
    let helper = workspace.fixed_file("bindings.py", || include_str!("bindings.py").to_owned())?;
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
