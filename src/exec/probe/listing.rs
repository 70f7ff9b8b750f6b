//! Lists the files that a process behind a wrapper is made of, so that a rebuild of one is noticed.

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::{IoSlice, Write};
use std::os::fd::FromRawFd;

use crate::{abi, sys};

/// Adds the program, its libraries and its arguments, a line for each. It allocates nothing. Once the listing has been
/// read it is removed, and then this does nothing.
pub fn add_own_files<'a>(arguments: impl Iterator<Item = &'a CStr>) {
    let Some(path) = sys::environment(c"MLIR_CRASH_PROBE_LISTING") else { return };
    // SAFETY: the path is a C string. This is not our `open`, so it cannot come back here.
    let fd = unsafe { sys::openat(abi::AT_FDCWD, path.as_ptr(), abi::O_WRONLY | abi::O_APPEND | abi::O_CLOEXEC) };
    if fd < 0 {
        return;
    }
    // SAFETY: the kernel has just given us this descriptor.
    let mut listing = unsafe { File::from_raw_fd(fd) };
    add(&listing, sys::own_path(&mut [0; 1024]));
    arguments.for_each(|argument| add(&listing, argument.to_bytes()));
    // SAFETY: `add_library` takes a `File`.
    unsafe { sys::dl_iterate_phdr(add_library, (&raw mut listing).cast()) };
}

extern "C" fn add_library(module: &abi::LoadedModule, _: usize, listing: *mut c_void) -> c_int {
    // SAFETY: the loader passes a C string, and the caller a `File`.
    unsafe { add(&*listing.cast::<File>(), CStr::from_ptr(module.path).to_bytes()) };
    0
}

/// In one write, so that the processes of a pipe cannot mix within a line.
fn add(mut listing: &File, line: &[u8]) {
    _ = listing.write_vectored(&[IoSlice::new(line), IoSlice::new(b"\n")]);
}
