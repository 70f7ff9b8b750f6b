//! Runs a captured reproducer on the opt tool, and holds its failure against the driver's.

use anyhow::{Result, bail};
use reducer_passes::{Case, Flag};

use super::capture::Driver;
use crate::check::{Calibration, Patience, Reproduced, Subject, Subjects, calibrate};
use crate::exec::ExecMode;
use crate::model::{Command, Input, Role, role};
use crate::support::cancel::Cancel;
use crate::trace::{Kind, Likeness, Outcome, Signature};

/// The opt tool's subject and its failure, if that is `wanted`.
pub fn replay(
    driver: &Driver,
    subjects: Subjects,
    reproducer: &Case,
    wanted: &Signature,
    cancel: &Cancel,
) -> Result<(Subject, Box<Reproduced>)> {
    let (tool, rules) = (&driver.opt_tool, &driver.toolbox.settings.rules);
    let under = |flags: &[Flag]| {
        let subject = subjects
            .alone(Command::new(tool.clone(), flags.to_vec()), Input::Text(reproducer.with_flags(Vec::new())))?;
        // `--error` may have named a Python exception, which the opt tool does not raise.
        let is_exception = wanted.failure.kind == Kind::Diagnostic && driver.subject.compiler.helper().is_some();
        if is_exception { subject.looking_for(&wanted.failure.message) } else { Ok(subject) }
    };
    let is_wanted = |seen: &Signature| wanted.compare(seen, rules).likeness == Likeness::Same;

    let mut subject = under(reproducer.flags())?;
    let run = subject.run(ExecMode::Forked, cancel)?;
    if !run.failure().is_some_and(|failure| is_wanted(&Signature::of(failure))) {
        // A pass may read an option of the driver's, and with threads another function may fail first.
        let one_thread = Flag::new("--mlir-disable-threading");
        subject = under(&[reproducer.flags(), &shared_flags(driver, &subject, cancel)?, &[one_thread]].concat())?;
    }
    let case = reproducer.with_flags(subject.command.flags.clone());
    let tool = &tool.name;
    match calibrate(&subject, &case, driver.toolbox, Patience::FULL, || {}, cancel)? {
        Calibration::Fails(reproduced) if is_wanted(&reproduced.input.signature) => Ok((subject, reproduced)),
        Calibration::Fails(other) => {
            let (failure, found) =
                (other.input.failure().headline(rules), wanted.compare(&other.input.signature, rules));
            bail!("{tool} ends in {failure}, which is not known to be the same failure: {}", found.reason)
        }
        Calibration::DoesNotFail(run) if matches!(run.outcome, Outcome::Ok) => {
            bail!("{tool} does not fail on the IR before the failing pass")
        }
        Calibration::DoesNotFail(run) => bail!("{tool} declines the IR before the failing pass: {}", run.complaint()),
    }
}

/// The driver's flags that the opt tool has too.
fn shared_flags(driver: &Driver, opt_tool: &Subject, cancel: &Cancel) -> Result<Vec<Flag>> {
    let help = opt_tool.compiler.help(cancel)?;
    let is_known = |flag: &&Flag| {
        role(flag) == Role::Pass
            && ["=", " ", "["].iter().any(|end| help.contains(&format!("\n  --{}{end}", flag.name())))
    };
    Ok(driver.subject.command.flags.iter().filter(is_known).cloned().collect())
}
