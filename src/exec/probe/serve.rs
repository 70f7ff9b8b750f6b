//! The fork server. `src/exec/fork_server.rs` is the other end, and describes the protocol.

use std::cell::UnsafeCell;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

use crate::protocol::{LONGEST_REQUEST, MOST_ARGUMENTS, option};
use crate::settings::{self, ACTUAL, OPTIONS, REPORT, SOCKET, WATCHED};
use crate::{abi, sys};

/// With the program's name before them and a null after.
const ARGUMENT_SLOTS: usize = MOST_ARGUMENTS + 2;

/// Memory for one use in the life of a process.
struct Scratch<T>(UnsafeCell<T>);

// SAFETY: a server has one thread, and `SOCKET` is cleared before a second could start another.
unsafe impl<T> Sync for Scratch<T> {}

static MAIN_REQUEST: Scratch<[u8; LONGEST_REQUEST]> = Scratch(UnsafeCell::new([0; LONGEST_REQUEST]));
static ARGUMENTS_REQUEST: Scratch<[u8; LONGEST_REQUEST]> = Scratch(UnsafeCell::new([0; LONGEST_REQUEST]));
static OPEN_REQUEST: Scratch<[u8; LONGEST_REQUEST]> = Scratch(UnsafeCell::new([0; LONGEST_REQUEST]));
static ARGUMENTS: Scratch<[*const c_char; ARGUMENT_SLOTS]> =
    Scratch(UnsafeCell::new([std::ptr::null(); ARGUMENT_SLOTS]));

/// Returns in each child, with the arguments for its `main`.
pub fn at_main(program: *const c_char) -> (c_int, *const *const c_char) {
    // SAFETY: `main` starts once, so these are the only references.
    let (request, arguments) = unsafe { (&mut *MAIN_REQUEST.0.get(), &mut *ARGUMENTS.0.get()) };
    let words = [program].into_iter().chain(serve(request).map(CStr::as_ptr));
    let count = arguments[..ARGUMENT_SLOTS - 1].iter_mut().zip(words).map(|(slot, word)| *slot = word).count();
    if settings::has(option::RELOAD) {
        reload(arguments.as_ptr());
    }
    (count as c_int, arguments.as_ptr())
}

/// A new process of the compiler itself, which costs nothing of what a wrapper does first.
fn reload(arguments: *const *const c_char) -> ! {
    for (name, setting) in [
        (c"MLIR_CRASH_PROBE_INPUT", &WATCHED),
        (c"MLIR_CRASH_PROBE_REPORT", &REPORT),
        (c"MLIR_CRASH_PROBE_SOCKET", &SOCKET),
        (c"MLIR_CRASH_PROBE_OPTIONS", &OPTIONS),
    ] {
        sys::set_environment(name, setting.get().unwrap_or_default());
    }
    // That pays only for a server.
    sys::set_environment(c"LD_BIND_NOW", c"");
    // SAFETY: the path has a NUL after it, and the arguments a null.
    unsafe { sys::execv(sys::own_path(&mut [0; 1024]).as_ptr().cast(), arguments) };
    sys::_exit(127)
}

/// The file to open in place of `path`, if that is the server's response file. The first call serves, and returns in
/// each child. `iree-opt` then opens it once more.
pub fn response_file_for(path: &CStr) -> Option<&'static CStr> {
    /// The server's, and this child's.
    static FILES: OnceLock<(&CStr, &CStr)> = OnceLock::new();
    if let Some(watched) = WATCHED.get().filter(|&watched| watched == path && settings::has(option::SERVE_AT_ARGUMENTS))
    {
        // SAFETY: a request at this point does not have the option that leads here, so this runs once.
        let own = serve(unsafe { &mut *ARGUMENTS_REQUEST.0.get() }).next().unwrap_or_default();
        _ = FILES.set((watched, own));
    }
    FILES.get().filter(|(servers, _)| *servers == path).map(|&(_, own)| own)
}

/// Returns in each child, or at once if no server is wanted.
pub fn at_input() {
    if SOCKET.get().is_some() {
        // SAFETY: a request at this point names no socket, so this runs once.
        _ = serve(unsafe { &mut *OPEN_REQUEST.0.get() });
    }
}

fn serve(buffer: &'static mut [u8]) -> impl Iterator<Item = &'static CStr> {
    let path = OsStr::from_bytes(SOCKET.get().unwrap_or_default().to_bytes());
    SOCKET.set(None);
    let Ok(mut control) = UnixStream::connect(path) else { sys::_exit(1) };
    if control.write_all(&std::process::id().to_ne_bytes()).is_err() {
        sys::_exit(1);
    }
    let lane = open_lanes(control);
    let Some(length) = run_lane(lane, buffer) else { sys::_exit(0) };
    let mut words =
        buffer[..length].split_inclusive(|&byte| byte == 0).filter_map(|word| CStr::from_bytes_with_nul(word).ok());
    for setting in [&WATCHED, &ACTUAL, &REPORT, &SOCKET, &OPTIONS] {
        setting.set(words.next());
    }
    words
}

/// Forks a process for each lane, so that lanes never wait for each other. Returns in those.
fn open_lanes(control: UnixStream) -> UnixStream {
    // SAFETY: these are no functions. Ignoring the signal has the kernel reap the lanes.
    let on_child_exit = |disposition| unsafe { sys::handle(abi::SIGCHLD, disposition, 0) };
    on_child_exit(abi::SIG_IGN);
    while let Some((_, [Some(lane), _])) = receive(&control) {
        if sys::fork() == 0 {
            sys::set_process_option(abi::PR_SET_PDEATHSIG, abi::SIGKILL);
            on_child_exit(abi::SIG_DFL);
            return lane.into();
        }
    }
    sys::_exit(0)
}

/// Returns the length of the request in the child that is to carry it out, and `None` when the lane is closed.
///
/// Each child is forked before its request comes, while the other end is busy with the last answer.
fn run_lane(mut lane: UnixStream, buffer: &mut [u8]) -> Option<usize> {
    loop {
        let child = sys::fork();
        if child < 0 {
            return None;
        }
        if child == 0 {
            return take_request(lane, buffer);
        }
        let mut status = 0;
        while sys::waitpid(child, &mut status, 0) < 0 {
            if std::io::Error::last_os_error().kind() != std::io::ErrorKind::Interrupted {
                return None;
            }
        }
        sys::kill(-child, abi::SIGKILL);
        lane.write_all(&(!status).to_ne_bytes()).ok()?;
    }
}

fn take_request(mut lane: UnixStream, buffer: &mut [u8]) -> Option<usize> {
    sys::set_process_option(abi::PR_SET_PDEATHSIG, abi::SIGKILL);
    sys::setpgid(0, 0);
    let (length, [Some(stdout), Some(stderr)]) = receive(&lane)? else { return None };
    lane.read_exact(buffer.get_mut(..length)?).ok()?;
    sys::dup2(stdout.as_raw_fd(), 1);
    sys::dup2(stderr.as_raw_fd(), 2);
    lane.write_all(&std::process::id().to_ne_bytes()).ok()?;
    Some(length)
}

/// A number, and the descriptors that came with it.
fn receive(socket: &UnixStream) -> Option<(usize, [Option<OwnedFd>; 2])> {
    let mut number = [0u8; 4];
    let mut part = abi::Part(number.as_mut_ptr(), number.len());
    let mut control = abi::Descriptors { length: 0, level: 0, kind: 0, fds: [-1; 2] };
    let mut message = abi::Message {
        name: 0,
        name_length: 0,
        parts: &mut part,
        part_count: 1,
        control: &mut control,
        control_length: size_of::<abi::Descriptors>(),
        flags: 0,
    };
    // SAFETY: the message points at buffers of the sizes that it states.
    let received = unsafe { sys::recvmsg(socket.as_raw_fd(), &mut message, 0) };
    // SAFETY: the kernel has just given us these descriptors.
    let fds = control.fds.map(|fd| (fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(fd) }));
    (received == 4).then(|| (u32::from_ne_bytes(number) as usize, fds))
}
