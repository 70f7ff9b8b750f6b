//! The passes that need the compiler, or may make a case larger. Each lists recipes, as data, and carries its own policy.

use std::collections::HashSet;

use reducer_passes::{Case, Flag, Level, Pipeline};

use crate::model::{FOLDING_PASSES, Role, as_single_flags, pass_names, retaining_passes, role, with_only_pass};
use crate::support::regex;

#[derive(Clone, Copy)]
pub struct Rewrite {
    pub name: &'static str,
    pub group: &'static str,
    pub summary: &'static str,
    /// To be tried in this order.
    pub recipes: fn(&Situation) -> Vec<Recipe>,
    /// Its result need not be smaller: it opens the way for other passes.
    pub may_grow: bool,
    /// It is tried once for each command, and not once for each case.
    pub is_one_shot: bool,
    /// The passes to run right after it wins.
    pub then: &'static [Level],
}

pub struct Situation<'a> {
    pub case: &'a Case,
    pub input: &'a Case,
    /// The command's passes can be run on their own, and may be where it fails.
    pub knows_passes: bool,
    /// As `Hints::is_distinctive`.
    pub is_distinctive: bool,
}

pub enum Recipe {
    /// Run this pass, and keep the command.
    Clean(Flag),
    /// Run the `first` passes, and keep the `rest` of the command.
    Advance { first: Vec<Flag>, rest: Vec<Flag> },
    /// Have the command's passes spelled out, for `expanded`.
    Expand,
    /// A case that needs no compiler to make.
    Ready(Case),
}

pub const EXPAND: Rewrite = Rewrite {
    name: "expand-pipelines",
    group: "command",
    summary: "expand named pipelines into their passes",
    recipes: |at| Vec::from_iter((at.knows_passes && pass_count(at.case.flags()) > 0).then_some(Recipe::Expand)),
    may_grow: true,
    is_one_shot: true,
    then: &[Level::Command],
};

/// The second half of `EXPAND`, under the same name.
pub const RESPELL: Rewrite =
    Rewrite { summary: "write an expanded pipeline as flags again", recipes: respell, ..EXPAND };

pub const ADVANCE: Rewrite = Rewrite {
    name: "advance-ir",
    summary: "run the passes before the failing one, and adopt their output",
    recipes: advance,
    is_one_shot: false,
    ..EXPAND
};

pub const PLAINEST: Rewrite = Rewrite {
    name: "plainest-pass",
    summary: "use --canonicalize or --sccp for a failure that any pass triggers, as in a fold",
    recipes: plainest,
    then: &[],
    ..EXPAND
};

const CANONICALIZE: Rewrite = Rewrite {
    name: "canonicalize",
    group: "compiler",
    summary: "the compiler's own pass, kept if its output is smaller",
    recipes: |_| clean("--canonicalize", true),
    may_grow: false,
    is_one_shot: false,
    then: &[],
};

pub const CLEANUPS: [Rewrite; 3] = [
    CANONICALIZE,
    Rewrite { name: "cse", recipes: |at| clean("--cse", repeats_an_operation(at.case)), ..CANONICALIZE },
    Rewrite {
        name: "symbol-dce",
        recipes: |at| clean("--symbol-dce", at.case.text().contains("sym_visibility")),
        ..CANONICALIZE
    },
];

/// Those that a user can list, choose or skip.
pub fn listed() -> impl Iterator<Item = Rewrite> {
    [EXPAND, ADVANCE, PLAINEST].into_iter().chain(CLEANUPS)
}

/// Each costs the start of a compiler, so it is run only where it has something to work on.
fn clean(pass: &str, has_chance: bool) -> Vec<Recipe> {
    Vec::from_iter(has_chance.then(|| Recipe::Clean(Flag::new(pass))))
}

/// In generic form.
pub fn operation_names() -> &'static regex::Regex {
    regex!(r#""([a-z_0-9]+\.[^" ]+)"\("#)
}

fn repeats_an_operation(case: &Case) -> bool {
    let mut seen = HashSet::new();
    operation_names().find_iter(case.text()).any(|name| !seen.insert(name.as_str()))
}

/// As many of the first passes as the failure allows.
fn advance(at: &Situation) -> Vec<Recipe> {
    let flags = at.case.flags();
    let recipe = |split| {
        let mut first = retaining_passes(flags, |position| position < split);
        first.retain(|flag| role(flag) == Role::Pass);
        Recipe::Advance { first, rest: retaining_passes(flags, |position| position >= split) }
    };
    (1..pass_count(flags)).rev().filter(|_| at.knows_passes).map(recipe).collect()
}

fn plainest(at: &Situation) -> Vec<Recipe> {
    let names = pass_names(at.case.flags());
    if !at.knows_passes || !at.is_distinctive || names.len() != 1 {
        return Vec::new();
    }
    let plainer = FOLDING_PASSES.into_iter().take_while(|name| *name != names[0]);
    plainer.map(|name| Recipe::Ready(at.case.with_flags(with_only_pass(at.case.flags(), name)))).collect()
}

/// A user who wrote flags gets flags.
fn respell(at: &Situation) -> Vec<Recipe> {
    let wrote_flags = at.input.flags().iter().all(|flag| flag.pipeline().is_none());
    let flags = as_single_flags(at.case.flags());
    Vec::from_iter((wrote_flags && flags != at.case.flags()).then(|| Recipe::Ready(at.case.with_flags(flags))))
}

/// The flags with `pipeline` in place of their passes, if it has more passes than they name.
pub fn expanded(flags: &[Flag], pipeline: &Pipeline) -> Option<Vec<Flag>> {
    let names = pipeline.passes();
    let written = pass_names(flags).iter().filter(|name| names.contains(&name.as_str())).count();
    if names.len() <= written.max(1) {
        return None;
    }
    let mut expanded = retaining_passes(flags, |_| false);
    expanded.push(Flag::new(format!("--pass-pipeline={pipeline}")));
    Some(expanded)
}

fn pass_count(flags: &[Flag]) -> usize {
    pass_names(flags).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_through_flags_and_pipelines() {
        let flags = ["--allow-unregistered-dialect", "--a", "-p=m(b,f(c))"].map(Flag::new);
        assert_eq!(pass_count(&flags), 3);
        assert_eq!(
            retaining_passes(&flags, |position| position == 2),
            ["--allow-unregistered-dialect", "-p=m(f(c))"].map(Flag::new)
        );
    }
}
