//! The kinds of failure, and the table of what each is called.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Signal,
    Assertion,
    Unreachable,
    FatalError,
    Sanitizer,
    HeapCorruption,
    StackOverflow,
    /// An uncaught exception of a compiler that is written in Python.
    Exception,
    Hang,
    Deadlock,
    OutOfMemory,
    Diagnostic,
    Script,
    WrongOutput,
    InvalidIr,
    RoundTrip,
    Nondeterminism,
}

pub struct Row {
    /// The value of `outcome` in JSON.
    pub outcome: &'static str,
    /// What the culprit does, in a title.
    pub verb: &'static str,
    pub detail: Detail,
    /// The oldest version of the reduced file's format that has the kind.
    pub format: u32,
}

/// What follows the verb.
pub enum Detail {
    None,
    Signal,
    /// The message, which is the compiler's and is therefore quoted.
    TheirMessage,
    /// The message, which is a phrase of ours.
    OurMessage,
}

impl Kind {
    pub fn row(self) -> Row {
        let (outcome, verb, detail, format) = match self {
            Self::Signal => ("crash", "crashes", Detail::Signal, 1),
            Self::Assertion => ("crash", "fails the assertion", Detail::TheirMessage, 1),
            Self::Unreachable => ("crash", "reaches unreachable code", Detail::TheirMessage, 1),
            Self::FatalError | Self::HeapCorruption => ("crash", "aborts with", Detail::TheirMessage, 1),
            Self::Sanitizer => ("crash", "trips", Detail::TheirMessage, 1),
            Self::StackOverflow => ("crash", "overflows the stack", Detail::None, 1),
            Self::Exception => ("crash", "raises", Detail::TheirMessage, 4),
            Self::Hang => ("hang", "hangs", Detail::None, 1),
            Self::Deadlock => ("hang", "deadlocks", Detail::None, 1),
            Self::OutOfMemory => ("crash", "runs out of memory", Detail::None, 1),
            Self::Diagnostic => ("error", "reports", Detail::TheirMessage, 1),
            Self::Script => ("script", "fails as the test script expects", Detail::None, 2),
            Self::WrongOutput => ("wrong-output", "gives wrong output", Detail::OurMessage, 3),
            Self::InvalidIr => ("invalid-ir", "makes invalid IR:", Detail::TheirMessage, 4),
            Self::RoundTrip => ("round-trip", "fails a round trip", Detail::OurMessage, 4),
            Self::Nondeterminism => ("nondeterminism", "is not deterministic", Detail::OurMessage, 4),
        };
        Row { outcome, verb, detail, format }
    }

    /// Whether the process itself fails, so that there may be a stack trace. `--kinds crash` stands for all of these.
    pub fn is_of_process(self) -> bool {
        matches!(self.row().outcome, "crash" | "hang")
    }

    /// A build without assertions has neither of these checks.
    pub fn needs_assertions(self) -> bool {
        matches!(self, Self::Assertion | Self::Unreachable)
    }

    /// Whether a build without assertions may fail like this, where one with them fails as `checked`.
    pub fn may_follow_skipped(self, checked: Self) -> bool {
        checked.needs_assertions() && self.is_memory_fault()
    }

    /// A bad pointer shows as either, depending on the layout of the heap.
    pub fn is_memory_fault(self) -> bool {
        matches!(self, Self::Signal | Self::HeapCorruption)
    }
}
