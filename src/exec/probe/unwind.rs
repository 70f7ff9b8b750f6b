//! Walks the stack with the unwinder of the compiler's own process, which as a rule is libgcc's.
//!
//! It is looked up at run time, because Zig, which links the wheel, would otherwise put a copy of LLVM's libunwind into
//! this library. That copy takes the loader's lock for each frame, so a crash could wait for ever.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

use crate::{abi, sys};

type Visit = extern "C" fn(*mut c_void, *mut c_void) -> c_int;
type Backtrace = unsafe extern "C" fn(Visit, *mut c_void) -> c_int;
type GetAddress = unsafe extern "C" fn(*mut c_void, &mut c_int) -> usize;

static UNWINDER: OnceLock<(Backtrace, GetAddress)> = OnceLock::new();

pub struct Frame {
    pub address: usize,
    /// The address is that of an instruction that a signal has interrupted, and not a return address.
    pub is_exact: bool,
}

/// Call this before any handler can run: looking a function up takes the loader's lock.
pub fn prepare() {
    if sys::next(c"_Unwind_Backtrace").is_null() {
        // SAFETY: the name is a C string, and libgcc's initializers have no effect on the program.
        unsafe { sys::dlopen(c"libgcc_s.so.1".as_ptr(), abi::RTLD_NOW | abi::RTLD_GLOBAL) };
    }
    let backtrace = sys::next(c"_Unwind_Backtrace");
    let get_address = sys::next(c"_Unwind_GetIPInfo");
    if !backtrace.is_null() && !get_address.is_null() {
        // SAFETY: every unwinder defines these symbols with these signatures.
        UNWINDER.get_or_init(|| unsafe {
            (transmute::<*mut c_void, Backtrace>(backtrace), transmute::<*mut c_void, GetAddress>(get_address))
        });
    }
}

/// Visits the frames, innermost first, for as long as `visit` returns true. It adds no frame of its own to them.
#[inline(always)]
pub fn walk(mut visit: impl FnMut(Frame) -> bool) {
    type Walk<'a> = (GetAddress, &'a mut dyn FnMut(Frame) -> bool);
    extern "C" fn step(context: *mut c_void, walk: *mut c_void) -> c_int {
        // SAFETY: the function around this one passes a `Walk`.
        let (get_address, visit) = unsafe { &mut *walk.cast::<Walk>() };
        let mut is_exact = 0;
        // SAFETY: the unwinder passes its context.
        let address = unsafe { get_address(context, &mut is_exact) };
        c_int::from(!visit(Frame { address, is_exact: is_exact != 0 }))
    }
    let Some(&(backtrace, get_address)) = UNWINDER.get() else { return };
    let mut walk: Walk = (get_address, &mut visit);
    // SAFETY: `step` takes a `Walk`.
    unsafe { backtrace(step, (&raw mut walk).cast()) };
}
