//! From a finding to the header of its reduced file, and back.

use std::path::Path;

use anyhow::Result;

use super::data::{Choices, Reproducer};
use super::lit;
use crate::model::{Command, Invocation, Origin, Provenance, Record};
use crate::support::secrets::Secrets;
use crate::support::{encoding, files};

impl Reproducer {
    /// Has the results of a reduction say where they come from. They name the file only if they are saved at `output`.
    pub fn note_provenance(&mut self, output: Option<&Path>) {
        let file = output.and_then(|output| Provenance::of(&self.path, output));
        if file.is_some() || output.is_none() {
            self.provenance =
                Provenance { command: self.typed_command().unwrap_or_default(), ..file.unwrap_or_default() };
        }
    }

    /// Without variables, as the result has those that the failure needs. A command with a secret is not kept at all.
    fn typed_command(&self) -> Option<String> {
        let [typed @ Invocation { is_typed: true, .. }] = &self.invocations[..] else { return None };
        let mut stages = Vec::from_iter(typed.stages.iter().map(Command::anchored));
        stages.iter_mut().for_each(|stage| stage.program.variables.clear());
        let line = Invocation::from_file(stages).run_line();
        let mut secrets = Secrets::of_environment();
        secrets.learn_from_command(&line);
        (!self.is_for_script && secrets.mask(&line) == line).then_some(line)
    }

    /// Of the file, if it is a reduced one.
    pub fn provenance_in(path: &Path) -> Option<Provenance> {
        Some(Record::parse(&encoding::to_text(&files::read(path).ok()?)).ok()??.provenance)
    }

    /// A finding that this reduced file stands for, to be run for the same failure. It has the command that it was found
    /// under, and then the reduced one, as the other passes may have changed since.
    pub fn finding(&self, path: &Path, command: &str) -> Result<Self> {
        let mut finding = Self::read(path, &Choices::default())?;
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
        finding.record = self.record.clone();
        finding.is_for_script = self.is_for_script;
        finding.name_input();
        Ok(finding)
    }
}
