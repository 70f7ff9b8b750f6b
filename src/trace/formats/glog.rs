//! The traces of glog and Abseil: `@ 0x55a2 [frame size] mlir::f()`.

use super::line::{Line, hex};
use crate::support::regex;
use crate::trace::frame::RawFrame;

pub fn line(line: &str) -> Option<Line> {
    let found = regex!(r"^ +0x([0-9a-f]+) +(?:(?:[0-9]+|\(unknown\)) +)?(.+)$").captures(line.strip_prefix('@')?)?;
    Some(Line::Frame(RawFrame { address: hex(&found[1]), function: found[2].to_owned(), ..RawFrame::default() }))
}
