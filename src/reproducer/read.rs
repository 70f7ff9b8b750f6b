//! Tells what sort of file an input is, and hands it to the reader for that.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result};

use super::data::{Choices, Reproducer, choose};
use super::{dumps, issue, lit, resource};
use crate::model::{Input, Invocation, Record};
use crate::support::{encoding, files, page};

impl Reproducer {
    pub fn read(path: &Path, choices: &Choices) -> Result<Self> {
        Self::from_bytes(path, &files::read(path)?, choices)
    }

    pub fn from_bytes(path: &Path, bytes: &[u8], choices: &Choices) -> Result<Self> {
        let mut reproducer = Self { path: path.to_owned(), ..Self::default() };
        reproducer.fill(bytes, choices).with_context(|| reproducer.name())?;
        Ok(reproducer)
    }

    fn fill(&mut self, bytes: &[u8], choices: &Choices) -> Result<()> {
        let text = if Input::is_bytecode(bytes) { Cow::Borrowed("") } else { encoding::tidy(bytes) };
        // What a script takes is not for us to say: it may be a log, or no IR at all.
        if choices.script.is_none() && is_report(&self.path, &text) {
            issue::read(self, page::plain_text(&text), choices)?;
        } else {
            self.input = Some(Input::from_bytes(bytes));
            if matches!(text, Cow::Owned(_)) && encoding::to_bytes(&text) != bytes {
                self.untidied = self.input.replace(Input::from_text(&text));
            }
            self.record = Record::parse(&text)?;
            if choices.command.is_empty() && choices.script.is_none() {
                let all = lit::invocations(&text, &self.path, self.record.is_some())?;
                self.invocations = match choices.command_number {
                    Some(number) => vec![choose(all, Some(number), "--command", Invocation::to_string)?],
                    None => all,
                };
            }
        }
        self.is_for_script = self.record.as_ref().is_some_and(Record::is_for_script);
        // A record is of no use where the user asks another sort of question.
        if let Some(script) = &choices.script {
            self.invocations = vec![Invocation::script(script)];
            (self.record, self.is_for_script) = (self.record.take().filter(Record::is_for_script), true);
        } else if !choices.command.is_empty() {
            self.invocations = vec![Invocation::typed(&choices.command, &self.path)];
            (self.record, self.is_for_script) = (self.record.take().filter(|record| !record.is_for_script()), false);
        }
        if !self.is_for_script {
            resource::adopt_pipeline(self);
        }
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
