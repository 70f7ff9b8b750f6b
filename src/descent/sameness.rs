//! A level of a descent is kept only if it shows the failure of the level above it.

use anyhow::{Result, bail};

use crate::check::{Calibration, Patience, Tester, calibrate};
use crate::compiler::Context;
use crate::exec::Rigor;
use crate::oracle::TestCase;
use crate::trace::{Failure, Likeness, Match, Outcome, Signature};

fn compare(wanted: &Signature, seen: &Failure, cx: Context) -> Match {
    // An opt tool names the pass after which the IR is invalid, and a driver does not.
    let pass = wanted.failure.pass.as_ref().and(seen.pass.clone());
    wanted.compare(&Signature::of(&Failure { pass, ..seen.clone() }), cx.rules())
}

/// A quick look, to choose among several commands.
pub fn shows(case: &TestCase, wanted: &Signature, cx: Context) -> Result<bool> {
    let seen = case.observe(Rigor::Fork, cx)?;
    Ok(seen.failure().is_some_and(|failure| compare(wanted, failure, cx).likeness == Likeness::Same))
}

/// A tester of the case's failure, if that is `wanted`. `input` says what its input is, for the error.
pub fn same_failure(case: &TestCase, wanted: &Signature, input: &str, cx: Context) -> Result<Tester> {
    let tool = case.command.program.plain_name();
    let tester = match calibrate(case, Patience::FULL, || {}, cx)? {
        Calibration::Fails(tester) => *tester,
        Calibration::DoesNotFail(seen) if matches!(seen.outcome, Outcome::Ok) => {
            bail!("{tool} does not fail on {input}")
        }
        Calibration::DoesNotFail(seen) => bail!("{tool} rejects {input}: {}", seen.complaint()),
    };
    let Match { likeness, reason } = compare(wanted, tester.known.failure(), cx);
    if likeness != Likeness::Same {
        let failure = tester.known.failure().headline(cx.rules());
        bail!("{tool} ends in {failure}, which is not known to be the same failure: {reason}");
    }
    Ok(tester)
}
