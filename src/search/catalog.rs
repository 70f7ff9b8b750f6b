//! Every pass that a user can list, choose or skip: the library's, and the rewrites.

use anyhow::{Result, bail};
use reducer_passes::{Case, Level, Pass};

use super::keep::Keep;
use super::rewrites;

/// This one runs before the search, which gets its result as a lead.
pub const LLVM_REDUCE: &str = "llvm-reduce";

#[derive(serde::Serialize)]
pub struct Entry {
    pub name: &'static str,
    pub group: &'static str,
    pub summary: &'static str,
}

pub fn catalog() -> Vec<Entry> {
    let group = |level| match level {
        Level::Command => "command",
        Level::Structure | Level::Detail | Level::Output => "operations",
        Level::Spelling => "types-and-attributes",
        _ => "text",
    };
    let mut entries: Vec<Entry> = Pass::all()
        .iter()
        .map(|pass| Entry { name: pass.name(), group: group(pass.level()), summary: pass.summary() })
        .collect();
    entries.extend(rewrites::listed().map(|pass| Entry { name: pass.name, group: pass.group, summary: pass.summary }));
    entries.push(Entry { name: LLVM_REDUCE, group: "compiler", summary: "hand LLVM IR to llvm-reduce" });
    entries.sort_by_key(|entry| {
        ["command", "operations", "types-and-attributes", "compiler", "text"]
            .iter()
            .position(|group| *group == entry.group)
    });
    entries
}

#[derive(Clone, Default)]
pub struct Selection {
    left_out: Vec<&'static str>,
    pub keep: Keep,
}

impl Selection {
    /// Both lists hold names of passes or of groups. An empty `only` is all.
    pub fn new(only: &[String], skip: &[String]) -> Result<Self> {
        let catalog = catalog();
        let names = |list: &[String], entry: &Entry| list.iter().any(|name| name == entry.name || name == entry.group);
        if let Some(unknown) =
            only.iter().chain(skip).find(|&name| !catalog.iter().any(|entry| names(std::slice::from_ref(name), entry)))
        {
            bail!("there is no pass `{unknown}`; `mlir-crash passes` lists them");
        }
        let is_left_out = |entry: &&Entry| names(skip, entry) || (!only.is_empty() && !names(only, entry));
        Ok(Self {
            left_out: catalog.iter().filter(is_left_out).map(|entry| entry.name).collect(),
            keep: Keep::default(),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        !self.left_out.contains(&name)
    }

    /// The case after the first round of each pass of this level, with no test. `None` if none has an edit.
    pub fn with_all_edits(&self, case: &Case, level: Level) -> Option<Case> {
        let mut edited = None;
        for pass in self.of_levels(&[level]) {
            let before = edited.as_ref().unwrap_or(case);
            let edits = pass.propose(before, 0).filter(|edits| pass.suits(before) && !edits.is_empty());
            let after = edits.and_then(|edits| edits.apply(&Vec::from_iter(0..edits.len())));
            edited = after.filter(|after| self.keep.allows(before, after)).or(edited);
        }
        edited
    }

    pub fn of_levels(&self, levels: &[Level]) -> Vec<&'static Pass> {
        Pass::all().iter().filter(|pass| levels.contains(&pass.level()) && self.has(pass.name())).collect()
    }
}
