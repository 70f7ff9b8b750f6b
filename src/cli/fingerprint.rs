//! `mlir-crash fingerprint`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::options::Matching;
use crate::report::{self, terminal};
use crate::reproducer::first_command_line;
use crate::support::{encoding, files, page, shorten};
use crate::trace::{Failure, Fingerprint, Likeness, Signature, reported_errors, stated_failure};

/// Fingerprint the failure in a log, without running a compiler
#[derive(clap::Args)]
#[command(after_help = "Exits 0, or 1 if a log holds no failure. With several logs, says which show the same one.

Examples:
  mlir-crash fingerprint build.log saved-issue.html
  mlir-opt --inline input.mlir 2>&1 | mlir-crash fingerprint -")]
pub struct Arguments {
    /// Logs, reports or reduced files; - for standard input
    #[arg(value_name = "LOG", default_value = "-")]
    logs: Vec<PathBuf>,
    /// Print one JSON object for each log
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    matching: Matching,
}

struct Log {
    name: String,
    signature: Option<Signature>,
    errors: Vec<String>,
    command: Option<String>,
}

impl Log {
    fn failure(&self) -> Option<&Failure> {
        self.signature.as_ref().map(|signature| &signature.failure)
    }

    fn read(path: &std::path::Path) -> Result<Self> {
        let text = page::plain_text(&encoding::tidy(&files::read(path)?));
        let signature = stated_failure(&text)?;
        Ok(Self {
            name: path.to_string_lossy().into_owned(),
            signature,
            errors: reported_errors(&text),
            command: first_command_line(&text),
        })
    }
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let rules = self.matching.rules();
        let logs: Vec<Log> = self.logs.iter().map(|path| Log::read(path)).collect::<Result<_>>()?;
        for (index, log) in logs.iter().enumerate() {
            let likeness =
                |other: &Log| Some(log.signature.as_ref()?.compare(other.signature.as_ref()?, &rules).likeness);
            let others = logs
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != index)
                .map(|(_, other)| (other.name.as_str(), likeness(other)));
            let others: Vec<_> = others.collect();
            let those = |wanted| {
                others.iter().filter(|(_, found)| *found == Some(wanted)).map(|(name, _)| *name).collect::<Vec<_>>()
            };
            let (same, maybe) = (those(Likeness::Same), those(Likeness::CannotTell));
            if self.json {
                let fingerprint = log.failure().map(|failure| Fingerprint::of(failure, &rules));
                let signal = log.failure().and_then(|failure| failure.signal.as_ref());
                report::json::print(&json!({
                    "input": log.name, "fingerprint": fingerprint, "signal": signal, "errors": log.errors, "command": log.command,
                    "same_as": same, "cannot_tell_from": maybe,
                }))?;
                continue;
            }
            let mut text = format!("{}{}", if index > 0 { "\n" } else { "" }, terminal::field("input", &log.name));
            text += &log
                .failure()
                .map_or_else(|| terminal::field("failure", "none found"), |failure| terminal::failure(failure, &rules));
            text.extend(log.errors.iter().map(|error| terminal::field("error", shorten(error, 200))));
            text.extend(log.command.iter().map(|command| terminal::field("command", command)));
            text.extend(
                [("same as", &same), ("cannot tell", &maybe)]
                    .iter()
                    .filter(|(_, names)| !names.is_empty())
                    .map(|(label, names)| terminal::field(label, names.join(", "))),
            );
            if logs.len() > 1 && log.signature.is_some() && same.is_empty() && maybe.is_empty() {
                text += &terminal::field("same as", "none of the others");
            }
            report::print(&text)?;
        }
        Ok(u8::from(logs.iter().any(|log| log.signature.is_none())))
    }
}
