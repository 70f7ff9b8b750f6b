//! What becomes of the flags of a file's command that name a program to start or a place to write.

use anyhow::Result;

use super::subject::Subject;
use crate::exec::ExecMode;
use crate::support::cancel::Cancel;
use crate::trace::Outcome;

/// The subject as it is, if confinement holds and denies it nothing. Else without such flags: the failure may still show.
pub fn within_bounds(mut subject: Subject) -> Result<Subject> {
    let (command, cancel) = (&subject.command, Cancel::default());
    if !command.program.is_confined || command.clone().disarm().is_empty() {
        return Ok(subject);
    }
    // The loader has to stay allowed, and it starts any program that it is given.
    let names_loader = |value: &str| value.contains("ld-linux") || value.contains("ld.so");
    let why = if !subject.compiler.runner.is_confined(subject.limits, &cancel)? {
        "it may start a program or write a file, and this compiler cannot be confined here"
    } else if command.values().any(names_loader)
        || matches!(subject.run(ExecMode::SpawnWithProbe, &cancel)?.outcome, Outcome::CannotTell(_))
    {
        "a file's command may not start programs or write files"
    } else {
        return Ok(subject);
    };
    let taken = subject.command.disarm();
    subject.left_out.extend(taken.iter().map(|part| format!("`{part}` was left out, as {why}; --trust allows it")));
    Ok(subject)
}
