//! Which bugs are worth filing, by what maintainers ask of a fuzzer's report.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::members::Members;
use super::scan::files_under;
use super::store::Specimen;
use crate::compiler::Toolbox;
use crate::oracle::TestCaseSource;
use crate::support::resources::is_fatal;
use crate::support::{encoding, files, page};
use crate::trace::{Likeness, Signature, stated_failure};
use crate::verdict::{Baseline, Judgement, Relatives};

/// What there is to ask about each bug.
pub struct Criteria<'a> {
    toolbox: &'a Toolbox,
    /// The newest comes last.
    builds: &'a [String],
    known: Vec<(PathBuf, Signature)>,
}

#[derive(Default, Serialize)]
pub struct Filing {
    /// Why a maintainer may not want it. Empty if it is worth filing.
    pub caveats: Vec<String>,
    /// Its verdicts on the builds of `--also`.
    pub builds: Vec<Judgement>,
    /// The files of `--known` that show its failure.
    pub known: Vec<PathBuf>,
}

/// Our own `output` is left out, or each bug would be known from its own reproducer.
fn failures_under(folder: &Path, output: &Path, toolbox: &Toolbox) -> Result<Vec<(PathBuf, Signature)>> {
    ensure!(folder.is_dir(), "--known {} is not a folder; give one of saved issues or reduced files", folder.display());
    let mut known = Vec::new();
    let is_output = |path: &PathBuf| path.ancestors().any(|above| files::is_same_file(above, output));
    for path in files_under(folder, |_| true).filter(|path| !is_output(path)) {
        match files::read(&path).and_then(|bytes| stated_failure(&page::plain_text(&encoding::tidy(&bytes)))) {
            Ok(signature) => known.extend(signature.map(|signature| (path, signature))),
            Err(error) if is_fatal(&error) => return Err(error),
            Err(error) => (toolbox.notify)(&format!("{} is left out of --known: {error:#}", path.display())),
        }
    }
    ensure!(!known.is_empty(), "no file under --known {} has a stack trace or a header of ours", folder.display());
    Ok(known)
}

impl<'a> Criteria<'a> {
    pub fn new(toolbox: &'a Toolbox, builds: &'a [String], known: Option<&Path>, output: &Path) -> Result<Self> {
        let known = known.map(|folder| failures_under(folder, output, toolbox)).transpose()?.unwrap_or_default();
        Ok(Self { toolbox, builds, known })
    }

    /// For all groups of a bug. It is worth filing if one of them is. `members` finds its findings.
    pub fn apply(
        &self,
        specimens: &[&Specimen],
        symptoms: &[&Signature],
        members: impl FnOnce() -> Members,
    ) -> Result<Filing> {
        // Finding them reads each file, and only a verdict needs them.
        let members = if self.builds.is_empty() { Vec::new() } else { members() };
        let mut best = self.apply_to_one(specimens[0], symptoms, &members)?;
        for specimen in &specimens[1..] {
            if !best.caveats.is_empty() {
                best = std::cmp::min_by_key(best, self.apply_to_one(specimen, symptoms, &members)?, |filing| {
                    filing.caveats.len()
                });
            }
        }
        Ok(best)
    }

    fn apply_to_one(&self, specimen: &Specimen, symptoms: &[&Signature], members: &Members) -> Result<Filing> {
        let mut filing = Filing { builds: self.judge(specimen, members)?, ..Filing::default() };
        for (path, known) in &self.known {
            let is_it = |own: &&Signature| known.compare(own, &self.toolbox.settings.rules).likeness == Likeness::Same;
            // With no frames, any two crashes look alike.
            if !known.failure.is_weak() && symptoms.iter().any(is_it) {
                filing.known.push(path.clone());
            }
        }

        let explanation = specimen.explanation.as_ref();
        if explanation.is_some_and(|explanation| explanation.verifies == Some(false)) {
            filing.caveats.push("the input is not valid".to_owned());
        }
        let pass = explanation.and_then(|explanation| explanation.fold_under.as_ref().or(explanation.pass.as_ref()));
        if pass.is_some_and(|pass| pass.starts_with("test-")) {
            filing.caveats.push("it is in a test pass".to_owned());
        }
        if let Some(newest) = filing.builds.last().filter(|newest| newest.verdict.has_bug() == Some(false)) {
            filing.caveats.push(format!("{} on {}", newest.verdict, newest.tool));
        }
        if let Some(first) = filing.known.first() {
            filing.caveats.push(format!("known from {}", first.display()));
        }
        Ok(filing)
    }

    fn judge(&self, specimen: &Specimen, members: &Members) -> Result<Vec<Judgement>> {
        if self.builds.is_empty() {
            return Ok(Vec::new());
        }
        let reproducer = &specimen.reproducer()?;
        let baseline = Baseline::of(reproducer, self.toolbox)?;
        let relatives = Relatives::of(reproducer, members.clone());
        let on_build = |build: &String| {
            let source = TestCaseSource { toolbox: self.toolbox, reproducer, tool: Some(build) };
            relatives.judge(source, &baseline)
        };
        self.builds.iter().map(on_build).collect()
    }
}
