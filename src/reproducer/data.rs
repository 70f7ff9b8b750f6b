//! What a user hands us, as data: an input, the commands that may fail on it, and what is known of the failure.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use reducer_passes::Case;

use super::ir_text;
use crate::model::{
    Command, INPUT, Input, InputName, Invocation, Language, Pipe, Pipelines, Provenance, Record, Side, StoredFailure,
};
use crate::support::outputs::Outputs;
use crate::support::{files, quote, regex};

/// The kind of an extracted file whose report has a complaint that we do not recognise.
pub(super) const UNKNOWN_KIND: &str = "unknown";

/// What the user said on our command line about an input.
#[derive(Clone, Default)]
pub struct Choices {
    /// The words after `--`.
    pub command: Vec<String>,
    /// It is one of a campaign's findings.
    pub is_finding: bool,
    /// `--test`
    pub script: Option<String>,
    /// `--reference` and `--suspect`
    pub pipelines: Option<[String; 2]>,
    /// Which of several commands, counting from 1.
    pub command_number: Option<usize>,
    /// Which of several pieces of IR, counting from 1.
    pub block_number: Option<usize>,
}

impl Choices {
    /// Whether the user's own command or pipelines go before those of the input.
    pub(super) fn has_command(&self) -> bool {
        !self.command.is_empty() || self.pipelines.is_some()
    }
}

#[derive(Clone, Default)]
pub struct Reproducer {
    pub path: PathBuf,
    /// The file that a log names, if the input is from there.
    pub(super) named_file: Option<PathBuf>,
    /// What a report calls its input.
    pub(super) stated_name: Option<String>,
    pub input: Option<Input>,
    /// The file byte for byte, where `input` is not: the failure may need just that.
    pub verbatim: Option<Input>,
    pub is_verbatim_first: bool,
    /// Rival ways to run the input, in the order to try them.
    pub invocations: Vec<Invocation>,
    /// Their program is a test script, whose exit status says whether the failure shows.
    pub is_for_script: bool,
    pub record: Option<Record>,
    /// The text of a report or log, which may hold a trace.
    pub report: Option<String>,
    /// The diagnostic of the report that this file was extracted from.
    pub quoted_error: Option<String>,
    /// The crash that that report shows.
    pub quoted_failure: Option<StoredFailure>,
    /// For the header of what it is reduced to.
    pub provenance: Provenance,
    /// The kind of failure of the report of ours that this file was extracted from.
    pub(super) extracted_kind: Option<String>,
    /// What we took from where, for the user.
    pub notes: Vec<String>,
}

impl Reproducer {
    pub fn name(&self) -> String {
        if files::is_stdin(&self.path) { "standard input".to_owned() } else { self.path.display().to_string() }
    }

    pub fn file_name(&self) -> &Path {
        let name = self.path.file_name().filter(|_| !files::is_stdin(&self.path) && !files::is_stream(&self.path));
        Path::new(name.unwrap_or("input.mlir".as_ref()))
    }

    /// How a command shown to the user names the input. A report is not itself what the compiler reads.
    pub fn input_word(&self) -> String {
        if self.report.is_some() { INPUT.to_owned() } else { quote(&self.path.to_string_lossy()) }
    }

    /// The files that its IR comes from.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let own = if files::is_stdin(&self.path) { "/dev/stdin".into() } else { self.path.clone() };
        let sources =
            self.invocations.iter().filter_map(|invocation| Some(invocation.source.as_ref()?.name.clone().into()));
        [own].into_iter().chain(self.named_file.clone()).chain(sources).collect()
    }

    /// The owner of the outputs of a job on this reproducer.
    pub fn outputs(&self) -> Outputs {
        let commands = self.invocations.iter().flat_map(|invocation| &invocation.stages);
        let programs = commands.clone().flat_map(|command| command.program.words()).map(Path::new);
        Outputs::new(
            self.input_files(),
            programs.chain(commands.flat_map(Command::side_files)).map(Into::into).collect(),
        )
    }

    /// The name under which the compiler gets the input: that of the file that was first reduced, or that a report
    /// gives it, or its own.
    pub fn input_name(&self) -> InputName {
        let recorded = self.record.as_ref().map(|record| record.name.as_str()).filter(|name| !name.is_empty());
        let stated = recorded.or(self.stated_name.as_deref()).and_then(|name| Path::new(name).file_name());
        let text = self.input.as_ref().and_then(Input::text).unwrap_or_default();
        match (stated, &self.report) {
            (Some(name), _) => InputName::new(&name.to_string_lossy(), text),
            (None, Some(_)) => InputName::default(),
            (None, None) => InputName::new(&self.file_name().to_string_lossy(), text),
        }
    }

    /// The kind of failure that its header names, or the report of ours that it is or comes from.
    pub fn stated_kind(&self) -> Option<&str> {
        if let Some(record) = &self.record {
            return Some(&record.failure.kind);
        }
        let heading =
            self.report.as_deref().and_then(|text| regex!(r"(?m)^(?:## )?The failure \(([a-z-]+)[,)]").captures(text));
        heading.and_then(|found| Some(found.get(1)?.as_str())).or(self.extracted_kind.as_deref())
    }

    /// For a reproducer with no known failure: why it does not even ask whether its command fails.
    pub fn why_no_question(&self) -> Option<&'static str> {
        if self.invocations.iter().any(|invocation| invocation.is_typed) || self.sides().is_some() {
            return None;
        }
        match self.stated_kind() {
            Some(kind) if kind != UNKNOWN_KIND => None,
            None if self.report.is_none() && !self.invocations.is_empty() => None,
            None if self.report.is_none() => {
                Some("it has no command and no record of a failure; give a command after `--`")
            }
            _ => Some(
                "the report shows no crash and quotes no error, so its complaint is not known; say what to look for \
                 with --kinds, --error, or --reference and --suspect",
            ),
        }
    }

    /// The reference and the suspect, if the failure is that their outputs differ.
    pub fn sides(&self) -> Option<[&Invocation; 2]> {
        let find = |side| self.invocations.iter().find(|invocation| invocation.side == Some(side));
        Some([find(Side::Reference)?, find(Side::Suspect)?])
    }

    pub fn pipelines(&self) -> Result<Option<Pipelines>> {
        let Some([reference, suspect]) = self.sides() else { return Ok(None) };
        Ok(Some(Pipelines {
            reference: Pipe::new(&reference.stages).context("cannot use the reference")?,
            suspect: Pipe::new(&suspect.stages).context("cannot use the suspect")?,
        }))
    }

    /// Any file can be given to a compiler, but prose without a command is no reproducer.
    pub fn has_ir(&self) -> bool {
        let is_code = |text: &str| text.lines().any(ir_text::starts_ir) || Language::of_text(text).is_some();
        let reads_as_ir = |input: &Input| input.text().is_none_or(is_code);
        self.input.as_ref().is_some_and(|input| !self.invocations.is_empty() || reads_as_ir(input))
    }

    /// For a report whose author left out the top of the file.
    pub fn incompleteness(&self) -> Option<String> {
        let missing = Case::undefined_aliases(self.input.as_ref()?.text()?);
        let what = if self.report.is_some() { "report" } else { "input" };
        (!missing.is_empty())
            .then(|| format!("the {what} is incomplete: its IR uses {} without defining them", missing.join(", ")))
    }
}

/// The one candidate, or the one that the user chose.
pub(super) fn choose<T>(
    mut candidates: Vec<T>,
    number: Option<usize>,
    flag: &str,
    describe: impl Fn(&T) -> String,
) -> Result<T> {
    let count = candidates.len();
    if let Some(index) = number.or((count == 1).then_some(1)).and_then(|n| n.checked_sub(1)).filter(|&n| n < count) {
        return Ok(candidates.swap_remove(index));
    }
    let line = |(index, candidate)| format!("\n  {flag} {}: {}", index + 1, describe(candidate));
    const MOST_LISTED: usize = 30;
    let mut list: String = candidates.iter().enumerate().take(MOST_LISTED).map(line).collect();
    if count > MOST_LISTED {
        list += "\n  ...";
    }
    match number {
        Some(number) => bail!("there is no {flag} {number}; it has {count}{list}"),
        None => bail!("it has {count} candidates; choose one with {flag}{list}"),
    }
}
