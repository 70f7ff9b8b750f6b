//! Signal handlers that write raw addresses, in the form that `src/trace/formats/probe.rs` reads.

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::{Cursor, Write};
use std::os::fd::FromRawFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use crate::REPORT;
use crate::sys::{self, context};

const MOST_FRAMES: usize = 256;
const SIGNAL_STACK_BYTES: usize = 1 << 17;
/// A fault this near the stack pointer is the end of the stack.
const NEAR_STACK_POINTER: usize = 1 << 16;

static IS_ARMED: AtomicBool = AtomicBool::new(false);
static HAS_LISTED_MODULES: AtomicBool = AtomicBool::new(false);
static CRASHED_THREAD: AtomicI32 = AtomicI32::new(0);
static FIRST_SIGNAL: AtomicI32 = AtomicI32::new(0);

type Handler = extern "C" fn(c_int, &sys::SignalInfo, *mut usize);

pub fn arm() {
    if REPORT.get().is_none() || IS_ARMED.swap(true, SeqCst) {
        return;
    }
    if let Some(stack) = map_signal_stack() {
        use_signal_stack(stack, true);
    }
    // SAFETY: both are handlers of the `SA_SIGINFO` form.
    unsafe {
        for signal in sys::CRASHES {
            sys::handle(signal, on_crash as Handler as usize, sys::HANDLER_FLAGS | sys::SA_NODEFER);
        }
        sys::handle(sys::SIGURG, on_sample as Handler as usize, sys::HANDLER_FLAGS);
    }
}

fn map_signal_stack() -> Option<*mut c_void> {
    // SAFETY: a new private anonymous mapping, readable and writable, touches no other memory.
    Some(unsafe { sys::mmap(0, SIGNAL_STACK_BYTES, 3, 0x22, -1, 0) }).filter(|&stack| stack as isize != -1)
}

fn use_signal_stack(base: *mut c_void, is_enabled: bool) {
    let stack = sys::SignalStack { base, flags: if is_enabled { 0 } else { 2 }, size: SIGNAL_STACK_BYTES };
    // SAFETY: the memory is from `map_signal_stack`, and stays mapped while it is enabled.
    unsafe { sys::sigaltstack(&stack, std::ptr::null_mut()) };
}

type ThreadMain = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
type CreateThread = unsafe extern "C" fn(*mut c_void, *const c_void, ThreadMain, *mut c_void) -> c_int;

/// Gives each thread a signal stack. Without one, a worker's stack overflow could not be reported.
///
/// # Safety
/// As for `pthread_create(3)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_create(
    thread: *mut c_void,
    attributes: *const c_void,
    main: ThreadMain,
    argument: *mut c_void,
) -> c_int {
    static CREATE: OnceLock<CreateThread> = OnceLock::new();
    // SAFETY: glibc defines the symbol with this signature. The new mapping has room for the pair.
    unsafe {
        let create =
            CREATE.get_or_init(|| std::mem::transmute::<*mut c_void, CreateThread>(sys::next(c"pthread_create")));
        let Some(stack) = IS_ARMED.load(SeqCst).then(map_signal_stack).flatten() else {
            return create(thread, attributes, main, argument);
        };
        stack.cast::<(ThreadMain, *mut c_void)>().write((main, argument));
        create(thread, attributes, thread_main, stack)
    }
}

unsafe extern "C-unwind" fn thread_main(stack: *mut c_void) -> *mut c_void {
    // SAFETY: `pthread_create` wrote the pair there, and the mapping is this thread's alone.
    unsafe {
        let (main, argument) = stack.cast::<(ThreadMain, *mut c_void)>().read();
        use_signal_stack(stack, true);
        let result = main(argument);
        use_signal_stack(stack, false);
        sys::munmap(stack, SIGNAL_STACK_BYTES);
        result
    }
}

extern "C" fn on_crash(signal: c_int, info: &sys::SignalInfo, registers: *mut usize) {
    let thread = sys::thread_id();
    match CRASHED_THREAD.compare_exchange(0, thread, SeqCst, SeqCst) {
        Ok(_) => FIRST_SIGNAL.store(signal, SeqCst),
        // The unwinder met a broken stack. The frames so far are written.
        Err(first) if first == thread => die(),
        // The first thread to crash ends the process when it has reported.
        Err(_) => loop {
            sys::pause();
        },
    }
    // SAFETY: the kernel passes a `ucontext_t`.
    let (pc, sp) = unsafe { (*registers.add(context::PC), *registers.add(context::SP)) };
    let is_fault = signal == sys::SIGSEGV && info.code > 0;
    let how = match info.address {
        address if is_fault && address == pc => "wild",
        address if is_fault && address.abs_diff(sp) < NEAR_STACK_POINTER => "overflow",
        _ => "fault",
    };
    if let Some(report) = Report::open() {
        report.line(format_args!("crash {thread:x} {signal:x} {how}"), &[]);
        if how == "wild" {
            return_to_caller(registers);
        }
        report.frames();
    }
    die()
}

/// There is no unwind table for a wild address, but the call that led there left its return address.
fn return_to_caller(registers: *mut usize) {
    // SAFETY: the registers are the kernel's, and if the stack pointer is bad too, `on_crash` sees a second fault.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        let caller = {
            *registers.add(context::SP) += size_of::<usize>();
            *(*registers.add(context::SP) as *const usize).sub(1)
        };
        #[cfg(target_arch = "aarch64")]
        let caller = *registers.add(context::LINK);
        *registers.add(context::PC) = caller.wrapping_sub(1);
    }
}

fn die() -> ! {
    let signal = FIRST_SIGNAL.load(SeqCst);
    sys::set_process_option(sys::PR_SET_DUMPABLE, 0);
    // SAFETY: the default disposition is no function.
    unsafe { sys::handle(signal, sys::SIG_DFL, 0) };
    sys::raise(signal);
    sys::_exit(128 + signal)
}

extern "C" fn on_sample(_: c_int, _: &sys::SignalInfo, _: *mut usize) {
    // SAFETY: this is the thread's own `errno`, which the interrupted code may be about to read.
    let errno = unsafe { *sys::__errno_location() };
    if let Some(report) = Report::open() {
        report.line(format_args!("sample {:x}", report.thread), &[]);
        report.frames();
    }
    // SAFETY: as above.
    unsafe { *sys::__errno_location() = errno };
}

struct Report {
    file: File,
    thread: c_int,
    frames: usize,
}

impl Report {
    fn open() -> Option<Self> {
        // SAFETY: the path is a C string.
        let fd = unsafe { sys::openat(sys::AT_FDCWD, REPORT.get()?.as_ptr(), sys::APPEND, 0o600) };
        // SAFETY: we have just opened it.
        let file = (fd >= 0).then(|| unsafe { File::from_raw_fd(fd) })?;
        let mut report = Self { file, thread: sys::thread_id(), frames: 0 };
        if !HAS_LISTED_MODULES.swap(true, SeqCst) {
            // SAFETY: `module` takes a `Report`.
            unsafe { sys::dl_iterate_phdr(Self::module, (&raw mut report).cast()) };
        }
        Some(report)
    }

    /// One write for each line: threads cannot mix within it, and a second fault loses nothing.
    fn line(&self, text: std::fmt::Arguments, path: &[u8]) {
        let mut line = Cursor::new([0; 1280]);
        if line.write_fmt(text).and_then(|()| line.write_all(path)).and_then(|()| line.write_all(b"\n")).is_ok() {
            _ = (&self.file).write_all(&line.get_ref()[..line.position() as usize]);
        }
    }

    extern "C" fn module(module: &sys::LoadedModule, _: usize, report: *mut c_void) -> c_int {
        let mut own_path = [0; 1024];
        // SAFETY: the loader passes its headers and a C string, and `open` a `Report`. The buffer has the size stated.
        let (report, headers, path) = unsafe {
            let mut path = CStr::from_ptr(module.path).to_bytes();
            if path.is_empty() {
                let length = sys::readlink(c"/proc/self/exe".as_ptr(), own_path.as_mut_ptr(), own_path.len());
                path = &own_path[..length.max(0) as usize];
            }
            (&*report.cast::<Self>(), std::slice::from_raw_parts(module.headers, module.header_count.into()), path)
        };
        let is_code = |header: &&sys::ProgramHeader| header.kind == 1 && header.flags & 1 != 0;
        for header in headers.iter().filter(is_code) {
            let start = module.base + header.address;
            report.line(format_args!("module {:x} {start:x} {:x} ", module.base, start + header.size), path);
        }
        0
    }

    fn frames(mut self) {
        // SAFETY: `frame` takes a `Report`.
        unsafe { sys::_Unwind_Backtrace(Self::frame, (&raw mut self).cast()) };
    }

    extern "C" fn frame(unwinder: *mut c_void, report: *mut c_void) -> c_int {
        let mut is_exact = 0;
        // SAFETY: the unwinder passes its context, and `frames` a `Report`.
        let (report, address) =
            unsafe { (&mut *report.cast::<Self>(), sys::_Unwind_GetIPInfo(unwinder, &mut is_exact)) };
        // The first exact address is where the signal struck. Frames before it are the handler's.
        if is_exact != 0 || report.frames > 0 {
            report.frames += 1;
            report.line(
                format_args!("frame {:x} {:x}", report.thread, address.wrapping_sub(usize::from(is_exact == 0))),
                &[],
            );
        }
        c_int::from(report.frames >= MOST_FRAMES)
    }
}
