//! Lets only the first thread with an uncaught exception tell of it.
//!
//! libstdc++ writes that message in pieces. A second thread would write between them, and abort before the last.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use crate::sys;

type Handler = unsafe extern "C-unwind" fn();
type SetTerminate = unsafe extern "C" fn(Handler) -> Handler;

static SET_TERMINATE: OnceLock<Option<SetTerminate>> = OnceLock::new();
static OWN_HANDLER: OnceLock<Handler> = OnceLock::new();
static FIRST_THREAD: AtomicI32 = AtomicI32::new(0);

/// Looks up `std::set_terminate`. That may allocate, so it is done before `main`.
pub fn prepare() {
    let found = sys::next(c"_ZSt13set_terminatePFvvE");
    // SAFETY: the symbol is null, or has this signature.
    SET_TERMINATE.get_or_init(|| unsafe { std::mem::transmute::<*mut c_void, Option<SetTerminate>>(found) });
}

pub fn arm() {
    if let Some(Some(set_terminate)) = SET_TERMINATE.get() {
        // SAFETY: `on_terminate` does not return, as the program's own handler does not.
        OWN_HANDLER.get_or_init(|| unsafe { set_terminate(on_terminate) });
    }
}

unsafe extern "C-unwind" fn on_terminate() {
    let thread = sys::thread_id();
    if FIRST_THREAD.compare_exchange(0, thread, SeqCst, SeqCst).is_err_and(|first| first != thread) {
        loop {
            sys::pause();
        }
    }
    // SAFETY: the C++ runtime would have called it here.
    unsafe { OWN_HANDLER.wait()() }
}
