//! A running program, however it was started.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Result;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::janitor::Group;

/// Dropping it kills it and what it has started.
pub trait Process: Send {
    fn group(&self) -> &Group;
    fn wait(&mut self, time: Duration) -> Result<Option<ExitStatus>>;
    /// Becomes readable when the process has ended.
    fn exit_notice(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}

/// Its stdout and stderr.
pub type Outputs = [OwnedFd; 2];

/// Waits until one of them can be read, and tells for each whether it can.
pub fn readable(fds: &[BorrowedFd], time: Duration) -> io::Result<Vec<bool>> {
    let mut polled: Vec<PollFd> = fds.iter().map(|&fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    match poll(&mut polled, PollTimeout::try_from(time).unwrap_or(PollTimeout::MAX)) {
        Ok(_) | Err(Errno::EINTR) => Ok(polled.iter().map(|fd| fd.any().unwrap_or(false)).collect()),
        Err(error) => Err(error.into()),
    }
}

pub fn discard() -> io::Result<OwnedFd> {
    Ok(std::fs::File::options().write(true).open("/dev/null")?.into())
}
