//! The library that is preloaded into an unmodified compiler. `build.rs` compiles it.
//!
//! It reports crashes and samples as raw addresses (`report`), and can turn the process into a fork server (`serve`)
//! at three points: before `main` and at the open of a response file, where a request brings new arguments; and at the
//! first open of the input. From there on it can give the compiler another heap (`heap`).
//!
//! The signal handlers allocate nothing, as a crash can leave malloc's lock taken. Nor does the rest, so that the heap
//! is as in a plain run; but glibc's `dlsym` does, before `main`, for each symbol that it does not find. Behind a
//! wrapper, `confine` allocates too, before `main` and in plain runs alike.

mod abi;
mod confine;
mod guarded_heap;
mod heap;
mod landlock;
mod listing;
mod modules;
mod protocol;
mod quarantine;
mod report;
mod serve;
mod settings;
mod spared;
mod sys;
mod terminate;
mod unwind;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use protocol::option;
use settings::{ACTUAL, OPTIONS, REPORT, SOCKET, WATCHED};

type Main = unsafe extern "C-unwind" fn(c_int, *const *const c_char, *const *const c_char) -> c_int;
type StartMain = unsafe extern "C-unwind" fn(Main, c_int, usize, usize, usize, usize, usize) -> c_int;

static MAIN: OnceLock<Main> = OnceLock::new();

/// # Safety
/// Only a program's entry code may call this, as it would call glibc's function of this name.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: usize,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack: usize,
) -> c_int {
    MAIN.get_or_init(|| main);
    // SAFETY: glibc defines the symbol with this signature, and gets its arguments unchanged.
    unsafe {
        std::mem::transmute::<*mut c_void, StartMain>(sys::next(c"__libc_start_main"))(
            before_main,
            argc,
            argv,
            init,
            fini,
            loader_fini,
            stack,
        )
    }
}

unsafe extern "C-unwind" fn before_main(
    mut argc: c_int,
    mut argv: *const *const c_char,
    env: *const *const c_char,
) -> c_int {
    // A sanitizer has handlers and a heap of its own, and does not survive a fork server.
    if ![c"__asan_init", c"__tsan_init", c"__msan_init", c"__hwasan_init"].into_iter().any(sys::is_defined) {
        WATCHED.set(sys::environment(c"MLIR_CRASH_PROBE_INPUT"));
        ACTUAL.set(WATCHED.get());
        REPORT.set(sys::environment(c"MLIR_CRASH_PROBE_REPORT"));
        SOCKET.set(sys::environment(c"MLIR_CRASH_PROBE_SOCKET"));
        OPTIONS.set(sys::environment(c"MLIR_CRASH_PROBE_OPTIONS"));
    }
    // SAFETY: `argv` holds `argc` C strings.
    let arguments = (1..argc as usize).map(|index| unsafe { CStr::from_ptr(*argv.add(index)) });
    listing::add_program(arguments.clone());
    confine::if_compiler(arguments);
    modules::prepare();
    unwind::prepare();
    terminate::prepare();
    // A wrapper's interpreter has its script as a further argument, so this finds the compiler behind it.
    // SAFETY: `argv` holds `argc` C strings.
    let is_compiler = argc == 2 && Some(unsafe { CStr::from_ptr(*argv.add(1)) }) == WATCHED.get();
    if is_compiler && settings::has(option::SERVE_AT_MAIN) {
        // SAFETY: as above.
        (argc, argv) = serve::at_main(unsafe { *argv });
    }
    // SAFETY: this is the program's `main`, with arguments of the form that it expects.
    let status = MAIN.get().map_or(1, |main| unsafe { main(argc, argv, env) });
    listing::add_libraries();
    if settings::has(option::SKIP_EXIT_HANDLERS) {
        sys::_exit(status);
    }
    status
}

/// # Safety
/// As for `open(2)`. On the supported targets, the variadic `mode` is passed like a fixed argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn open(mut path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the caller passes a C string.
    let name = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) });
    path = name.and_then(serve::response_file_for).map_or(path, CStr::as_ptr);
    let is_input = name.is_some() && WATCHED.get() == name;
    name.into_iter().for_each(listing::add_if_python);
    if is_input {
        listing::add_libraries();
        serve::at_input();
        heap::switch_on();
        if settings::has(option::SKIP_EARLY_EXIT_HANDLERS) {
            sys::skip_exit_handlers_so_far();
        }
        path = ACTUAL.get().map_or(path, CStr::as_ptr);
    }
    // By now LLVM has installed its handlers, so ours replace them.
    if is_input && REPORT.get().is_some() {
        report::arm();
    }
    // SAFETY: the arguments are the caller's, or a C string of ours.
    let fd = unsafe { sys::openat(abi::AT_FDCWD, path, flags, mode) };
    if flags & abi::O_ACCMODE == 0 { fd } else { confine::watch(fd) }
}

/// # Safety
/// As for `mkdir(2)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mkdir(path: *const c_char, mode: c_uint) -> c_int {
    // SAFETY: the arguments are the caller's.
    confine::watch(unsafe { sys::mkdirat(abi::AT_FDCWD, path, mode) })
}

/// # Safety
/// As for `open`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the two are one function on 64-bit targets.
    unsafe { open(path, flags, mode) }
}

/// LLVM asks this of its standard output when it first has something to print. By then the passes are through, and
/// printing and taking the context down would be a fifth of a small test.
#[unsafe(no_mangle)]
pub extern "C" fn isatty(fd: c_int) -> c_int {
    if fd == 1 && settings::has(option::END_AT_OUTPUT) {
        sys::_exit(0);
    }
    // SAFETY: the C library defines the symbol with this signature.
    unsafe { std::mem::transmute::<*mut c_void, extern "C" fn(c_int) -> c_int>(sys::next(c"isatty"))(fd) }
}
