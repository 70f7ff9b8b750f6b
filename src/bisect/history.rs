//! The commits of a range, and what each of them changes.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};

use super::git::Repository;
use super::graph::Graph;
use super::submodules::SUBMODULE_MODE;
use crate::support::regex;

/// The files in which a compiler's functions and passes are defined.
pub(super) const SOURCES: [&str; 7] = ["*.cpp", "*.cc", "*.c", "*.h", "*.hpp", "*.td", "*.py"];

#[derive(Default)]
pub(super) struct Commit {
    pub hash: String,
    pub subject: String,
    pub files: Vec<String>,
    pub moved_submodules: Vec<SubmoduleMove>,
    pub is_merge: bool,
}

pub(super) struct SubmoduleMove {
    pub path: String,
    pub old: String,
    pub new: String,
}

pub struct History {
    pub(super) repository: Repository,
    pub(super) old: String,
    pub(super) new: String,
    /// In the order of the graph. The parents from outside the range come first, and have only their hashes.
    pub(super) commits: Vec<Commit>,
    pub(super) first_in_range: usize,
    pub(super) graph: Graph,
}

/// Docs and the inputs of tests cannot. A test's C++ can, as test passes are linked into opt tools.
pub(super) fn can_change_compiler(path: &str) -> bool {
    let is_doc = regex!(r"\.(md|rst|png|svg|jpg|pdf)$|(^|/)(docs?|\.github)/").is_match(path);
    let is_of_test = regex!(r"(^|/)(tests?|unittests)/").is_match(path) && !regex!(r"\.(cpp|cc|h|td)$").is_match(path);
    !is_doc && !is_of_test
}

impl Commit {
    /// Git shows no files for a merge, and yet two harmless sides may clash.
    pub fn can_change_compiler(&self) -> bool {
        self.is_merge || self.files.iter().any(|path| can_change_compiler(path))
    }

    /// From a line of `git log --raw`.
    fn add_change(&mut self, line: &str) {
        let Some((modes_and_hashes, path)) = line.split_once('\t') else { return };
        if let [SUBMODULE_MODE, SUBMODULE_MODE, old, new, _] = Vec::from_iter(modes_and_hashes.split(' '))[..] {
            self.moved_submodules.push(SubmoduleMove {
                path: path.to_owned(),
                old: old.to_owned(),
                new: new.to_owned(),
            });
        }
        self.files.push(path.to_owned());
    }
}

impl History {
    /// `old` and `new` are full hashes.
    pub fn read(repository: Repository, old: String, new: String) -> Result<Self> {
        let options = ["--topo-order", "--reverse", "--raw", "--no-abbrev", "--no-renames", "--format=%x00%H %P%n%s"];
        let log = repository.log(&[&options[..], &[&format!("{old}..{new}"), "--"]].concat())?;
        let mut in_range = Vec::new();
        for entry in log.split('\0').skip(1) {
            let mut lines = entry.lines();
            let mut hashes = lines.next().unwrap_or_default().split_whitespace();
            let hash = hashes.next().context("git's log has a commit without a hash")?.to_owned();
            let parents = Vec::from_iter(hashes);
            let subject = lines.next().unwrap_or_default().to_owned();
            let mut commit = Commit { hash, subject, is_merge: parents.len() > 1, ..Commit::default() };
            lines.filter_map(|line| line.strip_prefix(':')).for_each(|line| commit.add_change(line));
            in_range.push((commit, parents));
        }
        ensure!(!in_range.is_empty(), "there is no commit from {old:.12} to {new:.12}; give the older one first");

        let hashes: HashSet<&str> = in_range.iter().map(|(commit, _)| commit.hash.as_str()).collect();
        let all_parents = in_range.iter().flat_map(|(_, parents)| parents.iter().copied());
        let mut outside = Vec::from_iter(all_parents.filter(|parent| !hashes.contains(parent)));
        outside.sort_unstable();
        outside.dedup();
        let first_in_range = outside.len();
        let before =
            outside.into_iter().map(|hash| (Commit { hash: hash.to_owned(), ..Commit::default() }, Vec::new()));
        let (commits, parents): (Vec<Commit>, Vec<Vec<&str>>) = before.chain(in_range).unzip();
        let numbers = HashMap::<&str, usize>::from_iter(commits.iter().map(|commit| commit.hash.as_str()).zip(0..));
        let numbered = |parents: &Vec<&str>| parents.iter().map(|parent| numbers[parent]).collect();
        let graph = Graph { parents: parents.iter().map(numbered).collect() };
        Ok(Self { repository, old, new, commits, first_in_range, graph })
    }

    pub fn range(&self) -> String {
        format!("{}..{}", self.old, self.new)
    }

    pub(super) fn in_range(&self) -> impl Iterator<Item = (usize, &Commit)> {
        self.commits.iter().enumerate().skip(self.first_in_range)
    }

    /// The commits of the range that `git log` lists under these options, each with its diff of these paths.
    pub(super) fn diffs(&self, options: &[&str], paths: &[&str]) -> Result<Vec<(usize, String)>> {
        let range = self.range();
        let always = ["--patch", "--unified=0", "--full-history", "--reverse", "--format=%x00%H", &range];
        let log = self.repository.log(&[&always[..], options, &["--"], paths].concat())?;
        let numbers = HashMap::<&str, usize>::from_iter(self.in_range().map(|(number, it)| (it.hash.as_str(), number)));
        let entries = log.split('\0').filter_map(|entry| entry.split_once('\n'));
        Ok(entries.filter_map(|(hash, diff)| Some((*numbers.get(hash)?, diff.to_owned()))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docs_and_the_inputs_of_tests_cannot_change_the_compiler() {
        let inert = ["README.md", "mlir/docs/a.txt", ".github/ci.yml", "mlir/test/Dialect/a.mlir", "tests/BUILD"];
        let active = ["CMakeLists.txt", "third_party/llvm-project", "mlir/test/lib/TestPass.cpp", "lib/Latest/A.td"];
        assert_eq!((inert.map(can_change_compiler), active.map(can_change_compiler)), ([false; 5], [true; 4]));
    }
}
