//! What `--tool` stands for in two pipelines that end in a runner.

use std::path::{Path, PathBuf};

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
        let found = ["../lib", "../lib64", ""].into_iter().find_map(|inner| library_in(&beside.join(inner), name));
        let found = found.with_context(|| {
            format!("the folder {folder} has no {name} in lib; build that too, or give --tool only the compiler")
        })?;
        Ok(found.to_string_lossy().into_owned())
    };
    let flag = |flag: &Flag| match flag.value().filter(|_| flag.name() == "shared-libs") {
        Some(list) => Ok(flag.with_value(&list.split(',').map(library).collect::<Result<Vec<_>>>()?.join(","))),
        None => Ok(flag.clone()),
    };
    let flags: Vec<Flag> = runner.flags.iter().map(flag).collect::<Result<_>>()?;
    Ok(runner.with_flags(&flags).with_program(program))
}

/// The command may come from another system than the build, and a package may have the library only with its version.
fn library_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let is_library = |path: &PathBuf| {
        let ending = path.to_str().and_then(|path| file_name(path).strip_prefix(name));
        ending.is_some_and(|ending| regex!(r"^(\.so(\.\d\w*)*|(\.\d\w*)*\.dylib)$").is_match(ending))
    };
    let libraries = folder.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(is_library);
    // A build folder keeps the libraries of earlier versions, and the link without a version leads to the present one.
    libraries.min_by_key(|path| path.as_os_str().len())?.canonicalize().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_found_with_a_version_but_preferred_without() {
        let folder = tempfile::tempdir().unwrap();
        let found_after_adding = |name: &str| {
            std::fs::write(folder.path().join(name), "").unwrap();
            library_in(folder.path(), "libmlir_utils").map(|path| file_name(&path.to_string_lossy()).to_owned())
        };
        assert_eq!(found_after_adding("libmlir_utils.a"), None);
        assert_eq!(found_after_adding("libmlir_utils_more.so"), None);
        for name in ["libmlir_utils.20.1.dylib", "libmlir_utils.so.20.1", "libmlir_utils.so"] {
            assert_eq!(found_after_adding(name).as_deref(), Some(name));
        }
    }
}
