//! Finds the compiler among the processes that a wrapper starts, and confines it. The wrapper and its tools stay free.

use std::ffi::{CStr, OsStr, c_int};
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::protocol::{DENIED, IS_CONFINED, installation};
use crate::settings::REPORT;
use crate::{abi, landlock, modules, sys};

static REPORTS_DENIALS: AtomicBool = AtomicBool::new(false);

/// Call this before `main`, with the arguments after the program's name.
pub fn if_compiler<'a>(mut arguments: impl Iterator<Item = &'a CStr>) {
    REPORTS_DENIALS.store(sys::environment(c"MLIR_CRASH_PROBE_CONFINED").is_some(), Relaxed);
    // A wrapper may run other compilers for its own ends. Those get none of our arguments.
    let Some(ours) = sys::environment(c"MLIR_CRASH_PROBE_ARGUMENTS") else { return };
    let is_ours = |argument: &CStr| {
        let mut lines = argument.to_bytes().split(|&byte| byte == b'\n');
        lines.any(|line| ours.to_bytes().split(|&byte| byte == b'\n').any(|our| !our.is_empty() && our == line))
    };
    if !arguments.any(is_ours) {
        return;
    }
    let (Ok(program), Ok(maps)) = (std::env::current_exe(), fs::read_to_string("/proc/self/maps")) else { return };
    if !is_compiler(&program, &maps) {
        return;
    }
    let writable = sys::environment(c"MLIR_CRASH_PROBE_WRITABLE");
    if let Some(writable) = writable {
        let shell = sys::environment(c"MLIR_CRASH_PROBE_STARTABLE").unwrap_or_default().to_bytes();
        let shell = shell.split(|&byte| byte == b'\n').map(|path| Path::new(OsStr::from_bytes(path)));
        let loader = modules::containing(sys::getauxval(abi::AT_BASE) as usize).map(|loader| path(loader.path));
        if landlock::confine(path(writable), shell.chain(loader).chain([installation(&program)])).is_err() {
            report_denial();
            sys::_exit(1);
        }
        REPORTS_DENIALS.store(true, Relaxed);
    }
    if let Some(listing) = sys::environment(c"MLIR_CRASH_PROBE_MAPS") {
        _ = fs::write(path(listing), maps + writable.map_or("", |_| IS_CONFINED));
    }
}

fn path(text: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(text.to_bytes()))
}

/// It is named like one, loads LLVM, or is large enough to have LLVM inside.
fn is_compiler(program: &Path, maps: &str) -> bool {
    const SMALLEST_STATIC_COMPILER: u64 = 8 << 20;
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let is_interpreter = ["python", "pypy", "node", "perl", "ruby"].iter().any(|start| name.starts_with(start));
    !is_interpreter
        && (["-opt", "-translate", "-compile"].iter().any(|part| name.contains(part))
            || ["/libLLVM", "/libMLIR"].iter().any(|part| maps.contains(part))
            || program.metadata().is_ok_and(|data| data.len() >= SMALLEST_STATIC_COMPILER))
}

/// Passes on the result of a call that writes. A compiler may carry on in silence after a denial, so this tells of it.
pub fn watch(result: c_int) -> c_int {
    if result < 0 && REPORTS_DENIALS.load(Relaxed) && io::Error::last_os_error().raw_os_error() == Some(abi::EACCES) {
        report_denial();
        // SAFETY: glibc gives each thread this place, and the caller is about to read it.
        unsafe { *sys::__errno_location() = abi::EACCES };
    }
    result
}

/// Beside the frames of a crash, and not on stderr, which a wrapper may send elsewhere.
fn report_denial() {
    if let Some(report) = REPORT.get().or_else(|| sys::environment(c"MLIR_CRASH_PROBE_DENIALS")) {
        sys::append(report, DENIED);
    }
}
