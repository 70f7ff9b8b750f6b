//! Runs a captured reproducer on the opt tool, and holds its failure against the driver's.

use anyhow::{Result, bail};
use reducer_passes::{Case, Flag};

use super::capture::Driver;
use crate::check::{Calibration, Patience, Tester, calibrate};
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::model::{Command, Input, Role, one_thread, role};
use crate::oracle::{TestCase, TestCaseSource, kinds};
use crate::support::cancel::Cancel;
use crate::trace::{Likeness, Outcome, Signature};

/// A tester of the opt tool's failure, if that is `wanted`.
pub fn replay(
    driver: &Driver,
    source: TestCaseSource,
    reproducer: &Case,
    wanted: &Signature,
    cancel: &Cancel,
) -> Result<Tester> {
    let cx = driver.toolbox.until(cancel);
    // `--error` may have named a Python exception, which the opt tool does not raise.
    let is_exception = driver.case.traits().is_error
        && !wanted.failure.kind.is_of_process()
        && driver.case.compiler(cx)?.helper().is_some();
    let under = |flags: &[Flag]| -> Result<TestCase> {
        let case =
            source.alone(Command::new(driver.opt_tool.clone(), flags.to_vec()), Input::Text(reproducer.clone()))?;
        Ok(if is_exception { case.under(kinds::for_message(&wanted.failure.message)?) } else { case })
    };
    let is_wanted = |seen: &Signature| wanted.compare(seen, cx.rules()).likeness == Likeness::Same;

    let mut case = under(reproducer.flags())?;
    if !case.observe(Rigor::Fork, cx)?.failure().is_some_and(|failure| is_wanted(&Signature::of(failure))) {
        // A pass may read an option of the driver's, and with threads another function may fail first.
        case = under(&[reproducer.flags(), &shared_flags(driver, &case, cx)?, &[one_thread()]].concat())?;
    }
    let tool = &driver.opt_tool.name;
    match calibrate(&case, Patience::FULL, || {}, cx)? {
        Calibration::Fails(tester) if is_wanted(&tester.known.signature) => Ok(*tester),
        Calibration::Fails(other) => {
            let failure = other.known.failure().headline(cx.rules());
            let reason = wanted.compare(&other.known.signature, cx.rules()).reason;
            bail!("{tool} ends in {failure}, which is not known to be the same failure: {reason}")
        }
        Calibration::DoesNotFail(seen) if matches!(seen.outcome, Outcome::Ok) => {
            bail!("{tool} does not fail on the IR before the failing pass")
        }
        Calibration::DoesNotFail(seen) => bail!("{tool} declines the IR before the failing pass: {}", seen.complaint()),
    }
}

/// The driver's flags that the opt tool has too.
fn shared_flags(driver: &Driver, opt_tool: &TestCase, cx: Context) -> Result<Vec<Flag>> {
    let help = opt_tool.compiler(cx)?.help(cx.cancel)?;
    let is_known = |flag: &&Flag| {
        role(flag) == Role::Pass
            && ["=", " ", "["].iter().any(|end| help.contains(&format!("\n  --{}{end}", flag.name())))
    };
    Ok(driver.case.command.flags.iter().filter(is_known).cloned().collect())
}
