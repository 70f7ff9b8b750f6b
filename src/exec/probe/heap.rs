//! `malloc` and its kin. They pass each call on to the program's own allocator, until `switch_on` chooses a heap.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::protocol::option;
use crate::{guarded_heap, quarantine, settings, spared, sys};

const ALIGNMENT: usize = 16;
/// What the forgiving heap adds to each block, for an overflow to do no harm in.
const SLACK: usize = 256;

/// Frees wait in the quarantine, so a use after free does no harm either.
static IS_FORGIVING: AtomicBool = AtomicBool::new(false);

/// Call this when the compiler is about to read its input. All that it has allocated until then stays where it is.
pub fn switch_on() {
    IS_FORGIVING.store(settings::has(option::FORGIVING_HEAP), Relaxed);
    if settings::has(option::GUARDED_HEAP) && guarded_heap::arena().is_none() {
        guarded_heap::switch_on(settings::numbers(option::TRACE_FREES).next(), settings::numbers(option::FLUSH).next());
    }
    spared::switch_on();
}

struct Allocator {
    malloc: unsafe extern "C" fn(usize) -> *mut c_void,
    calloc: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    realloc: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
    aligned_alloc: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    posix_memalign: unsafe extern "C" fn(&mut *mut c_void, usize, usize) -> c_int,
    usable_size: unsafe extern "C" fn(*mut c_void) -> usize,
    free: unsafe extern "C" fn(*mut c_void),
}

/// `None` while it is being looked up: before glibc 2.34 that allocates, and copes with getting nothing.
fn own() -> Option<&'static Allocator> {
    static OWN: OnceLock<Allocator> = OnceLock::new();
    static IS_LOOKED_UP: AtomicBool = AtomicBool::new(false);
    if OWN.get().is_none() && !IS_LOOKED_UP.swap(true, Relaxed) {
        // SAFETY: the C library defines each symbol, with the signature of its field.
        #[allow(clippy::missing_transmute_annotations, reason = "the fields give the types")]
        let allocator = unsafe {
            Allocator {
                malloc: transmute(sys::next(c"malloc")),
                calloc: transmute(sys::next(c"calloc")),
                realloc: transmute(sys::next(c"realloc")),
                aligned_alloc: transmute(sys::next(c"aligned_alloc")),
                posix_memalign: transmute(sys::next(c"posix_memalign")),
                usable_size: transmute(sys::next(c"malloc_usable_size")),
                free: transmute(sys::next(c"free")),
            }
        };
        _ = OWN.set(allocator);
    }
    OWN.get()
}

fn guarded(size: usize, alignment: usize) -> Option<*mut c_void> {
    guarded_heap::arena().filter(|_| alignment.is_power_of_two())?.allocate(with_slack(size), alignment.max(ALIGNMENT))
}

fn with_slack(size: usize) -> usize {
    if IS_FORGIVING.load(Relaxed) || spared::may_overflow(size) { size.saturating_add(SLACK) } else { size }
}

#[unsafe(no_mangle)]
pub extern "C" fn malloc(size: usize) -> *mut c_void {
    // SAFETY: any size is allowed.
    let unguarded = || own().map_or(null_mut(), |own| unsafe { (own.malloc)(with_slack(size)) });
    guarded(size, ALIGNMENT).unwrap_or_else(unguarded)
}

#[unsafe(no_mangle)]
pub extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    let size = count.saturating_mul(size);
    // SAFETY: any size is allowed.
    let unguarded = || own().map_or(null_mut(), |own| unsafe { (own.calloc)(1, with_slack(size)) });
    guarded(size, ALIGNMENT).unwrap_or_else(unguarded)
}

#[unsafe(no_mangle)]
pub extern "C" fn aligned_alloc(alignment: usize, size: usize) -> *mut c_void {
    // SAFETY: a bad alignment or size is an error, and no more.
    let unguarded = || own().map_or(null_mut(), |own| unsafe { (own.aligned_alloc)(alignment, with_slack(size)) });
    guarded(size, alignment).unwrap_or_else(unguarded)
}

#[unsafe(no_mangle)]
pub extern "C" fn posix_memalign(result: &mut *mut c_void, alignment: usize, size: usize) -> c_int {
    if let Some(block) = guarded(size, alignment) {
        *result = block;
        return 0;
    }
    // SAFETY: a bad alignment or size is an error, and no more.
    own().map_or(crate::abi::ENOMEM, |own| unsafe { (own.posix_memalign)(result, alignment, with_slack(size)) })
}

fn guarded_size(pointer: *mut c_void) -> Option<usize> {
    Some(guarded_heap::arena()?.block_at(pointer as usize)?.1.size())
}

/// # Safety
/// As for `malloc_usable_size(3)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn malloc_usable_size(pointer: *mut c_void) -> usize {
    // SAFETY: a block that is not guarded is the allocator's own.
    guarded_size(pointer).unwrap_or_else(|| own().map_or(0, |own| unsafe { (own.usable_size)(pointer) }))
}

/// # Safety
/// As for `realloc(3)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn realloc(old: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: the caller vouches for `old`, and no more is copied than both blocks hold.
    unsafe {
        if guarded_heap::arena().is_none() && !IS_FORGIVING.load(Relaxed) && !spared::is_on() {
            return own().map_or(null_mut(), |own| (own.realloc)(old, size));
        }
        let new = malloc(size);
        if !new.is_null() && !old.is_null() {
            new.cast::<u8>().copy_from_nonoverlapping(old.cast(), size.min(malloc_usable_size(old)));
            free(old);
        }
        new
    }
}

/// # Safety
/// As for `free(3)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn free(pointer: *mut c_void) {
    if pointer.is_null() {
        return;
    }
    let mut site = None;
    let traced_size = guarded_heap::arena().and_then(|arena| arena.traced_size);
    if spared::is_on() || traced_size.is_some() {
        // SAFETY: the caller vouches for the block.
        let size = unsafe { malloc_usable_size(pointer) };
        // It is taken in this one place, so that it is the same on all heaps.
        if traced_size == Some(size) || spared::sites(size).next().is_some() {
            site = Some(spared::site());
        }
        if spared::sites(size).any(|spared| Some(spared) == site) {
            return;
        }
    }
    if guarded_heap::arena().is_some_and(|arena| arena.free(pointer, site)) {
        return;
    }
    let Some(own) = own() else { return };
    // SAFETY: a block that is not guarded is the allocator's own, and the quarantine gives each back once.
    unsafe {
        if IS_FORGIVING.load(Relaxed) {
            quarantine::hold(pointer, |block| (own.usable_size)(block), |block| (own.free)(block));
        } else {
            (own.free)(pointer);
        }
    }
}
