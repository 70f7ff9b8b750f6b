//! glibc's constants and structures, on x86-64 and AArch64. A test in `../probe_abi.rs` compares each with the `libc`
//! crate.
//!
//! This library cannot use that crate. `build.rs` compiles it with a bare `rustc`, and stable Cargo gives a build script
//! no dependency that is built for the target. A nested `cargo build` would need a second manifest, which
//! `cargo package` leaves out, and the network or a vendored copy whenever the sdist is built.

use std::ffi::{c_char, c_int, c_long, c_uint, c_void};

pub const AT_FDCWD: c_int = -100;
pub const AT_BASE: std::ffi::c_ulong = 7;
pub const SYS_CREATE_RULESET: std::ffi::c_long = 444;
pub const SYS_ADD_RULE: std::ffi::c_long = 445;
pub const SYS_RESTRICT_SELF: std::ffi::c_long = 446;
pub const PR_SET_NO_NEW_PRIVS: c_int = 38;
pub const O_PATH: c_int = 0o1000_0000;
pub const ENOMEM: c_int = 12;
pub const EFAULT: c_int = 14;
pub const EACCES: c_int = 13;
pub const O_ACCMODE: c_int = 3;
pub const O_WRONLY: c_int = 0o1;
pub const O_CREAT: c_int = 0o100;
pub const O_APPEND: c_int = 0o2000;
pub const O_CLOEXEC: c_int = 0o200_0000;

pub const SIGILL: c_int = 4;
pub const SIGTRAP: c_int = 5;
pub const SIGABRT: c_int = 6;
pub const SIGBUS: c_int = 7;
pub const SIGFPE: c_int = 8;
pub const SIGKILL: c_int = 9;
pub const SIGSEGV: c_int = 11;
pub const SIGCHLD: c_int = 17;
pub const SIGURG: c_int = 23;
pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
pub const SI_KERNEL: c_int = 0x80;
pub const SA_SIGINFO: c_int = 4;
pub const SA_ONSTACK: c_int = 0x0800_0000;
pub const SA_RESTART: c_int = 0x1000_0000;
pub const SA_NODEFER: c_int = 0x4000_0000;
pub const SS_DISABLE: c_int = 2;

pub const PROT_NONE: c_int = 0;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const MAP_NORESERVE: c_int = 0x4000;
pub const MADV_DONTNEED: c_int = 4;
pub const MADV_NOHUGEPAGE: c_int = 15;
pub const MADV_GUARD_INSTALL: c_int = 102;
pub const PR_SET_PDEATHSIG: c_int = 1;
pub const PR_SET_DUMPABLE: c_int = 4;
pub const RTLD_DEFAULT: isize = 0;
pub const RTLD_NEXT: isize = -1;
pub const RTLD_NOW: c_int = 2;
pub const RTLD_GLOBAL: c_int = 0x100;
pub const PT_LOAD: u32 = 1;
pub const SYS_MMAP: c_long = if cfg!(target_arch = "x86_64") { 9 } else { 222 };
pub const SYS_GETTID: c_long = if cfg!(target_arch = "x86_64") { 186 } else { 178 };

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

/// A `dl_find_object`.
#[repr(C)]
pub struct FoundObject {
    pub flags: u64,
    pub start: usize,
    pub end: usize,
    pub link: *const Link,
    pub rest: [usize; 8],
}

/// The start of a `link_map`.
#[repr(C)]
pub struct Link {
    pub base: usize,
    pub path: *const c_char,
}
