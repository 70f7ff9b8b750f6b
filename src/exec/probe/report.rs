//! Signal handlers that write raw addresses, in the form that `src/trace/formats/probe.rs` reads.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{Cursor, Write};
use std::ops::Range;
use std::os::fd::FromRawFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use crate::abi::{self, context};
use crate::protocol::CANNOT_REPORT;
use crate::settings::REPORT;
use crate::{guarded_heap, modules, sys, terminate, unwind};

const CRASHES: [c_int; 6] = [abi::SIGILL, abi::SIGTRAP, abi::SIGABRT, abi::SIGBUS, abi::SIGFPE, abi::SIGSEGV];
const HANDLER_FLAGS: c_int = abi::SA_SIGINFO | abi::SA_ONSTACK | abi::SA_RESTART;
const MOST_FRAMES: usize = 256;
const SIGNAL_STACK_BYTES: usize = 1 << 17;
/// A fault this near the stack pointer is the end of the stack.
const NEAR_STACK_POINTER: usize = 1 << 16;

static IS_ARMED: AtomicBool = AtomicBool::new(false);
static CRASHED_THREAD: AtomicI32 = AtomicI32::new(0);
static FIRST_SIGNAL: AtomicI32 = AtomicI32::new(0);

type Handler = extern "C" fn(c_int, &abi::SignalInfo, *mut usize);

pub fn arm() {
    if IS_ARMED.swap(true, SeqCst) {
        return;
    }
    terminate::arm();
    if let Some(stack) = map_signal_stack() {
        use_signal_stack(stack, true);
    }
    // SAFETY: both are handlers of the `SA_SIGINFO` form.
    unsafe {
        for signal in CRASHES {
            sys::handle(signal, on_crash as Handler as usize, HANDLER_FLAGS | abi::SA_NODEFER);
        }
        sys::handle(abi::SIGURG, on_sample as Handler as usize, HANDLER_FLAGS);
    }
}

/// Keeps our handlers in place. Some compilers install LLVM's only after they have opened their input. And MLIR's crash
/// recovery, which Triton uses, would turn a crash into an error without a trace.
///
/// # Safety
/// As for `sigaction(2)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigaction(signal: c_int, action: *const c_void, old: *mut c_void) -> c_int {
    let is_ours = IS_ARMED.load(SeqCst) && CRASHES.contains(&signal);
    // SAFETY: the arguments are the caller's. Without an action, the call only reads the one that is in place.
    unsafe { sys::__sigaction(signal, if is_ours { std::ptr::null() } else { action }, old) }
}

fn map_signal_stack() -> Option<*mut c_void> {
    sys::map_zeros(SIGNAL_STACK_BYTES)
}

fn use_signal_stack(base: *mut c_void, is_enabled: bool) {
    let stack =
        abi::SignalStack { base, flags: if is_enabled { 0 } else { abi::SS_DISABLE }, size: SIGNAL_STACK_BYTES };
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

extern "C" fn on_crash(signal: c_int, info: &abi::SignalInfo, registers: *mut usize) {
    let is_fault = signal == abi::SIGSEGV && info.code > 0;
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
    let misused = guarded_heap::arena().filter(|_| is_fault).and_then(|arena| arena.misuse_at(info.address));
    let how = match (info.address, misused) {
        (address, _) if is_fault && address == pc => "wild",
        (_, Some((misuse, _))) => misuse,
        (address, _) if is_fault && address.abs_diff(sp) < NEAR_STACK_POINTER => "overflow",
        _ => "fault",
    };
    if let Some(mut report) = Report::open() {
        report.line(format_args!("crash {thread:x} {signal:x} {how}"), &[]);
        // The kernel gives null for an address that the processor cannot even form.
        if is_fault && info.code != abi::SI_KERNEL {
            report.line(format_args!("at {:x}", info.address), &[]);
        }
        if let Some((_, block)) = misused {
            report.line(format_args!("block {:x} {:x}", block.size(), block.site()), &[]);
        }
        for address in misused.into_iter().flat_map(|(_, block)| block.freed_by()) {
            report.module_of(address - 1);
            report.line(format_args!("free {:x}", address - 1), &[]);
        }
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
    sys::set_process_option(abi::PR_SET_DUMPABLE, 0);
    // SAFETY: the default disposition is no function.
    unsafe { sys::handle(signal, abi::SIG_DFL, 0) };
    sys::raise(signal);
    sys::_exit(128 + signal)
}

extern "C" fn on_sample(_: c_int, _: &abi::SignalInfo, _: *mut usize) {
    // SAFETY: this is the thread's own `errno`, which the interrupted code may be about to read.
    let errno = unsafe { *sys::__errno_location() };
    if let Some(report) = Report::open() {
        report.line(format_args!("sample {:x}", report.thread), &[]);
        report.frames();
    }
    // SAFETY: as above.
    unsafe { *sys::__errno_location() = errno };
}

fn say_cannot_report() {
    // SAFETY: the text has the length stated.
    unsafe { sys::write(2, CANNOT_REPORT.as_ptr(), CANNOT_REPORT.len()) };
}

struct Report {
    file: File,
    thread: c_int,
    frames: usize,
    /// The addresses of the module that was written last.
    module: Range<usize>,
}

impl Report {
    fn open() -> Option<Self> {
        let flags = abi::O_WRONLY | abi::O_CREAT | abi::O_APPEND | abi::O_CLOEXEC;
        // SAFETY: the path is a C string.
        let fd = unsafe { sys::openat(abi::AT_FDCWD, REPORT.get()?.as_ptr(), flags, 0o600) };
        if fd < 0 {
            say_cannot_report();
            return None;
        }
        // SAFETY: we have just opened it.
        Some(Self { file: unsafe { File::from_raw_fd(fd) }, thread: sys::thread_id(), frames: 0, module: 0..0 })
    }

    /// One write for each line: threads cannot mix within it, and a second fault loses nothing.
    fn line(&self, text: std::fmt::Arguments, path: &[u8]) {
        let mut line = Cursor::new([0; 1280]);
        let fits =
            line.write_fmt(text).and_then(|()| line.write_all(path)).and_then(|()| line.write_all(b"\n")).is_ok();
        if fits && (&self.file).write_all(&line.get_ref()[..line.position() as usize]).is_err() {
            say_cannot_report();
        }
    }

    fn module_of(&mut self, address: usize) {
        if self.module.contains(&address) {
            return;
        }
        let Some(module) = modules::containing(address) else { return };
        let mut buffer = [0; 1024];
        let path = if module.path.is_empty() { sys::own_path(&mut buffer) } else { module.path.to_bytes() };
        self.module = module.addresses;
        self.line(format_args!("module {:x} {:x} {:x} ", module.base, self.module.start, self.module.end), path);
    }

    fn frames(mut self) {
        unwind::walk(|frame| {
            // The first exact address is where the signal struck. Frames before it are the handler's.
            if frame.is_exact || self.frames > 0 {
                self.frames += 1;
                let address = frame.address.wrapping_sub(usize::from(!frame.is_exact));
                self.module_of(address);
                self.line(format_args!("frame {:x} {address:x}", self.thread), &[]);
            }
            self.frames < MOST_FRAMES
        });
    }
}
