//! What `--tool` stands for in two pipelines that end in a runner.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use reducer_passes::Flag;

use super::locate::{is_folder, replacement};
use crate::model::{Command, Pipelines, Program};
use crate::support::{file_name, files};

/// A folder stands for a whole build. A program takes the place of those of its family, and never of the runner.
pub fn pipelines_on(tool: &str, pipelines: &Pipelines) -> Result<Pipelines> {
    if is_folder(tool) {
        return pipelines.try_map(|stage, is_runner| match stage.program.is_compiler() {
            _ if is_runner => runner_in(tool, stage),
            true => Ok(stage.with_program(replacement(tool, &stage.program)?)),
            // A filter such as `sed` is no part of the build.
            false => Ok(stage.clone()),
        });
    }
    let named = Program::new(tool);
    ensure!(!named.is_runner(), "--tool never replaces the runner alone; name the folder of its build");
    // A wrapper has any name, and as a rule an opt tool behind it.
    let family = named.family().unwrap_or("opt");
    let is_replaced = |stage: &Command| stage.program.family() == Some(family);
    ensure!(pipelines.stages().any(is_replaced), "--tool {tool} stands for no program of the two pipelines");
    pipelines.try_map(|stage, _| {
        Ok(if is_replaced(stage) { stage.with_program(stage.program.replaced_by(tool)) } else { stage.clone() })
    })
}

fn runner_in(folder: &str, runner: &Command) -> Result<Command> {
    // It was renamed in LLVM 20.
    let other_name = match runner.program.plain_name() {
        "mlir-runner" => "mlir-cpu-runner",
        "mlir-cpu-runner" => "mlir-runner",
        name => name,
    };
    let program = replacement(folder, &runner.program)
        .or_else(|error| replacement(folder, &runner.program.replaced_by(other_name)).map_err(|_| error))?;
    let beside = files::folder_of(Path::new(&program.name));
    let library = |path: &str| {
        let Some((name, _)) = file_name(path).split_once(".so").filter(|(name, _)| name.starts_with("libmlir_")) else {
            return Ok(path.to_owned());
        };
        let places = ["../lib", "../lib64", ""].map(|inner| beside.join(inner).join(format!("{name}.so")));
        let found = places.iter().find_map(|place| place.canonicalize().ok());
        let found = found.with_context(|| format!("the folder {folder} has no {name}.so in lib; build that too"))?;
        Ok(found.to_string_lossy().into_owned())
    };
    let flag = |flag: &Flag| match flag.value().filter(|_| flag.name() == "shared-libs") {
        Some(list) => Ok(flag.with_value(&list.split(',').map(library).collect::<Result<Vec<_>>>()?.join(","))),
        None => Ok(flag.clone()),
    };
    let flags: Vec<Flag> = runner.flags.iter().map(flag).collect::<Result<_>>()?;
    Ok(runner.with_flags(&flags).with_program(program))
}
