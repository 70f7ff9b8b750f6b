//! The functions of glibc that this library uses.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::fs::File;
use std::io::Write;
use std::os::fd::FromRawFd;

use crate::abi::{self, LoadedModule, Message, SignalAction, SignalStack};

#[link(name = "dl")]
unsafe extern "C" {
    pub safe fn fork() -> c_int;
    pub safe fn _exit(status: c_int) -> !;
    pub safe fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub safe fn kill(pid: c_int, signal: c_int) -> c_int;
    pub safe fn raise(signal: c_int) -> c_int;
    pub safe fn getauxval(key: c_ulong) -> c_ulong;
    pub safe fn pause() -> c_int;
    pub safe fn dup2(from: c_int, to: c_int) -> c_int;
    pub safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    pub safe fn __errno_location() -> *mut c_int;
    pub fn syscall(number: std::ffi::c_long, ...) -> std::ffi::c_long;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn openat(folder: c_int, path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn mkdirat(folder: c_int, path: *const c_char, mode: std::ffi::c_uint) -> c_int;
    pub fn write(fd: c_int, bytes: *const u8, length: usize) -> isize;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    pub fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    pub fn sigaltstack(stack: &SignalStack, old: *mut SignalStack) -> c_int;
    pub fn mprotect(at: *mut c_void, size: usize, protection: c_int) -> c_int;
    pub fn madvise(at: *mut c_void, size: usize, advice: c_int) -> c_int;
    pub fn execv(program: *const c_char, arguments: *const *const c_char) -> c_int;
    pub fn munmap(at: *mut c_void, size: usize) -> c_int;
    pub fn dl_iterate_phdr(
        visit: extern "C" fn(&LoadedModule, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    safe fn on_exit(handler: extern "C" fn(c_int, usize), argument: usize) -> c_int;
    fn fflush(stream: *mut c_void) -> c_int;
    safe fn getpagesize() -> c_int;
    /// The `sigaction` that ours hides.
    pub fn __sigaction(signal: c_int, action: *const c_void, old: *mut c_void) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn setenv(name: *const c_char, value: *const c_char, overwrites: c_int) -> c_int;
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
}

/// The definition that ours hides.
pub fn next(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a C string.
    unsafe { dlsym(abi::RTLD_NEXT, name.as_ptr()) }
}

pub fn is_defined(name: &CStr) -> bool {
    // SAFETY: the name is a C string.
    !unsafe { dlsym(abi::RTLD_DEFAULT, name.as_ptr()) }.is_null()
}

/// One byte from the function of this name that the program itself would call, if there is one. It is never freed.
pub fn allocate_with(name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the name is a C string, of a function that takes a size and returns a block.
    unsafe {
        let function = dlsym(abi::RTLD_DEFAULT, name.as_ptr());
        std::mem::transmute::<*mut c_void, Option<extern "C" fn(usize) -> *mut c_void>>(function)
            .map(|allocate| allocate(1))
    }
}

/// Whether a page of zeros can be read. The kernel is asked, so nothing faults.
pub fn can_read(page: *mut c_void) -> bool {
    // SAFETY: the kernel checks the address. It finds an empty path there or none, and opens nothing.
    unsafe { openat(abi::AT_FDCWD, page.cast(), 0) >= 0 || *__errno_location() != abi::EFAULT }
}

pub fn environment(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: glibc never frees the strings of the environment that a process starts with.
    unsafe { getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) }
}

/// Only before `main`.
pub fn set_environment(name: &CStr, value: &CStr) {
    // SAFETY: both are C strings, which glibc copies, and no other thread reads the environment yet.
    unsafe { setenv(name.as_ptr(), value.as_ptr(), 1) };
}

/// Handlers run last to first, so the process ends after those that are yet to be registered.
pub fn skip_exit_handlers_so_far() {
    extern "C" fn end(status: c_int, _: usize) {
        // SAFETY: null stands for all streams.
        unsafe { fflush(std::ptr::null_mut()) };
        _exit(status);
    }
    on_exit(end, 0);
}

pub fn page_size() -> usize {
    getpagesize() as usize
}

/// Memory that costs nothing until it is touched.
pub fn map_zeros(size: usize) -> Option<*mut c_void> {
    let (access, flags) =
        (abi::PROT_READ | abi::PROT_WRITE, abi::MAP_PRIVATE | abi::MAP_ANONYMOUS | abi::MAP_NORESERVE);
    // SAFETY: a new private mapping touches no other memory.
    let start = unsafe { syscall(abi::SYS_MMAP, 0usize, size, access as isize, flags as isize, -1isize, 0usize) };
    (start != -1).then_some(start as *mut c_void)
}

/// The file of this program. The buffer ends up with a NUL after it.
pub fn own_path(buffer: &mut [u8; 1024]) -> &[u8] {
    buffer.fill(0);
    // SAFETY: the buffer is larger than the size stated.
    let length = unsafe { readlink(c"/proc/self/exe".as_ptr(), buffer.as_mut_ptr(), buffer.len() - 1) };
    &buffer[..length.max(0) as usize]
}

/// Adds to a file, without allocating.
pub fn append(path: &CStr, text: &str) {
    let flags = abi::O_WRONLY | abi::O_CREAT | abi::O_APPEND | abi::O_CLOEXEC;
    // SAFETY: the path is a C string. This is not our `open`, so it cannot come back here.
    let fd = unsafe { openat(abi::AT_FDCWD, path.as_ptr(), flags, 0o600) };
    if fd >= 0 {
        // SAFETY: the kernel has just given us this descriptor.
        _ = unsafe { File::from_raw_fd(fd) }.write_all(text.as_bytes());
    }
}

pub fn thread_id() -> c_int {
    // SAFETY: `gettid` takes no arguments. Older glibc has no wrapper for it.
    unsafe { syscall(abi::SYS_GETTID) as c_int }
}

pub fn set_process_option(option: c_int, value: c_int) {
    // SAFETY: the options in `abi` take one integer.
    unsafe { prctl(option, value as c_ulong) };
}

/// # Safety
/// `handler` is `SIG_DFL`, `SIG_IGN` or a function of the form that the flags say.
pub unsafe fn handle(signal: c_int, handler: usize, flags: c_int) {
    let action = SignalAction { handler, mask: [0; 16], flags, restorer: 0 };
    // SAFETY: the caller vouches for the handler.
    unsafe { __sigaction(signal, (&raw const action).cast(), std::ptr::null_mut()) };
}
