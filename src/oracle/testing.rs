//! Test cases for unit tests.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use reducer_passes::Case;

use super::case::TestCase;
use super::kinds;
use crate::compiler::Toolbox;
use crate::exec::fake::{Fake, Reply};
use crate::exec::{Limits, Tuning};
use crate::model::{Command, Input, Program};
use crate::trace::{Cause, Failure, Kind, sample};

/// With this before it, a program need not exist. Neither is started, as a fake takes their place.
const LAUNCHER: &str = "/bin/sh";

/// The candidate under an oracle for crashes.
pub fn case(candidate: &Case) -> TestCase {
    TestCase {
        command: Command::new(
            Program { launcher: vec![LAUNCHER.into()], ..Program::new("fake-opt") },
            candidate.flags().to_vec(),
        ),
        input: Input::Text(candidate.clone()),
        limits: Limits { time: Duration::from_secs(10), cutoff: None, mebibytes: u64::MAX },
        tuning: Tuning::default(),
        oracle: kinds::crashes(),
        other_oracles: Vec::new(),
        counts_crashes: true,
        origin: Default::default(),
    }
}

/// A toolbox in which the fake stands in for every program.
pub fn toolbox(fake: &Arc<Fake>) -> Toolbox {
    let fake = fake.clone();
    Toolbox::with_fakes(move |_| fake.clone())
}

/// A crash in these frames that the guarded heap has traced to a use after free.
pub fn misuse(frames: &str) -> Reply {
    let failure = sample(Kind::Signal, frames);
    let cause = Cause::new("use after free", failure.frames.clone(), Vec::new());
    Reply::Fails(Failure { cause: Some(cause.into()), ..failure }.into())
}

/// Two builds on disk, `old-opt` and `new-opt`, for tests that need a program to be found by its name.
pub struct Builds {
    pub folder: tempfile::TempDir,
    pub toolbox: Toolbox,
}

impl Builds {
    pub fn new(old: Arc<Fake>, new: Arc<Fake>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["old-opt", "new-opt"] {
            std::fs::write(folder.path().join(name), name).unwrap();
            std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let toolbox =
            Toolbox::with_fakes(move |name| if name.ends_with("old-opt") { old.clone() } else { new.clone() });
        Self { folder, toolbox }
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().to_owned()
    }
}
