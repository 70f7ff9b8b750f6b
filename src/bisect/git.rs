//! Running the user's git in one repository.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::release::Version;
use crate::support::cancel::Cancel;
use crate::support::{files, regex};

/// They undo the settings that would change what we parse.
const PLAIN_DIFF: [&str; 8] = [
    "--no-show-signature",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-follow",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--ignore-submodules=none",
];

#[derive(Clone)]
pub struct Repository {
    /// The top of its work tree, or the repository itself if it is bare.
    pub folder: PathBuf,
}

fn finish(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run git; install it")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git: {}", complaint.trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

impl Repository {
    pub fn open(folder: &Path) -> Result<Self> {
        let given = Self { folder: folder.to_owned() };
        let top =
            given.run(&["rev-parse", "--show-toplevel"]).or_else(|_| given.run(&["rev-parse", "--absolute-git-dir"]));
        Ok(Self { folder: top.with_context(|| format!("{} is no git repository", folder.display()))?.into() })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.folder).args(["-c", "core.quotePath=false"]).args(arguments).stdin(Stdio::null());
        // They would lead away from a submodule.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        command
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<String> {
        finish(&mut self.command(arguments)).or_else(|error| {
            Cancel::default().check()?;
            Err(error)
        })
    }

    /// For a change to the work tree, which Ctrl-C must not leave half done.
    pub(super) fn run_to_the_end(&self, arguments: &[&str]) -> Result<String> {
        finish(self.command(arguments).process_group(0))
    }

    pub(super) fn log(&self, arguments: &[&str]) -> Result<String> {
        self.run(&[&["log"], &PLAIN_DIFF[..], arguments].concat())
    }

    /// The lines of these commits' files in which one of the words stands, each with its file's path.
    pub(super) fn grep(&self, words: &[&str], commits: &[&str], globs: &[&str]) -> Result<Vec<(String, String)>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = self.command(&["grep", "--no-color", "--no-line-number", "--no-column", "-IFwz"]);
        command.args(words.iter().flat_map(|word| ["-e", word])).args(commits).arg("--").args(globs);
        let output = command.output().context("cannot run git; install it")?;
        Cancel::default().check()?;
        // Status 1 means that nothing matches.
        ensure!(matches!(output.status.code(), Some(0 | 1)), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
        let parse = |line: &str| {
            let (path, text) = line.split_once(':')?.1.split_once('\0')?;
            Some((path.to_owned(), text.to_owned()))
        };
        Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect())
    }

    /// The full hash of a revision.
    pub(super) fn commit(&self, revision: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    fn tagged(&self, version: &Version) -> Result<Option<String>> {
        let tags = self.run(&["tag", "--no-column"])?;
        let matching = tags.lines().filter(|tag| Version::of_tag(tag).is_some_and(|own| own.is_same_as(version)));
        // `v2026.08.01` is the release, and `nightly-2026.08.01` is not.
        Ok(matching.min_by_key(|tag| tag.len()).and_then(|tag| self.commit(&format!("refs/tags/{tag}"))))
    }

    /// For an end of `--range`: a revision, or a version that has a tag.
    pub fn commit_named(&self, name: &str) -> Result<String> {
        let by_version = || Version::parse(name).map(|version| self.tagged(&version)).transpose();
        match self.commit(name) {
            Some(commit) => Ok(commit),
            None => by_version()?.flatten().with_context(|| {
                format!("{} has no commit or tag `{name}`; `git fetch --tags` may bring it", self.folder.display())
            }),
        }
    }

    /// The commit that a build is of: by a hash in what it says of itself, or else by the tag of its version.
    pub fn commit_of_build(&self, tool: &str, says: &str) -> Result<String> {
        let mut hashes = regex!(r"\b[0-9a-f]{7,40}\b").find_iter(says);
        if let Some(commit) = hashes.find_map(|hash| self.commit(hash.as_str())) {
            return Ok(commit);
        }
        // A build between two releases has the number of the next, with `git` behind it.
        let released = regex!(r"\d+(\.\d+)+git").replace_all(says, "");
        for version in [&released, tool].into_iter().filter_map(Version::first_in) {
            if let Some(commit) = self.tagged(&version)? {
                return Ok(commit);
            }
        }
        let folder = self.folder.display();
        bail!(
            "no tag or commit of {folder} is known to be {tool} ({says}); fetch the tags, or give --repo with --range"
        )
    }

    /// A folder of ours inside git's own, where no checkout touches it and no status shows it.
    pub(super) fn own_folder(&self) -> Result<PathBuf> {
        let folder = self.folder.join(self.run(&["rev-parse", "--git-path", "mlir-crash"])?);
        files::create_folder(&folder)?;
        Ok(folder)
    }

    pub(super) fn is_bisecting(&self) -> bool {
        self.run(&["bisect", "log"]).is_ok()
    }

    /// The branch that is checked out.
    pub(super) fn branch(&self) -> Option<String> {
        let name = self.run(&["symbolic-ref", "--quiet", "HEAD"]).ok()?;
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// Git refuses to overwrite an untracked file, and here an ignored one too.
    pub(super) fn switch(&self, arguments: &[&str]) -> Result<()> {
        let checkout = ["checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"];
        self.run_to_the_end(&[&checkout[..], arguments, &["--"]].concat()).map(drop)
    }
}
