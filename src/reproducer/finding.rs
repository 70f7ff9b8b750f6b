//! From a finding to the header of its reduced file, and back.

use std::path::Path;

use anyhow::Result;

use super::data::{Choices, Reproducer};
use super::lit;
use crate::model::{Command, Input, Invocation, Origin, Provenance, Record, Role, pass_names, role};
use crate::support::secrets::Secrets;
use crate::support::{encoding, files};

impl Reproducer {
    /// Has the results of a reduction name this file, by its path from `output`.
    pub fn note_provenance(&mut self, output: &Path, choices: &Choices) {
        if let Some(file) = Provenance::of(&self.path, output) {
            self.note_command(choices);
            self.provenance = Provenance { path: file.path, hash: file.hash, ..self.provenance.clone() };
        }
    }

    /// Has them say how it was run.
    pub fn note_command(&mut self, choices: &Choices) {
        self.provenance.block = choices.block_number;
        self.provenance.command = self.chosen_command(choices).unwrap_or_default();
    }

    /// Without variables and outputs, as the result has those that the failure needs. A command with a secret is not kept.
    fn chosen_command(&self, choices: &Choices) -> Option<String> {
        let [chosen] = &self.invocations[..] else { return None };
        if !chosen.is_typed && choices.command_number.is_none() {
            return None;
        }
        let mut stages = Vec::from_iter(chosen.stages.iter().map(Command::anchored));
        stages.iter_mut().for_each(|stage| stage.flags.retain(|flag| role(flag) != Role::Output));
        stages.iter_mut().for_each(|stage| stage.program.variables.clear());
        let line = Invocation::from_file(stages).run_line();
        let mut secrets = Secrets::of_environment();
        secrets.learn_from_command(&line);
        (!self.is_for_script && secrets.mask(&line) == line).then_some(line)
    }

    /// Whether the command that was typed for a reduced file has other passes than its RUN line.
    pub fn has_other_passes(&self) -> bool {
        let passes = |invocation: &Invocation| {
            Vec::from_iter(invocation.stages.iter().flat_map(|stage| pass_names(&stage.flags)))
        };
        let text = self.input.as_ref().and_then(Input::text).unwrap_or_default();
        let own = lit::invocations(text, &self.path, Origin::Header).unwrap_or_default();
        match (&self.invocations[..], own.first()) {
            ([typed], Some(own)) if typed.is_typed && !self.is_for_script => passes(typed) != passes(own),
            _ => false,
        }
    }

    /// Of the file, if it is a reduced one.
    pub fn provenance_in(path: &Path) -> Option<Provenance> {
        Some(Record::parse(&encoding::to_text(&files::read(path).ok()?)).ok()??.provenance)
    }

    /// A finding that this reduced file stands for, to be run for the same failure. It has the command that it was found
    /// under, and then the reduced one, as the other passes may have changed since.
    pub fn finding(&self, path: &Path, provenance: &Provenance) -> Result<Self> {
        let command = &provenance.command;
        // A report with several commands cannot be read without a choice, though the recorded one takes its place.
        let choices = Choices { block_number: provenance.block, ..Choices::default() };
        let first = Choices { command_number: Some(1), ..choices.clone() };
        let mut finding = Self::read(path, &choices).or_else(|error| Self::read(path, &first).or(Err(error)))?;
        if !command.is_empty() {
            finding.invocations = lit::invocations(&format!("// RUN: {command}\n"), path, Origin::Header)?;
        }
        if self.is_for_script {
            finding.invocations.clear();
        }
        let own = self.invocations.iter().flat_map(|invocation| &invocation.stages);
        for stage in finding.invocations.iter_mut().flat_map(|invocation| &mut invocation.stages) {
            if let Some(alike) = own.clone().find(|own| own.program.plain_name() == stage.program.plain_name()) {
                stage.program = alike.program.clone();
            }
        }
        for invocation in &self.invocations {
            if !finding.invocations.iter().any(|other| other.runs_as(invocation)) {
                finding.invocations.push(invocation.clone());
            }
        }
        // It is another program, and prints something else.
        finding.record = self.record.clone().map(|record| Record { prints: String::new(), ..record });
        finding.is_for_script = self.is_for_script;
        finding.name_input();
        Ok(finding)
    }
}
