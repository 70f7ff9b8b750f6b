//! ASan and UBSan (`#0 0x4f2a in f() a.cpp:1`), and TSan (`#0 f() a.cpp:1 (mlir-opt+0x4f2a)`).

use super::line::{Line, hex};
use super::llvm::with_place;
use crate::support::regex;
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
    // On macOS the function is followed by the offset in it, which moves with each build.
    let function = regex!(r"\+0x[0-9a-f]+$").replace(&frame.function, "").into_owned();
    Some(Line::Frame(RawFrame { number, function, ..frame }))
}
