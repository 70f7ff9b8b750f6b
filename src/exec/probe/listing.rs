//! Lists the files that a process is made of, so that a rebuild of one is noticed. None of this allocates.

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::{IoSlice, Write};
use std::os::fd::FromRawFd;

use crate::{abi, sys};

/// Once the listing has been read it is removed, and then nothing is added any more.
fn open_listing() -> Option<File> {
    let path = sys::environment(c"MLIR_CRASH_PROBE_LISTING")?;
    // SAFETY: the path is a C string. This is not our `open`, so it cannot come back here.
    let fd = unsafe { sys::openat(abi::AT_FDCWD, path.as_ptr(), abi::O_WRONLY | abi::O_APPEND | abi::O_CLOEXEC) };
    // SAFETY: the kernel has just given us this descriptor.
    (fd >= 0).then(|| unsafe { File::from_raw_fd(fd) })
}

/// Adds the program, its arguments and its libraries, a line for each.
pub fn add_program<'a>(arguments: impl Iterator<Item = &'a CStr>) {
    let Some(listing) = open_listing() else { return };
    add(&listing, sys::own_path(&mut [0; 1024]));
    arguments.for_each(|argument| add(&listing, argument.to_bytes()));
    add_libraries();
}

/// Call this again later, for those that the program has loaded by itself.
pub fn add_libraries() {
    let Some(mut listing) = open_listing() else { return };
    // SAFETY: `add_library` takes a `File`.
    unsafe { sys::dl_iterate_phdr(add_library, (&raw mut listing).cast()) };
}

/// For a file that is being opened.
pub fn add_if_python(path: &CStr) {
    let path = path.to_bytes();
    if (path.ends_with(b".py") || path.ends_with(b".pyc"))
        && let Some(listing) = open_listing()
    {
        add(&listing, path);
    }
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
