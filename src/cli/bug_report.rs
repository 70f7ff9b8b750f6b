//! Gathers what goes into the report of `reduce --report`.

use std::path::Path;

use anyhow::Result;

use crate::compiler::Toolbox;
use crate::explain::Explainer;
use crate::model::{Command, Confine, Purpose};
use crate::oracle::KnownFailure;
use crate::reduce::Reduction;
use crate::release;
use crate::report::markdown;
use crate::support::cancel::Cancel;
use crate::support::permissions::Mode;
use crate::support::{file_name, files};

/// A longer file is for an attachment.
const MOST_SIDE_FILE_BYTES: u64 = 8 << 10;

/// `path` is where the report will be.
pub fn text(reduction: &Reduction, path: &Path, toolbox: &Toolbox, cancel: &Cancel) -> Result<String> {
    let own = &reduction.found.result;
    let mut above = reduction.results();
    let first = above.pop().unwrap_or(own);
    let pass = reduction.levels.last().and_then(|level| level.pass.clone());
    let explainer = Explainer { cx: toolbox.until(cancel), finds_needs: true };
    let explanation = &explainer.explain(&first.as_saved(), None)?.or_in_pass(pass, first, &toolbox.settings.rules);
    let name = first.case.command.input_name.with_stem("input");
    let driver = |(depth, known): (usize, &&KnownFailure)| {
        let name = known.case.command.input_name.with_stem(if depth == 0 { "model" } else { "pass" });
        markdown::Driver { command: release::without_cache_folders(&known.case.line(&name)), name, ir: known.ir() }
    };
    let reached_by = Vec::from_iter(above.iter().enumerate().rev().map(driver));
    let side_files = side_files(&own.case.command, path, toolbox);
    let mut commands = first.case.shell_lines(&name);
    commands.iter_mut().for_each(|(_, line)| *line = release::without_cache_folders(line));
    let bug = markdown::Bug {
        failure: first.failure(),
        explanation,
        rate: first.rate,
        build: &version(first, toolbox, cancel),
        commands: &commands,
        name: &name,
        file: &first.file(),
        ir: &first.ir(),
        reached_by: &reached_by,
        side_files: &side_files,
    };
    Ok(markdown::report(&bug, &toolbox.settings.rules))
}

/// What a maintainer needs to get the same build.
fn version(known: &KnownFailure, toolbox: &Toolbox, cancel: &Cancel) -> String {
    let command = &known.case.command;
    if let Some(release) = release::of_program(&command.program.name) {
        return format!("{release}; {}", known.build);
    }
    // An opt tool such as `iree-opt` gives only LLVM's version. The driver beside it puts the project's before that.
    let of_driver = driver_build(command, toolbox, cancel).filter(|build| build.ends_with(&known.build));
    of_driver.unwrap_or_else(|| known.build.clone())
}

fn driver_build(command: &Command, toolbox: &Toolbox, cancel: &Cancel) -> Option<String> {
    let program = &command.program;
    let driver = program.sibling(Purpose::Driver)?;
    let (own_path, driver_path) = (program.locate(&program.name)?, driver.locate(&driver.name)?);
    if !files::is_same_file(files::folder_of(&own_path), files::folder_of(&driver_path)) {
        return None;
    }
    Some(toolbox.compiler(&driver).ok()?.build(command, cancel).ok()?.to_string())
}

/// The name and the text of the command's script and of the other files that it reads, where they are short and
/// anyone may read them.
fn side_files(command: &Command, report: &Path, toolbox: &Toolbox) -> Vec<(String, String)> {
    let program = &command.program;
    // A stranger's command could name any file of the user's, to have it published.
    if program.confine != Confine::Nothing {
        return Vec::new();
    }
    let script = (!program.is_compiler()).then(|| program.locate(&program.name).unwrap_or(program.name.clone().into()));
    let read = |path: &Path| {
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= MOST_SIDE_FILE_BYTES)?;
        let name = file_name(&path.to_string_lossy()).to_owned();
        let text = std::fs::read_to_string(path).ok()?;
        if !Mode::for_copy(path, report).lets_others_read() {
            (toolbox.notify)(&format!("the report leaves out {name}, as other users may not read that file"));
            return None;
        }
        (toolbox.notify)(&format!("the report holds the text of {name}"));
        Some((name, text))
    };
    script.as_deref().into_iter().chain(command.side_files()).filter_map(read).collect()
}
