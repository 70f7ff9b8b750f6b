//! Which loaded file an address is in, asked from a signal handler.
//!
//! `dl_iterate_phdr` takes a lock of the loader's, so a crash while another thread holds it would wait for ever.
//! `_dl_find_object`, of glibc 2.35, takes none. Before that version there is only the former, which libgcc's
//! unwinder then calls too.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;

use crate::{abi, sys};

type FindObject = unsafe extern "C" fn(usize, &mut abi::FoundObject) -> c_int;

static FIND_OBJECT: OnceLock<FindObject> = OnceLock::new();

pub struct Module {
    /// What the loader has added to the addresses in the file.
    pub base: usize,
    pub addresses: Range<usize>,
    /// Empty for the program itself.
    pub path: &'static CStr,
}

/// Call this before any handler can run: looking a function up takes the loader's lock too.
pub fn prepare() {
    let function = sys::next(c"_dl_find_object");
    if !function.is_null() {
        // SAFETY: glibc defines the symbol with this signature.
        FIND_OBJECT.get_or_init(|| unsafe { std::mem::transmute::<*mut c_void, FindObject>(function) });
    }
}

pub fn containing(address: usize) -> Option<Module> {
    let Some(find) = FIND_OBJECT.get() else { return search_under_lock(address) };
    // SAFETY: all zeros are a valid `FoundObject`. On success it points at the loader's record of a module that a
    // frame of this stack is in, and that therefore stays loaded.
    unsafe {
        let mut found: abi::FoundObject = std::mem::zeroed();
        if find(address, &mut found) != 0 {
            return None;
        }
        let link = found.link.as_ref()?;
        Some(Module { base: link.base, addresses: found.start..found.end, path: CStr::from_ptr(link.path) })
    }
}

fn search_under_lock(address: usize) -> Option<Module> {
    type Search = (usize, Option<Module>);
    extern "C" fn visit(module: &abi::LoadedModule, _: usize, search: *mut c_void) -> c_int {
        // SAFETY: the loader passes its headers and a C string, and the caller a `Search`.
        let ((address, found), headers, path) = unsafe {
            let headers = std::slice::from_raw_parts(module.headers, module.header_count.into());
            (&mut *search.cast::<Search>(), headers, CStr::from_ptr(module.path))
        };
        let segments = headers.iter().filter(|header| header.kind == abi::PT_LOAD);
        *found = segments
            .map(|header| module.base + header.address..module.base + header.address + header.size)
            .find(|addresses| addresses.contains(address))
            .map(|addresses| Module { base: module.base, addresses, path });
        c_int::from(found.is_some())
    }
    let mut search: Search = (address, None);
    // SAFETY: `visit` takes a `Search`.
    unsafe { sys::dl_iterate_phdr(visit, (&raw mut search).cast()) };
    search.1
}
