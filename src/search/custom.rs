//! The way back from generic form to custom syntax, or to as much of it as keeps the failure.

use std::collections::BTreeSet;

use anyhow::Result;
use reducer_passes::{Case, Flag, Level, Pass};

use super::cache::key;
use super::forms::{LOCATIONS, flags};
use super::rewrites::operation_names;
use super::state::{Phase, Search};
use crate::compiler::Syntax;
use crate::support::cancel::Cancel;

const CUSTOM: &str = "custom-syntax";
/// Before the name of an operation or an attribute, it keeps the printer from knowing that.
const MASK: &str = "mlircrashmask_";
/// With more, the result is not for reading anyway.
const MOST_KINDS_OF_OPERATION: usize = 16;

fn is_inside_functions(name: &str) -> bool {
    !name.starts_with("builtin.") && !name.starts_with("func.")
}

fn generic_operations(case: &Case) -> usize {
    operation_names().find_iter(case.text()).count()
}

impl Search<'_> {
    pub fn return_to_custom_syntax(&mut self) -> Result<()> {
        // Tidying drops the top module, and another may then take its place.
        let operations = self.best.operations().filter(|_| self.best.text().matches("\"builtin.module\"").count() <= 1);
        let is_last_step = self.adopt_custom_form()?;
        let is_chosen = |pass: &Pass| pass.level() != Level::Structure || self.setup.passes.has(pass.name());
        let has_seen_all = is_last_step && Pass::all().iter().all(is_chosen);
        (self.forms.phase, self.forms.operations) =
            (Phase::Finish { has_seen_all }, operations.filter(|_| has_seen_all));
        Ok(())
    }

    /// Returns whether the best case is still the last step of the operation passes.
    fn adopt_custom_form(&mut self) -> Result<bool> {
        let last = self.best.clone();
        let cancel = &self.setup.cancel;
        self.forms.is_generic = false;
        let custom = self.custom_form(&last, cancel)?;
        let left_generic = custom.as_ref().map_or(usize::MAX, generic_operations);
        if left_generic > 0 && self.adopt_recent_step(left_generic)? {
            return Ok(true);
        }
        if let Some(custom) = custom
            && (self.adopt_form(CUSTOM, &custom)?
                || self.adopt_other_spelling(&last, &custom)?
                || (left_generic == 0 && self.adopt_recent_step(1)?))
        {
            return Ok(true);
        }
        // A reader is better served by the case as it came, if that is about as small.
        let is_as_good = |given: &Case| {
            given.operations().is_none() && given.flags() == last.flags() && given.text().len() <= last.text().len() * 3
        };
        if let Some(given) = self.forms.before_generic.take().filter(is_as_good)
            && self.adopt(CUSTOM, &given)?
        {
            return Ok(false);
        }
        self.forms.is_generic = true;
        Ok(true)
    }

    /// The last steps may have made IR that only generic form can spell. This goes back to a step with as many
    /// operations, of which fewer than `left_generic` stay generic.
    fn adopt_recent_step(&mut self, left_generic: usize) -> Result<bool> {
        let operations = self.best.size().generic_operations();
        let earlier = self.forms.recent_steps.clone().into_iter().skip(1);
        for step in earlier.take_while(|step| step.size().generic_operations() == operations) {
            if let Some(custom) = self.print(&step, &self.forms.print_flags, Syntax::Custom, &self.setup.cancel)?
                && generic_operations(&custom) < left_generic
                && self.adopt(CUSTOM, &custom)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// For a `custom` form that has lost the failure: puts back the attributes that the printer left out; else keeps
    /// one kind of operation generic.
    fn adopt_other_spelling(&mut self, generic: &Case, custom: &Case) -> Result<bool> {
        let cancel = &self.setup.cancel;
        let printed = self.print(custom, &[], Syntax::Generic, cancel)?;
        if let Some(masked) = printed.and_then(|printed| generic.with_copies_of_lost_attributes(&printed, MASK))
            && let Some(spelling) = self.print_unmasked(&masked, cancel)?
            && self.adopt(CUSTOM, &spelling)?
        {
            return Ok(true);
        }
        let names =
            BTreeSet::from_iter(operation_names().captures_iter(generic.text()).map(|found| found[1].to_owned()));
        for name in names.iter().filter(|name| names.len() <= MOST_KINDS_OF_OPERATION && *name != "builtin.module") {
            if let Some(spelling) = self.partly_custom_form(generic, |other| other == name, cancel)?
                && self.adopt(CUSTOM, &spelling)?
            {
                return Ok(true);
            }
        }
        // An operation that poses as unknown may upset the verifiers of those inside it.
        match self.partly_custom_form(generic, is_inside_functions, cancel)? {
            Some(spelling) => self.adopt(CUSTOM, &spelling),
            None => Ok(false),
        }
    }

    /// The best case for people to read, if it is in generic form now.
    pub fn in_custom_syntax(&mut self, cancel: &Cancel) -> Result<Option<Case>> {
        if self.forms.is_generic { self.custom_form(&self.best.clone(), cancel) } else { Ok(None) }
    }

    /// A step in generic form as a result would be spelled. Nothing of that is tested.
    pub fn as_result(&mut self, step: &Case) -> Result<Option<Case>> {
        let custom = self.custom_form(step, &self.setup.cancel)?;
        Ok(custom.map(|case| self.setup.passes.with_all_edits(&case, Level::Tidy).unwrap_or(case)))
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
            // If an operation crashes its verifier or printer, the functions around it can still be printed.
            None => self.partly_custom_form(case, is_inside_functions, cancel)?,
        };
        self.forms.last_custom = Some((key(case), custom.clone()));
        Ok(custom)
    }

    /// The operations that are to stay generic pose as those of an unknown dialect.
    fn partly_custom_form(&self, case: &Case, stays: impl Fn(&str) -> bool, cancel: &Cancel) -> Result<Option<Case>> {
        let mask = |found: &regex::Captures| format!("\"{}{}\"(", if stays(&found[1]) { MASK } else { "" }, &found[1]);
        self.print_unmasked(&case.with_text(&operation_names().replace_all(case.text(), mask)), cancel)
    }

    fn print_unmasked(&self, masked: &Case, cancel: &Cancel) -> Result<Option<Case>> {
        let printed = self.print(masked, &[Flag::new("--allow-unregistered-dialect")], Syntax::Custom, cancel)?;
        Ok(printed.map(|printed| printed.with_text(&printed.text().replace(MASK, ""))))
    }
}
