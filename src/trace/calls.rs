//! More of a crash's stack than a fingerprint holds: whole symbols, and source lines from debug information.

use std::collections::HashMap;

use super::formats::{self, probe};
use super::frame::{Frame, RawFrame};
use super::names::{demangle, normalize};
use super::rules::{Rules, Weight, is_reporter, is_runtime};
use crate::support::{file_name, regex};

/// Debug information is slow to read, and only the top of a stack is looked at.
const MOST_FRAMES: usize = 32;

pub struct Call {
    frame: Frame,
    /// With its parameters and template arguments. Empty if the function has no name.
    pub symbol: String,
    /// `File.cpp:12`
    place: Option<String>,
}

/// Innermost first and down to the pass manager, with those that were inlined.
pub struct Calls(pub Vec<Call>);

impl Call {
    fn new(symbol: &str, place: Option<String>) -> Self {
        let frame = normalize(symbol).map_or(Frame::Unknown { module: String::new(), page_offset: 0 }, Frame::Named);
        Self { frame, symbol: demangle(symbol), place }
    }

    pub fn name(&self) -> &str {
        self.frame.name().unwrap_or_default()
    }
}

impl Calls {
    /// From what a run has printed, as a sanitizer does; else from the report of our preloaded library.
    pub fn of(stderr: &str, report: &str, rules: &Rules) -> Self {
        let printed = formats::stacks(stderr).into_iter().find(|stack| stack.frames.len() > 1);
        let stack = printed.or_else(|| Some(probe::read(report).crash?.stack)).unwrap_or_default();
        let (mut loaders, mut calls) = (HashMap::new(), Vec::new());
        let is_own = |raw: &&RawFrame| !is_runtime(raw, normalize(&raw.function).as_deref());
        for raw in stack.frames.iter().filter(is_own).take(MOST_FRAMES) {
            let Some(offset) = raw.module_offset.filter(|_| raw.function.is_empty()) else {
                let place = regex!(r"^[^:]+:[1-9][0-9]*").find(file_name(&raw.source));
                calls.push(Call::new(&raw.function, place.map(|place| place.as_str().to_owned())));
                continue;
            };
            let loader = loaders.entry(&raw.module).or_insert_with(|| addr2line::Loader::new(&raw.module).ok());
            calls.extend(
                loader.as_ref().and_then(|loader| look_up(loader, offset)).unwrap_or(vec![Call::new("", None)]),
            );
        }
        calls.drain(..calls.iter().rposition(|call| is_reporter(call.name())).map_or(0, |last| last + 1));
        Self(calls.into_iter().take_while(|call| rules.weight(&call.frame) != Weight::Boundary).collect())
    }

    /// In the first function that is more than plumbing or an accessor. No caller's line stands in for a missing one.
    pub fn innermost_place(&self, rules: &Rules) -> Option<String> {
        self.0.iter().find(|call| matches!(rules.weight(&call.frame), Weight::Telling | Weight::Driver))?.place.clone()
    }

    pub fn place_in(&self, function: &str) -> Option<&str> {
        self.0.iter().find(|call| call.name() == function)?.place.as_deref()
    }
}

fn look_up(loader: &addr2line::Loader, offset: u64) -> Option<Vec<Call>> {
    let (mut frames, mut calls) = (loader.find_frames(offset).ok()?, Vec::new());
    while let Some(found) = frames.next().ok()? {
        let name = found.function.as_ref().and_then(|function| function.raw_name().ok()).unwrap_or_default();
        let place = found.location.and_then(|place| Some(format!("{}:{}", file_name(place.file?), place.line?)));
        calls.push(Call::new(&name, place));
    }
    // Debug information may lack the class of a function that is not exported. Its symbol has that.
    let place = calls.pop().and_then(|outermost| outermost.place);
    calls.push(Call::new(loader.find_symbol(offset).unwrap_or_default(), place));
    Some(calls)
}
