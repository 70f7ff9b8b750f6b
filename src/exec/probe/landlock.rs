//! The same rules as `src/exec/landlock.rs` sets, by system calls: this library is built without crates.

use std::ffi::{c_int, c_long};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::abi::{O_PATH, PR_SET_NO_NEW_PRIVS, SYS_ADD_RULE, SYS_CREATE_RULESET, SYS_RESTRICT_SELF};
use crate::sys::{prctl, syscall};

const EXECUTE: u64 = 1;
const WRITE_FILE: u64 = 1 << 1;
/// Removing and making every sort of file.
const CHANGE_FOLDER: u64 = 0b1_1111_1111 << 4;
const MOVE: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;
const BIND_AND_CONNECT: u64 = 0b11;
const SIGNALS_AND_ABSTRACT_SOCKETS: u64 = 0b11;

#[repr(C, packed)]
struct PathRule {
    allowed: u64,
    fd: c_int,
}

fn checked(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn version() -> c_long {
    // SAFETY: with the flag 1, the call reads no memory and returns the version.
    unsafe { syscall(SYS_CREATE_RULESET, 0usize, 0usize, 1usize) }
}

/// From now on, this thread and its children write only under `writable`, and start only what is under `startable`.
pub fn confine<'a>(writable: &Path, startable: impl Iterator<Item = &'a Path>) -> io::Result<()> {
    let since = |first: c_long, rights: u64| if version() >= first { rights } else { 0 };
    let writes = WRITE_FILE | CHANGE_FOLDER | since(2, MOVE) | since(3, TRUNCATE);
    let handled = [EXECUTE | writes, since(4, BIND_AND_CONNECT), since(6, SIGNALS_AND_ABSTRACT_SOCKETS)];
    // SAFETY: the kernel reads as many bytes as we say, and returns a new descriptor.
    let ruleset = unsafe {
        let fd = checked(syscall(SYS_CREATE_RULESET, handled.as_ptr(), size_of_val(&handled), 0usize))?;
        OwnedFd::from_raw_fd(fd as c_int)
    };
    let allow = |path: &Path, allowed: u64| {
        let file = File::options().read(true).custom_flags(O_PATH).open(path)?;
        let rule = PathRule { allowed, fd: file.as_raw_fd() };
        // SAFETY: a rule of type 1 has this layout.
        checked(unsafe { syscall(SYS_ADD_RULE, ruleset.as_raw_fd(), 1usize, &raw const rule, 0usize) })
    };
    allow(writable, writes)?;
    allow(Path::new("/dev/null"), WRITE_FILE)?;
    for path in startable.filter(|path| path.exists()) {
        allow(path, EXECUTE)?;
    }
    // SAFETY: both calls take integers only.
    unsafe {
        checked(prctl(PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize).into())?;
        checked(syscall(SYS_RESTRICT_SELF, ruleset.as_raw_fd(), 0usize)).map(drop)
    }
}
