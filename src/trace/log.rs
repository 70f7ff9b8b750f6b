//! A failure from text alone.

use std::path::{Path, PathBuf};

use super::failure::{Cause, Failure, cycle};
use super::frame::{Frame, RawFrame, Stack};
use super::kind::Kind;
use super::rules::Rules;
use super::stage::Stage;
use super::symbols::{Source, Symbols};
use super::threads::{self, Thread};
use super::{formats, messages, names, own_report, rules, traceback};
use crate::support::regex;

/// The first failure in the plain text of a log.
pub fn read_log(text: &str) -> Option<Failure> {
    if let Some(failure) = own_report::read(text) {
        return Some(failure);
    }
    let symbols = Symbols::default();
    let text = &*messages::without_quotations(text);
    add_local_modules(&symbols, text);
    let (stacks, signal) = (formats::stacks(text), messages::signal(text));
    let has = |stack: &Stack, test: fn(&str) -> bool| {
        stack.frames.iter().take(16).filter_map(|frame| names::normalize(&frame.function)).any(|name| test(&name))
    };
    let stopped = regex!(r"Thread ([0-9.]+) .*received signal SIG(?:SEGV|ABRT|BUS|FPE|ILL)|Current thread is ([0-9]+)")
        .captures(text);
    let stopped = stopped.as_ref().and_then(|found| found.get(1).or(found.get(2))).map(|number| number.as_str());
    // A debugger prints the innermost frame once when the program stops, and again in the backtrace.
    let is_whole = |stack: &&Stack| stack.frames.len() > 1 || stacks.iter().all(|stack| stack.frames.len() == 1);
    let culprit = stacks
        .iter()
        .filter(is_whole)
        .find(|stack| stack.is_culprit || Some(stack.thread.as_str()) == stopped || has(stack, rules::is_reporter));

    let was_interrupted = matches!(signal.as_deref(), Some("SIGINT" | "SIGSTOP"));
    let is_thread_dump =
        signal.is_none() && stacks.iter().any(|stack| !stack.thread.is_empty() || has(stack, waits_for_lock));
    if culprit.is_none() && !stacks.is_empty() && (was_interrupted || is_thread_dump) && messages::find(text).is_none()
    {
        let thread = |stack: &Stack| Thread {
            name: stack.thread.clone(),
            samples: vec![symbols.resolve(&stack.frames, Source::Log)],
        };
        let threads: Vec<Thread> = stacks.iter().filter(is_whole).map(thread).collect();
        let is_blocked = stacks
            .iter()
            .filter(is_whole)
            .zip(&threads)
            .all(|(stack, thread)| thread.is_idle() || has(stack, waits_for_lock));
        return Some(if is_blocked { threads::deadlock(&threads) } else { threads::hang(&threads, Kind::Hang) });
    }
    let stack = culprit.or_else(|| stacks.iter().find(is_whole)).map_or(&[][..], |stack| &stack.frames);
    let is_failure =
        !stack.is_empty() || signal.is_some() || text.contains("Stack dump:") || messages::find(text).is_some();
    if !is_failure && !messages::has_caught_signal(text) {
        return traceback::crash(text);
    }
    let mut failure = crash(text, stack, signal, &symbols, Source::Log);
    if failure.kind == Kind::Signal {
        read_reporters(&mut failure, stack);
    }
    failure.cause = sanitizers_cause(&failure, text, &symbols).map(Box::new);
    Some(failure)
}

/// People often paste a trace without the line before it. The functions that report the failure still tell its kind.
fn read_reporters(failure: &mut Failure, stack: &[RawFrame]) {
    let names = stack.iter().take(16).filter_map(|frame| names::normalize(&frame.function));
    for name in names.filter(|name| rules::is_reporter(name)) {
        if name.contains("assert") {
            failure.kind = Kind::Assertion;
        } else if name.contains("unreachable") {
            failure.kind = Kind::Unreachable;
        } else if regex!("(?i)fatal_?(usage|internal)?error|terminate|throw").is_match(&name) {
            failure.kind = Kind::FatalError;
        } else if name.ends_with("abort") {
            failure.signal.get_or_insert_with(|| "SIGABRT".to_owned());
        }
    }
}

/// AddressSanitizer reports what our guarded heap finds, so its report can be compared with a cause of ours.
fn sanitizers_cause(failure: &Failure, text: &str, symbols: &Symbols) -> Option<Cause> {
    let what = match failure.message.strip_prefix("AddressSanitizer: ")? {
        "heap-use-after-free" => "use after free",
        "attempting double-free" => "double free",
        "heap-buffer-overflow" => "heap overflow",
        _ => return None,
    };
    let free = text.split_once("freed by thread").and_then(|(_, rest)| formats::stacks(rest).into_iter().next());
    let freed_by = free.map(|stack| symbols.resolve(&stack.frames, Source::Log)).unwrap_or_default();
    Some(Cause::new(what, failure.frames.clone(), freed_by))
}

fn waits_for_lock(name: &str) -> bool {
    ["lock_wait", "mutex_lock", "mutexwait", "rwlock_", "cond_wait", "futex_", "cvwait"]
        .iter()
        .any(|part| name.contains(part))
}

/// A crash from its last words and its stack.
pub(super) fn crash(
    text: &str,
    raw: &[RawFrame],
    signal: Option<String>,
    symbols: &Symbols,
    source: Source,
) -> Failure {
    /// LLVM prints 256 frames at most, and the sanitizers a few less.
    const FULL_TRACE: usize = 200;
    let mut failure = messages::find(text).unwrap_or_else(|| Failure::new(Kind::Signal, ""));
    failure.frames = symbols.resolve(raw, source);
    failure.stage =
        Stage::of(&failure.frames).or(text.contains("MLIR Parser: custom op parser").then_some(Stage::Parse));
    failure.signal = signal;
    // A log may show the errors of other commands too.
    if source != Source::Log && text.contains("error: ") {
        failure.context = reported_errors(text);
    }
    if text.contains("Running pass") {
        let running = regex!(r"[0-9]+\.\s+(Running pass .*)").captures_iter(text);
        failure.context.extend(running.map(|found| found[1].trim_end().to_owned()));
    }
    if source == Source::Log && has_lost_its_top(raw, &failure.frames, symbols) {
        failure.frames.clear();
        failure.notes.push("the top of the trace was cut out".to_owned());
    }
    // LLVM's name for an address in no module.
    if matches!(failure.frames.first(), Some(Frame::Unknown { module, .. }) if module == "(error)") {
        (failure.frames, failure.is_wild_jump) = (Vec::new(), true);
    }
    let is_deep = raw.len() >= FULL_TRACE && !cycle(&failure.frames).is_empty();
    if failure.kind == Kind::Signal
        && source != Source::Probe
        && is_deep
        && failure.signal.as_deref() != Some("SIGABRT")
    {
        failure.kind = Kind::StackOverflow;
    }
    if raw.iter().any(|frame| frame.function.contains("__run_exit_handlers")) {
        failure.notes.push("it failed in exit handlers; the frames are those that called exit".to_owned());
    }
    failure
}

/// Whether the frames that would make up the fingerprint are missing. `frames` are those of `raw`, resolved.
fn has_lost_its_top(raw: &[RawFrame], frames: &[Frame], symbols: &Symbols) -> bool {
    let rules = Rules::default();
    // What lies below a gap are not the callers of what lies above it.
    first_gap(raw).is_some_and(|gap| symbols.resolve(&raw[..gap], Source::Log).len() < rules.depth)
        || frames.first().is_some_and(|frame| rules.weight(frame) == rules::Weight::Boundary)
}

/// The index of the first frame before which the numbers show that some are missing.
fn first_gap(raw: &[RawFrame]) -> Option<usize> {
    /// People leave out the signal handler's frames, which tell nothing.
    const MACHINERY: usize = 12;
    let skips = |pair: &[RawFrame]| {
        pair[0].number.zip(pair[1].number).is_some_and(|(a, b)| b.saturating_sub(a) > 1 && b > MACHINERY)
    };
    if raw.first()?.number.is_some_and(|number| number > MACHINERY) {
        return Some(0);
    }
    raw.windows(2).position(skips).map(|at| at + 1)
}

/// A dump without a symbolizer names modules without paths, but it has the command. Returns the program's file.
pub(super) fn add_program(symbols: &Symbols, text: &str) -> Option<PathBuf> {
    let name = text.split_once("Program arguments: ")?.1.split_whitespace().next()?;
    let path = which::which(name).ok()?.canonicalize().ok()?;
    symbols.add(name, &path);
    Some(path)
}

/// If the program of a dump is here, its libraries may be too.
fn add_local_modules(symbols: &Symbols, text: &str) {
    let Some(path) = add_program(symbols, text) else { return };
    let libraries = path.parent().unwrap_or(Path::new("")).join("../lib").read_dir();
    for entry in libraries.into_iter().flatten().flatten() {
        symbols.add(&entry.file_name().to_string_lossy(), &entry.path());
    }
}

/// The errors that a log shows, which often tell more of the cause than its trace.
pub fn reported_errors(text: &str) -> Vec<String> {
    let errors = regex!(r"(?m)^(?:[^ \n]+: )?error: .*").find_iter(text);
    errors.take(5).map(|error| error.as_str().trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::fingerprint::Fingerprint;
    use super::*;
    use crate::reproducer::{Choices, Reproducer};
    use crate::support::page::plain_text;

    const REPORT: &str = concat!(
        "<p>Run `a-opt -p 'm(x)' a.mlir | b-opt`</p>\n```mlir\n// RUN: a-opt %s > %t\n// mlir-crash-format: 1\n// rate: 1/2\n",
        "func.func @f() {\n}\n```\n*** IR Dump Before X (x) ***\nThread 1 (x):\n#0  0x01 in f (a=1) at a.c:1\n",
        include_str!("../../testdata/traces/macos.log"),
        include_str!("../../testdata/traces/windows.log"),
        include_str!("../../testdata/traces/glog.log"),
    );

    proptest! {
        #![proptest_config(crate::support::seeded())]
        #[test]
        fn damaged_reports_and_traces_are_still_read(cuts in prop::collection::vec((0..REPORT.len(), 0..40usize, r#"[-(){}<>`'"|:#x09é\n ]{0,4}"#), 1..6)) {
            let mut text = REPORT.to_owned();
            for (at, length, insert) in cuts {
                text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), &insert);
            }
            _ = Reproducer::from_bytes(Path::new("report"), text.as_bytes(), &Choices::default());
            let failure = read_log(&plain_text(&text));
            prop_assert!(failure.is_some_and(|failure| !Fingerprint::of(&failure, &Rules::default()).id.is_empty()));
        }
    }
}
