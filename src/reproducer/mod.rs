//! What a user hands us, as data: an input, the commands that may fail on it, and what is known of the failure.

mod command;
mod dumps;
pub mod header;
mod ir_text;
mod issue;
mod lit;
mod mentions;
mod resource;
mod roles;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use reducer_passes::Case;

pub use command::{Chain, Command, INPUT, Program};
pub use header::Record;
pub use mentions::first_command_line;
pub use roles::{Role, pass_names, role};

use crate::support::{encoding, files, page, quote};

#[derive(Clone)]
pub enum Input {
    /// The flags of the case are empty.
    Text(Case),
    Bytecode(Arc<[u8]>),
}

impl Input {
    pub fn from_text(text: &str) -> Self {
        Self::Text(Case::new(text, Vec::new()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        if bytes.starts_with(b"ML\xEFR") {
            Self::Bytecode(bytes.into())
        } else {
            Self::from_text(&encoding::to_text(bytes))
        }
    }

    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Text(case) => encoding::to_bytes(case.text()),
            Self::Bytecode(bytes) => Cow::Borrowed(bytes),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(case) => Some(case.text()),
            Self::Bytecode(_) => None,
        }
    }
}

/// What the user said on our command line about an input.
#[derive(Clone, Default)]
pub struct Choices {
    /// The words after `--`.
    pub command: Vec<String>,
    /// Which of several commands, counting from 1.
    pub command_number: Option<usize>,
    /// Which of several pieces of IR, counting from 1.
    pub block_number: Option<usize>,
}

#[derive(Default)]
pub struct Reproducer {
    pub path: PathBuf,
    /// The file that a log names, if the input is from there.
    named_file: Option<PathBuf>,
    pub input: Option<Input>,
    /// The file byte for byte, where tidying it changed something: the failure may need just that.
    pub untidied: Option<Input>,
    /// Rival ways to run the input, in the order to try them.
    pub chains: Vec<Chain>,
    pub record: Option<Record>,
    /// The text of a report or log, which may hold a trace.
    pub report: Option<String>,
    /// What we took from where, for the user.
    pub notes: Vec<String>,
}

impl Reproducer {
    pub fn read(path: &Path, choices: &Choices) -> Result<Self> {
        Self::from_bytes(path, &files::read(path)?, choices)
    }

    pub fn from_bytes(path: &Path, bytes: &[u8], choices: &Choices) -> Result<Self> {
        let mut reproducer = Self { path: path.to_owned(), ..Self::default() };
        reproducer.fill(bytes, choices).with_context(|| reproducer.name())?;
        Ok(reproducer)
    }

    pub fn name(&self) -> String {
        if files::is_stdin(&self.path) { "standard input".to_owned() } else { self.path.display().to_string() }
    }

    /// How a command shown to the user names the input. A report is not itself what the compiler reads.
    pub fn input_word(&self) -> String {
        if self.report.is_some() { INPUT.to_owned() } else { quote(&self.path.to_string_lossy()) }
    }

    /// The files that it was read from, which must not be written.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.path.as_path()).filter(|path| !files::is_stdin(path)).chain(self.named_file.as_deref())
    }

    /// Any file can be given to a compiler, but prose without a command is no reproducer.
    pub fn has_ir(&self) -> bool {
        let reads_as_ir = |input: &Input| input.text().is_none_or(|text| text.lines().any(ir_text::starts_ir));
        self.input.as_ref().is_some_and(|input| !self.chains.is_empty() || reads_as_ir(input))
    }

    /// For a report whose author left out the top of the file.
    pub fn incompleteness(&self) -> Option<String> {
        let missing = Case::undefined_aliases(self.input.as_ref()?.text()?);
        let what = if self.report.is_some() { "report" } else { "input" };
        (!missing.is_empty())
            .then(|| format!("the {what} is incomplete: its IR uses {} without defining them", missing.join(", ")))
    }

    fn fill(&mut self, bytes: &[u8], choices: &Choices) -> Result<()> {
        let text = if bytes.starts_with(b"ML\xEFR") { Cow::Borrowed("") } else { encoding::tidy(bytes) };
        if is_report(&self.path, &text) {
            issue::read(self, page::plain_text(&text), choices)?;
        } else {
            self.input = Some(Input::from_bytes(bytes));
            if matches!(text, Cow::Owned(_)) && encoding::to_bytes(&text) != bytes {
                self.untidied = self.input.replace(Input::from_text(&text));
            }
            self.record = Record::parse(&text)?;
            if choices.command.is_empty() {
                self.chains = lit::chains(&text, &self.path)?;
                if let Some(number) = choices.command_number {
                    self.chains =
                        vec![choose(std::mem::take(&mut self.chains), Some(number), "--command", Chain::to_string)?];
                }
            }
        }
        if !choices.command.is_empty() {
            self.chains = vec![Chain(vec![Command::typed(&choices.command, &self.path)])];
        }
        resource::adopt_pipeline(self);
        Ok(())
    }
}

fn is_report(path: &Path, text: &str) -> bool {
    let is_named_mlir = path.to_string_lossy().trim_end_matches(".txt").ends_with(".mlir");
    if text.starts_with("// RUN:") || (is_named_mlir && !dumps::has_banner(text)) {
        return false;
    }
    let has_fence = text.lines().any(|line| line.trim_start().starts_with("```") || line.starts_with("~~~"));
    has_fence || page::is_html(text) || (!lit::has_run_line(text) && issue::is_log(text))
}

/// The one candidate, or the one that the user chose.
fn choose<T>(mut candidates: Vec<T>, number: Option<usize>, flag: &str, describe: impl Fn(&T) -> String) -> Result<T> {
    let count = candidates.len();
    if let Some(index) = number.or((count == 1).then_some(1)).and_then(|n| n.checked_sub(1)).filter(|&n| n < count) {
        return Ok(candidates.swap_remove(index));
    }
    let line = |(index, candidate)| format!("\n  {flag} {}: {}", index + 1, describe(candidate));
    let list: String = candidates.iter().enumerate().map(line).collect();
    match number {
        Some(number) => bail!("there is no {flag} {number}; it has {count}{list}"),
        None => bail!("it has {count} candidates; choose one with {flag}{list}"),
    }
}
