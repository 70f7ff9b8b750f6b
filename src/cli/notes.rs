//! What `run` and `reduce` both have to tell the user.

use anyhow::{Result, bail};

use crate::check::{Attempt, Subject};
use crate::compiler::Settings;
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::trace::{Failure, Likeness, Match, Outcome, Rules, Signature, diagnostics, read_log};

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
    subject: &Subject,
    failure: &Failure,
    rules: &Rules,
) -> Result<Option<(Match, String)>> {
    let Some(reported) = reproducer.report.as_deref().and_then(read_log) else { return Ok(None) };
    let found = Signature::of(&reported).compare(&Signature::of(failure), rules);
    let mut words = match found.likeness {
        Likeness::Same => format!("this matches the report's trace: {}", found.reason),
        Likeness::CannotTell => format!("this cannot be told apart from the report's trace: {}", found.reason),
        Likeness::Different => {
            format!("this does not match the report's {}: {}", reported.headline(rules), found.reason)
        }
    };
    if failure.kind.may_follow_skipped(reported.kind) && subject.lacks_check(&reported, &Cancel::default())?.is_some() {
        words += ". The report shows an assertion; this build has no assertions, so the crash shows as a signal";
    }
    Ok(Some((found, words)))
}

/// Why a run is no failure, with the compiler's own words where it has any. It is an error if that proves nothing.
pub fn why_no_failure(reproducer: &Reproducer, attempt: &Attempt, settings: &Settings) -> Result<String> {
    let Attempt { subject, run } = attempt;
    let command = command_line(reproducer, subject);
    if let Outcome::CannotTell(reason) = &run.outcome {
        bail!("{}", [std::slice::from_ref(reason), &subject.left_out].concat().join("; and "));
    }
    if !subject.left_out.is_empty() {
        bail!("`{command}` does not fail, but {}", subject.left_out.join("; and "));
    }
    let why = match &run.outcome {
        Outcome::TimedOut => format!("`{command}` times out, and under --error that is no failure; raise --timeout"),
        Outcome::Ok if subject.pipelines().is_some() => "the program prints the same under both pipelines".to_owned(),
        Outcome::Ok if !subject.criterion.runs_compiler() => format!(
            "`{command}` does not exit 0 in a folder that holds only the input, so the failure does not show; {}",
            run.last_words()
        ),
        Outcome::Ok => format!("`{command}` succeeds: no crash and no hang"),
        Outcome::Error | Outcome::Failed(_) | Outcome::CannotTell(_) => {
            let is_about_input =
                diagnostics(&run.stderr).any(|found| found.line.is_some() && found.whole.starts_with("input:"));
            let hint = match reproducer.incompleteness().filter(|_| run.stderr.contains("undefined symbol alias")) {
                Some(incomplete) => format!("\n{incomplete}"),
                None if is_about_input && settings.error.is_none() => {
                    "\nto treat a diagnostic as the failure, pass --error REGEX".to_owned()
                }
                None => String::new(),
            };
            format!("`{command}` exits with an error, and does not crash:\n  {}{hint}", run.complaint())
        }
    };
    let unreached = subject.later_stages.first().filter(|_| !matches!(run.outcome, Outcome::Ok));
    Ok(why + &unreached.map(|next| format!("\nso the pipe stops before `{}`", next.program)).unwrap_or_default())
}

/// The subject's command for a shell. A later stage of a pipe does not read the input itself.
pub fn command_line(reproducer: &Reproducer, subject: &Subject) -> String {
    match subject.stage {
        0 => subject.line(&reproducer.input_word()),
        _ => format!("... | {}", subject.command.line("")),
    }
}
