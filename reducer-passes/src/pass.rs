//! What a pass is, and what it hands to the search.

use crate::ir::observed::Observed;
use crate::ir::{self, Module, Repair};
use crate::registry::PASSES;
use crate::text::{self, Tokens};
use crate::{Case, Flag, pipeline};

/// What a pass works on, and so in which part of a reduction it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Big pieces of the text as it arrived, before anything is parsed.
    Bulk,
    /// The compiler's flags.
    Command,
    /// Operations, blocks and values of IR in generic form.
    Structure,
    /// Operands and attributes of single operations in generic form.
    Detail,
    /// Types and attributes, in any syntax.
    Spelling,
    /// Comments and names: the last touches, which rarely matter to a failure.
    Tidy,
    /// What a printer adds in custom syntax.
    Custom,
    /// Lines: for text that operation passes cannot serve.
    Line,
    /// Tokens and brackets, likewise.
    Token,
    /// What a program prints, by what it was seen to do: see [`Case::with_observed_values`].
    Output,
}

/// Whether edits are worth trying many at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Odds {
    /// Most edits keep a failure: try all, then halves.
    Good,
    /// Most do not: try them one by one, unless there are many.
    Poor,
    /// Some are valid only with the others: always try all at once first.
    Together,
}

/// Lists the edits of one round, or `None` after the last round.
pub(crate) enum Lister {
    Raw(fn(&str, usize) -> Option<Vec<text::Edit>>),
    Text(fn(&Tokens, usize) -> Option<Vec<text::Edit>>),
    Ir(fn(&Module, usize) -> Option<Vec<ir::Edit>>, Repair),
    Observed(fn(&Module, &Observed, usize) -> Option<Vec<ir::Edit>>),
    Flags(fn(&[Flag]) -> Vec<pipeline::Edit>),
    /// One edit in each round, with the flags that it needs.
    IrAndFlags(fn(&Module, &[Flag], usize) -> Option<EditWithFlags>),
}

pub(crate) type EditWithFlags = (ir::Edit, Vec<Flag>);

/// One kind of simplification.
pub struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) level: Level,
    pub(crate) odds: Odds,
    pub(crate) lister: Lister,
    pub(crate) policy: Policy,
}

/// What sets a few passes apart from the rest.
pub(crate) struct Policy {
    pub needs_flag: Option<&'static str>,
    /// Whether it is only for programs that are run, or only for other IR.
    pub for_programs: Option<bool>,
}

impl Policy {
    pub const USUAL: Self = Self { needs_flag: None, for_programs: None };
}

impl Pass {
    /// Every pass, in the order in which they pay best.
    pub fn all() -> &'static [Pass] {
        PASSES
    }

    /// The pass of this name.
    pub fn named(name: &str) -> Option<&'static Pass> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// A short name in kebab case.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// What it works on.
    pub fn level(&self) -> Level {
        self.level
    }

    /// How its edits are best tried.
    pub fn odds(&self) -> Odds {
        self.odds
    }

    /// Whether its edits make sense for the case: under its flags, and for a program if it is one.
    pub fn suits(&self, case: &Case) -> bool {
        self.policy.needs_flag.is_none_or(|name| case.flags().iter().any(|flag| flag.name() == name))
            && self.policy.for_programs.is_none_or(|wanted| wanted == case.is_program())
    }

    /// The edits of a round, or `None` after the last. Rounds count from 0: each is one nesting depth, or one of
    /// several rival replacements.
    pub fn propose(&self, case: &Case, round: usize) -> Option<Proposals> {
        let edits = match self.lister {
            Lister::Raw(list) => Edits::Text(list(case.text(), round)?),
            Lister::Text(list) => Edits::Text(list(&Tokens::new(case.text()), round)?),
            Lister::Ir(list, _) if case.is_program() => Edits::Ir(list(&*case.module()?, round)?, Repair::Constants),
            Lister::Observed(list) => Edits::Ir(list(&*case.module()?, case.observed()?, round)?, Repair::Constants),
            Lister::Ir(list, repair) => Edits::Ir(list(&*case.module()?, round)?, repair),
            Lister::Flags(list) => Edits::Flags((round == 0).then(|| list(case.flags()))?),
            Lister::IrAndFlags(list) => Edits::IrAndFlags(list(&*case.module()?, case.flags(), round)?),
        };
        Some(Proposals { base: case.clone(), edits })
    }
}

enum Edits {
    Text(Vec<text::Edit>),
    Ir(Vec<ir::Edit>, Repair),
    Flags(Vec<pipeline::Edit>),
    IrAndFlags(EditWithFlags),
}

/// Numbered edits of one case. Any subset can be applied at once.
pub struct Proposals {
    base: Case,
    edits: Edits,
}

impl Proposals {
    /// The number of edits.
    pub fn len(&self) -> usize {
        match &self.edits {
            Edits::Text(edits) => edits.len(),
            Edits::Ir(edits, _) => edits.len(),
            Edits::Flags(edits) => edits.len(),
            Edits::IrAndFlags(_) => 1,
        }
    }

    /// Whether the round found nothing to edit.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The case with the chosen edits made, or `None` if the result is known to be invalid. Numbers past the end are
    /// ignored.
    pub fn apply(&self, chosen: &[usize]) -> Option<Case> {
        fn pick<'a, T>(edits: &'a [T], chosen: &'a [usize]) -> impl Iterator<Item = &'a T> {
            chosen.iter().filter_map(|&index| edits.get(index))
        }
        let base = &self.base;
        let edited = match &self.edits {
            Edits::Text(edits) => base.with_text(&text::apply(base.text(), pick(edits, chosen).flatten())),
            Edits::Ir(edits, repair) => {
                base.with_text(&ir::apply(&*base.module()?, pick(edits, chosen).flatten(), *repair)?)
            }
            Edits::Flags(edits) => base.with_flags(pipeline::apply(base.flags(), pick(edits, chosen))),
            Edits::IrAndFlags(_) if !chosen.contains(&0) => base.clone(),
            Edits::IrAndFlags((edit, flags)) => {
                base.with_text(&ir::apply(&*base.module()?, edit, Repair::Casts)?).with_flags(flags.clone())
            }
        };
        (!edited.has_lost_entry() || base.has_lost_entry()).then_some(edited)
    }
}

/// For passes with a single round.
pub(crate) fn once<T>(round: usize, list: impl FnOnce() -> Vec<T>) -> Option<Vec<T>> {
    (round == 0).then(list)
}
