//! A fork point later than the input's open: the first read of its bytes. By then the compiler has made its context,
//! which is half of a small test.
//!
//! The server opens a blank file, which LLVM maps. That mapping is made inaccessible, so the first read faults, and
//! the handler serves forks. Each child writes its own input over the blanks, and goes on with the read.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};

use crate::settings::ACTUAL;
use crate::{abi, sys};

static BLANK_FILE: AtomicI32 = AtomicI32::new(-1);
static START: AtomicUsize = AtomicUsize::new(0);
static LENGTH: AtomicUsize = AtomicUsize::new(0);

pub fn await_mapping_of(fd: c_int) {
    BLANK_FILE.store(fd, Relaxed);
}

/// # Safety
/// As for `mmap(2)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mmap(at: usize, size: usize, access: c_int, flags: c_int, fd: c_int, offset: isize) -> isize {
    // SAFETY: the arguments are the caller's. Allocators map memory before anything could be looked up.
    let start = unsafe { sys::syscall(abi::SYS_MMAP, at, size, access as isize, flags as isize, fd as isize, offset) };
    if fd >= 0 && start != -1 && BLANK_FILE.compare_exchange(fd, -1, Relaxed, Relaxed).is_ok() {
        START.store(start as usize, Relaxed);
        LENGTH.store(size, Relaxed);
        // LLVM looks for the NUL after the text at once, so the last page stays readable.
        // SAFETY: the range is in the new mapping.
        unsafe { sys::mprotect(start as *mut c_void, size - size % sys::page_size(), abi::PROT_NONE) };
    }
    start as isize
}

/// # Safety
/// As for `mmap`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mmap64(
    at: usize,
    size: usize,
    access: c_int,
    flags: c_int,
    fd: c_int,
    offset: isize,
) -> isize {
    // SAFETY: the two are one function on 64-bit targets.
    unsafe { mmap(at, size, access, flags, fd, offset) }
}

/// The blanks, if a fault at this address is their first read. Only one call gets them.
pub fn blanks_at(address: usize) -> Option<&'static mut [u8]> {
    let start = START.load(Relaxed);
    if address.wrapping_sub(start) >= LENGTH.load(Relaxed) {
        return None;
    }
    let length = LENGTH.swap(0, Relaxed);
    // SAFETY: this is the private mapping of `mmap`, and the one thread that could use it is in our handler.
    unsafe {
        if sys::mprotect(start as *mut c_void, length, abi::PROT_READ | abi::PROT_WRITE) != 0 {
            sys::_exit(1);
        }
        Some(std::slice::from_raw_parts_mut(start as *mut u8, length))
    }
}

/// Puts this child's input at the start of the blanks.
pub fn fill(mut blanks: &mut [u8]) {
    let path = ACTUAL.get().unwrap_or_default();
    // SAFETY: the path is a C string. This is not our `open`, so it cannot come back here.
    let fd = unsafe { sys::openat(abi::AT_FDCWD, path.as_ptr(), abi::O_CLOEXEC) };
    if fd < 0 {
        sys::_exit(1);
    }
    // SAFETY: the kernel has just given us this descriptor.
    let mut input = unsafe { File::from_raw_fd(fd) };
    while let Ok(length @ 1..) = input.read(blanks) {
        blanks = &mut blanks[length..];
    }
}
