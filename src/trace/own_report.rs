//! The failure in a report of ours. Only a plain crash is in gdb's words there, as people search for those.

use super::failure::{Cause, Failure};
use super::frame::Frame;
use super::kind::Kind;
use super::messages;
use crate::support::regex;

/// `None` unless the report has a trace or a cause in our own form.
pub fn read(text: &str) -> Option<Failure> {
    let heading = regex!(r"(?m)^(?:## )?The failure \(([a-z-]+)(?:, (SIG\w+))?\)").captures(text)?;
    let kind = heading[1].parse().ok().filter(|kind: &Kind| kind.is_of_process())?;
    let section = &text[heading.get_match().end()..];
    let section = section.split("How the driver reaches it").next().unwrap_or(section);
    let (crash, cause) = section.split_once("Its cause, seen with").unwrap_or((section, ""));
    let numbered = regex!(r"(?m)^[0-9]+ +(\S.*?)(?: at \S+)?$").captures_iter(crash);
    let frames = Vec::from_iter(numbered.map(|found| Frame::parse(&found[1])));
    let cause = read_cause(cause);
    if frames.is_empty() && cause.is_none() {
        return None;
    }
    let first_line = regex!(r"```text\n([^0-9\n].*)").captures(crash).map(|found| found[1].to_owned());
    let said = messages::find(crash).filter(|said| said.kind == kind);
    let said = said.unwrap_or_else(|| Failure::new(kind, first_line.unwrap_or_default()));
    let signal = heading.get(2).map(|signal| signal.as_str().to_owned());
    Some(Failure { signal, frames, cause: cause.map(Box::new), ..said })
}

fn read_cause(text: &str) -> Option<Cause> {
    let mut stacks = regex!(r"(?m)^([a-z ]+):\n((?:  .+\n)+)").captures_iter(text).map(|found| {
        let frames = Vec::from_iter(found[2].lines().map(|line| Frame::parse(line.trim())));
        (found[1].to_owned(), frames)
    });
    let (what, frames) = stacks.next()?;
    Some(Cause::new(&what, frames, stacks.next().map(|(_, frames)| frames).unwrap_or_default()))
}
