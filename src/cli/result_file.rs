//! The file that a reduction keeps its result in.

use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;

use crate::model::{Rate, Record, body_lines};
use crate::oracle::KnownFailure;
use crate::support::outputs::Output;
use crate::support::{encoding, files, lock};
use crate::trace::{Rules, Signature};

/// While a reduction has not caught up with the result of an earlier one, the file keeps that.
pub struct ResultFile {
    output: Output,
    state: Mutex<State>,
}

struct State {
    /// While it is in the file.
    earlier: Option<Earlier>,
    /// The last save, if it was held back for that.
    held: Option<KnownFailure>,
}

#[derive(Clone)]
pub struct Earlier {
    pub ir: String,
    pub rate: Option<Rate>,
    /// `None` for a result without a header.
    signature: Option<Signature>,
}

impl Earlier {
    fn read(path: &Path) -> Option<Self> {
        let text = encoding::to_text(&files::read(path).ok().filter(|bytes| !bytes.is_empty())?).into_owned();
        let record = Record::parse(&text).ok()?;
        let signature = record.as_ref().map(|record| Signature::load(&record.failure)).transpose().ok()?;
        Some(Self { ir: body_lines(&text).collect(), rate: record.map(|record| record.rate), signature })
    }

    fn is_better_than(&self, new: &KnownFailure, rules: &Rules) -> bool {
        let new_ir = new.ir();
        let is_of_same_bug = match &self.signature {
            Some(own) => own.is_same_bug(&new.signature, rules),
            // All that tells where a result without a header is from is that its words are the input's.
            None => self.ir.split_whitespace().all(|word| new_ir.contains(word)),
        };
        is_of_same_bug && self.ir.len() < new_ir.len()
    }
}

impl ResultFile {
    pub fn new(output: Output) -> Self {
        let earlier = Earlier::read(&output.path);
        Self { output, state: State { earlier, held: None }.into() }
    }

    pub fn path(&self) -> &Path {
        &self.output.path
    }

    pub fn save(&self, known: &KnownFailure, rules: &Rules) -> Result<()> {
        let mut state = lock(&self.state);
        if state.earlier.as_ref().is_some_and(|earlier| earlier.is_better_than(known, rules)) {
            state.held = Some(known.clone());
            return Ok(());
        }
        *state = State { earlier: None, held: None };
        self.output.write(&encoding::to_bytes(&known.file()))
    }

    /// A reduction that has finished replaces any earlier result, as it may have been asked for a larger one. Returns the
    /// earlier result if the file keeps that.
    pub fn finish(&self, was_cut_short: bool) -> Result<Option<Earlier>> {
        let mut state = lock(&self.state);
        let Some(held) = state.held.take() else { return Ok(None) };
        if was_cut_short {
            return Ok(state.earlier.clone());
        }
        self.output.write(&encoding::to_bytes(&held.file())).map(|()| None)
    }
}
