//! What becomes of a file's command where the sandbox is missing, or stands in its way.

use anyhow::Result;

use super::subject::Subject;
use crate::compiler::Toolbox;
use crate::exec::ExecMode;
use crate::model::{Confine, Shape};
use crate::support::cancel::Cancel;
use crate::trace::Outcome;

/// The subject as it is, if the sandbox holds and denies it nothing. Otherwise it loses the values that may name a
/// program or a place to write, as the failure may show without them.
pub fn within_bounds(mut subject: Subject, toolbox: &Toolbox) -> Result<Subject> {
    let program = &subject.command.program;
    if program.confine == Confine::Nothing {
        return Ok(subject);
    }
    // A script can hide that it was denied something, so its success proves nothing.
    if program.confine == Confine::Everything && !subject.compiler.is_binary() {
        let name = &program.name;
        subject
            .left_out
            .push(format!("the script `{name}` runs confined, as a file names it; --tool or --trust frees it"));
    }
    let shape = subject.command.shape();
    if shape == Shape::Inert {
        return Ok(subject);
    }
    subject.command.program.needs_mirror = true;
    subject.compiler = toolbox.compiler_of(&subject.command)?;
    if shape == Shape::Other
        && let Some(why) = objection(&subject)?
    {
        let taken = subject.command.keep_harmless_values();
        subject.left_out.extend(taken.iter().map(|part| format!("`{part}` was left out, as {why}; --trust allows it")));
    }
    Ok(subject)
}

/// Why the subject cannot run with all its values.
fn objection(subject: &Subject) -> Result<Option<&'static str>> {
    let cancel = Cancel::default();
    if !subject.compiler.runner.is_confined(subject.limits, &cancel)? {
        return Ok(Some("it may start a program or write a file, and this compiler cannot be confined here"));
    }
    // The loader has to stay allowed, and it starts any program that it is given.
    let names_loader = subject.command.values().any(|value| value.contains("ld-linux") || value.contains("ld.so"));
    if names_loader || matches!(subject.run(ExecMode::SpawnWithProbe, &cancel)?.outcome, Outcome::CannotTell(_)) {
        return Ok(Some("a file's command may not start programs or write files"));
    }
    Ok(None)
}
