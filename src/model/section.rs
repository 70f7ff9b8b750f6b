//! What a kind of failure has to show besides its input and its command. Views lay it out, and know no kind.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub sections: Vec<Section>,
    /// More keys for the JSON of a reduction.
    pub json: serde_json::Map<String, serde_json::Value>,
}

/// It is printed as JSON and stored in triage folders.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Section {
    /// One word, for a terminal.
    pub label: String,
    /// The same as a phrase in Markdown, for a report.
    pub heading: String,
    pub style: Style,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    /// A few words of ours.
    Phrase,
    /// What a program has printed.
    Output,
    Ir,
    Diff,
    Command,
}

impl Section {
    pub fn new(label: &str, heading: impl Into<String>, style: Style, text: impl Into<String>) -> Self {
        Self { label: label.to_owned(), heading: heading.into(), style, text: text.into() }
    }
}

impl From<Vec<Section>> for Details {
    fn from(sections: Vec<Section>) -> Self {
        Self { sections, ..Self::default() }
    }
}
