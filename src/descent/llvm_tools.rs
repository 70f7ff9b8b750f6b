//! Finds the tools of LLVM that go with a compiler.

use anyhow::{Context as _, Result};

use crate::compiler::{Toolbox, locate};
use crate::model::{Confine, Program};
use crate::release::Version;

/// `--llc`, or else as `find` has it.
pub fn llc(compiler: &Program, toolbox: &Toolbox) -> Result<Program> {
    match &toolbox.settings.llc {
        Some(tool) => locate::replacement(&toolbox.resolve(tool)?, &Program::new("llc")),
        None => find("llc", compiler).context("there is no llc on PATH; install it, or name one with --llc"),
    }
}

/// The tool of this name from the compiler's own build; else the newest on `PATH`, which reads the most IR.
pub fn find(name: &str, compiler: &Program) -> Option<Program> {
    let beside = Program::new(compiler.neighbour(name).name);
    // A program beside one that came with a file may have come with it too. And in `/usr/bin`, a name without a version
    // is that of the system's default LLVM, which is old.
    let is_of_its_build = compiler.confine != Confine::Everything && beside.name != name;
    if is_of_its_build && beside.locate(&beside.name).is_some() {
        return Some(beside);
    }
    let plain = Program::new(name);
    let by_version = |other: &String| Version::parse(other.trim_start_matches(name).trim_start_matches('-'));
    let newest = locate::versions_on_path(&plain).into_iter().max_by_key(by_version);
    newest.map(Program::new).or_else(|| plain.locate(name).map(|_| plain.clone()))
}
