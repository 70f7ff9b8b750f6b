//! What our preloaded library writes. Numbers are hexadecimal, and lines of threads may interleave:
//!
//! ```text
//! module BASE START END PATH
//! crash THREAD SIGNAL fault|wild|overflow|freed|freed-again|past-end
//! at ADDRESS
//! block SIZE
//! free ADDRESS
//! sample THREAD
//! frame THREAD ADDRESS
//! ```
//!
//! `at` is the address that could not be accessed, where the kernel tells it.
//! `freed`, `freed-again` and `past-end` are faults on the guarded heap.
//! `block` is the one that was freed, and `free` the stack of that.

use super::line::hex;
use crate::trace::frame::{RawFrame, Stack};

#[derive(Default)]
pub struct Report {
    pub crash: Option<Crash>,
    pub samples: Vec<Stack>,
    pub freed_size: Option<usize>,
    pub freed_by: Vec<RawFrame>,
}

pub struct Crash {
    pub signal: i32,
    pub is_wild_jump: bool,
    pub is_overflow: bool,
    /// What the guarded heap has caught, in words.
    pub misuse: Option<&'static str>,
    pub stack: Stack,
}

pub fn fault_address(text: &str) -> Option<u64> {
    text.lines().find_map(|line| hex(line.strip_prefix("at ")?))
}

pub fn read(text: &str) -> Report {
    let module = |line| {
        let [base, start, end, path] =
            <[&str; 4]>::try_from(Vec::from_iter(str::strip_prefix(line, "module ")?.splitn(4, ' '))).ok()?;
        Some((hex(base)?, hex(start)?..hex(end)?, path))
    };
    let modules: Vec<_> = text.lines().filter_map(module).collect();
    let frame = |address: &str| {
        let address = hex(address)?;
        let (base, _, path) = modules.iter().find(|(_, range, _)| range.contains(&address))?;
        Some(RawFrame {
            module: (*path).to_owned(),
            module_offset: Some(address.wrapping_sub(*base)),
            ..RawFrame::default()
        })
    };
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
                    misuse: match how {
                        "freed" => Some("use after free"),
                        "freed-again" => Some("double free"),
                        "past-end" => Some("heap overflow"),
                        _ => None,
                    },
                    stack: stack(thread),
                });
            }
            ["sample", thread] => report.samples.push(stack(thread)),
            ["block", size] => report.freed_size = hex(size).map(|size| size as usize),
            ["free", address] => report.freed_by.extend(frame(address)),
            ["frame", thread, address] => {
                let crashed = report.crash.as_mut().map(|crash| &mut crash.stack);
                let stack =
                    crashed.into_iter().chain(report.samples.iter_mut().rev()).find(|stack| stack.thread == thread);
                stack.into_iter().for_each(|stack| stack.frames.extend(frame(address)));
            }
            _ => {}
        }
    }
    report
}
