//! Borrowing the user's work tree for a search, and putting it back.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::git::Repository;

/// Each shows that git is in the middle of something, which a checkout would make it forget.
const UNFINISHED: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

pub struct Checkout {
    repository: Repository,
    /// The branch, or else the commit, that the user had checked out.
    home: String,
    submodule_branches: Vec<(Repository, String)>,
    /// It has `home`, and the commits between which we are moving. So a search that was killed still finds its way back.
    note: PathBuf,
    _lock: File,
}

fn changes(repository: &Repository) -> Result<String> {
    repository.run(&["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked"])
}

impl Checkout {
    /// Also puts back what a search that was killed has left.
    pub fn borrow(repository: &Repository) -> Result<Self> {
        let name = repository.folder.display();
        let folder = repository.own_folder()?;
        let lock = File::open(&folder)?;
        ensure!(lock.try_lock().is_ok(), "another search is using {name}; wait for it, or use another work tree");
        let changes = changes(repository).with_context(|| format!("--build needs a work tree in {name}"))?;
        ensure!(
            changes.is_empty(),
            "{name} has changes, which a search could lose; commit or stash them first:\n{changes}"
        );
        ensure!(
            UNFINISHED.iter().all(|head| repository.commit(head).is_none()),
            "{name} is in the middle of a merge, a cherry-pick or a revert; finish or abort that first"
        );

        let head = repository.commit("HEAD").with_context(|| format!("{name} has no commit checked out"))?;
        let note = folder.join("checkout");
        let earlier = fs::read_to_string(&note).unwrap_or_default();
        let earlier_home = earlier.split_once(' ').filter(|(_, visited)| visited.contains(&head));
        let home = repository.branch().or(earlier_home.map(|(home, _)| home.to_owned())).unwrap_or(head);
        let mut submodule_branches = Vec::new();
        for submodule in repository.submodules()? {
            submodule_branches.extend(submodule.repository.branch().map(|branch| (submodule.repository, branch)));
        }
        let checkout = Self { repository: repository.clone(), home, submodule_branches, note, _lock: lock };
        if earlier_home.is_some() {
            checkout.put_back()?;
        }
        Ok(checkout)
    }

    pub(super) fn visit(&self, commit: &str) -> Result<()> {
        let head = self.repository.commit("HEAD").unwrap_or_default();
        let cannot_write = || format!("cannot write {}", self.note.display());
        fs::write(&self.note, format!("{} {head} {commit}", self.home)).with_context(cannot_write)?;
        self.repository.switch(&["--detach", commit]).with_context(|| format!("cannot check out {commit:.12}"))
    }

    /// A verdict is on a commit, so nobody may have changed the source while that was being built.
    pub(super) fn ensure_is_at(&self, commit: &str) -> Result<()> {
        let head = self.repository.commit("HEAD").unwrap_or_default();
        ensure!(
            head == commit,
            "HEAD moved to {head} during the build; `git branch NAME {head:.12}` keeps that commit"
        );
        let changes = changes(&self.repository)?;
        ensure!(
            changes.is_empty(),
            "tracked files changed during the build; undo or stash that, and run the command again:\n{changes}"
        );
        Ok(())
    }

    pub(super) fn put_back(&self) -> Result<()> {
        let way_out =
            || format!("cannot put the checkout back; run `git checkout {}` and `git submodule update`", self.home);
        self.repository
            .switch(&[&self.home])
            .and_then(|()| self.repository.update_submodules())
            .with_context(way_out)?;
        for (submodule, branch) in &self.submodule_branches {
            submodule.switch(&[branch]).with_context(way_out)?;
        }
        _ = fs::remove_file(&self.note);
        Ok(())
    }
}
