//! ASan and UBSan (`#0 0x4f2a in f() a.cpp:1`), and TSan (`#0 f() a.cpp:1 (mlir-opt+0x4f2a)`).

use super::line::{Line, hex};
use super::llvm::with_place;
use crate::trace::frame::RawFrame;

pub fn line(line: &str) -> Option<Line> {
    let (number, rest) = line.strip_prefix('#')?.split_once(' ')?;
    let (number, rest) = (Some(number.parse().ok()?), rest.trim_start());
    let frame = match rest.strip_prefix("0x") {
        Some(rest) => {
            let (address, rest) = rest.split_once(" in ")?;
            RawFrame { address: Some(hex(address)?), ..with_place(rest) }
        }
        None => Some(with_place(rest)).filter(|frame| !frame.module.is_empty())?,
    };
    Some(Line::Frame(RawFrame { number, ..frame }))
}
