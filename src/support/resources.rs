//! Running out of descriptors, processes or disk. That is our error, and must never pass for a compiler's answer.

use std::io;
use std::sync::OnceLock;

use nix::errno::Errno;

use super::cancel::Stopped;

#[derive(Clone, Copy, Debug)]
pub enum Exhausted {
    Descriptors,
    Processes,
    Disk,
}

impl std::fmt::Display for Exhausted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Descriptors => "out of file descriptors; raise `ulimit -n`, or lower -j",
            Self::Processes => "out of processes or threads; raise `ulimit -u`, or lower -j",
            Self::Disk => "out of disk space; free some, or set TMPDIR to another folder",
        })
    }
}

impl std::error::Error for Exhausted {}

impl Exhausted {
    fn of(error: &io::Error) -> Option<Self> {
        match Errno::from_raw(error.raw_os_error()?) {
            Errno::EMFILE | Errno::ENFILE => Some(Self::Descriptors),
            Errno::EAGAIN => Some(Self::Processes),
            Errno::ENOSPC | Errno::EDQUOT | Errno::EFBIG => Some(Self::Disk),
            _ => None,
        }
    }

    /// What has run out, if that is what an error comes down to.
    pub fn behind(error: &anyhow::Error) -> Option<Self> {
        error.chain().find_map(|cause| cause.downcast_ref().copied().or_else(|| Self::of(cause.downcast_ref()?)))
    }
}

/// A file of the compiler has changed since its first run.
#[derive(Debug)]
pub struct Rebuilt(pub std::path::PathBuf);

impl std::fmt::Display for Rebuilt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let path = self.0.display();
        write!(
            f,
            "{path} changed during the run. What has been saved holds for the old build; run the command again to continue"
        )
    }
}

impl std::error::Error for Rebuilt {}

/// Whether an error ends the whole job, as it is not about the input at hand.
pub fn is_fatal(error: &anyhow::Error) -> bool {
    error.is::<Stopped>() || error.is::<Rebuilt>() || Exhausted::behind(error).is_some()
}

static NOTICED: OnceLock<Exhausted> = OnceLock::new();

/// For code that does without a file it cannot open. If the cause was exhaustion, `check` fails from here on.
pub fn notice(error: &io::Error) {
    if let Some(exhausted) = Exhausted::of(error) {
        NOTICED.get_or_init(|| exhausted);
    }
}

pub fn check() -> Result<(), Exhausted> {
    NOTICED.get().map_or(Ok(()), |&exhausted| Err(exhausted))
}
