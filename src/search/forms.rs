//! The way to generic form, which the operation passes need. Printing loses locations and the order of uses, so each
//! change of form is tested.

use anyhow::Result;
use reducer_passes::{Case, Flag, Level, Pass};

use super::cache::{Key, key};
use super::setup::Rewriter;
use super::state::{Phase, Search};

use crate::compiler::Syntax;
use crate::model::LARGE_BYTES;
use crate::oracle::Answer;
use crate::support::cancel::Cancel;

const GENERIC: &str = "generic-form";
pub const LOCATIONS: &[&str] = &["--mlir-print-debuginfo"];

/// The generic form of the input, unless that is large and about to lose its bulk.
pub fn early_generic_form(rewriter: &dyn Rewriter, case: &Case, cancel: &Cancel) -> Option<Case> {
    let has_edits = |pass: &Pass| pass.suits(case) && pass.propose(case, 0).is_some_and(|edits| !edits.is_empty());
    if case.text().len() > LARGE_BYTES && Pass::all().iter().any(|pass| pass.level() == Level::Bulk && has_edits(pass))
    {
        return None;
    }
    rewriter.print(case, &[], Syntax::Generic, None, cancel).ok()?
}

pub fn flags(words: &[&str]) -> Vec<Flag> {
    words.iter().copied().map(Flag::new).collect()
}

fn text_key(case: &Case) -> Key {
    key(&case.with_flags(Vec::new()))
}

impl Search<'_> {
    pub fn print(&self, case: &Case, extra: &[Flag], syntax: Syntax, cancel: &Cancel) -> Result<Option<Case>> {
        self.setup.rewriter.print(case, extra, syntax, None, cancel)
    }

    /// Takes the generic form of the best case, which was printed before the search began or just now.
    pub fn remember_generic_form(&mut self, generic: Option<Case>) {
        self.input_operations = generic.as_ref().and_then(Case::operations);
        self.forms.early_generic = generic.map(|generic| (text_key(&self.best), generic));
    }

    /// That form, if it is still of the best case.
    pub fn early_generic_form(&self) -> Option<Case> {
        let (key, early) = self.forms.early_generic.as_ref()?;
        (*key == text_key(&self.best)).then(|| early.with_flags(self.best.flags().to_vec()))
    }

    /// For an input that was too large to print at the start. Shedding data leaves its operations as they were.
    pub fn count_input_operations(&mut self) -> Result<()> {
        let has_chunks = self.input.text().contains("\n// -----");
        if self.input_operations.is_none() && !has_chunks && !self.has_restarted {
            self.remember_generic_form(self.print(&self.best, &[], Syntax::Generic, &self.setup.cancel)?);
        }
        Ok(())
    }

    /// As the compiler counts them. `None` if the case does not parse.
    pub fn count_operations(&self, case: &Case, cancel: &Cancel) -> Result<Option<usize>> {
        match self.forms.operations.filter(|_| case.text() == self.best.text()) {
            Some(count) => Ok(Some(count)),
            None => self.setup.rewriter.count_operations(case, cancel),
        }
    }

    pub fn adopt_generic_form(&mut self) -> Result<()> {
        let given = self.best.clone();
        let cancel = &self.setup.cancel;
        let generic = self.early_generic_form().or_else(|| given.reprinted());
        self.forms.early_generic = None;
        let generic = match generic {
            Some(generic) => Some(generic),
            None => self.print(&given, &[], Syntax::Generic, cancel)?,
        };
        let Some(generic) = generic else { return Ok(()) };
        if !self.try_generic_form(&generic, &[])?
            && let Some(with_locations) = self.print(&given, &flags(LOCATIONS), Syntax::Generic, cancel)?
        {
            self.try_generic_form(&with_locations, LOCATIONS)?;
        }
        Ok(())
    }

    fn try_generic_form(&mut self, generic: &Case, print_flags: &[&str]) -> Result<bool> {
        self.forms.before_generic = Some(self.best.clone());
        // So that the step, if it wins, counts as the first in generic form.
        self.forms.is_generic = true;
        self.forms.is_generic = self.adopt_form(GENERIC, generic)?;
        if self.forms.is_generic {
            self.forms.phase = Phase::Operations;
            self.forms.print_flags = flags(print_flags);
        }
        Ok(self.forms.is_generic)
    }

    /// Takes the same IR in another spelling, if it shows the failure. If it does not, that may be chance, so the
    /// rejection is audited.
    pub fn adopt_form(&mut self, name: &'static str, case: &Case) -> Result<bool> {
        if self.adopt(name, case)? {
            return Ok(true);
        }
        let surer = self.cache.check.audit_spelling(case, &self.setup.cancel)?;
        let has_passed = self.replace_check(surer);
        if has_passed {
            self.settle(name, case, Answer::Interesting);
        }
        Ok(has_passed)
    }
}
