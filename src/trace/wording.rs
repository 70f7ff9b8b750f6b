//! The words for a failure in titles, reports and notes.

use super::failure::Failure;
use super::fatal_errors::{self, BARE_ABORT, essence};
use super::kind::{Detail, Kind};
use super::rules::Rules;
use crate::support::{code, regex, shorten};

/// A crash in the words of the compiler or of gdb. `place` is its source line.
pub fn as_printed(failure: &Failure, place: &str) -> Option<String> {
    let message = &failure.message;
    Some(match failure.kind {
        Kind::Assertion => format!("{place}: {}: Assertion `{message}' failed.", failure.function),
        Kind::Unreachable => format!("{message}\nUNREACHABLE executed at {place}!"),
        Kind::FatalError => match (message.strip_prefix("uncaught "), fatal_errors::reason(message)) {
            (Some(exception), _) => format!("terminating due to uncaught exception of type {exception}"),
            (None, Some(reason)) => format!("error: {reason}\nLLVM ERROR: {BARE_ABORT}"),
            (None, None) => format!("LLVM ERROR: {message}"),
        },
        Kind::Signal if failure.cause.is_none() => format!("Program received signal {}", failure.signal.as_deref()?),
        _ => return None,
    })
}

/// For `Outcome::Uncounted`.
pub fn why_uncounted(failure: &Failure, rules: &Rules) -> String {
    if failure.kind == Kind::Hang {
        return "it times out, and a hang is not what is looked for; raise --timeout".to_owned();
    }
    format!("it ends in {}, which --kinds leaves out", failure.headline(rules))
}

/// What follows the culprit in a title, as in "crashes with SIGSEGV". The user's text is between backticks.
pub fn predicate(failure: &Failure) -> String {
    const LONGEST_MESSAGE: usize = 70;
    let row = failure.kind.row();
    let detail = match row.detail {
        Detail::None => None,
        Detail::Signal => failure.signal.as_ref().map(|signal| format!(" with {signal}")),
        Detail::OurMessage => Some(format!(": {}", failure.message)),
        Detail::TheirMessage if failure.message.is_empty() => None,
        Detail::TheirMessage => {
            // LLVM's assertions end in their reason, which says more than their condition.
            let reason = regex!(r#"&& "(.+)"$"#).captures(&failure.message).and_then(|found| found.get(1));
            let text = essence(reason.map_or(&failure.message, |reason| reason.as_str()));
            Some(format!(" {}", code(&shorten(&text, LONGEST_MESSAGE))))
        }
    };
    row.verb.to_owned() + &detail.unwrap_or_default()
}
