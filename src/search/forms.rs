//! The same IR in another form: generic for the passes, custom for people. Printing loses locations and the order of
//! uses, so each change of form is tested.

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::{Case, Flag, Level, Pass};

use super::cache::{Key, key};
use super::setup::Rewriter;
use super::state::{Phase, Search};
use crate::check::{Answer, Surprise};
use crate::compiler::Syntax;
use crate::support::cancel::Cancel;
use crate::support::regex;

const GENERIC: &str = "generic-form";
const CUSTOM: &str = "custom-syntax";
const LOCATIONS: &[&str] = &["--mlir-print-debuginfo"];
/// Newer builds can print IR that crashes their verifier.
const UNVERIFIED: &[&str] =
    &["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false", "--mlir-print-assume-verified"];

/// The generic form of the input, unless that is large and about to lose its bulk.
pub fn early_generic_form(rewriter: &dyn Rewriter, case: &Case, cancel: &Cancel) -> Option<Case> {
    const LARGE: usize = 1 << 16;
    let has_edits = |pass: &Pass| pass.suits(case) && pass.propose(case, 0).is_some_and(|edits| !edits.is_empty());
    if case.text().len() > LARGE && Pass::all().iter().any(|pass| pass.level() == Level::Bulk && has_edits(pass)) {
        return None;
    }
    rewriter.print(case, &[], Syntax::Generic, None, cancel).ok()?
}

fn flags(words: &[&str]) -> Vec<Flag> {
    words.iter().copied().map(Flag::new).collect()
}

fn text_key(case: &Case) -> Key {
    key(&case.with_flags(Vec::new()))
}

impl Search<'_> {
    fn print(&self, case: &Case, extra: &[Flag], syntax: Syntax, cancel: &Cancel) -> Result<Option<Case>> {
        self.setup.rewriter.print(case, extra, syntax, None, cancel)
    }

    /// Takes the generic form of the best case, which was printed before the search began or just now.
    pub fn remember_generic_form(&mut self, generic: Option<Case>) {
        self.input_operations = generic.as_ref().and_then(Case::operations);
        self.forms.early_generic = generic.map(|generic| (text_key(&self.best), generic));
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
        match case.operations() {
            Some(count) => Ok(Some(count)),
            None => Ok(self.print(case, &[], Syntax::Generic, cancel)?.and_then(|generic| generic.operations())),
        }
    }

    pub fn adopt_generic_form(&mut self) -> Result<()> {
        let (given, cancel) = (self.best.clone(), &self.setup.cancel);
        let early = self.forms.early_generic.take().filter(|(key, _)| *key == text_key(&given));
        let generic =
            match early.map(|(_, generic)| generic.with_flags(given.flags().to_vec())).or_else(|| given.reprinted()) {
                Some(generic) => Some(generic),
                None => self.print(&given, &[], Syntax::Generic, cancel)?,
            };
        // In a few lines, text passes do as well, and leave custom syntax.
        let is_large_verifier_crash = self.hints().fails_in_verifier && given.text().lines().count() > 40;
        let print_flags = match generic {
            Some(generic) if self.try_generic_form(&generic, &[])? => return Ok(()),
            Some(_) => LOCATIONS,
            None if is_large_verifier_crash => UNVERIFIED,
            None => return Ok(()),
        };
        if let Some(generic) = self.print(&given, &flags(print_flags), Syntax::Generic, cancel)? {
            self.try_generic_form(&generic, print_flags)?;
        }
        Ok(())
    }

    fn try_generic_form(&mut self, generic: &Case, print_flags: &[&str]) -> Result<bool> {
        self.forms.before_generic = Some(self.best.clone());
        // So that the step, if it wins, counts as the first in generic form.
        self.forms.is_generic = true;
        self.forms.is_generic = self.adopt_form(GENERIC, generic)?;
        if self.forms.is_generic {
            (self.forms.phase, self.forms.print_flags) = (Phase::Operations, flags(print_flags));
        }
        Ok(self.forms.is_generic)
    }

    pub fn return_to_custom_syntax(&mut self) -> Result<()> {
        let is_last_step = self.adopt_custom_form()?;
        let is_chosen = |pass: &Pass| pass.level() != Level::Structure || self.setup.passes.has(pass.name());
        self.forms.phase = Phase::Finish { has_seen_all: is_last_step && Pass::all().iter().all(is_chosen) };
        Ok(())
    }

    /// A memory bug may need the heap as generic form leaves it. A reader is then better served by an earlier step
    /// that holds in custom syntax, if it is about as small. Returns whether the best case is still the last step.
    fn adopt_custom_form(&mut self) -> Result<bool> {
        let (last, steps, cancel) =
            (self.best.clone(), std::mem::take(&mut self.forms.recent_steps), &self.setup.cancel);
        let is_as_small = |case: &Case| {
            case.size().generic_operations() <= last.size().generic_operations() + 2
                && case.text().len() <= last.text().len() * 3
        };
        self.forms.is_generic = false;
        if let Some(custom) = self.custom_form(&last, cancel)? {
            if self.adopt_form(CUSTOM, &custom)? {
                return Ok(true);
            }
            for step in steps.iter().skip(1).filter(|step| is_as_small(step)) {
                let Some(custom) = self.custom_form(step, cancel)? else { break };
                if self.adopt(CUSTOM, &custom)? {
                    return Ok(false);
                }
            }
        }
        let was_custom = |case: &Case| case.operations().is_none() && case.flags() == last.flags();
        if let Some(given) = self.forms.before_generic.take().filter(|given| was_custom(given) && is_as_small(given))
            && self.adopt(CUSTOM, &given)?
        {
            return Ok(false);
        }
        self.forms.is_generic = true;
        Ok(true)
    }

    /// The best case for people to read, if it is in generic form now.
    pub fn in_custom_syntax(&mut self, cancel: &Cancel) -> Result<Option<Case>> {
        if self.forms.is_generic { self.custom_form(&self.best.clone(), cancel) } else { Ok(None) }
    }

    fn custom_form(&mut self, case: &Case, cancel: &Cancel) -> Result<Option<Case>> {
        if let Some((_, custom)) = self.forms.last_custom.as_ref().filter(|(known, _)| *known == key(case)) {
            return Ok(custom.clone());
        }
        // The printer would make up locations for a case that has done without them.
        let is_needless = self.forms.print_flags == flags(LOCATIONS) && !case.text().contains("loc(");
        let print_flags = if is_needless { &[] } else { &self.forms.print_flags[..] };
        let custom = match self.print(case, print_flags, Syntax::Custom, cancel)? {
            Some(custom) => Some(custom),
            None => self.partly_custom_form(case, cancel)?,
        };
        self.forms.last_custom = Some((key(case), custom.clone()));
        Ok(custom)
    }

    /// If an operation crashes its verifier or printer, the functions around it can still be printed: it poses as
    /// one of an unknown dialect, which stays generic.
    fn partly_custom_form(&self, case: &Case, cancel: &Cancel) -> Result<Option<Case>> {
        const MASK: &str = "masked_";
        let mask = |name: &regex::Captures| {
            if matches!(&name[1], "builtin" | "func") {
                name[0].to_owned()
            } else {
                format!("\"{MASK}{}", &name[0][1..])
            }
        };
        let masked = case.with_text(&regex!(r#""([a-z_0-9]+)\.[^" ]+"\("#).replace_all(case.text(), mask));
        let printed = self.print(&masked, &flags(&["--allow-unregistered-dialect"]), Syntax::Custom, cancel)?;
        Ok(printed.map(|printed| printed.with_text(&printed.text().replace(&format!("\"{MASK}"), "\""))))
    }

    /// Takes the same IR in another spelling, if it shows the failure. If it does not, the failure depends on more
    /// than the IR, and the check may learn from that.
    fn adopt_form(&mut self, name: &'static str, case: &Case) -> Result<bool> {
        while !self.adopt(name, case)? {
            if !self.recalibrate_within_bounds(Surprise::FormMatters { shown: &self.best.clone(), missed: case })? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether what holds the search back may be the luck of one process's addresses. A read of stray memory can
    /// fail nineteen times in twenty, and yet never in the forks of one server.
    pub fn depends_on_address_layout(&mut self) -> Result<bool> {
        if !self.hints().may_depend_on_address_layout {
            return Ok(false);
        }
        let (misses, cache, setup) = (std::mem::take(&mut self.forms.misses), self.cache.clone(), self.setup);
        let retest =
            || misses.par_iter().map(|case| cache.check.retest(case, &setup.cancel)).collect::<Result<Vec<_>>>();
        let (loses_it, answers) = setup.pool.join(|| self.neutral_edit_loses_failure(), retest);
        Ok(loses_it? || answers?.contains(&Answer::Same))
    }

    /// An edit that keeps the meaning, or another spelling, should not matter.
    fn neutral_edit_loses_failure(&mut self) -> Result<bool> {
        let passes = self.setup.passes.of_levels(&[Level::Structure]).into_iter().filter(|pass| pass.keeps_meaning());
        let edited = passes.filter_map(|pass| pass.propose(&self.best, 0)?.apply(&[0]));
        let mut neutral: Vec<Case> = edited.filter(|case| case.size() < self.best.size()).collect();
        neutral.extend(self.in_custom_syntax(&self.setup.cancel)?);
        for case in &neutral {
            if self.test(case)? == Answer::Other {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
