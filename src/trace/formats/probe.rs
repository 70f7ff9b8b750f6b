//! What our preloaded library writes. Numbers are hexadecimal, and lines of threads may interleave:
//!
//! ```text
//! module BASE START END PATH
//! crash THREAD SIGNAL fault|wild|overflow
//! sample THREAD
//! frame THREAD ADDRESS
//! ```

use super::line::hex;
use crate::trace::frame::{RawFrame, Stack};

#[derive(Default)]
pub struct Report {
    pub crash: Option<Crash>,
    pub samples: Vec<Stack>,
}

pub struct Crash {
    pub signal: i32,
    pub is_wild_jump: bool,
    pub is_overflow: bool,
    pub stack: Stack,
}

pub fn read(text: &str) -> Report {
    let module = |line| {
        let [base, start, end, path] =
            <[&str; 4]>::try_from(Vec::from_iter(str::strip_prefix(line, "module ")?.splitn(4, ' '))).ok()?;
        Some((hex(base)?, hex(start)?..hex(end)?, path))
    };
    let modules: Vec<_> = text.lines().filter_map(module).collect();
    let mut report = Report::default();
    for line in text.lines() {
        let stack = |thread: &str| Stack { thread: thread.to_owned(), ..Stack::default() };
        match *line.split(' ').collect::<Vec<_>>() {
            ["crash", thread, signal, how] if report.crash.is_none() => {
                let signal = hex(signal).unwrap_or(0) as i32;
                report.crash = Some(Crash {
                    signal,
                    is_wild_jump: how == "wild",
                    is_overflow: how == "overflow",
                    stack: stack(thread),
                });
            }
            ["sample", thread] => report.samples.push(stack(thread)),
            ["frame", thread, address] => {
                let address = hex(address).unwrap_or(0);
                let crashed = report.crash.as_mut().map(|crash| &mut crash.stack);
                let stack =
                    crashed.into_iter().chain(report.samples.iter_mut().rev()).find(|stack| stack.thread == thread);
                if let (Some(stack), Some((base, _, path))) =
                    (stack, modules.iter().find(|(_, range, _)| range.contains(&address)))
                {
                    let module_offset = Some(address.wrapping_sub(*base));
                    stack.frames.push(RawFrame { module: (*path).to_owned(), module_offset, ..RawFrame::default() });
                }
            }
            _ => {}
        }
    }
    report
}
