//! What this process was told to do, by its environment or by a request to a fork server.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// A text that lives as long as the process: it is in the environment or in a request.
pub struct Setting(AtomicPtr<c_char>);

impl Setting {
    const fn unset() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn set(&self, value: Option<&'static CStr>) {
        self.0.store(value.filter(|text| !text.is_empty()).map_or(std::ptr::null(), CStr::as_ptr).cast_mut(), Relaxed);
    }

    pub fn get(&self) -> Option<&'static CStr> {
        let pointer = self.0.load(Relaxed);
        // SAFETY: `set` stores only null or a static C string.
        (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
    }
}

/// The input's path in the compiler's arguments.
pub static WATCHED: Setting = Setting::unset();
/// The file to open in its place.
pub static ACTUAL: Setting = Setting::unset();
/// Where to write reports.
pub static REPORT: Setting = Setting::unset();
/// Where to offer a fork server.
pub static SOCKET: Setting = Setting::unset();
/// The letters of `protocol::option`.
pub static OPTIONS: Setting = Setting::unset();

pub fn has(option: char) -> bool {
    OPTIONS.get().is_some_and(|options| options.to_bytes().contains(&(option as u8)))
}

/// The number after each use of an option's letter.
pub fn numbers(option: char) -> impl Iterator<Item = usize> {
    let options = OPTIONS.get().and_then(|options| options.to_str().ok()).unwrap_or_default();
    options.split(option).skip(1).filter_map(|rest| rest.split(char::is_alphabetic).next()?.parse().ok())
}
