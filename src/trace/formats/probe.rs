//! What our preloaded library writes. Numbers are hexadecimal, and lines of threads may interleave:
//!
//! ```text
//! module BASE START END PATH
//! crash THREAD SIGNAL fault|wild|overflow|freed|freed-again|past-end|padding
//! at ADDRESS
//! block SIZE SITE
//! free ADDRESS
//! sample THREAD
//! frame THREAD ADDRESS
//! ```
//!
//! `at` is the address that could not be accessed, where the kernel tells it.
//! `freed`, `freed-again`, `past-end` and `padding` are faults on the guarded heap. The last is an overflow of a few bytes,
//! found when its block is freed. `block` is the one that was misused. `free` is the stack of its free, and SITE a hash of that.

use super::line::hex;
use crate::trace::frame::{RawFrame, Stack};

#[derive(Default)]
pub struct Report {
    pub crash: Option<Crash>,
    pub samples: Vec<Stack>,
    pub block: Option<Block>,
    pub freed_by: Vec<RawFrame>,
}

/// A block that the guarded heap has seen misused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub size: usize,
    pub misuse: Misuse,
    /// A hash of the stack of its free, and 0 unless that was traced.
    pub site: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misuse {
    UseAfterFree,
    DoubleFree,
    Overflow,
    /// An overflow that has been found only later, when the block was freed.
    OverflowIntoPadding,
}

impl Misuse {
    fn named(word: &str) -> Option<Self> {
        match word {
            "freed" => Some(Self::UseAfterFree),
            "freed-again" => Some(Self::DoubleFree),
            "past-end" => Some(Self::Overflow),
            "padding" => Some(Self::OverflowIntoPadding),
            _ => None,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::UseAfterFree => "use after free",
            Self::DoubleFree => "double free",
            Self::Overflow | Self::OverflowIntoPadding => "heap overflow",
        }
    }
}

pub struct Crash {
    pub signal: i32,
    pub is_wild_jump: bool,
    pub is_overflow: bool,
    /// What the guarded heap has caught.
    pub misuse: Option<Misuse>,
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
                    misuse: Misuse::named(how),
                    stack: stack(thread),
                });
            }
            ["sample", thread] => report.samples.push(stack(thread)),
            ["block", size, site] => {
                if let (Some(misuse), Some(size), Some(site)) =
                    (report.crash.as_ref().and_then(|it| it.misuse), hex(size), hex(site))
                {
                    report.block = Some(Block { size: size as usize, misuse, site: site as u16 });
                }
            }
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
