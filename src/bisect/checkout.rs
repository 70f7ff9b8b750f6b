//! Borrowing the user's work tree for a search, and putting it back.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::git::Repository;

pub(super) struct Checkout<'a> {
    repository: &'a Repository,
    /// The branch, or else the commit, that the user had checked out.
    home: String,
    /// It has `home`, and the commits between which we are moving. So a search that was killed still finds its way back.
    note: PathBuf,
    _lock: File,
}

impl<'a> Checkout<'a> {
    pub fn borrow(repository: &'a Repository) -> Result<Self> {
        let name = repository.folder.display();
        let folder = repository.own_folder()?;
        let lock = File::open(&folder)?;
        ensure!(lock.try_lock().is_ok(), "another search is using {name}; wait for it, or use another work tree");
        let changes = repository
            .run(&["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked"])
            .with_context(|| format!("--build needs a work tree in {name}"))?;
        ensure!(
            changes.is_empty(),
            "{name} has changes, which a search could lose; commit or stash them first:\n{changes}"
        );

        let head = repository.commit("HEAD").with_context(|| format!("{name} has no commit checked out"))?;
        let branch = repository.run(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok();
        let note = folder.join("checkout");
        let earlier = fs::read_to_string(&note).unwrap_or_default();
        let earlier_home = earlier.split_once(' ').filter(|(_, visited)| visited.contains(&head));
        let home = branch.or(earlier_home.map(|(home, _)| home.to_owned())).unwrap_or(head);
        Ok(Self { repository, home, note, _lock: lock })
    }

    /// Git refuses to overwrite an untracked file, and here an ignored one too.
    fn switch(&self, arguments: &[&str]) -> Result<()> {
        let checkout = ["checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"];
        self.repository.run_to_the_end(&[&checkout[..], arguments, &["--"]].concat()).map(drop)
    }

    pub fn visit(&self, commit: &str) -> Result<()> {
        let head = self.repository.commit("HEAD").unwrap_or_default();
        let cannot_write = || format!("cannot write {}", self.note.display());
        fs::write(&self.note, format!("{} {head} {commit}", self.home)).with_context(cannot_write)?;
        self.switch(&["--detach", commit]).with_context(|| format!("cannot check out {commit:.12}"))
    }

    pub fn put_back(self) -> Result<()> {
        let way_out =
            || format!("cannot put the checkout back; run `git checkout {}` and `git submodule update`", self.home);
        self.switch(&[&self.home]).and_then(|()| self.repository.update_submodules()).with_context(way_out)?;
        _ = fs::remove_file(&self.note);
        Ok(())
    }
}
