//! The same IR in another form: generic for the passes, custom for people. Printing loses locations and the order of
//! uses, so each change of form is tested.

use anyhow::Result;
use reducer_passes::{Case, Flag, Pass};

use super::oracle::{self, Key};
use super::stages::Search;
use crate::compiler::{Printer, Syntax};
use crate::exec::{Cancel, Limits};
use crate::model::Input;
use crate::support::{encoding, regex};
use crate::trace::Stage;

const CUSTOM: &str = "custom-syntax";
const LOCATIONS: &[&str] = &["--mlir-print-debuginfo"];
/// Newer builds can print IR that crashes their verifier.
const UNVERIFIED: &[&str] =
    &["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false", "--mlir-print-assume-verified"];

/// The generic form of the input, unless the input is about to lose most of its bytes.
pub fn early_generic_form(printer: &Printer, case: &Case, limits: Limits) -> Option<Case> {
    let is_mostly_data =
        Pass::named("shed-data").and_then(|pass| pass.propose(case, 0)).is_some_and(|edits| !edits.is_empty());
    if is_mostly_data { None } else { print(printer, case, &[], Syntax::Generic, limits, &Cancel::default()).ok()? }
}

pub(super) fn print(
    printer: &Printer,
    case: &Case,
    extra: &[Flag],
    syntax: Syntax,
    limits: Limits,
    cancel: &Cancel,
) -> Result<Option<Case>> {
    let Some(Input::Text(printed)) =
        printer.print(case.flags(), extra, &encoding::to_bytes(case.text()), syntax, limits, cancel)?
    else {
        return Ok(None);
    };
    let mut printed = printed.with_flags(case.flags().to_vec());
    if extra.iter().any(|flag| flag.name() == "mlir-print-debuginfo") {
        printed =
            printed.with_text(&regex!(r#""[^"]*/mlir-crash-[^"]*""#).replace_all(printed.text(), "\"input.mlir\""));
    }
    Ok(if syntax == Syntax::Generic {
        printed.reprinted()
    } else {
        Some(printed.with_text(&format!("{}\n", printed.text().trim_end())))
    })
}

pub(super) fn flags(words: &[&str]) -> Vec<Flag> {
    words.iter().copied().map(Flag::new).collect()
}

pub(super) fn text_key(case: &Case) -> Key {
    oracle::key(&case.with_flags(Vec::new()))
}

impl Search<'_> {
    /// Whether the best case is now in generic form.
    pub(super) fn adopt_generic_form(&mut self) -> Result<bool> {
        let early = self
            .early_generic
            .take()
            .filter(|(key, _)| *key == text_key(&self.best))
            .map(|(_, generic)| generic.with_flags(self.best.flags().to_vec()));
        // In a few lines, text passes do as well, and leave custom syntax.
        let is_large_verifier_crash =
            self.oracle.target().failure.stage == Some(Stage::Verify) && self.best.text().lines().count() > 40;
        let mut generic = match early.or_else(|| self.best.reprinted()) {
            Some(generic) => Some(generic),
            None => self.print(&self.best, &[], Syntax::Generic, &self.cancel())?,
        };
        for print_flags in [&[][..], if generic.is_some() { LOCATIONS } else { UNVERIFIED }] {
            if !print_flags.is_empty() && (generic.is_some() || is_large_verifier_crash) {
                generic = self.print(&self.best, &flags(print_flags), Syntax::Generic, &self.cancel())?;
            }
            self.is_generic = true;
            if let Some(generic) = generic.clone()
                && self.adopt_form("generic-form", generic)?
            {
                self.print_flags = print_flags;
                return Ok(true);
            }
        }
        self.is_generic = false;
        Ok(false)
    }

    /// A memory bug may need the heap as generic form leaves it. A reader is then better served by an earlier step
    /// that holds in custom syntax, if it is about as small. Returns whether the best case is still the last step.
    pub(super) fn return_to_custom_syntax(&mut self, before_generic: Case) -> Result<bool> {
        let (last, steps) = (self.best.clone(), std::mem::take(&mut self.recent_steps));
        let is_as_small = |case: &Case| {
            case.size().generic_operations() <= last.size().generic_operations() + 2
                && case.text().len() <= last.text().len() * 3
        };
        self.is_generic = false;
        for (age, step) in [&last].into_iter().chain(steps.iter().skip(1).filter(|step| is_as_small(step))).enumerate()
        {
            let Some(custom) = self.custom_form(step, &self.cancel())? else { break };
            if if age == 0 { self.adopt_form(CUSTOM, custom)? } else { self.adopt(CUSTOM, custom)? } {
                return Ok(age == 0);
            }
        }
        let was_custom = before_generic.operations().is_none() && before_generic.flags() == last.flags();
        self.is_generic = !(was_custom && is_as_small(&before_generic) && self.adopt(CUSTOM, before_generic)?);
        Ok(self.is_generic)
    }

    pub fn in_custom_syntax(&self, cancel: &Cancel) -> Result<Option<Case>> {
        if self.is_generic { self.custom_form(&self.best, cancel) } else { Ok(None) }
    }

    /// If an operation crashes its verifier or printer, the functions around it can still be printed: it poses as
    /// one of an unknown dialect, which stays generic.
    fn custom_form(&self, case: &Case, cancel: &Cancel) -> Result<Option<Case>> {
        const MASK: &str = "masked_";
        if let Some(custom) = self.print(case, &flags(self.print_flags), Syntax::Custom, cancel)? {
            return Ok(Some(custom));
        }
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
    /// than the IR, and the target learns from that.
    fn adopt_form(&mut self, name: &'static str, case: Case) -> Result<bool> {
        if self.adopt(name, case.clone())? {
            return Ok(true);
        }
        let (oracle, target) = (self.oracle.clone(), self.oracle.target());
        if !target.failure.kind.is_memory_fault() {
            return Ok(false);
        }
        let has_learnt = self.job.pool.install(|| oracle.learn_variants(&[&self.best, &case], &self.cancel()))?;
        if has_learnt && self.adopt(name, case.clone())? {
            return Ok(true);
        }
        // The failure has only been seen twice so far, and may be flaky.
        if target.rate.runs == 1 {
            self.job.pool.install(|| oracle.measure_anew())?;
        }
        self.adopt(name, case)
    }

    /// In the result, as the compiler counts them. `None` if it does not parse.
    pub fn count_operations(&self, case: &Case, has_time: bool) -> Option<usize> {
        let cancel = if has_time { Cancel::default() } else { Cancel::grace(std::time::Duration::from_millis(200)) };
        case.operations().or_else(|| self.print(case, &[], Syntax::Generic, &cancel).ok()??.operations())
    }

    pub(super) fn print(&self, case: &Case, extra: &[Flag], syntax: Syntax, cancel: &Cancel) -> Result<Option<Case>> {
        print(&self.job.printer, case, extra, syntax, self.oracle.subject.limits, cancel)
    }
}
