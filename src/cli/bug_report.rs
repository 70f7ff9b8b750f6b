//! Gathers what goes into the report of `reduce --report`.

use std::path::Path;

use anyhow::Result;

use crate::check::Shown;
use crate::compiler::Toolbox;
use crate::explain::Explainer;
use crate::model::Command;
use crate::reduce::Reduction;
use crate::report::markdown;
use crate::support::cancel::Cancel;
use crate::support::file_name;

/// A longer file is for an attachment.
const MOST_SIDE_FILE_BYTES: u64 = 8 << 10;

pub fn text(reduction: &Reduction, toolbox: &Toolbox, cancel: &Cancel) -> Result<String> {
    let (own, single) = (&reduction.found.result, reduction.single_pass.as_ref());
    let (subject, first) = single.map_or((&reduction.subject, own), |single| (&single.subject, &single.result));
    let explainer = Explainer { toolbox, finds_needs: true, cancel };
    let explanation = &explainer.explain(&Shown::of_result(subject, first, toolbox)?, None)?;
    if let Some(miscompile) = &own.miscompile {
        return Ok(markdown::miscompile(miscompile, explanation, own.rate, own.build(), &own.ir()));
    }
    let driver = reduction.first_of_two().map(|_| (own.command.line("model.mlir"), own.ir()));
    let side_files = side_files(&own.command);
    side_files.iter().for_each(|(name, _)| (toolbox.notify)(&format!("the report holds the text of {name}")));
    let bug = markdown::Bug {
        failure: first.failure(),
        explanation,
        rate: first.rate,
        build: first.build(),
        command: &first.command.line("input.mlir"),
        file: &first.file(),
        ir: &first.ir(),
        reached_by: driver.as_ref().map(|(command, ir)| (command.as_str(), ir.as_str())),
        side_files: &side_files,
    };
    Ok(markdown::report(&bug, &toolbox.settings.rules))
}

/// The name and the text of the command's script and of the other files that it reads, where they are short.
fn side_files(command: &Command) -> Vec<(String, String)> {
    let program = &command.program;
    // A stranger's command could name any file of the user's, to have it published.
    if program.is_confined {
        return Vec::new();
    }
    let script = (!program.is_compiler()).then(|| program.locate(&program.name).unwrap_or(program.name.clone().into()));
    let read = |path: &Path| {
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= MOST_SIDE_FILE_BYTES)?;
        Some((file_name(&path.to_string_lossy()).to_owned(), std::fs::read_to_string(path).ok()?))
    };
    script.as_deref().into_iter().chain(command.side_files()).filter_map(read).collect()
}
