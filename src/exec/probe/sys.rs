//! The part of glibc that this library uses, on x86-64 and AArch64. It has no crates to take that from.

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void};

pub const AT_FDCWD: c_int = -100;
/// `O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC`
pub const APPEND: c_int = 0o1 | 0o100 | 0o2000 | 0o200_0000;
/// `SIGILL`, `SIGTRAP`, `SIGABRT`, `SIGBUS`, `SIGFPE`, `SIGSEGV`
pub const CRASHES: [c_int; 6] = [4, 5, 6, 7, 8, SIGSEGV];
pub const SIGKILL: c_int = 9;
pub const SIGSEGV: c_int = 11;
pub const SIGCHLD: c_int = 17;
pub const SIGURG: c_int = 23;
pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
/// `SA_SIGINFO | SA_ONSTACK | SA_RESTART`
pub const HANDLER_FLAGS: c_int = 4 | 0x0800_0000 | 0x1000_0000;
pub const SA_NODEFER: c_int = 0x4000_0000;
pub const PR_SET_PDEATHSIG: c_int = 1;
pub const PR_SET_DUMPABLE: c_int = 4;

/// Where `ucontext_t` keeps the registers, in words.
#[cfg(target_arch = "x86_64")]
pub mod context {
    pub const SP: usize = 20;
    pub const PC: usize = 21;
}
#[cfg(target_arch = "aarch64")]
pub mod context {
    pub const LINK: usize = 53;
    pub const SP: usize = 54;
    pub const PC: usize = 55;
}

#[repr(C)]
pub struct SignalAction {
    pub handler: usize,
    pub mask: [u64; 16],
    pub flags: c_int,
    pub restorer: usize,
}

#[repr(C)]
pub struct SignalInfo {
    pub signal: c_int,
    pub errno: c_int,
    pub code: c_int,
    pub address: usize,
}

#[repr(C)]
pub struct SignalStack {
    pub base: *mut c_void,
    pub flags: c_int,
    pub size: usize,
}

#[repr(C)]
pub struct ProgramHeader {
    pub kind: u32,
    pub flags: u32,
    pub offset: usize,
    pub address: usize,
    pub physical_address: usize,
    pub file_size: usize,
    pub size: usize,
    pub alignment: usize,
}

#[repr(C)]
pub struct LoadedModule {
    pub base: usize,
    pub path: *const c_char,
    pub headers: *const ProgramHeader,
    pub header_count: u16,
}

#[repr(C)]
pub struct Message {
    pub name: usize,
    pub name_length: c_uint,
    pub parts: *mut Part,
    pub part_count: usize,
    pub control: *mut Descriptors,
    pub control_length: usize,
    pub flags: c_int,
}

/// An `iovec`.
#[repr(C)]
pub struct Part(pub *mut u8, pub usize);

/// A `cmsghdr` with room for two descriptors.
#[repr(C)]
pub struct Descriptors {
    pub length: usize,
    pub level: c_int,
    pub kind: c_int,
    pub fds: [c_int; 2],
}

#[link(name = "dl")]
unsafe extern "C" {
    pub safe fn fork() -> c_int;
    pub safe fn _exit(status: c_int) -> !;
    pub safe fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub safe fn kill(pid: c_int, signal: c_int) -> c_int;
    pub safe fn raise(signal: c_int) -> c_int;
    pub safe fn pause() -> c_int;
    pub safe fn dup2(from: c_int, to: c_int) -> c_int;
    pub safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    pub safe fn __errno_location() -> *mut c_int;
    pub fn syscall(number: std::ffi::c_long, ...) -> std::ffi::c_long;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn openat(folder: c_int, path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    pub fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    pub fn sigaltstack(stack: &SignalStack, old: *mut SignalStack) -> c_int;
    pub fn mmap(at: usize, size: usize, protection: c_int, flags: c_int, fd: c_int, offset: isize) -> *mut c_void;
    pub fn munmap(at: *mut c_void, size: usize) -> c_int;
    pub fn dl_iterate_phdr(
        visit: extern "C" fn(&LoadedModule, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, data: *mut c_void) -> c_int;
    pub fn _Unwind_GetIPInfo(context: *mut c_void, is_exact: &mut c_int) -> usize;
    fn sigaction(signal: c_int, action: &SignalAction, old: *mut SignalAction) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
}

/// The definition that ours hides.
pub fn next(name: &CStr) -> *mut c_void {
    // SAFETY: -1 is `RTLD_NEXT`, and the name is a C string.
    unsafe { dlsym(-1, name.as_ptr()) }
}

pub fn is_defined(name: &CStr) -> bool {
    // SAFETY: 0 is `RTLD_DEFAULT`, and the name is a C string.
    !unsafe { dlsym(0, name.as_ptr()) }.is_null()
}

pub fn environment(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: glibc never frees the strings of the environment that a process starts with.
    unsafe { getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) }
}

pub fn thread_id() -> c_int {
    // SAFETY: `gettid` takes no arguments. Older glibc has no wrapper for it.
    unsafe { syscall(if cfg!(target_arch = "x86_64") { 186 } else { 178 }) as c_int }
}

pub fn set_process_option(option: c_int, value: c_int) {
    // SAFETY: the options above take one integer.
    unsafe { prctl(option, value as c_ulong) };
}

/// # Safety
/// `handler` is `SIG_DFL`, `SIG_IGN` or a function of the form that the flags say.
pub unsafe fn handle(signal: c_int, handler: usize, flags: c_int) {
    // SAFETY: the caller vouches for the handler.
    unsafe { sigaction(signal, &SignalAction { handler, mask: [0; 16], flags, restorer: 0 }, std::ptr::null_mut()) };
}
