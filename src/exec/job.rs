//! What to run, and what came of it.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;

use super::limits::Limits;
use super::protocol::{Spared, option};
use super::workspace::JobFolder;
use crate::model::{Command, OUTPUT_FOLDER};
use crate::support::cancel::Cancel;
use crate::support::{files, shorten};
use crate::trace::{Ending, Failure, Outcome, diagnostics, python_exception};

/// How closely a run follows what the user would do by hand. Each level is slower and surer than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rigor {
    /// A fork that takes shortcuts. It ends before the exit handlers, and before it prints unless its output is wanted.
    /// An opt tool gets its arguments in a response file.
    FastFork,
    /// A copy of a process that has already started. All forks of one server share its addresses.
    Fork,
    /// A new process, with our signal handlers in it.
    NewProcess,
    /// As the user would start it, but for LLVM's symbolization and for confinement.
    Plain,
}

impl Rigor {
    pub fn is_fork(self) -> bool {
        self <= Self::Fork
    }

    /// The surer levels, the cheapest first.
    pub fn above(self) -> impl Iterator<Item = Self> {
        [Self::Fork, Self::NewProcess, Self::Plain].into_iter().filter(move |level| *level > self)
    }

    /// For a series of runs that are to be independent. New processes take turns with and without our library in
    /// them, as a memory bug may show in only one.
    pub fn in_turn(number: usize) -> Self {
        if number.is_multiple_of(2) { Self::NewProcess } else { Self::Plain }
    }
}

/// What the compiler allocates from, once it has its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heap {
    #[default]
    Own,
    /// Puts frees off and leaves room after each block, so that a misuse of the heap does no harm.
    Forgiving,
    /// A use after free or an overflow faults where it happens. Several times as slow.
    Guarded,
    /// The same, and it tells where a block of this size was freed.
    GuardedAndTraced(usize),
    /// The same, and it catches an overflow of a block of this size from its first byte.
    GuardedAndFlush(usize),
}

/// No compiler that anyone works on has more misuses than this that do no harm.
pub const MOST_SPARED: usize = 3;

/// How a run departs from what the compiler would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// A new process with our library starts without its wrapper, and LLVM prints its trace as markup, which is now and
    /// then cut short. This is only for a failure that has been seen to survive it.
    pub starts_quickly: bool,
    /// Forks with different numbers come from different servers, and so have different addresses.
    pub address_space: usize,
    /// It only prints or asks, so it too can have its arguments in a response file. A `main` that looks for a flag in
    /// `argv` would miss it there.
    pub is_auxiliary: bool,
    /// A fork flushes its output, but does not take down its libraries. What their destructors print is lost, so output
    /// that a verdict rests on is to be held against a plain run's.
    pub exits_quickly: bool,
    /// It is the user's own command on their own input, so a new process works in their folder, as it would by hand.
    pub is_as_given: bool,
    /// A plain run has the compiler's own.
    pub heap: Heap,
    /// The misuses that are to do no harm on that heap.
    pub spared: [Option<Spared>; MOST_SPARED],
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stdout {
    #[default]
    Discarded,
    Kept,
    /// Kept too. LLVM buffers nothing that it writes to a terminal, so a crash loses none of it.
    Terminal,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// As `Command::arguments` gives them.
    pub arguments: &'a [String],
    pub input: &'a [u8],
    pub limits: Limits,
    pub stdout: Stdout,
    /// It is stopped when it has printed more. The default follows the input's size.
    pub most_stdout: Option<usize>,
    pub tuning: Tuning,
    /// The input's file name.
    pub name: &'a str,
    /// For a user's test script: it works in the folder of its input, and finds that under these names too.
    pub as_script: Option<&'a [String]>,
    pub cancel: &'a Cancel,
}

impl<'a> Job<'a> {
    pub fn new(arguments: &'a [String], name: &'a str, input: &'a [u8], limits: Limits, cancel: &'a Cancel) -> Self {
        Self {
            arguments,
            input,
            limits,
            stdout: Stdout::default(),
            most_stdout: None,
            tuning: Tuning::default(),
            name,
            as_script: None,
            cancel,
        }
    }

    /// For the preloaded library in the process that does the job.
    pub(super) fn heap_options(&self) -> String {
        let spared = self.tuning.spared.iter().flatten();
        let spared = String::from_iter(spared.map(|spared| format!("{}{}", option::SPARE, usize::from(*spared))));
        let heap = match self.tuning.heap {
            Heap::Own => String::new(),
            Heap::Forgiving => option::FORGIVING_HEAP.into(),
            Heap::Guarded => option::GUARDED_HEAP.into(),
            Heap::GuardedAndTraced(size) => format!("{}{}{size}", option::GUARDED_HEAP, option::TRACE_FREES),
            Heap::GuardedAndFlush(size) => format!("{}{}{size}", option::GUARDED_HEAP, option::FLUSH),
        };
        heap + &spared
    }

    pub(super) fn names_input(&self) -> bool {
        self.arguments.iter().any(|word| Command::names_input(word))
    }

    /// Its words for a run in this folder, which gets the place for outputs if they need it.
    pub(super) fn arguments_in(&self, folder: &JobFolder) -> Result<Vec<OsString>> {
        let input = folder.input.to_string_lossy();
        let temporary = folder.temporary();
        if self.arguments.iter().any(|word| word.contains(OUTPUT_FOLDER)) {
            files::create_folder(Command::with_temporary(OUTPUT_FOLDER, &temporary.to_string_lossy()).as_ref())?;
        }
        let word = |word: &String| {
            let word = Command::with_temporary(word, &temporary.to_string_lossy());
            OsString::from(Command::split_at_input(&word).join(&input))
        };
        Ok(self.arguments.iter().map(word).collect())
    }
}

pub struct Run {
    pub outcome: Outcome,
    pub ending: Ending,
    /// How it was run in the end, which may be surer than was asked for.
    pub rigor: Rigor,
    /// The guarded heap has served all its blocks.
    pub was_guarded: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
    /// As `RawRun::probe`.
    pub probe: String,
    /// Counted as for `Limits`.
    pub elapsed: Duration,
}

impl Run {
    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.failure()
    }

    pub fn ended_by_itself(&self) -> bool {
        matches!(self.ending, Ending::Exited(_) | Ending::Signalled(_))
    }

    /// The compiler's own words for why it exited with an error.
    pub fn complaint(&self) -> String {
        let error = diagnostics(&self.stderr).find(|found| found.severity == "error").map(|found| found.whole);
        let line = error.or_else(|| {
            python_exception(&self.stderr).unwrap_or(&self.stderr).lines().find(|line| !line.trim().is_empty())
        });
        line.map_or_else(
            || format!("{}, with no message on stderr", self.last_words()),
            |line| shorten(line.trim(), 400),
        )
    }

    /// How it ended, and the last line on its stderr.
    pub fn last_words(&self) -> String {
        let ending = match self.ending {
            Ending::Exited(status) => format!("it exits {status}"),
            Ending::Signalled(signal) => format!("it dies of signal {signal}"),
            _ => "it does not end".to_owned(),
        };
        let line = self.stderr.lines().rfind(|line| !line.trim().is_empty());
        ending + &line.map(|line| format!(": {}", shorten(line.trim(), 200))).unwrap_or_default()
    }
}
