//! What is said of one reproducer on one build.

use reducer_passes::Flag;
use serde::{Deserialize, Serialize};

use crate::oracle::TestCase;
use crate::trace::Fingerprint;

/// From the most reassuring to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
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

/// The verdict under other flags, which counts once some build has failed under those.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guess {
    pub flags: Vec<String>,
    pub verdict: Verdict,
    pub reason: String,
}

pub fn words_of(flags: &[Flag]) -> Vec<String> {
    flags.iter().flat_map(Flag::words).map(str::to_owned).collect()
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
    #[serde(skip)]
    pub guess: Option<Guess>,
    /// For `Same`: nothing shows that it is the known failure, and nothing that it is not.
    #[serde(skip)]
    pub is_presumed: bool,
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
            guess: None,
            is_presumed: false,
        }
    }
}
