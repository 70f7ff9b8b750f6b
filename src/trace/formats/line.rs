//! What one line of a trace can be.

use crate::trace::frame::RawFrame;

pub enum Line {
    Frame(RawFrame),
    Thread { name: String, is_culprit: bool },
}

pub fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok()
}
