//! Gathers what goes into the report of `reduce --report`.

use std::path::Path;

use anyhow::Result;

use crate::compiler::Toolbox;
use crate::explain::Explainer;
use crate::model::{Command, Confine};
use crate::reduce::Reduction;
use crate::report::markdown;
use crate::support::cancel::Cancel;
use crate::support::file_name;
use crate::support::permissions::Mode;

/// A longer file is for an attachment.
const MOST_SIDE_FILE_BYTES: u64 = 8 << 10;

/// `path` is where the report will be.
pub fn text(reduction: &Reduction, path: &Path, toolbox: &Toolbox, cancel: &Cancel) -> Result<String> {
    let own = &reduction.found.result;
    let first = reduction.single_pass.as_ref().map_or(own, |single| &single.result);
    let explanation = &Explainer { cx: toolbox.until(cancel), finds_needs: true }.explain(&first.as_saved(), None)?;
    let name = first.case.command.input_name.with_stem("input");
    let model_name = own.case.command.input_name.with_stem("model");
    let model_command = own.case.line(&model_name);
    let model = own.ir();
    let driver = markdown::Driver { command: &model_command, name: &model_name, ir: &model };
    let side_files = side_files(&own.case.command, path, toolbox);
    let bug = markdown::Bug {
        failure: first.failure(),
        explanation,
        rate: first.rate,
        build: &first.build,
        commands: &first.case.shell_lines(&name),
        name: &name,
        file: &first.file(),
        ir: &first.ir(),
        reached_by: reduction.first_of_two().and(Some(driver)),
        side_files: &side_files,
    };
    Ok(markdown::report(&bug, &toolbox.settings.rules))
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
            (toolbox.notify)(&format!("the report goes without {name}, as others may not read that"));
            return None;
        }
        (toolbox.notify)(&format!("the report holds the text of {name}"));
        Some((name, text))
    };
    script.as_deref().into_iter().chain(command.side_files()).filter_map(read).collect()
}
