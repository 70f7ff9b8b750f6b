//! gdb's `bt` and `thread apply all bt`, and the thread headings of macOS crash reports.

use super::line::{Line, hex};
use crate::support::regex;
use crate::trace::frame::RawFrame;

pub fn line(line: &str) -> Option<Line> {
    if let Some(rest) = line.strip_prefix("Thread ") {
        let found = regex!(r"^([0-9.]+)(?: \(.*\):$| (Crashed):|::? |:$)").captures(rest)?;
        return Some(Line::Thread { name: found[1].to_owned(), is_culprit: found.get(2).is_some() });
    }
    let (number, rest) = line.strip_prefix('#')?.split_once(' ')?;
    let mut frame = RawFrame { number: Some(number.parse().ok()?), ..RawFrame::default() };
    if rest.trim() == "<signal handler called>" {
        return Some(Line::Frame(RawFrame { function: "__restore_rt".to_owned(), ..frame }));
    }
    // Only gdb puts a space before the arguments.
    let found =
        regex!(r"^ *(?:0x([0-9a-f]+) in )?(.+?) \((?:[A-Za-z_][A-Za-z_0-9#]*=.*|\.\.\.)?\)(?: +at (.+)| +from (.+))?$")
            .captures(rest)?;
    let part = |index| found.get(index).map_or("", |part| part.as_str()).to_owned();
    (frame.address, frame.function, frame.source, frame.module) = (hex(&part(1)), part(2), part(3), part(4));
    (!frame.function.starts_with("0x")).then_some(Line::Frame(frame))
}
