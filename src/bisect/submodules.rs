//! Keeping submodules at the commits that the checkout wants.
//!
//! `git submodule update` will not do. It overwrites ignored files, and passes over a submodule that was cloned by hand.

use anyhow::{Context, Result};

use super::git::Repository;

pub(super) const SUBMODULE_MODE: &str = "160000";

pub(super) struct Submodule {
    pub repository: Repository,
    wanted: String,
}

impl Submodule {
    fn head(&self) -> String {
        self.repository.commit("HEAD").unwrap_or_default()
    }

    fn update(&self) -> Result<()> {
        let repository = &self.repository;
        let head = self.head();
        if head == self.wanted {
            return Ok(());
        }
        if repository.commit(&self.wanted).is_none() {
            repository.run(&["fetch", "--quiet", "origin", &self.wanted])?;
        }
        // A commit that the user has made on no branch would be lost.
        if repository.run(&["for-each-ref", "--count=1", "--contains", &head])?.is_empty() {
            repository.run(&["update-ref", &format!("refs/mlir-crash/{head}"), &head])?;
        }
        repository.switch(&["--detach", &self.wanted])
    }
}

impl Repository {
    /// Those that are checked out, without their own submodules.
    pub(super) fn submodules(&self) -> Result<Vec<Submodule>> {
        if !self.folder.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let parse = |entry: &str| {
            let (about, path) = entry.split_once('\t')?;
            let [SUBMODULE_MODE, wanted, _] = Vec::from_iter(about.split(' '))[..] else { return None };
            let folder = self.folder.join(path);
            folder.join(".git").exists().then(|| Submodule { repository: Self { folder }, wanted: wanted.to_owned() })
        };
        Ok(self.run(&["ls-files", "--stage", "-z"])?.split('\0').filter_map(parse).collect())
    }

    pub(super) fn has_stale_submodule(&self) -> Result<bool> {
        for submodule in self.submodules()? {
            if submodule.head() != submodule.wanted || submodule.repository.has_stale_submodule()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn update_submodules(&self) -> Result<()> {
        for submodule in self.submodules()? {
            submodule.update().with_context(|| format!("in {}", submodule.repository.folder.display()))?;
            submodule.repository.update_submodules()?;
        }
        Ok(())
    }
}
