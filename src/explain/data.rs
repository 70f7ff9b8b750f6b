//! An explanation. It is printed as JSON and stored in triage folders: add keys, but never remove or rename one.

use serde::{Deserialize, Serialize};

use crate::model::Section;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// For an issue. Here and in a need's words, whatever comes from the user stands between backticks.
    pub title: String,
    /// Its flag, without dashes.
    pub pass: Option<String>,
    pub pattern: Option<String>,
    pub operation: Option<String>,
    /// If it is an operation's fold that fails, under any pass that folds: the plainest of those that shows it.
    pub fold_under: Option<String>,
    /// `File.cpp:12`
    pub source: Option<String>,
    pub verifies: Option<bool>,
    pub diagnostics: Vec<String>,
    /// The diagnostic that is the failure, if one is.
    pub error: Option<String>,
    pub needs: Vec<Need>,
    /// The frames without machinery, innermost first, each with its source line where that is known.
    pub trace: Vec<String>,
    /// LLVM's own passes that were running.
    pub llvm_passes: Vec<String>,
    /// What the kind of failure has to show besides.
    pub details: Vec<Section>,
}

/// A small change that is valid, and under which the failure is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Need {
    pub change: String,
    /// Unified, of the whole file.
    pub diff: String,
}

impl Need {
    /// The lines that go and those that come, for a person.
    pub fn changed_lines(&self) -> Vec<String> {
        const MOST_LINES: usize = 12;
        let changed = || self.diff.lines().skip(2).filter(|line| line.starts_with(['-', '+']));
        let mut lines = Vec::from_iter(changed().take(MOST_LINES).map(|line| crate::support::shorten(line, 300)));
        lines.extend(changed().nth(MOST_LINES).map(|_| "...".to_owned()));
        lines
    }
}
