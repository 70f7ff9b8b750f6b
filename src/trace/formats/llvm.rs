//! LLVM's own stack dumps.

use super::line::{Line, hex};
use crate::support::regex;
use crate::trace::frame::RawFrame;

/// `#4 0x55fa mlir::f(int) (/bin/mlir-opt+0x10d7)`, or with `File.cpp:12:3` at the end.
pub fn symbolized(line: &str) -> Option<Line> {
    let (number, rest) = line.strip_prefix('#')?.split_once(' ')?;
    let (address, rest) = rest.trim_start().split_once(' ').unwrap_or((rest, ""));
    let address = hex(address.strip_prefix("0x")?)?;
    Some(Line::Frame(RawFrame { number: Some(number.parse().ok()?), address: Some(address), ..with_place(rest) }))
}

/// Splits a function from the module or source line after it. The sanitizers write these as LLVM does.
pub fn with_place(text: &str) -> RawFrame {
    let (mut frame, mut text) = (RawFrame::default(), text.split(" (BuildId:").next().unwrap_or(text).trim());
    if let Some(found) = regex!(r"(?:^| )\(((?:[^()]|\(x86\))+?)(?::[a-z0-9_]+)?\+0x([0-9a-fA-F]+)\)$").captures(text) {
        (frame.module, frame.module_offset) = (found[1].to_owned(), hex(&found[2]));
        text = &text[..text.len() - found[0].len()];
    }
    let source =
        regex!(r"(?:^| )((?:[A-Za-z]:\\|\.{0,2}/)[^<>]*:[0-9]+|[^ ]+:[0-9]+|[^ ()]+\.(?:cpp|cc|c|h|o)|<null>)$");
    if let Some(found) = source.captures(text) {
        frame.source = found[1].to_owned();
        text = &text[..text.len() - found[0].len()];
    }
    RawFrame { function: text.to_owned(), ..frame }
}

/// `4  mlir-opt 0x55fa mlir::f(int) + 18`, as on macOS too, and the form of old builds on Windows.
pub fn unsymbolized(line: &str) -> Option<Line> {
    if line.starts_with("0x") {
        let found = regex!(r"^0x[0-9A-Fa-f]+(?: \(0x[^)]*\))?, (.+?) \+ 0x[0-9A-Fa-f]+ bytes").captures(line)?;
        return Some(Line::Frame(RawFrame { function: found[1].to_owned(), ..RawFrame::default() }));
    }
    let (number, rest) = line.split_once(' ')?;
    let number = number.parse().ok()?;
    let (module, rest) = rest.split_once("0x").filter(|(module, _)| module.ends_with([' ', '\t']))?;
    let (address, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let (function, offset) = rest.rsplit_once(" + ").unwrap_or((rest, ""));
    Some(Line::Frame(RawFrame {
        number: Some(number),
        function: function.to_owned(),
        module: module.trim().to_owned(),
        address: Some(hex(address).filter(|_| address.len() >= 8)?),
        function_offset: offset.split(' ').next().and_then(|offset| offset.parse().ok()),
        ..RawFrame::default()
    }))
}
