//! What becomes of a file's command where the sandbox is missing, or stands in its way.

use anyhow::Result;

use super::case::TestCase;
use crate::compiler::{Context, Toolbox};
use crate::exec::{Rigor, Stdout};
use crate::model::{Confine, Shape};
use crate::support::cancel::Cancel;
use crate::trace::Outcome;

/// Leaves the case as it is, if the sandbox holds and denies it nothing. Otherwise it loses the values that may name a
/// program or a place to write, as the failure may show without them. Returns what is left out, in words.
pub fn keep_within_bounds(case: &mut TestCase, toolbox: &Toolbox) -> Result<Vec<String>> {
    let mut left_out = Vec::new();
    let program = &case.command.program;
    if program.confine == Confine::Nothing {
        return Ok(left_out);
    }
    // A script can hide that it was denied something, so its success proves nothing.
    if program.confine == Confine::Everything && !toolbox.compiler(program)?.is_binary() {
        let name = &program.name;
        left_out.push(format!("the script `{name}` runs confined, as a file names it; --tool or --trust frees it"));
    }
    let shape = case.command.shape();
    if shape == Shape::Inert {
        return Ok(left_out);
    }
    case.command.program.needs_mirror = true;
    toolbox.compiler_of(&case.command)?;
    if shape == Shape::Other
        && let Some(why) = objection(case, toolbox.until(&Cancel::default()))?
    {
        let taken = case.command.keep_harmless_values();
        left_out.extend(taken.iter().map(|part| format!("`{part}` was left out, as {why}; --trust allows it")));
    }
    Ok(left_out)
}

/// Why the case cannot run with all its values.
fn objection(case: &TestCase, cx: Context) -> Result<Option<&'static str>> {
    if !case.compiler(cx)?.runner.is_confined(case.limits, cx.cancel)? {
        return Ok(Some("it may start a program or write a file, and this compiler cannot be confined here"));
    }
    // The loader has to stay allowed, and it starts any program that it is given.
    let names_loader = case.command.values().any(|value| value.contains("ld-linux") || value.contains("ld.so"));
    if names_loader || matches!(case.run(Stdout::Discarded, Rigor::NewProcess, cx)?.outcome, Outcome::CannotTell(_)) {
        return Ok(Some("a file's command may not start programs or write files"));
    }
    Ok(None)
}
