//! Passes that get another flag within the range, so that each commit is asked under the name that it knows.

use std::collections::BTreeSet;

use anyhow::Result;
use reducer_passes::Flag;

use super::history::{History, SOURCES};
use crate::model::{Role, pass_names, role};
use crate::reproducer::Reproducer;
use crate::support::regex;

/// A pass whose name is less like the old one has only taken its place in the file.
const LEAST_LIKENESS: f32 = 0.5;

#[derive(Debug, PartialEq)]
pub(super) struct Rename {
    pub commit: usize,
    pub old: String,
    pub new: String,
}

/// In the order of their commits.
pub(super) struct Renames(pub Vec<Rename>);

/// The old and the new name, if a hunk of the diff puts a like name in the place of this one, or the reverse.
fn renamed_in(diff: &str, name: &str) -> Option<(String, String)> {
    diff.split("\n@@").find_map(|hunk| {
        let [removed, added] = ['-', '+'].map(|sign| {
            let lines = hunk.lines().filter(|line| line.starts_with(sign));
            let quoted = lines.flat_map(|line| regex!(r#""([\w-]+)""#).captures_iter(line));
            BTreeSet::from_iter(quoted.map(|found| found[1].to_owned()))
        });
        let pairs = removed.difference(&added).flat_map(|old| added.difference(&removed).map(move |new| (old, new)));
        let likeness = |(old, new): &(&String, &String)| similar::TextDiff::from_chars(*old, *new).ratio();
        let own = pairs.filter(|pair| (pair.0 == name || pair.1 == name) && likeness(pair) >= LEAST_LIKENESS);
        own.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).map(|(old, new)| (old.clone(), new.clone()))
    })
}

fn with_name(flag: &Flag, from: &str, to: &str) -> Flag {
    if let Some(value) = flag.value().filter(|_| flag.pipeline().is_some()) {
        let rename = |word: &regex::Captures| if &word[0] == from { to.to_owned() } else { word[0].to_owned() };
        return flag.with_value(&regex!(r"[\w.-]+").replace_all(value, rename));
    }
    if role(flag) != Role::Pass || flag.name() != from {
        return flag.clone();
    }
    Flag::new(format!("--{to}")).with_value(flag.value().unwrap_or_default())
}

impl Renames {
    pub fn find(history: &History, reproducer: &Reproducer) -> Result<Self> {
        let stages = reproducer.invocations.iter().flat_map(|invocation| &invocation.stages);
        let mut open = Vec::from_iter(stages.flat_map(|stage| pass_names(&stage.flags)));
        let mut seen = BTreeSet::new();
        let mut renames = Vec::new();
        while let Some(name) = open.pop() {
            let quoted = format!("\"{name}\"");
            let is_at =
                |end: &str| history.repository.grep(&[&quoted], &[end], &SOURCES).map(|lines| !lines.is_empty());
            if !seen.insert(name.clone()) || (is_at(&history.old)? && is_at(&history.new)?) {
                continue;
            }
            for (commit, diff) in
                history.diffs(&["--find-renames=30", "--pickaxe-all", &format!("-S{quoted}")], &SOURCES)?
            {
                if let Some((old, new)) = renamed_in(&diff, &name) {
                    open.extend([old.clone(), new.clone()]);
                    renames.push(Rename { commit, old, new });
                }
            }
        }
        renames.sort_by_key(|rename| rename.commit);
        renames.dedup();
        Ok(Self(renames))
    }

    /// The reproducer as this commit would have it, and words that say what is changed.
    pub fn apply(&self, reproducer: &Reproducer, history: &History, commit: usize) -> (Reproducer, Vec<String>) {
        let is_past = history.graph.ancestors([commit]);
        let forward = self.0.iter().filter(|it| is_past[it.commit]).map(|it| (&it.old, &it.new));
        let backward = self.0.iter().rev().filter(|it| !is_past[it.commit]).map(|it| (&it.new, &it.old));
        let mut renamed = reproducer.clone();
        let mut changes = Vec::new();
        for (from, to) in forward.chain(backward) {
            for stage in renamed.invocations.iter_mut().flat_map(|invocation| &mut invocation.stages) {
                if pass_names(&stage.flags).contains(from) {
                    *stage =
                        stage.with_flags(&Vec::from_iter(stage.flags.iter().map(|flag| with_name(flag, from, to))));
                    changes.push(format!("with `--{to}` for `--{from}`"));
                }
            }
        }
        changes.dedup();
        (renamed, changes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_is_a_like_name_in_the_same_place() {
        let diff = |new: &str| {
            format!("\n@@ -1 +1 @@\n-def A : Pass<\"loop-tile\", \"FuncOp\">\n+def A : Pass<\"{new}\", \"FuncOp\">\n")
        };
        let pair = Some(("loop-tile".to_owned(), "affine-loop-tile".to_owned()));
        assert_eq!(renamed_in(&diff("affine-loop-tile"), "loop-tile"), pair);
        assert_eq!(renamed_in(&diff("affine-loop-tile"), "affine-loop-tile"), pair);
        assert_eq!(renamed_in(&diff("symbol-dce"), "loop-tile"), None);
    }

    #[test]
    fn a_pass_is_renamed_as_a_flag_and_in_a_pipeline() {
        let renamed = |flag: &str| Vec::from_iter(with_name(&Flag::new(flag), "tile", "tiling").words()).join(" ");
        assert_eq!(
            [renamed("--tile"), renamed("--tile=size=2"), renamed("--retile")],
            ["--tiling", "--tiling=size=2", "--retile"]
        );
        assert_eq!(
            renamed("--pass-pipeline=builtin.module(tile{a=1},loop-tile)"),
            "--pass-pipeline=builtin.module(tiling{a=1},loop-tile)"
        );
    }
}
