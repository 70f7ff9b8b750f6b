//! What `run` and `reduce` both have to tell the user.

use anyhow::{Result, bail};

use crate::compiler::{Context, Settings};
use crate::exec::Run;
use crate::oracle::{Attempt, TestCase};
use crate::reproducer::Reproducer;
use crate::trace::{Failure, Likeness, Match, Outcome, Signature, diagnostics, read_log, wording};

/// Tells that there was more than one command, and how to take another.
pub fn choice_of_command(reproducer: &Reproducer) -> Option<String> {
    let all = &reproducer.invocations;
    let list = all.iter().enumerate().map(|(index, invocation)| format!("\n  --command {}: {invocation}", index + 1));
    (all.len() > 1 && reproducer.sides().is_none())
        .then(|| format!("of its {} commands, the first that fails is taken:{}", all.len(), list.collect::<String>()))
}

/// How a local failure compares with the trace in the report that it came from, and that in words.
pub fn compare_with_report(
    reproducer: &Reproducer,
    case: &TestCase,
    failure: &Failure,
    cx: Context,
) -> Result<Option<(Match, String)>> {
    let rules = cx.rules();
    let Some(reported) = reproducer.report.as_deref().and_then(read_log) else { return Ok(None) };
    let found = Signature::of(&reported).compare(&Signature::of(failure), rules);
    let mut words = match found.likeness {
        Likeness::Same => format!("this matches the report's trace: {}", found.reason),
        Likeness::CannotTell => format!("this cannot be told apart from the report's trace: {}", found.reason),
        Likeness::Different => {
            format!("this does not match the report's {}: {}", reported.headline(rules), found.reason)
        }
    };
    if failure.kind.may_follow_skipped(reported.kind) && case.lacks_check(&reported, None, cx)?.is_some() {
        words += ". The report shows an assertion; this build has no assertions, so the crash shows as a signal";
    }
    Ok(Some((found, words)))
}

/// Why a run is no failure, with the compiler's own words where it has any. It is an error if that proves nothing.
pub fn why_no_failure(reproducer: &Reproducer, attempt: &Attempt, settings: &Settings) -> Result<String> {
    let Attempt { case, seen } = attempt;
    let command = command_line(reproducer, case);
    if let Outcome::CannotTell(reason) = &seen.outcome {
        bail!("{}", [std::slice::from_ref(reason), &case.origin.left_out].concat().join("; and "));
    }
    if !case.origin.left_out.is_empty() {
        bail!("`{command}` does not fail, but {}", case.origin.left_out.join("; and "));
    }
    let why = match &seen.outcome {
        Outcome::Uncounted(failure) => {
            format!("under `{command}`, {}", wording::why_uncounted(failure, &settings.rules))
        }
        Outcome::Ok if !case.traits().runs_compiler => format!(
            "`{command}` does not exit 0 in a folder that holds only the input, so the failure does not show; {}",
            seen.run.as_ref().map(Run::last_words).unwrap_or_default()
        ),
        Outcome::Ok if !case.traits().has_one_command => case.traits().success.to_owned(),
        Outcome::Ok if settings.kinds.is_empty() => format!("`{command}` succeeds: no crash and no hang"),
        Outcome::Ok => format!("`{command}` succeeds, and shows none of: {}", settings.kinds.join(", ")),
        Outcome::Error | Outcome::Failed(_) | Outcome::CannotTell(_) => {
            let is_about_input =
                diagnostics(seen.stderr()).any(|found| found.line.is_some() && found.whole.starts_with("input:"));
            let hint = match reproducer.incompleteness().filter(|_| seen.stderr().contains("undefined symbol alias")) {
                Some(incomplete) => format!("\n{incomplete}"),
                None if is_about_input && settings.error.is_none() => {
                    "\nto treat a diagnostic as the failure, pass --error REGEX".to_owned()
                }
                None => String::new(),
            };
            format!("`{command}` exits with an error, and does not crash:\n  {}{hint}", seen.complaint())
        }
    };
    let unreached = case.origin.later_stages.first().filter(|_| !matches!(seen.outcome, Outcome::Ok));
    Ok(why + &unreached.map(|next| format!("\nso the pipe stops before `{}`", next.program)).unwrap_or_default())
}

/// The case's command for a shell. A later stage of a pipe does not read the input itself.
pub fn command_line(reproducer: &Reproducer, case: &TestCase) -> String {
    match case.origin.stage {
        0 => case.line(&reproducer.input_word()),
        _ => format!("... | {}", case.command.line("")),
    }
}
