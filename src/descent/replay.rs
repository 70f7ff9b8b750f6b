//! Runs a captured reproducer on the opt tool, and compares its failure with the driver's.

use anyhow::{Result, bail};
use reducer_passes::Flag;

use super::capture::{Capture, Driver};
use super::sameness::{same_failure, shows};
use crate::check::Tester;
use crate::compiler::Context;
use crate::model::{Command, Input, Role, one_thread, role};
use crate::oracle::{TestCase, TestCaseSource, kinds};
use crate::support::cancel::Cancel;
use crate::trace::Signature;

/// A tester of the opt tool's failure, if that is `wanted`.
pub fn replay(
    driver: &Driver,
    source: TestCaseSource,
    capture: &Capture,
    wanted: &Signature,
    cancel: &Cancel,
) -> Result<Tester> {
    let cx = driver.toolbox.until(cancel);
    let reproducer = &capture.reproducer;
    // The opt tool would give the same error for such IR, but as its right answer to a bad input.
    if !wanted.failure.kind.is_of_process() && driver.has_captured_invalid_ir(capture, cancel)? {
        bail!("the IR is already invalid before the pass that reports the error");
    }
    // `--error` may have named a Python exception, which the opt tool does not raise.
    let is_exception = driver.case.traits().is_error
        && !wanted.failure.kind.is_of_process()
        && driver.case.compiler(cx)?.helper().is_some();
    let under = |flags: &[Flag]| -> Result<TestCase> {
        let case =
            source.alone(Command::new(capture.program.clone(), flags.to_vec()), Input::Text(reproducer.clone()))?;
        Ok(if is_exception { case.under(kinds::for_message(&wanted.failure.message)?) } else { case })
    };

    let mut case = under(reproducer.flags())?;
    if !shows(&case, wanted, cx)? && capture.program.is_compiler() {
        // A pass may read an option of the driver's, and with threads another function may fail first.
        case = under(&[reproducer.flags(), &shared_flags(driver, &case, cx)?, &[one_thread()]].concat())?;
    }
    same_failure(&case, wanted, "the IR before the failing pass", cx)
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
