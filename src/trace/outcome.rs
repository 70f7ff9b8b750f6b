//! How one run of a compiler ended.

use std::collections::BTreeMap;
use std::time::Duration;

use nix::sys::signal::Signal;

use super::failure::{Cause, Failure};
use super::formats::{self, markup, probe};
use super::kind::Kind;
use super::symbols::{Source, Symbols};
use super::threads::{self, Thread};
use super::traceback::{self, python_exception};
use super::{log, messages};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// We stopped it, with some thread still running or with none.
    TimedOut {
        was_spinning: bool,
    },
    Deadlocked,
    /// It printed more than we keep.
    Flooded,
    OverMemoryLimit {
        mebibytes: u64,
    },
}

/// All that a run left behind.
pub struct RawRun {
    pub ending: Ending,
    /// Empty unless it was asked for.
    pub stdout: Vec<u8>,
    pub stderr: String,
    /// The report of our preloaded library, if it was loaded and had cause.
    pub probe: String,
    pub elapsed: Duration,
}

impl RawRun {
    /// The line in which the program itself says these words. A diagnostic repeats a line of the input, which may
    /// hold any.
    pub fn says(&self, words: &str, input: &[u8]) -> Option<&str> {
        let line = self.stderr.lines().find(|line| line.contains(words))?;
        memchr::memmem::find(input, words.as_bytes()).is_none().then_some(line)
    }
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Ok,
    /// The compiler exits with an error, in an orderly way.
    Error,
    Failed(Box<Failure>),
    /// It fails, but in a way that the user has said not to look for.
    Uncounted(Box<Failure>),
    /// A user's script could not judge, or we kept the compiler from doing something. This says which.
    CannotTell(String),
}

impl Outcome {
    pub fn of(run: &RawRun, symbols: &Symbols) -> Self {
        let report = probe::read(&run.probe);
        let stderr = &*messages::without_quotations(&run.stderr);
        if let Some(signal) = signal_from_outside(run.ending).filter(|_| !has_begun_to_crash(stderr, &report)) {
            return Self::CannotTell(format!(
                "something else ended the compiler with {signal}, as the kernel does when the machine runs out of \
                 memory; run it again, or lower -j"
            ));
        }
        let failure = match run.ending {
            Ending::Signalled(signal) => Some(crash(stderr, &report, Some(signal), symbols)),
            Ending::Exited(status) => failure_behind_status(stderr, status, &report, symbols),
            Ending::Flooded => None,
            _ => Some(stopped(run.ending, stderr, &report, symbols)),
        };
        match failure {
            Some(failure) => Self::Failed(Box::new(failure)),
            None if run.ending == Ending::Exited(0) => Self::Ok,
            None => Self::Error,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// The contract's word for it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error | Self::CannotTell(_) => "error",
            Self::Failed(failure) | Self::Uncounted(failure) => failure.kind.row().outcome,
        }
    }
}

/// No fault of a program raises these signals. A shell passes one on as the status 128 + N.
fn signal_from_outside(ending: Ending) -> Option<Signal> {
    use Signal::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
    let is_its_end =
        |signal: &Signal| [Ending::Signalled(*signal as i32), Ending::Exited(128 + *signal as i32)].contains(&ending);
    [SIGKILL, SIGTERM, SIGINT, SIGHUP].into_iter().find(is_its_end)
}

fn has_begun_to_crash(stderr: &str, report: &probe::Report) -> bool {
    report.crash.is_some() || stderr.contains("PLEASE submit a bug report") || stderr.contains("Stack dump:")
}

/// Wrappers pass a signal on as a status: a shell as 128 + N, Python as 256 - N. Sanitizers and some fatal errors exit.
fn failure_behind_status(stderr: &str, status: i32, report: &probe::Report, symbols: &Symbols) -> Option<Failure> {
    use Signal::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    let signals = [SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP].map(|signal| signal as i32);
    let signal = signals.into_iter().find(|signal| status == 128 + signal || status == 256 - signal);
    let has_dump = stderr.lines().any(|line| line.starts_with("Stack dump")) || messages::has_caught_signal(stderr);
    let said = messages::find(stderr).map(|failure| failure.kind);
    let has_failed =
        if status == 0 { said == Some(Kind::Sanitizer) } else { signal.is_some() || has_dump || said.is_some() };
    if has_failed || report.crash.is_some() {
        return Some(crash(stderr, report, signal, symbols));
    }
    if status == 0 { None } else { traceback::crash(stderr) }
}

fn crash(stderr: &str, report: &probe::Report, signal: Option<i32>, symbols: &Symbols) -> Failure {
    let name = |signal: i32| Signal::try_from(signal).map_or(format!("signal {signal}"), |signal| signal.to_string());
    // With our handler in place LLVM prints nothing. So a printed trace is from a program that we did not reach.
    let printed = formats::stacks(stderr).into_iter().find(|stack| stack.frames.len() > 1);
    let Some(caught) = report.crash.as_ref().filter(|_| printed.is_none()) else {
        let frames = printed.map_or_else(|| markup::frames(stderr), |stack| stack.frames);
        log::add_program(symbols, stderr);
        // Python tells of the signal of a compiler that it ran in the exception.
        let signal = signal.map(name).or_else(|| messages::signal(python_exception(stderr)?));
        return log::crash(stderr, &frames, signal, symbols, Source::Run);
    };
    let mut failure = log::crash(stderr, &caught.stack.frames, Some(name(caught.signal)), symbols, Source::Probe);
    if caught.is_overflow && failure.kind == Kind::Signal {
        failure.kind = Kind::StackOverflow;
    }
    if let Some(what) = caught.misuse {
        let freed_by = symbols.resolve(&report.freed_by, Source::Probe);
        failure.cause =
            Some(Box::new(Cause { block: report.block, ..Cause::new(what.words(), failure.frames.clone(), freed_by) }));
    }
    if caught.is_wild_jump {
        failure.is_wild_jump = true;
        failure.notes.push("it jumped to a wild address; the frames are the callers".to_owned());
    }
    failure
}

fn stopped(ending: Ending, stderr: &str, report: &probe::Report, symbols: &Symbols) -> Failure {
    // A crash handler can block for ever on a lock that the crash left taken.
    if has_begun_to_crash(stderr, report) {
        let has_aborted = messages::find(stderr).is_some();
        return crash(stderr, report, has_aborted.then_some(Signal::SIGABRT as i32), symbols);
    }
    let mut by_thread = BTreeMap::<&str, Vec<_>>::new();
    for stack in &report.samples {
        by_thread.entry(&stack.thread).or_default().push(symbols.resolve(&stack.frames, Source::Probe));
    }
    let thread = |(index, samples)| Thread { name: format!("{}", index + 1), samples };
    let threads: Vec<Thread> = by_thread.into_values().enumerate().map(thread).collect();
    match ending {
        Ending::Deadlocked => threads::deadlock(&threads),
        Ending::OverMemoryLimit { mebibytes } => Failure {
            message: format!("over the limit of {mebibytes} MiB"),
            ..threads::hang(&threads, Kind::OutOfMemory)
        },
        ending => {
            let message = if ending == (Ending::TimedOut { was_spinning: true }) { "spinning" } else { "blocked" };
            Failure { message: message.to_owned(), ..threads::hang(&threads, Kind::Hang) }
        }
    }
}
