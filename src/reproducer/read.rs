//! Tells what sort of file an input is, and hands it to the reader for that.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result};

use super::data::{Choices, Reproducer, choose};
use super::{directives, dumps, guesses, issue, lit, plain, resource};
use crate::model::{Input, InputName, Invocation, Language, Origin, Record, Side, Source};
use crate::support::resources::is_fatal;
use crate::support::{encoding, file_name, files, page, regex};

impl Reproducer {
    pub fn read(path: &Path, choices: &Choices) -> Result<Self> {
        Self::from_bytes(path, &files::read(path)?, choices)
    }

    pub fn from_bytes(path: &Path, bytes: &[u8], choices: &Choices) -> Result<Self> {
        let blank = || Self { path: path.to_owned(), ..Self::default() };
        // Under a command of the user's, a file may be a fuzzer's, and those can look like anything.
        let is_named_like_report = regex!(r"\.(md|html?|log|txt)$").is_match(&path.to_string_lossy());
        let may_be_anything = !choices.command.is_empty() && (choices.is_finding || !is_named_like_report);
        let mut reproducer = blank();
        match reproducer.read_as_meant(bytes, choices) {
            Err(error) if may_be_anything && choices.is_finding && !is_fatal(&error) => reproducer = blank(),
            result => result.with_context(|| reproducer.name())?,
        }
        if may_be_anything && reproducer.input.is_none() {
            reproducer = Self { input: Some(Input::from_bytes(bytes)), ..blank() };
        } else if may_be_anything && reproducer.report.is_some() {
            reproducer.verbatim = Some(Input::from_bytes(bytes));
        }
        reproducer.is_verbatim_first = may_be_anything || choices.is_finding;
        reproducer.settle_commands(choices)?;
        reproducer.name_input();
        Ok(reproducer)
    }

    fn read_as_meant(&mut self, bytes: &[u8], choices: &Choices) -> Result<()> {
        let text = if Input::is_bytecode(bytes) { Cow::Borrowed("") } else { encoding::tidy(bytes) };
        // What a script takes is not for us to say: it may be a log, or no IR at all.
        if choices.script.is_none() && is_report(&self.path, &text) {
            return issue::read(self, page::plain_text(&text), choices);
        }
        self.input = Some(Input::from_bytes(bytes));
        if matches!(text, Cow::Owned(_)) && encoding::to_bytes(&text) != bytes {
            self.verbatim = self.input.replace(Input::from_text(&text));
        }
        self.record = Record::parse(&text)?;
        if !choices.has_command() && choices.script.is_none() {
            let origin = if self.record.is_some() { Origin::Header } else { Origin::File };
            let is_command_first = self.record.as_ref().is_some_and(|record| record.is_command_first);
            let first_line = text.lines().find(|line| directives::has_run_line(line));
            let commands = if is_command_first { first_line.unwrap_or_default() } else { &text };
            let mut all = lit::invocations(commands, &self.path, origin)?;
            if all.is_empty() && !resource::has_block(&text) {
                all = guesses::in_comments(&text);
                self.notes.extend(all.first().map(|first| format!("took the command `{first}` from a comment")));
            }
            self.invocations = match choices.command_number {
                Some(number) => vec![choose(all, Some(number), "--command", Invocation::to_string)?],
                None => all,
            };
        }
        plain::read_remarks(self, &text);
        Ok(())
    }

    pub(super) fn name_input(&mut self) {
        let own = self.input_name();
        for invocation in &mut self.invocations {
            let of_source =
                |source: &Source| InputName::new(file_name(&source.name), source.input.text().unwrap_or_default());
            let name = invocation.source.as_ref().map_or(own.clone(), of_source);
            let first = &mut invocation.stages[0];
            // A command that reads LLVM IR says so itself, whatever its file is called.
            let comment_mark = if first.input_name == InputName::default() {
                name.comment_mark
            } else {
                first.input_name.comment_mark
            };
            first.input_name = InputName { comment_mark, ..name };
        }
    }

    fn settle_commands(&mut self, choices: &Choices) -> Result<()> {
        self.is_for_script = self.record.as_ref().is_some_and(Record::is_for_script);
        // A record is of no use where the user asks another sort of question.
        if let Some(script) = &choices.script {
            self.invocations = vec![Invocation::script(script)];
            (self.record, self.is_for_script) = (self.record.take().filter(Record::is_for_script), true);
        } else if let Some([reference, suspect]) = &choices.pipelines {
            self.invocations = vec![
                Invocation::typed_side(reference, Side::Reference, &self.path).context("--reference")?,
                Invocation::typed_side(suspect, Side::Suspect, &self.path).context("--suspect")?,
            ];
            (self.record, self.is_for_script) = (self.record.take().filter(Record::is_of_wrong_output), false);
        } else if !choices.command.is_empty() {
            self.invocations = vec![Invocation::typed(&choices.command, &self.path)];
            let is_of_command = |record: &Record| !record.is_for_script() && !record.is_of_wrong_output();
            (self.record, self.is_for_script) = (self.record.take().filter(is_of_command), false);
        }
        if self.is_for_script {
            return Ok(());
        }
        // Miscompiles have no frames to be sorted by.
        for invocation in
            self.invocations.iter_mut().filter(|invocation| choices.is_finding && invocation.side.is_some())
        {
            invocation.side = None;
            invocation.left_out.push("`triage` compares no outputs; give the file to `reduce --trust`".to_owned());
        }
        if self.sides().is_none() {
            resource::adopt_pipeline(self);
        }
        for invocation in self.invocations.iter_mut().filter(|invocation| !invocation.is_typed) {
            invocation.find_side_files(files::folder_of(&self.path));
        }
        Ok(())
    }
}

fn is_report(path: &Path, text: &str) -> bool {
    if regex!(r"^(//|[;!#]) RUN:").is_match(text) {
        return false;
    }
    if resource::is_in_log(text) {
        return true;
    }
    if Language::of_file(path.to_string_lossy().trim_end_matches(".txt")).is_some() && !dumps::has_banner(text) {
        return false;
    }
    let has_fence = text.lines().any(|line| line.trim_start().starts_with("```") || line.starts_with("~~~"));
    has_fence || page::is_html(text) || (!directives::has_run_line(text) && issue::is_log(text))
}
