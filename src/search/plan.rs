//! The steps of a reduction, as a table, and the loop that goes through it.

use std::time::Duration;

use anyhow::Result;
use rayon::prelude::*;
use reducer_passes::Level::{self, Bulk, Command, Custom, Detail, Line, Output, Spelling, Structure, Tidy, Token};
use reducer_passes::{Case, Flag};

use super::cache::key;
use super::rewrites::{self, Recipe, Rewrite, Situation};
use super::setup::{Lead, Setup};
use super::state::{Phase, Search};

use crate::compiler::Syntax;

enum Step {
    /// The library's passes of these levels, to their fixed point.
    Passes(&'static [Level]),
    /// The same, with these rewrites tried between sweeps. A rewrite that wins only after the last costs another.
    Sweeps(&'static [Level], &'static [Rewrite]),
    /// The first of these that wins.
    Rewrites(&'static [Rewrite]),
    /// Each in turn.
    Steps(&'static [Step]),
    /// The passes of these levels, on what a program is seen to do.
    Observe(&'static [Level]),
    FollowLeads,
    CountOperations,
    CutByKinds,
    GenericForm,
    StartAudit,
    FinishAudit,
    CustomSyntax,
}

const TEXT: Step = Step::Passes(&[Line, Tidy, Spelling, Token]);
const COMMAND: Step = Step::Steps(&[
    Step::Passes(&[Command]),
    Step::Rewrites(&[rewrites::EXPAND]),
    Step::Rewrites(&[rewrites::ADVANCE]),
    Step::Rewrites(&[rewrites::RESPELL]),
]);
const LAST_TOUCHES: &[Step] = &[Step::Passes(&[Tidy])];

/// A stage runs while the search is in its phase. It is repeated as long as a step after its first wins, as that can
/// open the way for the first again.
const PLAN: &[(Phase, &[Step])] = &[
    (
        Phase::Text,
        &[Step::Steps(&[Step::FollowLeads, Step::Passes(&[Bulk]), Step::CountOperations, Step::CutByKinds, COMMAND])],
    ),
    // What text passes leave may be free of whatever kept the input from being printed.
    (Phase::Text, &[Step::GenericForm, TEXT, COMMAND]),
    (Phase::Operations, &[Step::Observe(&[Output])]),
    (
        Phase::Operations,
        &[
            Step::Sweeps(&[Structure, Detail, Spelling], &rewrites::CLEANUPS),
            Step::StartAudit,
            Step::Observe(&[Output]),
            Step::Rewrites(&rewrites::CLEANUPS),
            COMMAND,
            Step::FinishAudit,
        ],
    ),
    (Phase::Operations, &[Step::Rewrites(&[rewrites::PLAINEST])]),
    (Phase::Operations, &[Step::CustomSyntax]),
    (Phase::Finish { has_seen_all: true }, &[Step::Passes(&[Custom])]),
    // After the passes over operations, dropping lines and tokens costs hundreds of tests and gives only invalid IR.
    (Phase::Finish { has_seen_all: true }, LAST_TOUCHES),
    (Phase::Finish { has_seen_all: false }, &[TEXT]),
    (Phase::Finish { has_seen_all: false }, LAST_TOUCHES),
];

impl Search<'_> {
    /// Runs every stage to its fixed point.
    pub fn run_plan(&mut self) -> Result<()> {
        for &(phase, steps) in PLAN {
            while self.run_stage(phase, steps)? {}
        }
        Ok(())
    }

    /// Returns whether it is to be repeated.
    fn run_stage(&mut self, phase: Phase, steps: &[Step]) -> Result<bool> {
        let mut has_later_step_won = false;
        for (index, step) in steps.iter().enumerate() {
            if self.forms.phase == phase && self.run_step(step)? && index > 0 {
                has_later_step_won = true;
            }
        }
        Ok(has_later_step_won)
    }

    /// Returns whether it has changed what there is to win.
    fn run_step(&mut self, step: &Step) -> Result<bool> {
        match step {
            Step::Passes(levels) => self.run_passes(levels),
            Step::Sweeps(levels, between) => self.run_sweeps(levels, between),
            Step::Rewrites(rewrites) => self.run_rewrites(rewrites),
            Step::Steps(steps) => steps.iter().try_fold(false, |has_won, step| Ok(self.run_step(step)? || has_won)),
            Step::Observe(levels) => self.run_observed(levels),
            Step::FollowLeads => self.follow_leads(),
            Step::CountOperations => self.count_input_operations().map(|()| false),
            Step::CutByKinds => self.cut_by_kinds(),
            Step::GenericForm => self.adopt_generic_form().map(|()| false),
            Step::StartAudit => {
                self.start_audit();
                Ok(false)
            }
            Step::FinishAudit => self.finish_audit(),
            Step::CustomSyntax => self.return_to_custom_syntax().map(|()| false),
        }
    }

    fn run_sweeps(&mut self, levels: &[Level], between: &[Rewrite]) -> Result<bool> {
        let (before, mut cursor) = (self.best.clone(), self.cursor(levels).pausing());
        loop {
            cursor = self.run_cursor(cursor)?;
            if !cursor.has_paused() {
                return Ok(self.has_won_since(&before));
            }
            let has_won = self.run_rewrites(between)?;
            cursor.resume(has_won.then(|| self.best.clone()));
        }
    }

    /// What was observed holds for one case only, so each win calls for another run.
    fn run_observed(&mut self, levels: &[Level]) -> Result<bool> {
        let mut has_won = false;
        while let Some(observed) = self.cache.check.observe_values(&self.best, &self.setup.cancel)? {
            self.best = observed;
            if !self.run_passes(levels)? {
                break;
            }
            has_won = true;
        }
        Ok(has_won)
    }

    fn follow_leads(&mut self) -> Result<bool> {
        for Lead { name, case: lead } in std::mem::take(&mut self.leads) {
            if self.setup.passes.keep.allows(&self.best, &lead) && self.adopt(name, &lead)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// It counts as tried from here on.
    fn is_untried(&mut self, rewrite: &Rewrite) -> bool {
        if rewrite.is_one_shot {
            self.tried_on_commands.insert((rewrite.summary, self.best.flags().to_vec()))
        } else {
            self.forms.tried_on_cases.insert((rewrite.name, key(&self.best)))
        }
    }

    fn run_rewrites(&mut self, rewrites: &[Rewrite]) -> Result<bool> {
        let knows_passes = self.setup.rewriter.runs_passes() && self.hints().may_fail_in_pass;
        let is_distinctive = self.hints().is_distinctive;
        let mut recipes = Vec::new();
        for rewrite in rewrites.iter().filter(|rewrite| self.setup.passes.has(rewrite.name)) {
            let own =
                (rewrite.recipes)(&Situation { case: &self.best, input: &self.input, knows_passes, is_distinctive });
            if !own.is_empty() && self.is_untried(rewrite) {
                recipes.extend(own.into_iter().map(|recipe| (rewrite, recipe)));
            }
        }
        for batch in recipes.chunks(self.setup.pool.current_num_threads()) {
            let cutoff = self.hints().cutoff;
            let cook =
                |(_, recipe): &(_, Recipe)| cook(recipe, &self.best, &self.forms.print_flags, cutoff, self.setup);
            let cases: Vec<Option<Case>> =
                self.setup.pool.install(|| batch.par_iter().map(cook).collect::<Result<_>>())?;
            for ((rewrite, _), case) in batch.iter().zip(cases) {
                if let Some(case) = case.filter(|case| rewrite.may_grow || case.size() < self.best.size())
                    && self.setup.passes.keep.allows(&self.best, &case)
                    && self.adopt(rewrite.name, &case)?
                {
                    self.run_passes(rewrite.then)?;
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// `cutoff` is for a clean-up, which may hang where the command does.
fn cook(
    recipe: &Recipe,
    best: &Case,
    print_flags: &[Flag],
    cutoff: Option<Duration>,
    setup: &Setup,
) -> Result<Option<Case>> {
    let Setup { rewriter, cancel, .. } = setup;
    let run =
        |passes: &[_], cutoff| rewriter.print(best, &[passes, print_flags].concat(), Syntax::Generic, cutoff, cancel);
    Ok(match recipe {
        Recipe::Clean(pass) => run(std::slice::from_ref(pass), cutoff)?,
        Recipe::Advance { first, rest } => run(first, None)?.map(|output| output.with_flags(rest.clone())),
        Recipe::Expand => {
            let pipeline = rewriter.expand(best.flags(), cancel)?;
            pipeline
                .and_then(|pipeline| rewrites::expanded(best.flags(), &pipeline))
                .map(|flags| best.with_flags(flags))
        }
        Recipe::Ready(case) => Some(case.clone()),
    })
}
