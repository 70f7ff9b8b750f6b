//! What is said of one reproducer on one build.

use serde::Serialize;

use crate::oracle::TestCase;
use crate::trace::Fingerprint;

/// From the most reassuring to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Fixed,
    Diagnosed,
    Inconclusive,
    /// The reproducer is cured, and a finding that it stands for is not.
    Incomplete,
    Different,
    Same,
}

impl Verdict {
    /// Whether the build has the bug, if it can tell.
    pub fn has_bug(self) -> Option<bool> {
        match self {
            Self::Same | Self::Incomplete => Some(true),
            Self::Fixed | Self::Diagnosed => Some(false),
            Self::Different | Self::Inconclusive => None,
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Judgement {
    pub input: String,
    pub tool: String,
    /// What the compiler that ran says of itself.
    pub version: Option<String>,
    pub verdict: Verdict,
    pub reason: String,
    /// Of the failure on this build.
    pub fingerprint: Option<Fingerprint>,
    pub diagnostic: Option<String>,
    /// For `Incomplete`: the finding that still fails.
    pub survivor: Option<String>,
    /// What was run in the end.
    #[serde(skip)]
    pub case: Option<TestCase>,
}

impl Judgement {
    pub fn new(input: &str, tool: &str, verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            input: input.to_owned(),
            tool: tool.to_owned(),
            version: None,
            verdict,
            reason: reason.into(),
            fingerprint: None,
            diagnostic: None,
            survivor: None,
            case: None,
        }
    }
}
