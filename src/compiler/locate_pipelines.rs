//! What `--tool` stands for in two pipelines that end in a runner.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use reducer_passes::Flag;

use super::locate::{is_folder, replacement};
use crate::model::{Command, Pipelines, Program, Purpose};
use crate::support::{file_name, files, regex};

/// The runner was renamed in LLVM 20.
const RUNNERS: [&str; 2] = ["mlir-runner", "mlir-cpu-runner"];

/// A folder stands for a whole build. A program takes the place of those of its family, and of no runner that is here.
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
    let family = named.family().unwrap_or(Purpose::Opt);
    let is_replaced = |stage: &Command| stage.program.family() == Some(family);
    ensure!(pipelines.stages().any(is_replaced), "--tool {tool} does not replace any program of the two pipelines");
    pipelines.try_map(|stage, is_runner| {
        if is_runner && let Some(beside) = runner_beside(&named, &stage.program) {
            return Ok(stage.with_program(beside));
        }
        Ok(if is_replaced(stage) { stage.with_program(stage.program.replaced_by(tool)) } else { stage.clone() })
    })
}

/// For a runner that is not installed under the command's name for it: that of the tool's build.
fn runner_beside(tool: &Program, runner: &Program) -> Option<Program> {
    if runner.locate(&runner.name).is_some() || !RUNNERS.contains(&runner.plain_name()) {
        return None;
    }
    let (folder, version) = tool.name.rsplit_once(tool.plain_name())?;
    let mut names = RUNNERS.into_iter().map(|name| format!("{folder}{name}{version}"));
    names.find(|name| runner.locate(name).is_some()).map(|name| runner.replaced_by(&name))
}

fn runner_in(folder: &str, runner: &Command) -> Result<Command> {
    let own_name = runner.program.plain_name();
    let other_name =
        RUNNERS.into_iter().find(|name| RUNNERS.contains(&own_name) && *name != own_name).unwrap_or(own_name);
    let program = replacement(folder, &runner.program)
        .or_else(|error| replacement(folder, &runner.program.replaced_by(other_name)).map_err(|_| error))?;
    let beside = files::folder_of(Path::new(&program.name));
    let library = |path: &str| {
        let Some(name) = regex!(r"^libmlir_\w+").find(file_name(path)).map(|name| name.as_str()) else {
            return Ok(path.to_owned());
        };
        // The command may come from another system than the build.
        let names = ["so", "dylib"].map(|extension| format!("{name}.{extension}"));
        let folders = ["../lib", "../lib64", ""].map(|inner| beside.join(inner));
        let mut places = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let found = places.find_map(|place| place.canonicalize().ok());
        let found = found.with_context(|| format!("the folder {folder} has no {name} in lib; build that too"))?;
        Ok(found.to_string_lossy().into_owned())
    };
    let flag = |flag: &Flag| match flag.value().filter(|_| flag.name() == "shared-libs") {
        Some(list) => Ok(flag.with_value(&list.split(',').map(library).collect::<Result<Vec<_>>>()?.join(","))),
        None => Ok(flag.clone()),
    };
    let flags: Vec<Flag> = runner.flags.iter().map(flag).collect::<Result<_>>()?;
    Ok(runner.with_flags(&flags).with_program(program))
}
