//! Other options for the passes.

use super::draft::{Draft, code};
use crate::pipeline::split;
use crate::{Flag, Pipeline};

/// The flags once for each change that `changes` lists for a pass. That takes the name and the options, and gives words
/// and new options.
fn each_pass(flags: &[Flag], changes: impl Fn(&str, &[String]) -> Vec<(String, Vec<String>)>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for (index, flag) in flags.iter().enumerate() {
        let mut offer = |words, value: String| {
            let mut flags = flags.to_vec();
            flags[index] = flag.with_value(&value);
            drafts.push(Draft { words, edit: Vec::new(), flags: Some(flags) });
        };
        let Some(pipeline) = flag.pipeline() else {
            let options = flag.value().and_then(|value| split(value, ' ')).unwrap_or_default();
            let options = Vec::from_iter(options.into_iter().map(str::to_owned));
            changes(flag.name(), &options).into_iter().for_each(|(words, options)| offer(words, options.join(" ")));
            continue;
        };
        for (position, (name, options)) in passes(&pipeline).into_iter().enumerate() {
            for (words, options) in changes(&name, &options) {
                let mut changed = pipeline.clone();
                changed.edit(|at, pass| {
                    if at == position {
                        pass.options = options.clone();
                    }
                    true
                });
                offer(words, changed.to_string());
            }
        }
    }
    drafts
}

fn passes(pipeline: &Pipeline) -> Vec<(String, Vec<String>)> {
    let mut options = Vec::new();
    pipeline.clone().edit(|_, pass| {
        options.push(pass.options.clone());
        true
    });
    pipeline.passes().into_iter().map(str::to_owned).zip(options).collect()
}

/// Without each option that the command gives a pass. Any other flag would take the next word for its value.
pub fn given(flags: &[Flag], expanded: &Pipeline) -> Vec<Draft> {
    each_pass(flags, |name, options| {
        let without = |dropped: &String| {
            let words = format!("needs {} on {}", code(dropped), code(&format!("--{name}")));
            (words, options.iter().filter(|option| *option != dropped).cloned().collect())
        };
        options.iter().filter(|_| expanded.passes().contains(&name)).map(without).collect()
    })
}

/// With the opposite of each switch that the command leaves as it is.
pub fn defaults(flags: &[Flag], expanded: &Pipeline) -> Vec<Draft> {
    let known = passes(expanded);
    each_pass(flags, |name, options| {
        let opposite = |default: &String| {
            let (key, value) = default.split_once('=')?;
            let new = format!("{key}={}", !value.parse::<bool>().ok()?);
            let words =
                format!("fails with {} on {}, not with {}", code(default), code(&format!("--{name}")), code(&new));
            let is_given = options.iter().any(|option| option.split('=').next() == Some(key));
            (!is_given).then(|| (words, [options, &[new]].concat()))
        };
        let defaults = known.iter().find(|(other, _)| other == name).into_iter().flat_map(|(_, defaults)| defaults);
        defaults.filter_map(opposite).collect()
    })
}
