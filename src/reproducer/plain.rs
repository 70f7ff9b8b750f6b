//! A reproducer as a plain file with RUN lines, as `extract` writes it.
//!
//! What a verdict on the report would rest on goes into remarks, so that the file proves no more than the report.

use super::data::{Reproducer, UNKNOWN_KIND};
use crate::model::{Input, Invocation, StoredFailure, comment, inert, read_inert, with_checksum};

const LEFT_OUT: &str = "mlir-crash-left-out:";
const ERROR: &str = "mlir-crash-reported-error:";
const FAILURE: &str = "mlir-crash-reported-failure:";
const KIND: &str = "mlir-crash-reported-kind:";
const NAME: &str = "mlir-crash-input-name:";

pub fn read_remarks(reproducer: &mut Reproducer, text: &str) {
    for line in text.lines().map_while(comment) {
        let value = |key| line.strip_prefix(key).and_then(|value| read_inert(value.trim()));
        reproducer.invocations.iter_mut().for_each(|invocation| invocation.left_out.extend(value(LEFT_OUT)));
        reproducer.quoted_error = reproducer.quoted_error.take().or(value(ERROR));
        let failure = value(FAILURE).and_then(|json| serde_json::from_str(&json).ok());
        reproducer.quoted_failure = reproducer.quoted_failure.take().or(failure);
        reproducer.extracted_kind = reproducer.extracted_kind.take().or(value(KIND));
        reproducer.stated_name = reproducer.stated_name.take().or(value(NAME));
    }
}

impl Reproducer {
    /// `None` if it has no IR as text. `failure` is the crash that it reports, and `error` the diagnostic.
    pub fn as_plain_file(&self, failure: Option<&StoredFailure>, error: Option<&str>) -> Option<String> {
        fn source(invocation: &Invocation) -> Option<&String> {
            invocation.source.as_ref().map(|source| &source.name)
        }
        let first = self.invocations.first();
        let own = first.and_then(|first| first.source.as_ref()).map(|source| &source.input);
        let ir = own.or(self.input.as_ref()).and_then(Input::text).filter(|_| self.has_ir())?;
        if let Ok(Some(pipelines)) = self.pipelines() {
            let left_out = self.invocations.iter().flat_map(|invocation| &invocation.left_out);
            let lines = pipelines.run_lines(ir).map(|line| format!("// RUN: {line}\n"));
            let remarks = left_out.map(|part| format!("// {LEFT_OUT} {}\n", inert(part)));
            return Some(with_checksum(&String::from_iter(lines.into_iter().chain(remarks)), "//", ir));
        }
        if let (Some(record), Some(first)) = (&self.record, first) {
            let own_lines = ir.lines().map_while(comment).filter_map(|line| line.strip_prefix("RUN: "));
            let lines =
                if record.is_command_first { own_lines.map(str::to_owned).collect() } else { vec![first.run_line()] };
            return Some(record.file(&lines, first.stages[0].input_name.comment_mark, ir));
        }
        let name = first.map_or_else(|| self.input_name(), |first| first.stages[0].input_name.clone());
        let mark = name.comment_mark;
        let (mut text, mut left_out) = (String::new(), Vec::new());
        for invocation in &self.invocations {
            if source(invocation) == first.and_then(source) {
                text += &format!("{mark} RUN: {}\n", invocation.run_line());
                left_out.extend(invocation.left_out.iter().cloned());
                left_out.extend(invocation.side.map(|_| "its output is not compared with the other's".to_owned()));
            } else {
                left_out.push(format!("`{invocation}` has another input"));
            }
        }
        left_out.sort();
        left_out.dedup();
        let remarks = left_out.iter().map(|part| (LEFT_OUT, part.as_str())).chain(error.map(|error| (ERROR, error)));
        let remarks = remarks.chain(name.if_it_matters().map(|name| (NAME, name)));
        let is_unknown = failure.is_none() && error.is_none() && self.report.is_some();
        let remarks = remarks.chain(self.stated_kind().or(is_unknown.then_some(UNKNOWN_KIND)).map(|kind| (KIND, kind)));
        let failure = failure.and_then(|failure| serde_json::to_string(failure).ok());
        let remarks = remarks.chain(failure.as_deref().map(|json| (FAILURE, json)));
        text.extend(remarks.map(|(key, value)| format!("{mark} {key} {}\n", inert(value))));
        Some(with_checksum(&text, mark, ir))
    }
}
