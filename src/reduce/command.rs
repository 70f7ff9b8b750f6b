//! The stage that reduces the command, down to one pass wherever one is enough.

use anyhow::Result;
use reducer_passes::{Flag, Level};

use super::catalog::{ADVANCE, EXPAND};
use super::stages::Search;
use crate::compiler::Syntax;
use crate::model::{Role, pass_names, role};
use crate::trace::Stage;

fn pass_count(flags: &[Flag]) -> usize {
    pass_names(flags).len()
}

/// The flags with only the passes whose position `keep` accepts, and with all flags that are no passes.
fn retaining(flags: &[Flag], keep: impl Fn(usize) -> bool) -> Vec<Flag> {
    let mut next = 0;
    let retain = |flag: &Flag| {
        let first = next;
        next += pass_count(std::slice::from_ref(flag));
        match flag.pipeline().map(|pipeline| pipeline.retaining(|position| keep(first + position))) {
            Some(kept) => (!kept.passes().is_empty()).then(|| flag.with_value(&kept.to_string())),
            None => (first == next || keep(first)).then(|| flag.clone()),
        }
    };
    flags.iter().filter_map(retain).collect()
}

impl Search<'_> {
    /// Returns whether the command changed.
    pub(super) fn reduce_command(&mut self) -> Result<bool> {
        let before = self.best.flags().to_vec();
        self.search(&[Level::Command])?;
        let fails_in_pass = matches!(self.oracle.target().failure.stage, Some(Stage::Pass) | None);
        if self.job.printer.runs_passes && fails_in_pass {
            let was_expanded = self.expand()?;
            if was_expanded {
                self.search(&[Level::Command])?;
            }
            if self.advance()? {
                self.search(&[Level::Command])?;
            }
            if was_expanded && before.iter().all(|flag| flag.pipeline().is_none()) {
                let as_flags = |flag: &Flag| flag.pipeline().map_or(vec![flag.clone()], |pipeline| pipeline.as_flags());
                self.adopt(EXPAND, self.best.with_flags(self.best.flags().iter().flat_map(as_flags).collect()))?;
            }
            self.expanded.insert(self.best.flags().to_vec());
        }
        Ok(self.best.flags() != before)
    }

    fn expand(&mut self) -> Result<bool> {
        let flags = self.best.flags().to_vec();
        if !self.job.options.passes.has(EXPAND) || pass_count(&flags) == 0 || self.expanded.contains(&flags) {
            return Ok(false);
        }
        let Some(pipeline) = self.job.printer.expand(&flags, &self.cancel())? else { return Ok(false) };
        let names = pipeline.passes();
        let written =
            flags.iter().flat_map(|flag| flag.pipeline().map_or(vec![flag.clone()], |pipeline| pipeline.as_flags()));
        if names.len() <= 1 || names.len() <= written.filter(|flag| names.contains(&flag.name())).count() {
            return Ok(false);
        }
        let mut expanded = retaining(&flags, |_| false);
        expanded.push(Flag::new(format!("--pass-pipeline={pipeline}")));
        self.adopt(EXPAND, self.best.with_flags(expanded))
    }

    /// Runs as many of the first passes as the failure allows, and adopts their output.
    fn advance(&mut self) -> Result<bool> {
        let flags = self.best.flags().to_vec();
        for split in (1..pass_count(&flags)).rev().filter(|_| self.job.options.passes.has(ADVANCE)) {
            let mut first = retaining(&flags, |position| position < split);
            first.retain(|flag| role(flag) == Role::Pass);
            let output = self.print(&self.best, &first, Syntax::Generic, &self.cancel())?;
            if let Some(output) = output
                && self.adopt(ADVANCE, output.with_flags(retaining(&flags, |position| position >= split)))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_through_flags_and_pipelines() {
        let flags = ["--allow-unregistered-dialect", "--a", "-p=m(b,f(c))"].map(Flag::new);
        assert_eq!(pass_count(&flags), 3);
        assert_eq!(
            retaining(&flags, |position| position == 2),
            ["--allow-unregistered-dialect", "-p=m(f(c))"].map(Flag::new)
        );
    }
}
