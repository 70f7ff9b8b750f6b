//! Which pass fails. We bisect for the shortest prefix of the pipeline that still fails, and report its last pass.
//! That needs no frames, so it serves a stripped build too.

use anyhow::Result;
use reducer_passes::{Flag, Pipeline};

use super::experiment::Experiment;
use crate::compiler::Printer;
use crate::model::{Role, as_single_flags, pass_names, retaining_passes, role};
use crate::support::cancel::Cancel;
use crate::support::first_where;

pub struct FailingPass {
    pub name: String,
    /// The flags that run only the passes before it.
    pub earlier: Vec<Flag>,
}

/// `None` if it fails without a pass. `expanded` is the command's pipeline, as the compiler spells it out.
pub fn failing(
    experiment: &Experiment,
    printer: &Printer,
    expanded: &Pipeline,
    cancel: &Cancel,
) -> Result<Option<FailingPass>> {
    let given = &experiment.known.case.command.flags;
    // By its spelling, a flag may be a pass, a whole pipeline, or an option of the tool's.
    let mut options = Vec::new();
    let mut has_pipeline = false;
    for flag in as_single_flags(given).into_iter().filter(|flag| role(flag) == Role::Pass) {
        if !expanded.passes().contains(&flag.name()) {
            let alone = printer.expand(&[retaining_passes(given, |_| false), vec![flag.clone()]].concat(), cancel)?;
            if alone.is_some_and(|pipeline| pipeline.passes().is_empty()) {
                options.push(flag.name().to_owned());
            } else {
                has_pipeline = true;
            }
        }
    }
    // The passes and pipelines of some flags, and those flags with only the first of them.
    let passes = |flags: &[Flag]| {
        Vec::from_iter(pass_names(flags).into_iter().enumerate().filter(|(_, name)| !options.contains(name)))
    };
    let first = |flags: &[Flag], count: usize| {
        let dropped = &passes(flags)[count..];
        retaining_passes(flags, |position| dropped.iter().all(|(other, _)| *other != position))
    };
    let explicit = [first(given, 0), vec![Flag::new(format!("--pass-pipeline={expanded}"))]].concat();
    let flags = if has_pipeline && experiment.fails_under(&explicit)? { &explicit } else { given };
    let count = first_where(passes(flags).len(), |count| experiment.fails_under(&first(flags, count)))?;
    Ok(count.checked_sub(1).map(|last| {
        let earlier = first(flags, last).into_iter().filter(|flag| last > 0 && role(flag) == Role::Pass).collect();
        FailingPass { name: passes(flags).swap_remove(last).1, earlier }
    }))
}
