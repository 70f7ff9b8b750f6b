//! Valgrind: `==12==    by 0x4F2A: f() (a.cpp:1)`.

use super::line::{Line, hex};
use crate::support::regex;
use crate::trace::frame::RawFrame;

pub fn line(line: &str) -> Option<Line> {
    let pattern = regex!(r"^[0-9]+== +(at|by) 0x([0-9A-F]+): (.*?)(?: \((?:in ([^()]+)|([^() ]+:[0-9]+))\))?$");
    let found = pattern.captures(line.strip_prefix("==")?)?;
    let part = |index| found.get(index).map_or("", |part| part.as_str()).to_owned();
    Some(Line::Frame(RawFrame {
        // Only the first frame of a stack says `at`.
        number: Some(usize::from(&found[1] == "by")),
        address: hex(&found[2]),
        function: part(3),
        module: part(4),
        source: part(5),
        ..RawFrame::default()
    }))
}
